package dev.cortado.gpu.internal.kernels;

import dev.cortado.Shape;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.kernel.View;
import java.util.List;

/**
 * Launches matmul.cu, which takes any sizes and strides. 16-bit floats accumulate in float32, which
 * the result may keep.
 */
public final class GpuMatmul {
  private static final int TILE = 64;

  private GpuMatmul() {}

  public static void run(Launcher launcher, Kernel.Matmul matmul) {
    View output = matmul.output();
    Shape shape = output.shape();
    if (shape.size() == 0) {
      return;
    }
    int row = shape.rank() - 2;
    int column = row + 1;
    long[] a = matmul.a().strides();
    long[] b = matmul.b().strides();
    View bias = matmul.bias();
    GpuLoopNest batch =
        GpuLoopNest.over(Shapes.part(shape, 0, row), List.of(output.strides(), a, b)).merged();
    KernelSource source =
        new KernelSource("matmul", "matmul_tiles")
            .loops(batch)
            .constant("TILE", TILE)
            .constant("THREADS", Launcher.THREADS)
            .floatTypes(matmul.a().dtype())
            .type("Result", output.dtype());
    long tiles = Math.ceilDiv(shape.size(row), TILE) * Math.ceilDiv(shape.size(column), TILE);
    launcher
        .call(source)
        .with(batch.fields())
        .pointers(output, matmul.a())
        .with(shape.size(row), a[row], a[column])
        .pointers(matmul.b())
        .with(shape.size(column), b[column], b[row])
        .with(matmul.a().shape().size(column))
        .pointers(bias)
        .with(bias == null ? 0 : bias.strides()[0])
        .inBlocks(batch.count() * tiles, Launcher.THREADS);
  }
}
