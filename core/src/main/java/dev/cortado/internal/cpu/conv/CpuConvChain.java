package dev.cortado.internal.cpu.conv;

import dev.cortado.Shape;
import dev.cortado.internal.cpu.conv.LineConvolution.Lines;
import dev.cortado.internal.cpu.conv.Patches.SlidingWindow;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.BumpAllocator;
import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.cpu.loop.Workers;
import dev.cortado.internal.kernel.ConvKernel;
import dev.cortado.internal.kernel.Kernel;
import java.util.ArrayList;
import java.util.List;

/**
 * Runs convolutions that feed each other band by band. Each thread takes a range of the last one's
 * lines, and keeps the few lines that it needs of the others in its own cache. Lines at the ends of
 * the ranges are computed twice, so small images go through one convolution at a time instead. Both
 * ways give the same bits.
 */
public final class CpuConvChain {
  /** About how much of the results in between a thread holds, to stay in the L2 cache. */
  private static final long BAND_BYTES = 256 << 10;

  /** With fewer lines for each thread, the repeated ones cost more than the cache saves. */
  private static final long MIN_LINES = 12;

  /** How the lines of one convolution's result depend on those of its input. */
  private record Link(LineConvolution conv, SlidingWindow down, long inputLines, long lineBytes) {
    static Link of(LineConvolution conv, ConvKernel.Forward kernel) {
      ConvKernel.Axis axis = kernel.geometry().axes().getFirst();
      Shape y = kernel.result().shape();
      long taps = kernel.weight().shape().size(2);
      return new Link(
          conv,
          new SlidingWindow(-axis.padding(), y.size(2), axis.stride(), taps, axis.dilation()),
          kernel.x().shape().size(2),
          y.size(1) * y.size(3) * kernel.result().dtype().bytes());
    }

    /** Returns the input's line, or the nearest in its image, at a distance past a line's first. */
    long input(long line, long distance) {
      long y = down.position(line % down.patches(), 0) + distance;
      return line / down.patches() * inputLines + Math.clamp(y, 0, inputLines);
    }

    long reach() {
      return (down.taps() - 1) * down.dilation() + 1;
    }

    long inputsOf(long lines) {
      return Math.min(inputLines, (Math.min(lines, down.patches()) - 1) * down.stride() + reach());
    }
  }

  private final List<ForwardPass> passes;
  private final Link[] links;
  private final int last;

  /** How many lines of each result a thread holds. */
  private final long[] held;

  private CpuConvChain(List<ForwardPass> passes, List<Link> links) {
    this.passes = passes;
    this.links = links.toArray(new Link[0]);
    last = links.size() - 1;
    held = new long[links.size()];
    long lines = 1;
    while (lines < this.links[last].down.patches() && hold(lines + 1) <= BAND_BYTES) {
      lines++;
    }
    hold(lines);
  }

  public static Runnable prepare(Kernel.ConvChain chain) {
    List<ForwardPass> passes = chain.kernels().stream().map(CpuConvolution::forwardPass).toList();
    List<Link> links = new ArrayList<>();
    for (ForwardPass pass : passes) {
      LineConvolution conv = pass.byLines();
      if (conv == null || (!links.isEmpty() && conv.images().isCopied())) {
        return () -> passes.forEach(ForwardPass::run);
      }
      links.add(Link.of(conv, pass.kernel()));
    }
    return new CpuConvChain(passes, links)::run;
  }

  /** Plans bands of this many lines, and returns the bytes of the results in between. */
  private double hold(long lines) {
    double bytes = 0;
    held[last] = lines;
    for (int i = last - 1; i >= 0; i--) {
      held[i] = links[i + 1].inputsOf(held[i + 1]);
      bytes += (double) held[i] * links[i].lineBytes;
    }
    return bytes;
  }

  private void run() {
    double cost = 0;
    for (Link link : links) {
      cost += link.conv.cost();
    }
    int threads = Workers.threadsFor(cost);
    long lines = passes.get(last).kernel().result().shape().size(0) * links[last].down.patches();
    if (lines < MIN_LINES * threads) {
      passes.forEach(ForwardPass::run);
      return;
    }
    try (KernelWorkspace workspace = new KernelWorkspace()) {
      long[] filters = new long[links.length];
      long[] biases = new long[links.length];
      for (int i = 0; i <= last; i++) {
        ForwardPass pass = passes.get(i);
        pass.constants().load(workspace);
        filters[i] = workspace.keep(links[i].conv.loadFilter(pass.kernel().weight()));
        biases[i] = pass.bias().applyAsLong(workspace);
      }
      long x = links[0].conv.images().load(passes.getFirst().kernel().x().address(), workspace);
      BumpAllocator size = new BumpAllocator(0);
      var _ = new Worker(x, filters, biases, size);
      Workers.run(
          threads,
          threads,
          size.bytes(),
          (task, scratch) ->
              new Worker(x, filters, biases, new BumpAllocator(scratch))
                  .run(lines * task / threads, lines * (task + 1) / threads));
    }
  }

  private final class Worker {
    private final long x;
    private final Lines[] loops = new Lines[links.length];

    // For each result in between: its memory, and the range of lines that are there.
    private final long[] buffers = new long[last];
    private final long[] firsts = new long[last];
    private final long[] ends = new long[last];

    Worker(long x, long[] filters, long[] biases, BumpAllocator memory) {
      this.x = x;
      for (int i = 0; i <= last; i++) {
        loops[i] = links[i].conv.lines(filters[i], biases[i], memory);
      }
      for (int i = 0; i < last; i++) {
        buffers[i] = memory.take(held[i] * links[i].lineBytes);
      }
    }

    void run(long first, long end) {
      long result = passes.get(last).kernel().result().address();
      long height = links[last].down.patches();
      for (long line = first; line < end; ) {
        // A band stays within an image.
        long left = Math.min(end - line, height - line % height);
        long count = Math.ceilDiv(left, Math.ceilDiv(left, held[last]));
        compute(last, line, line + count, result);
        line += count;
      }
    }

    private void compute(int i, long first, long end, long result) {
      Link link = links[i];
      long input =
          i == 0 ? x : provide(i - 1, link.input(first, 0), link.input(end - 1, link.reach()));
      loops[i].compute(first, end, input, result);
    }

    /** Makes some lines of a result available, and returns where its line 0 would be. */
    private long provide(int i, long first, long end) {
      long lineBytes = links[i].lineBytes;
      if (first > firsts[i] && first < ends[i]) {
        long kept = buffers[i] + (first - firsts[i]) * lineBytes;
        Raw.copy(kept, buffers[i], (ends[i] - first) * lineBytes);
      }
      long missing = Math.max(first, ends[i]);
      long origin = buffers[i] - first * lineBytes;
      firsts[i] = first;
      ends[i] = Math.max(missing, end);
      if (missing < end) {
        compute(i, missing, end, origin);
      }
      return origin;
    }
  }
}
