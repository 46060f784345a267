package dev.cortado.io.internal.arrays;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.Tracer;
import dev.cortado.io.internal.file.ArrayChunks;
import dev.cortado.io.internal.file.BlockStream;
import dev.cortado.io.internal.file.ByteSource;
import dev.cortado.io.internal.file.FileErrors;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.DoubleConsumer;
import java.util.stream.IntStream;
import java.util.zip.CRC32;

/** An array in a file, whose size has been checked but whose values have not been read. */
public record StoredArray(String name, Layout layout, Values values) {
  static final int MAX_RANK = 64;
  static final int MAX_COUNT = 1_000_000;

  private static final int BLOCK_VALUES = 1 << 16;

  /** Opens a stream of the stored values. */
  public interface Values {
    InputStream open() throws IOException;
  }

  /** How the values are laid out. */
  public record Layout(StoredType type, Shape shape, ByteOrder order, boolean columnMajor) {
    /** Little-endian and row-major. */
    public Layout(StoredType type, Shape shape) {
      this(type, shape, ByteOrder.LITTLE_ENDIAN, false);
    }

    /** Returns the layout in which an array is written. */
    public static Layout of(NDArray array) {
      return new Layout(StoredType.of(array.dtype()), array.shape());
    }

    public long bytes() {
      return shape.size() * type.bytes;
    }
  }

  /** Returns the array at a position of a source. */
  public static StoredArray at(String name, Layout layout, ByteSource source, long position) {
    return new StoredArray(name, layout, () -> source.stream(position, layout.bytes()));
  }

  /** Returns NumPy's default name for an unnamed array. */
  static String nameFor(int index) {
    return "arr_" + index;
  }

  public static void checkRank(String array, long rank) throws IOException {
    FileErrors.checkLimit("the rank of " + array, rank, MAX_RANK);
  }

  static void checkCount(long count) throws IOException {
    FileErrors.checkLimit("the number of arrays", count, MAX_COUNT);
  }

  /** Returns how error messages refer to an array. */
  public static String describe(String name) {
    return "array " + FileErrors.quote(name);
  }

  /** Column-major values become a transposed view, as in NumPy, which saves a copy. */
  NDArray read() throws IOException {
    if (!layout.columnMajor()) {
      return readAs(layout.shape());
    }
    int[] reversed = reversedAxes();
    NDArray stored =
        readAs(Shape.of(IntStream.of(reversed).mapToLong(layout.shape()::size).toArray()));
    NDArray view = stored.permute(reversed);
    stored.release();
    return view;
  }

  /** Reads the values into a new, contiguous array, with no other copy of them in memory. */
  public NDArray read(Device device, DType dtype) throws IOException {
    DType stored = layout.type().readAs;
    boolean widensHalves = dtype == DType.FLOAT32 && stored.isFloat() && stored.bytes() == 2;
    boolean direct =
        (dtype == stored || widensHalves)
            && layout.order().equals(ByteOrder.nativeOrder())
            && !layout.columnMajor()
            // A tracer must see every write.
            && Tracer.current() == null;
    Array array = Array.allocate(layout.shape(), dtype, device);
    try {
      if (direct) {
        try (InputStream stream = values.open()) {
          ArrayChunks.Filler filler = buffer -> fill(buffer, stream);
          ArrayChunks.upload(array, widensHalves ? new HalfWidener(stored, filler) : filler);
        }
      } else {
        copyTo(array);
      }
      return array;
    } catch (IOException | RuntimeException | Error e) {
      array.release();
      throw e;
    }
  }

  /** Streams the values into an array of this shape, of any type and on any device. */
  void copyTo(NDArray target) throws IOException {
    try (var _ = Scope.open();
        InputStream stream = values.open()) {
      ArrayChunks.readInto(
          layout.columnMajor() ? target.permute(reversedAxes()) : target,
          layout.type().readAs,
          buffer -> fill(buffer, stream));
    }
  }

  /** Reads and discards the values, to detect damage without allocating an array. */
  public void verify() throws IOException {
    long bytes = layout.shape().size() * layout.type().readAs.bytes();
    ByteBuffer buffer = ByteBuffer.allocate((int) Math.min(bytes, ArrayChunks.BYTES));
    try (InputStream stream = values.open()) {
      for (long left = bytes; left > 0; left -= ArrayChunks.BYTES) {
        fill(buffer.limit((int) Math.min(left, ArrayChunks.BYTES)), stream);
      }
    }
  }

  /** Visits the values in their stored order, a block at a time. */
  public void forEachValue(DoubleConsumer action) throws IOException {
    try (InputStream stream = values.open()) {
      for (long left = layout.shape().size(); left > 0; left -= BLOCK_VALUES) {
        NDArray block = readNext(Shape.of(Math.min(left, BLOCK_VALUES)), stream);
        double[] numbers = block.toDoubleArray();
        block.release();
        Arrays.stream(numbers).forEach(action);
      }
    }
  }

  /** Returns a version of this array that verifies its CRC-32 when the last byte is read. */
  public StoredArray checkedAgainst(long checksum) {
    return new StoredArray(name, layout, () -> checked(values.open(), checksum));
  }

  private InputStream checked(InputStream content, long checksum) throws IOException {
    CRC32 actual = new CRC32();
    if (layout.bytes() == 0) {
      requireChecksum(actual, checksum);
    }
    return new BlockStream(layout.bytes()) {
      @Override
      protected void fill(long position, byte[] target, int offset, int length) throws IOException {
        readFully(content, target, offset, length);
        actual.update(target, offset, length);
        if (position + length == layout.bytes()) {
          requireChecksum(actual, checksum);
        }
      }

      @Override
      public void close() throws IOException {
        content.close();
      }
    };
  }

  private void requireChecksum(CRC32 actual, long expected) throws IOException {
    if (actual.getValue() != expected) {
      throw new IOException("it is damaged: " + describe(name) + " does not match its checksum");
    }
  }

  private int[] reversedAxes() {
    int rank = layout.shape().rank();
    return IntStream.range(0, rank).map(axis -> rank - 1 - axis).toArray();
  }

  private NDArray readAs(Shape shape) throws IOException {
    try (InputStream stream = values.open()) {
      return readNext(shape, stream);
    }
  }

  private NDArray readNext(Shape shape, InputStream stream) throws IOException {
    return ArrayChunks.read(shape, layout.type().readAs, buffer -> fill(buffer, stream));
  }

  /** Fills a buffer, up to its limit, with the next values, widened to their DType. */
  private void fill(ByteBuffer buffer, InputStream stream) throws IOException {
    StoredType type = layout.type();
    int length = buffer.limit() / type.readAs.bytes() * type.bytes;
    readFully(stream, buffer.array(), buffer.arrayOffset(), length);
    type.widen(buffer.order(layout.order()), describe(name));
  }

  private void readFully(InputStream stream, byte[] target, int offset, int length)
      throws IOException {
    if (stream.readNBytes(target, offset, length) < length) {
      throw new IOException("it is truncated: " + describe(name) + " ends early");
    }
  }
}
