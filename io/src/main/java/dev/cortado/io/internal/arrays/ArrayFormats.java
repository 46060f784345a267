package dev.cortado.io.internal.arrays;

import dev.cortado.NDArray;
import dev.cortado.io.internal.file.ByteSource;
import dev.cortado.io.internal.file.FileErrors;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The list of array file formats. Reading picks one by content, and writing by extension. */
public final class ArrayFormats {
  private static final List<ArrayFormat> WRITABLE =
      List.of(new Npy(), new Safetensors(), new Npz(), new MxnetParams());
  private static final List<ArrayReader> READ_ONLY = List.of(new Idx(), new PytorchFile());
  private static final List<ArrayReader> READABLE =
      Stream.<ArrayReader>concat(READ_ONLY.stream(), WRITABLE.stream()).toList();

  private ArrayFormats() {}

  /** Returns the first reader that recognises the content, if any does. */
  public static Optional<ArrayReader> detect(ByteSource source) throws IOException {
    for (ArrayReader reader : READABLE) {
      if (reader.recognises(source)) {
        return Optional.of(reader);
      }
    }
    return Optional.empty();
  }

  /** Reads the headers of an array file of any format. */
  public static ArrayIndex index(ByteSource source) throws IOException {
    Optional<ArrayReader> reader = detect(source);
    if (reader.isEmpty()) {
      UnsupportedFormats.reject(source);
      throw new IOException(
          "its content is of no known format; expected "
              + names(READ_ONLY)
              + " or "
              + names(WRITABLE));
    }
    return reader.get().index(source);
  }

  /** Returns the format that a path's extension names, having checked what is to be written. */
  public static ArrayFormat forWriting(
      Path path, Map<String, NDArray> arrays, Map<String, String> metadata) throws IOException {
    String name = path.toString().toLowerCase(Locale.ROOT);
    ArrayFormat format =
        WRITABLE.stream()
            .filter(known -> name.endsWith(known.extension()))
            .findFirst()
            .orElseThrow(
                () ->
                    new IOException(
                        "its extension names no known format; expected " + names(WRITABLE)));
    requireNoNulls(arrays, "array");
    requireNoNulls(metadata, "metadata entry");
    if (!metadata.isEmpty() && !format.holdsMetadata()) {
      throw new IOException(
          "a " + format.extension() + " file holds no metadata; use .safetensors");
    }
    for (Map.Entry<String, NDArray> entry : arrays.entrySet()) {
      String array = StoredArray.describe(entry.getKey());
      if (entry.getValue().isReleased()) {
        throw new IOException(array + " has been released");
      }
      StoredArray.checkRank(array, entry.getValue().rank());
    }
    return format;
  }

  private static void requireNoNulls(Map<String, ?> map, String what) throws IOException {
    for (Map.Entry<String, ?> entry : map.entrySet()) {
      if (entry.getKey() == null) {
        throw new IOException("the name of one " + what + " is null");
      }
      if (entry.getValue() == null) {
        throw new IOException(what + " " + FileErrors.quote(entry.getKey()) + " is null");
      }
    }
  }

  private static String names(List<? extends ArrayReader> formats) {
    return formats.stream().map(ArrayReader::name).sorted().collect(Collectors.joining(" or "));
  }
}
