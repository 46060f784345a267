package dev.cortado.gpu.internal.cublas;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.gpu.internal.kernels.GpuLoopNest;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.kernel.View;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The arguments of a strided batched GEMM. */
record CublasGemm(
    CodePath path,
    int count,
    int rows,
    int columns,
    int depth,
    Matrices a,
    Matrices b,
    Matrices output) {
  /** Everything but sizes that selects a code path in cuBLAS. Each is self-checked once. */
  record CodePath(
      DType type,
      DType result,
      boolean tf32,
      boolean batched,
      boolean transposedA,
      boolean transposedB,
      boolean accumulates) {
    @Override
    public String toString() {
      return "cuBLAS's %s%s product a%s b%s%s%s"
          .formatted(
              batched ? "batched " : "",
              tf32 ? "TF32" : type,
              transposedA ? "'" : "",
              transposedB ? "'" : "",
              accumulates ? " + bias" : "",
              result == type ? "" : " in " + result);
    }
  }

  /**
   * One operand, with distances in elements.
   *
   * @param transposed whether it is column-major
   * @param leading the leading dimension
   * @param stride the distance from one matrix of the batch to the next
   */
  record Matrices(long address, boolean transposed, int leading, long stride) {
    /** Describes a view, or returns null if cuBLAS cannot read it without a copy. */
    static @Nullable Matrices of(View view) {
      Shape shape = view.shape();
      long[] strides = view.strides();
      int row = shape.rank() - 2;
      List<GpuLoopNest.Axis> batch =
          GpuLoopNest.over(Shapes.part(shape, 0, row), List.of(strides)).merged().axes();
      long rowMajorLeading = leading(shape, strides, row, row + 1);
      long leading = rowMajorLeading > 0 ? rowMajorLeading : leading(shape, strides, row + 1, row);
      if (batch.size() > 1 || leading == 0) {
        return null;
      }
      long stride = batch.isEmpty() ? 0 : batch.getFirst().strides()[0];
      return new Matrices(view.address(), rowMajorLeading == 0, (int) leading, stride);
    }

    /** Returns the leading dimension, or 0 if rows are strided, overlap or are too far apart. */
    private static long leading(Shape shape, long[] strides, int outer, int inner) {
      long length = shape.size(inner);
      long distance = shape.size(outer) == 1 ? length : strides[outer];
      boolean contiguous = length == 1 || strides[inner] == 1;
      return contiguous && distance >= length && distance <= Integer.MAX_VALUE ? distance : 0;
    }
  }

  /** Returns whether every size is from 1 to the largest int, as cuBLAS requires. */
  static boolean hasSizesOf(Kernel.Matmul matmul) {
    Shape a = matmul.a().shape();
    long columns = matmul.b().shape().size(-1);
    long largest = Math.max(Math.max(batchCount(a), a.size(-2)), Math.max(a.size(-1), columns));
    return a.size() > 0 && columns > 0 && largest <= Integer.MAX_VALUE;
  }

  /** Describes a product that passes {@link #hasSizesOf}; null if its layout is unsupported. */
  static @Nullable CublasGemm of(Kernel.Matmul matmul, boolean tf32) {
    Matrices a = Matrices.of(matmul.a());
    Matrices b = Matrices.of(matmul.b());
    Matrices output = Matrices.of(matmul.output());
    if (a == null || b == null || output == null || output.transposed) {
      return null;
    }
    Shape shape = matmul.output().shape();
    DType type = matmul.a().dtype();
    int count = (int) batchCount(shape);
    return new CublasGemm(
        new CodePath(
            type,
            matmul.output().dtype(),
            tf32 && type == DType.FLOAT32,
            count > 1,
            a.transposed,
            b.transposed,
            matmul.bias() != null),
        count,
        (int) shape.size(-2),
        (int) shape.size(-1),
        (int) matmul.a().shape().size(-1),
        a,
        b,
        output);
  }

  private static long batchCount(Shape matrices) {
    return Shapes.part(matrices, 0, matrices.rank() - 2).size();
  }
}
