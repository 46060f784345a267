package dev.cortado.gpu.internal.cublas;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.gpu.internal.driver.CudaContext;
import dev.cortado.gpu.internal.driver.ScratchArrays;
import dev.cortado.gpu.internal.kernels.GpuMap;
import dev.cortado.gpu.internal.kernels.GpuMatmul;
import dev.cortado.gpu.internal.kernels.Launcher;
import dev.cortado.gpu.internal.selfcheck.SelfCheckArrays;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;
import java.util.Objects;

/** Runs matrix products on cuBLAS, first copying any operand whose strides it cannot read. */
public final class CublasMatmul {
  /** Tensor cores prefer sizes and leading dimensions that are multiples of this. */
  private static final int ALIGNMENT = 8;

  private CublasMatmul() {}

  /** Queues a product and returns true, or returns false if our own kernel must run it. */
  public static boolean tryRun(Cublas cublas, Kernel.Matmul matmul) {
    if (!CublasGemm.hasSizesOf(matmul) || !Cublas.LIBRARY.isUsable()) {
      return false;
    }
    boolean tf32 = CudaContext.allowsTf32();
    CublasGemm gemm = CublasGemm.of(matmul, tf32);
    if (gemm != null) {
      return runIfVerified(cublas, matmul, gemm);
    }
    try (ScratchArrays scratch = new ScratchArrays(matmul.output())) {
      View a = readable(cublas.launcher, scratch, matmul.a());
      View b = readable(cublas.launcher, scratch, matmul.b());
      gemm = CublasGemm.of(new Kernel.Matmul(a, b, matmul.bias(), matmul.output()), tf32);
      return gemm != null && runIfVerified(cublas, matmul, gemm);
    }
  }

  private static boolean runIfVerified(Cublas cublas, Kernel.Matmul matmul, CublasGemm gemm) {
    CublasGemm.CodePath path = gemm.path();
    boolean passed =
        cublas.selfCheck.passes(
            path,
            arrays -> smallCase(arrays, path),
            small -> run(cublas, small, Objects.requireNonNull(CublasGemm.of(small, path.tf32()))),
            small -> GpuMatmul.run(cublas.launcher, small));
    return passed
        && cublas.selfCheck.unlessRefused(
            path,
            () -> {
              run(cublas, matmul, gemm);
              return true;
            });
  }

  /** The bias is written to the output first, so that cuBLAS adds it before rounding. */
  private static void run(Cublas cublas, Kernel.Matmul matmul, CublasGemm gemm) {
    View bias = matmul.bias();
    if (bias != null) {
      GpuMap.copy(cublas.launcher, bias, matmul.output());
    }
    cublas.multiply(gemm);
  }

  private static View readable(Launcher launcher, ScratchArrays scratch, View operand) {
    if (CublasGemm.Matrices.of(operand) != null) {
      return operand;
    }
    View dense = scratch.dense(operand.dtype(), operand.shape());
    GpuMap.copy(launcher, operand, dense);
    return dense;
  }

  /** All sizes differ and rows are padded, so that swapped arguments give a wrong result. */
  private static Kernel.Matmul smallCase(SelfCheckArrays arrays, CublasGemm.CodePath path) {
    DType type = path.type();
    long count = path.batched() ? 2 : 1;
    long rows = ALIGNMENT;
    long depth = 2L * ALIGNMENT;
    long columns = 3L * ALIGNMENT;
    return new Kernel.Matmul(
        padded(arrays, type, Shape.of(count, rows, depth), path.transposedA()),
        padded(arrays, type, Shape.of(count, depth, columns), path.transposedB()),
        path.accumulates() ? arrays.random(type, columns) : null,
        arrays.random(path.result(), count, rows, columns));
  }

  private static View padded(SelfCheckArrays arrays, DType type, Shape shape, boolean transposed) {
    long lines = shape.size(transposed ? 2 : 1);
    long leading = shape.size(transposed ? 1 : 2) + 3L * ALIGNMENT;
    long[] strides = {lines * leading, transposed ? 1 : leading, transposed ? leading : 1};
    return arrays.random(type, shape.size(0), lines, leading).restride(shape, strides, 0);
  }
}
