package dev.cortado.models.internal.config;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.jr.ob.JSON;
import dev.cortado.CortadoException;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.io.internal.file.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * An immutable JSON object from a model's file. A key whose value is null counts as absent. Every
 * error names the file and the key.
 */
public final class Config {
  private static final long MAX_BYTES = 16 << 20;

  // Python's json module writes Infinity and NaN.
  private static final JsonFactory FACTORY =
      Json.builder(StreamReadConstraints.builder().maxNestingDepth(64))
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS)
          .build();
  private static final JSON MAPPER =
      JSON.builder(FACTORY)
          .enable(JSON.Feature.PRETTY_PRINT_OUTPUT, JSON.Feature.WRITE_NULL_PROPERTIES)
          .build();

  private final String source;
  private final String prefix;
  private final Map<String, @Nullable Object> values;

  private Config(String source, String prefix, Map<?, ?> values) {
    this.source = source;
    this.prefix = prefix;
    Map<String, @Nullable Object> copy = new LinkedHashMap<>();
    values.forEach((key, value) -> copy.put(String.valueOf(key), value));
    this.values = Collections.unmodifiableMap(copy);
  }

  /** Wraps parsed values; {@code source} names their file in errors. */
  public static Config of(String source, Map<?, ?> values) {
    return new Config(source, "", values);
  }

  /** Reads a file that holds one object. */
  public static Config read(Path file) {
    if (parse(file) instanceof Map<?, ?> values) {
      return of(file.toString(), values);
    }
    throw FileErrors.cannot("read " + file, new IOException("it is not a JSON object"));
  }

  /** Reads a file that holds a list of objects. */
  public static List<Config> readList(Path file) {
    return of(file.toString(), Collections.singletonMap("list", parse(file))).objects("list");
  }

  private static @Nullable Object parse(Path file) {
    try {
      FileErrors.checkLimit("its size in bytes", Files.size(file), MAX_BYTES);
      try (JsonParser json = FACTORY.createParser(Files.readAllBytes(file))) {
        if (json.nextToken() == null) {
          throw new IOException("it is empty");
        }
        Object value = MAPPER.anyFrom(json);
        if (json.nextToken() != null) {
          throw new JsonParseException(json, "more follows its first value");
        }
        return value;
      }
    } catch (JsonProcessingException e) {
      String line = e.getLocation() == null ? "" : " at line " + e.getLocation().getLineNr();
      String reason = "it is not valid JSON" + line + ": " + e.getOriginalMessage();
      throw FileErrors.cannot("read " + file, new IOException(FileErrors.shorten(reason), e));
    } catch (IOException e) {
      throw FileErrors.cannot("read " + file, e);
    }
  }

  /** Returns the object as indented JSON in UTF-8. */
  public byte[] toJson() throws IOException {
    return MAPPER.asBytes(values);
  }

  /** Returns a copy with a key set, or removed if the value is null. */
  public Config with(String key, @Nullable Object value) {
    Map<String, @Nullable Object> copy = new LinkedHashMap<>(values);
    if (value == null) {
      copy.remove(key);
    } else {
      copy.put(key, value instanceof Config nested ? nested.values : value);
    }
    return new Config(source, prefix, copy);
  }

  public Set<String> keys() {
    return values.keySet();
  }

  public boolean has(String key) {
    return values.get(key) != null;
  }

  /** Returns a Map, List, String, Number, Boolean or null. */
  public @Nullable Object value(String key) {
    return values.get(key);
  }

  public String string(String key) {
    return typed(key, values.get(key), String.class, "a string");
  }

  public String string(String key, String fallback) {
    return has(key) ? string(key) : fallback;
  }

  public boolean flag(String key, boolean fallback) {
    return has(key) ? typed(key, values.get(key), Boolean.class, "true or false") : fallback;
  }

  public double number(String key, double fallback) {
    return has(key) ? toDouble(key, values.get(key)) : fallback;
  }

  public int integer(String key) {
    return toInt(key, values.get(key));
  }

  public int integer(String key, int fallback) {
    return has(key) ? integer(key) : fallback;
  }

  /** Returns an integer of at least 1. */
  public int size(String key, int fallback) {
    int size = integer(key, fallback);
    if (size < 1) {
      throw invalid(key, "a positive integer");
    }
    return size;
  }

  /** Returns a list's items; a single value is a list of one, and an absent one is empty. */
  public List<?> list(String key) {
    Object value = values.get(key);
    return value instanceof List<?> list ? list : value == null ? List.of() : List.of(value);
  }

  public List<String> strings(String key) {
    return list(key).stream().map(item -> typed(key, item, String.class, "strings")).toList();
  }

  public int[] integers(String key) {
    return list(key).stream().mapToInt(item -> toInt(key, item)).toArray();
  }

  public double[] numbers(String key) {
    return list(key).stream().mapToDouble(item -> toDouble(key, item)).toArray();
  }

  /** Returns a nested object, which is empty if it is absent. */
  public Config object(String key) {
    Map<?, ?> nested = has(key) ? typed(key, values.get(key), Map.class, "an object") : Map.of();
    return new Config(source, prefix + key + ".", nested);
  }

  public List<Config> objects(String key) {
    List<Config> objects = new ArrayList<>();
    for (Object item : list(key)) {
      String path = prefix + key + "[" + objects.size() + "].";
      objects.add(new Config(source, path, typed(key, item, Map.class, "objects")));
    }
    return objects;
  }

  /** Refuses an option unless it is absent or has one of the supported values. */
  public void require(String key, Object... supported) {
    Object value = values.get(key);
    if (value != null && Arrays.stream(supported).noneMatch(other -> same(value, other))) {
      throw unsupported(key, List.of(supported));
    }
  }

  /** Returns the error for an option whose value is valid, but not one of those implemented. */
  public CortadoException unsupported(String key, Collection<?> supported) {
    String names = supported.stream().map(String::valueOf).collect(Collectors.joining(", "));
    String rest = supported.isEmpty() ? "only models without it are" : "supported: " + names;
    return error(describe(key) + ", which is not supported; " + rest);
  }

  /** Returns the error for a value that makes no sense. */
  public CortadoException invalid(String key, String expected) {
    return error(describe(key) + "; expected " + expected);
  }

  /** Returns an error that names this file. */
  public CortadoException error(String problem) {
    return new CortadoException(FileErrors.printable(source + ": " + problem));
  }

  private String describe(String key) {
    Object value = values.get(key);
    String text = value == null ? "missing" : FileErrors.quote(value.toString());
    return FileErrors.shorten(prefix + key) + " is " + text;
  }

  private static boolean same(Object a, Object b) {
    return (a instanceof Number x && b instanceof Number y)
        ? x.doubleValue() == y.doubleValue()
        : a.equals(b);
  }

  private double toDouble(String key, @Nullable Object value) {
    double number = typed(key, value, Number.class, "a number").doubleValue();
    if (Double.isNaN(number)) {
      throw invalid(key, "a number");
    }
    return number;
  }

  private int toInt(String key, @Nullable Object value) {
    Number number = typed(key, value, Number.class, "an integer");
    if (number.intValue() != number.doubleValue()) {
      throw invalid(key, "an integer below 2^31");
    }
    return number.intValue();
  }

  private <T> T typed(String key, @Nullable Object value, Class<T> type, String expected) {
    if (value == null || !type.isInstance(value)) {
      throw invalid(key, expected);
    }
    return type.cast(value);
  }
}
