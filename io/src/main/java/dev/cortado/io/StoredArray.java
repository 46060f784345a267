package dev.cortado.io;

import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.io.internal.Messages;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.DoubleConsumer;
import java.util.stream.IntStream;
import java.util.zip.CheckedInputStream;
import java.util.zip.Checksum;

/** An array in a file, whose values are known to be there but have not been read. */
record StoredArray(String name, Layout layout, Values values) {
  static final int MAX_RANK = 64;

  private static final int VALUES_AT_A_TIME = 1 << 16;

  /** Opens a stream of the stored values. */
  interface Values {
    InputStream open() throws IOException;
  }

  /** How the values are laid out. */
  record Layout(StoredType type, Shape shape, ByteOrder order, boolean columnMajor) {
    /** Little-endian and row-major. */
    Layout(StoredType type, Shape shape) {
      this(type, shape, ByteOrder.LITTLE_ENDIAN, false);
    }

    long bytes() {
      return shape.size() * type.bytes;
    }
  }

  /** Returns the array at a position of a source. */
  static StoredArray at(String name, Layout layout, Source source, long position) {
    return new StoredArray(name, layout, () -> source.stream(position, layout.bytes()));
  }

  /** Returns the name of an array that has none, which is the one that NumPy would give it. */
  static String nameFor(int index) {
    return "arr_" + index;
  }

  /** Returns the words for an array in a message. */
  static String describe(String name) {
    return "array " + Messages.quote(name);
  }

  /** Returns the list, unless two of its arrays have one name. */
  static List<StoredArray> distinct(List<StoredArray> arrays) throws IOException {
    Set<String> names = new HashSet<>();
    for (StoredArray array : arrays) {
      if (!names.add(array.name)) {
        throw new IOException("two arrays are named " + Messages.quote(array.name));
      }
    }
    return arrays;
  }

  /** Column-major values become a transposed view, as in NumPy, which saves a copy. */
  NDArray read() throws IOException {
    if (!layout.columnMajor()) {
      return readAs(layout.shape());
    }
    int rank = layout.shape().rank();
    int[] reversed = IntStream.range(0, rank).map(axis -> rank - 1 - axis).toArray();
    NDArray stored =
        readAs(Shape.of(IntStream.of(reversed).mapToLong(layout.shape()::size).toArray()));
    NDArray view = stored.permute(reversed);
    stored.release();
    return view;
  }

  /** Passes on the values in their stored order, and holds only a few at a time. */
  void forEachValue(DoubleConsumer action) throws IOException {
    try (InputStream stream = values.open()) {
      for (long left = layout.shape().size(); left > 0; left -= VALUES_AT_A_TIME) {
        NDArray piece = readNext(Shape.of(Math.min(left, VALUES_AT_A_TIME)), stream);
        double[] numbers = piece.toDoubleArray();
        piece.release();
        Arrays.stream(numbers).forEach(action);
      }
    }
  }

  /** Returns this array, such that reading it adds its stored bytes to a checksum. */
  StoredArray summedBy(Checksum checksum) {
    return new StoredArray(name, layout, () -> new CheckedInputStream(values.open(), checksum));
  }

  private NDArray readAs(Shape shape) throws IOException {
    try (InputStream stream = values.open()) {
      return readNext(shape, stream);
    }
  }

  private NDArray readNext(Shape shape, InputStream stream) throws IOException {
    StoredType type = layout.type();
    return Chunks.read(
        shape,
        type.readAs,
        buffer -> {
          int length = buffer.limit() / type.readAs.bytes() * type.bytes;
          if (stream.readNBytes(buffer.array(), buffer.arrayOffset(), length) < length) {
            throw new IOException("it is truncated: " + describe(name) + " ends early");
          }
          type.widen(buffer.order(layout.order()), describe(name));
        });
  }
}
