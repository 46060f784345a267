package dev.cortado.io.internal.arrays;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import dev.cortado.io.internal.file.ByteSource;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.io.internal.file.Json;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;

/** A file such as model.safetensors.index.json, whose "weight_map" gives each array's shard. */
public final class ShardIndex {
  private static final int MAX_BYTES = 100_000_000;
  private static final int SNIFFED_BYTES = 64;

  /** An object after any byte-order mark and white space, in any encoding, read as Latin-1. */
  private static final Pattern START =
      Pattern.compile("[\\s\\x00\\xEF\\xBB\\xBF\\xFE\\xFF]*+\\{[\\s\\x00]*+[\"}]");

  /** A name that stays in the folder on every system. */
  private static final Pattern FILE_NAME = Pattern.compile("(?![. ]*$)[^/\\\\:\\p{Cntrl}]{1,255}");

  private ShardIndex() {}

  /** Returns whether the content is a JSON object. */
  public static boolean recognises(ByteSource source) throws IOException {
    // The length of a safetensors header can start with the same bytes.
    if (source.has(4, "\0\0\0\0{")) {
      return false;
    }
    byte[] start = source.bytes(0, (int) Math.min(source.size(), SNIFFED_BYTES), "").array();
    return START.matcher(new String(start, StandardCharsets.ISO_8859_1)).lookingAt();
  }

  /** Returns the name of each array's shard, which is a file beside the index. */
  public static Map<String, String> read(ByteSource source) throws IOException {
    FileErrors.checkLimit("its size in bytes", source.size(), MAX_BYTES);
    JsonFactory factory =
        Json.builder(StreamReadConstraints.builder().maxNestingDepth(16))
            .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
            .build();
    Map<String, String> shards = new LinkedHashMap<>();
    try (JsonParser json = factory.createParser(source.stream(0, source.size()))) {
      json.nextToken();
      while (json.nextToken() == JsonToken.FIELD_NAME) {
        String key = json.currentName();
        if (json.nextToken() == JsonToken.START_OBJECT && key.equals("weight_map")) {
          readMap(json, shards);
        } else {
          json.skipChildren();
        }
      }
      if (json.nextToken() != null) {
        throw new IOException("it has more than one JSON object");
      }
    } catch (JsonProcessingException e) {
      throw new IOException("it is not valid JSON: " + FileErrors.quote(e.getOriginalMessage()), e);
    }
    if (shards.isEmpty()) {
      throw new IOException(
          "it is JSON with no arrays in a \"weight_map\"; expected an array file, or an index of shards");
    }
    return shards;
  }

  private static void readMap(JsonParser json, Map<String, String> shards) throws IOException {
    while (json.nextToken() == JsonToken.FIELD_NAME) {
      String array = json.currentName();
      if (json.nextToken() != JsonToken.VALUE_STRING
          || !FILE_NAME.matcher(json.getText()).matches()) {
        throw new IOException(
            "the shard of %s is %s; expected the name of a file in the same folder"
                .formatted(StoredArray.describe(array), FileErrors.quote(json.getText())));
      }
      shards.put(array, json.getText());
      FileErrors.checkHeap("arrays", shards.size());
    }
  }
}
