package dev.cortado.internal.cpu.attention;

import dev.cortado.Shape;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.BumpAllocator;
import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.cpu.loop.LiveRows;
import dev.cortado.internal.cpu.loop.ParallelFor;
import dev.cortado.internal.cpu.loop.Workers;
import dev.cortado.internal.kernel.AttentionKernel;
import dev.cortado.internal.kernel.View;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Runs attention in parallel: by head, and by blocks within a head if there are few heads. */
public final class CpuAttention {
  private CpuAttention() {}

  public static void run(AttentionKernel kernel) {
    run(kernel, null);
  }

  /** Given the live rows of self-attention, may end each sequence after its last one. */
  public static void run(AttentionKernel kernel, @Nullable LiveRows live) {
    AttentionKernel.Problem folded = SharedKeys.fold(kernel.problem());
    boolean few = FewQueries.suits(folded);
    switch (kernel) {
      case AttentionKernel.Forward _ when few -> FewQueries.run(folded);
      case AttentionKernel.Forward _ -> runInBlocks(new AttentionKernel.Forward(folded), live);
      case AttentionKernel.Backward backward when few -> runAfterFewQueries(backward);
      case AttentionKernel.Backward _ -> runInBlocks(kernel, live);
    }
  }

  /**
   * Repeats the forward pass in blocks. {@link FewQueries} rounds scores in another way, and a huge
   * score that differed from the saved maximum by one bit would get a wrong probability.
   */
  private static void runAfterFewQueries(AttentionKernel.Backward backward) {
    View output = backward.problem().output();
    View statistics = backward.problem().statistics();
    try (KernelWorkspace workspace = new KernelWorkspace()) {
      AttentionKernel.Problem again =
          backward.problem().withResults(workspace.like(output), workspace.like(statistics));
      runInBlocks(new AttentionKernel.Forward(again), null);
      runInBlocks(
          new AttentionKernel.Backward(
              again,
              backward.outputGradient(),
              backward.queryGradient(),
              backward.keyGradient(),
              backward.valueGradient(),
              backward.maskGradient()),
          null);
    }
  }

  /** A non-finite result may come from masked values, so it is redone with {@link NanSafeMask}. */
  private static void runInBlocks(AttentionKernel kernel, @Nullable LiveRows live) {
    if (!run(kernel, live, false)) {
      run(kernel, live, true);
    }
  }

  private static AttentionPass pass(AttentionKernel kernel, boolean nanSafe, BumpAllocator memory) {
    return switch (kernel) {
      case AttentionKernel.Forward forward ->
          new AttentionForward(forward.problem(), nanSafe, memory);
      case AttentionKernel.Backward backward -> new AttentionBackward(backward, nanSafe, memory);
    };
  }

  /** Returns whether the result is finite. */
  private static boolean run(AttentionKernel kernel, @Nullable LiveRows live, boolean nanSafe) {
    Shape output = kernel.problem().output().shape();
    Shape key = kernel.problem().key().shape();
    long heads = output.size() / output.size(-1) / output.size(-2);
    double pairs = (double) heads * (output.size(-2) + 16) * ScoreBlocks.usedKeys(kernel.problem());
    double cost = pairs * (key.size(-1) + output.size(-1)) / 4;
    long blocks = Math.ceilDiv(output.size(-2), ScoreBlocks.QUERIES);
    int parts = Math.clamp(Workers.threadsFor(cost) / heads, 1, (int) Math.min(blocks, 1 << 16));
    BumpAllocator measure = new BumpAllocator(0);
    var _ = pass(kernel, nanSafe, measure);
    AtomicBoolean finite = new AtomicBoolean(true);
    ParallelFor.run(
        heads * parts,
        cost,
        measure.bytes(),
        (from, to, scratch) -> {
          // Padding lanes are computed and discarded, but leftover subnormals would be slow.
          Raw.zero(scratch, measure.bytes());
          AttentionPass pass = pass(kernel, nanSafe, new BumpAllocator(scratch));
          for (long item = from; item < to; item++) {
            if (live != null) {
              pass.blocks.trim(item / parts, live);
            }
            pass.run(item / parts, (int) (item % parts), parts);
          }
          if (!pass.check.passed()) {
            finite.set(false);
          }
        });
    return finite.get();
  }
}
