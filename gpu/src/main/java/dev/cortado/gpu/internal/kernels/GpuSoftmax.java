package dev.cortado.gpu.internal.kernels;

import dev.cortado.internal.kernel.SoftmaxKernel;
import dev.cortado.internal.kernel.View;
import java.util.ArrayList;
import java.util.List;

/** Launches softmax.cu. */
public final class GpuSoftmax {
  private static final int VALUES_PER_LANE = 32;

  private GpuSoftmax() {}

  public static void run(Launcher launcher, SoftmaxKernel kernel) {
    List<View> views = new ArrayList<>(kernel.inputs());
    views.add(kernel.result());
    long length = kernel.result().shape().size(-1);
    RowBatches rows = RowBatches.of(length, VALUES_PER_LANE, views);
    String name = kernel instanceof SoftmaxKernel.Forward ? "softmax_rows" : "softmax_gradient";
    KernelSource source =
        rows.define(new KernelSource("softmax", name))
            .floatTypes(kernel.result().dtype())
            .constant("LOGARITHMIC", kernel.logarithmic() ? 1 : 0);
    Launcher.Call call = launcher.call(source).with(length);
    views.forEach(call::pointers);
    rows.launch(call, rows.blocks());
  }
}
