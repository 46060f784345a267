package dev.cortado.internal.cpu.norm;

import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.cpu.loop.LiveRows;
import dev.cortado.internal.kernel.NormKernel;
import org.jspecify.annotations.Nullable;

/** Dispatches a norm kernel to {@link CpuRowNorm} or {@link CpuChannelNorm}. */
public final class CpuNorm {
  private CpuNorm() {}

  public static void run(NormKernel kernel) {
    NormKernel.Norm norm = kernel.norm();
    if (norm.normalizesRows()) {
      runOnRows(kernel, null);
      return;
    }
    try (KernelWorkspace workspace = new KernelWorkspace()) {
      CpuChannelNorm channels = new CpuChannelNorm(norm, workspace);
      switch (kernel) {
        case NormKernel.Forward forward -> channels.forward(forward);
        case NormKernel.Backward backward -> channels.backward(backward);
      }
    }
  }

  /** Runs a norm of rows on the live ones, or on all if given null. */
  public static void runOnRows(NormKernel kernel, @Nullable LiveRows live) {
    CpuRowNorm rows = new CpuRowNorm(kernel.norm(), live);
    switch (kernel) {
      case NormKernel.Forward forward -> rows.forward(forward);
      case NormKernel.Backward backward -> rows.backward(backward);
    }
  }
}
