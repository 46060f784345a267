package dev.cortado.io.internal.arrays;

import dev.cortado.Shape;
import dev.cortado.io.internal.arrays.StoredArray.Layout;
import dev.cortado.io.internal.file.ByteSource;
import dev.cortado.io.internal.pickle.Pickled.Storage;
import dev.cortado.io.internal.pickle.Pickled.Tensor;
import dev.cortado.io.internal.pickle.TensorNames;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** Turns PyTorch's views of storages into arrays, and checks that they stay within the file. */
final class PytorchTensors {
  /** Tied layers and broadcasts make the arrays larger than the file, but not by this much. */
  private static final int MAX_EXPANSION = 64;

  /** A column of a matrix is gathered from all of it, so more may be read than is kept. */
  private static final int MAX_REREADING = 1024;

  private static final long FREE_BYTES = 1 << 20;

  /** The bytes of a storage. One that is not seekable must be read from its start. */
  record Block(long bytes, boolean seekable, Range range) {}

  interface Range {
    InputStream open(long start, long length) throws IOException;
  }

  private final Map<String, Block> blocks;
  private final ByteOrder order;
  private long bytesLeft;
  private long readsLeft;

  PytorchTensors(Map<String, Block> blocks, ByteOrder order, ByteSource source) {
    this.blocks = blocks;
    this.order = order;
    long inflated = blocks.values().stream().mapToLong(Block::bytes).sum();
    bytesLeft = FREE_BYTES + Math.max(inflated, MAX_EXPANSION * source.size());
    readsLeft = FREE_BYTES + Math.max(inflated, MAX_REREADING * source.size());
  }

  /** Returns the arrays and the metadata in the value of a pickle of this many bytes. */
  ArrayIndex index(Object root, long pickleBytes) throws IOException {
    List<StoredArray> arrays = new ArrayList<>();
    for (Map.Entry<String, Tensor> named : TensorNames.of(root, pickleBytes).entrySet()) {
      try {
        arrays.add(arrayOf(named.getKey(), named.getValue()));
      } catch (ArithmeticException _) {
        throw outside(named.getKey());
      }
    }
    return new ArrayIndex(arrays, TensorNames.metadata(root));
  }

  static long bytesOf(Storage storage) throws IOException {
    if (storage.count() > Long.MAX_VALUE / Long.BYTES) {
      throw new IOException("it is damaged: a storage is larger than any file");
    }
    return storage.count() * typeNamed(storage.type()).bytes;
  }

  private StoredArray arrayOf(String name, Tensor tensor) throws IOException {
    Block block = Objects.requireNonNull(blocks.get(tensor.storage().key()));
    if (block.bytes() != bytesOf(tensor.storage())) {
      throw new IOException(
          "it is damaged: the storage of %s has %d bytes; expected %d"
              .formatted(StoredArray.describe(name), block.bytes(), bytesOf(tensor.storage())));
    }
    StoredType type = typeNamed(tensor.type());
    Shape shape = Shape.of(tensor.sizes().stream().mapToLong(Long::longValue).toArray());
    long[] strides = tensor.strides().stream().mapToLong(Long::longValue).toArray();
    Layout layout = new Layout(type, shape, order, false);
    if (shape.size() == 0) {
      return new StoredArray(name, layout, InputStream::nullInputStream);
    }
    long span = 1;
    boolean rowMajor = true;
    for (int axis = strides.length - 1; axis >= 0; axis--) {
      rowMajor &= shape.size(axis) == 1 || strides[axis] == span;
      span = Math.addExact(span, Math.multiplyExact(shape.size(axis) - 1, strides[axis]));
    }
    long start = Math.multiplyExact(tensor.offset(), type.bytes);
    long length = Math.multiplyExact(span, type.bytes);
    if (length > block.bytes() - start) {
      throw outside(name);
    }
    spend(Math.multiplyExact(shape.size(), type.bytes), block.seekable() ? length : start + length);
    StoredArray.Values values = () -> block.range().open(start, length);
    if (rowMajor) {
      return new StoredArray(name, layout, values);
    }
    StoredArray covered =
        new StoredArray(name, new Layout(type, Shape.of(span), order, false), values);
    return StridedValues.view(covered, shape, strides);
  }

  private void spend(long bytes, long reads) throws IOException {
    bytesLeft -= bytes;
    readsLeft -= reads;
    if (bytesLeft < 0 || readsLeft < 0) {
      throw new IOException(
          "its tensors repeat or skip their storages' values far more often than a model's do; in Python, save a clone() of each");
    }
  }

  private static StoredType typeNamed(String name) {
    return StoredType.valueOf(name.toUpperCase(Locale.ROOT));
  }

  private static IOException outside(String name) {
    return new IOException(
        "it is damaged: " + StoredArray.describe(name) + " reaches past the end of its storage");
  }
}
