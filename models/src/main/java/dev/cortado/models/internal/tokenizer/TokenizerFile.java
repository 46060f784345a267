package dev.cortado.models.internal.tokenizer;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import dev.cortado.io.Texts;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.io.internal.file.Json;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.tokenizer.unicode.Unicode;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The content of tokenizer.json, or of the older files in its terms. The vocabulary and the merges
 * are streamed into their own structures, since as a tree of JSON they would fill the heap.
 *
 * @param parts all but the vocabulary and the merges
 * @param merges two items for each merge
 */
record TokenizerFile(Config parts, TokenTable vocabulary, List<String> merges) {
  private static final long MAX_BYTES = 128 << 20;

  /** The heap that loading takes for each byte of a file, with room to spare. */
  private static final int HEAP_PER_BYTE = 4;

  private static final JsonFactory JSON =
      Json.builder(StreamReadConstraints.builder().maxNestingDepth(32))
          // Both would put every token into one more table.
          .disable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .build();

  private interface Reading<T> {
    T read(JsonParser parser) throws IOException;
  }

  /** Reads tokenizer.json. */
  static TokenizerFile read(Path file) {
    TokenTable vocabulary = new TokenTable(file.toString());
    List<String> merges = new ArrayList<>();
    Map<String, @Nullable Object> parts = new HashMap<>();
    return parse(
        file,
        parser -> {
          while (parser.nextToken() == JsonToken.FIELD_NAME) {
            String name = parser.currentName();
            parser.nextToken();
            parts.put(
                name, name.equals("model") ? model(parser, vocabulary, merges) : value(parser));
          }
          return new TokenizerFile(Config.of(file.toString(), parts), vocabulary, merges);
        });
  }

  /** Reads vocab.txt, which has a token on each line. */
  static TokenizerFile readWordPiece(Path file) {
    TokenTable vocabulary = new TokenTable(file.toString());
    for (String line : lines(file)) {
      int end = line.length();
      while (end > 0 && Unicode.isWhitespace(line.charAt(end - 1))) {
        end--;
      }
      vocabulary.put(line.substring(0, end), vocabulary.size());
    }
    return ofModel(file, "WordPiece", vocabulary, List.of());
  }

  /** Reads vocab.json and merges.txt. */
  static TokenizerFile readBpe(Path vocabularyFile, Path mergesFile) {
    TokenTable vocabulary = new TokenTable(vocabularyFile.toString());
    parse(vocabularyFile, parser -> tokens(parser, vocabulary));
    List<String> merges = new ArrayList<>();
    try {
      for (String line : lines(mergesFile)) {
        if (!line.isBlank() && !line.startsWith("#version")) {
          addMerge(line.stripTrailing(), merges);
        }
      }
      // Merges make all tokens but the 256 bytes and some special ones. Unlike JSON, a list of
      // lines still parses when its end is lost.
      if (vocabulary.size() - 256 - merges.size() / 2 > vocabulary.size() / 4) {
        throw new IOException(
            "it has only %d merges for the %d tokens of vocab.json; get the whole file again"
                .formatted(merges.size() / 2, vocabulary.size()));
      }
    } catch (IOException e) {
      throw FileErrors.cannot("read " + mergesFile, e);
    }
    return ofModel(vocabularyFile, "BPE", vocabulary, merges);
  }

  private static TokenizerFile ofModel(
      Path file, String type, TokenTable vocabulary, List<String> merges) {
    return new TokenizerFile(
        Config.of(file.toString(), Map.of("model", Map.of("type", type))), vocabulary, merges);
  }

  private static List<String> lines(Path file) {
    try {
      checkSize(file);
    } catch (IOException e) {
      throw FileErrors.cannot("read " + file, e);
    }
    List<String> lines = new ArrayList<>(List.of(Texts.read(file).split("\n", -1)));
    while (!lines.isEmpty() && lines.getLast().isBlank()) {
      lines.removeLast();
    }
    return lines;
  }

  private static void checkSize(Path file) throws IOException {
    long size = Files.size(file);
    FileErrors.checkLimit("its size in bytes", size, MAX_BYTES);
    if (size * HEAP_PER_BYTE > Runtime.getRuntime().maxMemory()) {
      throw new IOException("it is too large for the Java heap; raise -Xmx");
    }
  }

