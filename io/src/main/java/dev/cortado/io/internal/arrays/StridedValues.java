package dev.cortado.io.internal.arrays;

import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.Launch;
import dev.cortado.io.internal.arrays.StoredArray.Layout;
import dev.cortado.io.internal.file.ArrayChunks;
import dev.cortado.io.internal.file.BlockStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Streams the values of a strided view, such as a transposed matrix, in row-major order. The range
 * that the view covers is gathered in memory, since seeking to each value would be far too slow.
 */
final class StridedValues extends BlockStream {
  private final NDArray flat;

  private StridedValues(NDArray flat) {
    super(ArrayChunks.bytes(flat));
    this.flat = flat;
  }

  /** Returns a view of a stored vector, which the strides must not lead out of. */
  static StoredArray view(StoredArray covered, Shape shape, long[] strides) {
    Layout layout = new Layout(StoredType.of(covered.layout().type().readAs), shape);
    return new StoredArray(
        covered.name(), layout, () -> new StridedValues(gather(covered, shape, strides)));
  }

  private static NDArray gather(StoredArray covered, Shape shape, long[] strides)
      throws IOException {
    try (Scope scope = Scope.open()) {
      NDArray all = covered.read(Device.cpu(), covered.layout().type().readAs);
      NDArray view = Array.sharing(Array.viewOf(all).restride(shape, strides, 0));
      return scope.keep(Launch.cast(view, view.dtype()).reshape(-1));
    }
  }

  /** A {@link StoredArray} asks for whole values only. */
  @Override
  protected void fill(long position, byte[] target, int offset, int length) {
    int width = flat.dtype().bytes();
    try (var _ = Scope.open()) {
      flat.slice(0, position / width, (position + length) / width)
          .copyTo(ByteBuffer.wrap(target, offset, length).order(ByteOrder.LITTLE_ENDIAN));
    }
  }

  @Override
  public void close() {
    flat.release();
  }
}
