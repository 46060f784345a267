package dev.cortado.gpu.internal.kernels;

import dev.cortado.DType;
import dev.cortado.gpu.internal.driver.ScratchArrays;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;

/** Launches positions.cu, for {@code nonzero} and selection by a mask. */
public final class GpuPositions {
  /** Enough warps to fill a device. Each adds up the counts of those before it. */
  private static final long MAX_SPANS = 4096;

  /**
   * A span is a multiple of this, so that its warp reads about as many flags as counts, or more.
   */
  private static final long SPAN_UNIT = 2048;

  private static final KernelSource COUNT = new KernelSource("positions", "count_true");
  private static final KernelSource WRITE = COUNT.withKernel("write_positions");

  private GpuPositions() {}

  public static void run(Launcher launcher, Kernel.TruePositions kernel) {
    View mask = kernel.mask();
    View positions = kernel.positions();
    if (positions.shape().size() == 0) {
      return;
    }
    long length = mask.shape().size();
    long span = SPAN_UNIT * Math.ceilDiv(length, SPAN_UNIT * MAX_SPANS);
    RowGrid spans = new RowGrid(Math.ceilDiv(length, span), Launcher.WARP);
    long[] fields = {mask.address(), length, mask.strides()[0], span};
    try (ScratchArrays scratch = new ScratchArrays(positions)) {
      View counts = scratch.dense(DType.INT64, spans.count());
      if (spans.count() > 1) {
        spans.launch(launcher.call(COUNT).with(fields).pointers(counts));
      }
      spans.launch(
          launcher
              .call(WRITE)
              .with(fields)
              .pointers(counts, positions)
              .with(positions.shape().size()));
    }
  }
}
