package dev.cortado.gpu.internal.kernels;

import dev.cortado.Shape;
import dev.cortado.internal.kernel.CodeLayout;
import dev.cortado.internal.kernel.QuantizedMatmul;

/** Launches quantized.cu. */
public final class GpuQuantizedMatmul {
  /** The kernel decodes the weight for each row, so more go faster as a float product. */
  public static final long MAX_ROWS = 8;

  private GpuQuantizedMatmul() {}

  public static void run(Launcher launcher, QuantizedMatmul kernel) {
    CodeLayout layout = kernel.layout();
    Shape shape = kernel.output().shape();
    int groupWords = layout.groupSize() / layout.codesPerWord();
    KernelSource source =
        new KernelSource("quantized", "quantized_rows")
            .floatTypes(kernel.output().dtype())
            .constant("BITS", layout.bits())
            .constant("GROUP_WORDS", groupWords);
    new RowGrid(shape.size(), Launcher.WARP)
        .launch(
            launcher
                .call(source)
                .pointers(kernel.x(), kernel.codes(), kernel.groups(), kernel.columns())
                .pointers(kernel.bias(), kernel.output())
                .with(shape.size(0))
                .with(kernel.x().shape().size(1))
                .with(shape.size(1))
                .with(kernel.codes().shape().size(1) * groupWords));
  }
}
