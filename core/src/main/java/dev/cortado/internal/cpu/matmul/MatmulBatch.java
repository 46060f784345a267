package dev.cortado.internal.cpu.matmul;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.internal.cpu.loop.LoopNest;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The individual products of a batched matmul. */
final class MatmulBatch {
  final long rows;
  final long columns;
  final long depth;

  private final List<View> views;
  private final @Nullable View bias;
  private final LoopNest batches;
  private final Matrix a;
  private final Matrix b;
  private final Matrix c;

  MatmulBatch(Kernel.Matmul matmul) {
    Shape shape = matmul.output().shape();
    rows = shape.size(-2);
    columns = shape.size(-1);
    depth = matmul.a().shape().size(-1);
    views = List.of(matmul.a(), matmul.b(), matmul.output());
    bias = matmul.bias();
    List<LoopNest.Axis> leading = new ArrayList<>();
    for (int axis = 0; axis < shape.rank() - 2; axis++) {
      long[] strides = new long[views.size()];
      for (int i = 0; i < strides.length; i++) {
        strides[i] = views.get(i).strides()[axis] * views.get(i).dtype().bytes();
      }
      leading.add(new LoopNest.Axis(shape.size(axis), strides));
    }
    batches = new LoopNest(new long[views.size()], leading);
    a = Matrix.ofLastAxes(matmul.a(), 0);
    b = Matrix.ofLastAxes(matmul.b(), 0);
    c = Matrix.rowsOf(matmul.output());
    updateAddresses();
  }

  View left() {
    return views.get(0);
  }

  View right() {
    return views.get(1);
  }

  DType type() {
    return c.type();
  }

  long size() {
    return batches.size();
  }

  /** Reads the views' current addresses, which may change between replays. */
  void updateAddresses() {
    Arrays.setAll(batches.addresses, i -> views.get(i).address());
  }

  Gemm.Product get(long batch) {
    long[] at = new long[3];
    batches.locate(batch, at);
    return new Gemm.Product(
        a.movedTo(at[0]),
        b.movedTo(at[1]),
        bias == null ? null : Matrix.repeating(bias),
        c.movedTo(at[2]));
  }
}
