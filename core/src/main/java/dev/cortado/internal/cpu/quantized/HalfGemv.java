package dev.cortado.internal.cpu.quantized;

import static dev.cortado.internal.cpu.emit.NarrowDot.PARTIALS;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.internal.cpu.emit.NarrowDot;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;

/** A float16 or bfloat16 linear layer on a few rows. It sums in float32, and rounds once. */
public final class HalfGemv {
  /** With more rows than this, widening the weights only once is faster. */
  private static final int MAX_VECTORS = 8;

  /** Longer rows would make each partial sum less accurate than those of the general product. */
  private static final int MAX_DEPTH = 1 << 16;

  private HalfGemv() {}

  /** Tells whether a product is of this kind. */
  public static boolean suits(Kernel.Matmul matmul) {
    Shape shape = matmul.output().shape();
    long depth = matmul.a().shape().size(-1);
    View bias = matmul.bias();
    return Types.isHalf(matmul.output().dtype())
        && shape.rank() == 2
        && shape.size() > 0
        && shape.size(0) <= MAX_VECTORS
        && depth > 0
        && depth <= MAX_DEPTH
        && depth % NarrowDot.HALF_STEP == 0
        && matmul.b().strides()[0] == 1
        && matmul.b().strides()[1] >= depth
        && (bias == null || bias.isContiguous());
  }

  /** Runs a product that {@link #suits}. */
  public static void run(Kernel.Matmul matmul) {
    DType type = matmul.output().dtype();
    long rows = matmul.a().shape().size(0);
    int depth = (int) matmul.a().shape().size(1);
    float factor = type == DType.FLOAT16 ? NarrowDot.FLOAT16_FACTOR : 1;
    try (KernelWorkspace space = new KernelWorkspace()) {
      Matrix x = space.matrix(DType.FLOAT32, rows, depth);
      Matrix.ofLastAxes(matmul.a(), 0).copyTo(x, rows, depth);
      Matrix vectors = space.matrix(DType.FLOAT32, rows, depth);
      for (long row = 0; row < rows; row++) {
        arrange(x.at(row, 0), vectors.at(row, 0), depth, factor);
      }
      Matrix weights = Matrix.ofLastAxes(matmul.b(), 0).transposed();
      new NarrowGemv(NarrowDot.of(type), depth / NarrowDot.HALF_STEP, weights, weights)
          .multiply(vectors, 0, matmul.bias(), matmul.output());
    }
  }

  private static void arrange(long x, long vector, int depth, float factor) {
    for (int i = 0; i < depth; i++) {
      int inSlice = i & (2 * PARTIALS - 1);
      long place = i - inSlice + (long) (inSlice & 1) * PARTIALS + (inSlice >> 1);
      Raw.setFloat(vector + place * Float.BYTES, Raw.getFloat(x + (long) i * Float.BYTES) * factor);
    }
  }
}
