package dev.cortado.io.internal.file;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.Backends;
import dev.cortado.internal.kernel.Backend;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32;
import java.util.zip.CheckedOutputStream;
import org.apache.commons.io.function.IOBiConsumer;

/** Streams an array of any size through one small buffer, row-major and little-endian. */
public final class ArrayChunks {
  public static final int BYTES = 1 << 18;

  /** Fills a heap buffer, up to its limit, with the next values. */
  public interface Filler {
    void fill(ByteBuffer buffer) throws IOException;
  }

  private ArrayChunks() {}

  /** Returns a new array of the filler's values. */
  public static NDArray read(Shape shape, DType type, Filler filler) throws IOException {
    NDArray array = NDArray.zeros(shape, type);
    try {
      readInto(array, type, filler);
      return array;
    } catch (IOException | RuntimeException | Error e) {
      array.release();
      throw e;
    }
  }

  /**
   * Fills a new, contiguous array with values of its own type in the machine's byte order. They are
   * copied straight to its memory, so no kernel has to be compiled.
   */
  public static void upload(Array fresh, Filler filler) throws IOException {
    long bytes = bytes(fresh);
    ByteBuffer buffer = ByteBuffer.allocate((int) Math.min(BYTES, bytes));
    Backend backend = Backends.of(fresh.device());
    try {
      for (long done = 0; done < bytes; done += BYTES) {
        filler.fill(buffer.clear().limit((int) Math.min(BYTES, bytes - done)));
        backend.upload(
            MemorySegment.ofBuffer(buffer.rewind()), Array.viewOf(fresh).address() + done);
      }
    } finally {
      Reference.reachabilityFence(fresh);
    }
  }

  /** Overwrites an array, of any type and on any device, with values of the given type. */
  public static void readInto(NDArray target, DType type, Filler filler) throws IOException {
    forEach(
        target,
        type,
        (chunk, buffer) -> {
          filler.fill(buffer);
          try (var _ = Scope.open()) {
            chunk.assign(NDArray.of(buffer.rewind(), chunk.shape(), type).to(chunk.device()));
          }
        });
  }

  public static void write(NDArray array, OutputStream out) throws IOException {
    forEach(
        array,
        array.dtype(),
        (chunk, buffer) -> {
          chunk.copyTo(buffer);
          out.write(buffer.array(), buffer.arrayOffset(), buffer.limit());
        });
  }

  /** Returns the CRC-32 of a header followed by the bytes that {@link #write} gives. */
  public static long checksum(byte[] header, NDArray array) throws IOException {
    CRC32 checksum = new CRC32();
    checksum.update(header);
    write(array, new CheckedOutputStream(OutputStream.nullOutputStream(), checksum));
    return checksum.getValue();
  }

  public static long bytes(NDArray array) {
    return array.size() * array.dtype().bytes();
  }

  /** The buffer holds values of the given type, which need not be the array's. */
  private static void forEach(NDArray array, DType type, IOBiConsumer<NDArray, ByteBuffer> action)
      throws IOException {
    ByteBuffer buffer = ByteBuffer.allocate((int) Math.min(BYTES, array.size() * type.bytes()));
    consume(array.detach(), type, buffer.order(ByteOrder.LITTLE_ENDIAN), action);
  }

  /** Splits a view along its leading axes, so a strided array is never copied whole. */
  private static void consume(
      NDArray view, DType type, ByteBuffer buffer, IOBiConsumer<NDArray, ByteBuffer> action)
      throws IOException {
    try {
      long bytes = view.size() * type.bytes();
      if (bytes <= BYTES) {
        action.accept(view, buffer.clear().limit((int) bytes));
        return;
      }
      long rows = view.size(0);
      long rowsThatFit = BYTES / (bytes / rows);
      for (long row = 0; row < rows; row += Math.max(1, rowsThatFit)) {
        NDArray part =
            rowsThatFit == 0
                ? view.select(0, row)
                : view.slice(0, row, Math.min(rows, row + rowsThatFit));
        consume(part, type, buffer, action);
      }
    } finally {
      view.release();
    }
  }
}