  /** Runs work on a parser that stands at the start of the file's one object. */
  private static <T> T parse(Path file, Reading<T> reading) {
    try (InputStream in = Files.newInputStream(file);
        JsonParser parser = JSON.createParser(in)) {
      checkSize(file);
      expect(parser, parser.nextToken() == JsonToken.START_OBJECT, "a JSON object");
      T result = reading.read(parser);
      expect(parser, parser.nextToken() == null, "the end of the file");
      return result;
    } catch (JsonProcessingException e) {
      String line = e.getLocation() == null ? "" : " at line " + e.getLocation().getLineNr();
      String reason = "it is not valid JSON" + line + ": " + e.getOriginalMessage();
      throw FileErrors.cannot("read " + file, new IOException(FileErrors.shorten(reason), e));
    } catch (IOException e) {
      throw FileErrors.cannot("read " + file, e);
    }
  }

  private static void expect(JsonParser parser, boolean found, String what) throws IOException {
    if (!found) {
      throw new IOException(
          "expected " + what + " at line " + parser.currentLocation().getLineNr());
    }
  }

  private static Map<String, @Nullable Object> model(
      JsonParser parser, TokenTable vocabulary, List<String> merges) throws IOException {
    expect(parser, parser.isExpectedStartObjectToken(), "an object as the model");
    Map<String, @Nullable Object> model = new HashMap<>();
    // Old files do not name the type.
    String type = "WordLevel";
    while (parser.nextToken() == JsonToken.FIELD_NAME) {
      String name = parser.currentName();
      boolean list = parser.nextToken() == JsonToken.START_ARRAY;
      if (name.equals("vocab") && list) {
        scoredTokens(parser, vocabulary);
        type = "Unigram";
      } else if (name.equals("vocab")) {
        tokens(parser, vocabulary);
      } else if (name.equals("merges")) {
        merges(parser, merges);
        type = "BPE";
      } else {
        model.put(name, value(parser));
      }
    }
    model.putIfAbsent("type", model.containsKey("max_input_chars_per_word") ? "WordPiece" : type);
    return model;
  }

  private static TokenTable tokens(JsonParser parser, TokenTable vocabulary) throws IOException {
    expect(parser, parser.isExpectedStartObjectToken(), "an object of tokens and their ids");
    while (parser.nextToken() == JsonToken.FIELD_NAME) {
      token(parser, vocabulary);
    }
    return vocabulary;
  }

  /** A method of its own, so that the JIT compiles it long before it would the loop. */
  private static void token(JsonParser parser, TokenTable vocabulary) throws IOException {
    String token = parser.currentName();
    expect(parser, parser.nextToken() == JsonToken.VALUE_NUMBER_INT, "a token's id");
    vocabulary.put(token, parser.getIntValue());
  }

  private static void scoredTokens(JsonParser parser, TokenTable vocabulary) throws IOException {
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      String token = parser.isExpectedStartArrayToken() ? parser.nextTextValue() : null;
      expect(parser, token != null && parser.nextToken().isNumeric(), "a token and its score");
      vocabulary.add(Objects.requireNonNull(token), parser.getDoubleValue());
      expect(parser, parser.nextToken() == JsonToken.END_ARRAY, "a token and its score");
    }
  }

  private static void merges(JsonParser parser, List<String> merges) throws IOException {
    expect(parser, parser.isExpectedStartArrayToken(), "a list of merges");
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      if (parser.isExpectedStartArrayToken()) {
        for (int i = 0; i < 2; i++) {
          expect(parser, parser.nextToken() == JsonToken.VALUE_STRING, "a merge of two tokens");
          merges.add(parser.getText());
        }
        expect(parser, parser.nextToken() == JsonToken.END_ARRAY, "a merge of two tokens");
      } else {
        addMerge(parser.getText(), merges);
      }
    }
  }

  private static void addMerge(String merge, List<String> merges) throws IOException {
    int space = merge.indexOf(' ');
    if (space < 0 || space != merge.lastIndexOf(' ')) {
      throw new IOException("the merge " + FileErrors.quote(merge) + " is not two tokens");
    }
    merges.add(merge.substring(0, space));
    merges.add(merge.substring(space + 1));
  }

  private static @Nullable Object value(JsonParser parser) throws IOException {
    if (parser.isExpectedStartObjectToken()) {
      Map<String, @Nullable Object> object = new LinkedHashMap<>();
      while (parser.nextToken() == JsonToken.FIELD_NAME) {
        String name = parser.currentName();
        parser.nextToken();
        object.put(name, value(parser));
      }
      return object;
    }
    if (parser.isExpectedStartArrayToken()) {
      List<@Nullable Object> list = new ArrayList<>();
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        list.add(value(parser));
      }
      return list;
    }
    return switch (parser.currentToken()) {
      case VALUE_NULL -> null;
      case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
      case VALUE_STRING -> parser.getText();
      default -> parser.getNumberValue();
    };
  }
}
