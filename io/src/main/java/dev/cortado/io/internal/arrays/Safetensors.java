package dev.cortado.io.internal.arrays;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.io.internal.arrays.SafetensorsHeader.Entry;
import dev.cortado.io.internal.arrays.StoredArray.Layout;
import dev.cortado.io.internal.file.ArrayChunks;
import dev.cortado.io.internal.file.ByteSource;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.commons.io.EndianUtils;

/** The safetensors format: the length of a JSON header, the header, and the arrays' bytes. */
public final class Safetensors implements ArrayFormat {
  @Override
  public String extension() {
    return ".safetensors";
  }

  @Override
  public boolean recognises(ByteSource source) throws IOException {
    return source.has(Long.BYTES, "{");
  }

  @Override
  public ArrayIndex index(ByteSource source) throws IOException {
    long length = source.bytes(0, Long.BYTES, "the header's length").getLong();
    source.require(Long.BYTES, length, "the header");
    SafetensorsHeader.checkLength(length);
    SafetensorsHeader header = SafetensorsHeader.decode(source.stream(Long.BYTES, length));
    long dataStart = Long.BYTES + length;
    checkOffsets(header, source, dataStart);
    List<StoredArray> arrays = new ArrayList<>();
    for (Entry entry : header.entries()) {
      arrays.add(StoredArray.at(entry.name(), entry.layout(), source, dataStart + entry.begin()));
    }
    return new ArrayIndex(arrays, header.metadata());
  }

  @Override
  public boolean holdsMetadata() {
    return true;
  }

  @Override
  public void write(OutputStream out, Map<String, NDArray> arrays, Map<String, String> metadata)
      throws IOException {
    write(out, arrays, metadata, Map.of());
  }

  /**
   * Writes arrays of which some only stand in for values of the same shape and type. Those are
   * computed one at a time, so that they are never all in memory.
   */
  public void write(
      OutputStream out,
      Map<String, NDArray> arrays,
      Map<String, String> metadata,
      Map<String, Supplier<NDArray>> computed)
      throws IOException {
    // With the widest types first, every array is aligned for readers that memory-map the file.
    List<Map.Entry<String, NDArray>> stored = new ArrayList<>(arrays.entrySet());
    stored.sort(Comparator.comparingInt(named -> -named.getValue().dtype().bytes()));
    Map<String, Entry> entries = new HashMap<>();
    long offset = 0;
    for (Map.Entry<String, NDArray> named : stored) {
      Entry entry = new Entry(named.getKey(), Layout.of(named.getValue()), offset);
      entries.put(entry.name(), entry);
      offset = entry.end();
    }
    List<Entry> inOrder =
        arrays.keySet().stream().map(name -> Objects.requireNonNull(entries.get(name))).toList();
    byte[] header = new SafetensorsHeader(inOrder, metadata).encode();
    EndianUtils.writeSwappedLong(out, header.length);
    out.write(header);
    for (Map.Entry<String, NDArray> named : stored) {
      try (var _ = Scope.open()) {
        ArrayChunks.write(computed.getOrDefault(named.getKey(), named::getValue).get(), out);
      }
    }
  }

  /** Checks that the arrays cover the rest of the file exactly. */
  private static void checkOffsets(SafetensorsHeader header, ByteSource source, long dataStart)
      throws IOException {
    List<Entry> stored = new ArrayList<>(header.entries());
    stored.sort(Comparator.comparingLong(Entry::begin).thenComparingLong(Entry::end));
    long offset = 0;
    for (Entry entry : stored) {
      String array = StoredArray.describe(entry.name());
      if (entry.begin() != offset) {
        throw new IOException(
            "%s starts at offset %d; expected %d, with no gap or overlap"
                .formatted(array, entry.begin(), offset));
      }
      source.require(dataStart + offset, entry.layout().bytes(), array);
      offset = entry.end();
    }
    source.requireEnd(dataStart + offset, "its last array");
  }
}
