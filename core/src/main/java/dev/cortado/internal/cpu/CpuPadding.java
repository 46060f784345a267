package dev.cortado.internal.cpu;

import dev.cortado.internal.cpu.attention.CpuAttention;
import dev.cortado.internal.cpu.loop.LiveRows;
import dev.cortado.internal.cpu.loop.ParallelFor;
import dev.cortado.internal.cpu.matmul.CpuMatmul;
import dev.cortado.internal.cpu.matmul.Epilogue;
import dev.cortado.internal.cpu.norm.CpuNorm;
import dev.cortado.internal.kernel.AttentionKernel;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.NormKernel;
import dev.cortado.internal.kernel.PaddedKernel;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs a kernel on the live rows of a batch, with the bits that it gives on all rows. */
final class CpuPadding {
  private CpuPadding() {}

  /** Takes the prepared launch of the kernel on all rows. */
  static Runnable prepare(PaddedKernel padded, Runnable whole) {
    Consumer<LiveRows> skipping =
        switch (padded.kernel()) {
          case Kernel.Map map -> map(map);
          case Kernel.Matmul matmul -> CpuMatmul.prepareSkipping(matmul, null, padded.sumsRows());
          case Kernel.MatmulMap both ->
              CpuMatmul.prepareSkipping(both.matmul(), new Epilogue(both.map()), padded.sumsRows());
          case NormKernel norm -> live -> CpuNorm.runOnRows(norm, live);
          case AttentionKernel attention -> live -> CpuAttention.run(attention, live);
          default -> throw new IllegalArgumentException(padded.kernel() + " cannot skip rows");
        };
    return () -> run(padded, skipping, whole);
  }

  private static void run(
      PaddedKernel padded, @Nullable Consumer<LiveRows> skipping, Runnable whole) {
    LiveRows live = new LiveRows(padded.live());
    if (live.count() == padded.live().shape().size()) {
      whole.run();
      return;
    }
    if (skipping == null) {
      whole.run();
    } else {
      skipping.accept(live);
    }
    padded.cleared().forEach(live::clearPadding);
  }

  private static Consumer<LiveRows> map(Kernel.Map map) {
    Epilogue rows = new Epilogue(map);
    long width = map.outputs().getFirst().shape().size(1);
    return live ->
        ParallelFor.run(
            live.count(),
            rows.cost(),
            rows.scratchBytes(),
            (from, to, scratch) -> {
              for (LiveRows.Run run : live.numbered(from, to - from)) {
                rows.run(run.row(), 0, run.count(), width, scratch);
              }
            });
  }
}
