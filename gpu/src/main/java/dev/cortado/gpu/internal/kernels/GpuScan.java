package dev.cortado.gpu.internal.kernels;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.gpu.internal.driver.ScratchArrays;
import dev.cortado.internal.ir.Expr;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.ir.ProgramCache;
import dev.cortado.internal.kernel.ScanKernel;
import dev.cortado.internal.kernel.ScanKernel.Combination;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.kernel.View;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Launches scan.cu, which accumulates in float64 or int64: once, or twice for few long lines. */
public final class GpuScan {
  /** How many adjacent elements a lane scans in a round. */
  private static final int ITEMS = 8;

  /** A line of so few rounds is not worth a second launch. */
  private static final long MAX_ROUNDS_ALONE = 4;

  private static final ProgramCache IDENTITIES = new ProgramCache();
  private static final ProgramCache STEPS = new ProgramCache();

  /** The kinds of {@code Summary} in scan_summaries.cuh, with their sizes in 64-bit words. */
  private enum Kind {
    PLAIN(0, 1),
    FLOAT_PRODUCT(1, 2),
    LINKED_SUM(2, 4);

    final int number;
    final int words;

    Kind(int number, int words) {
      this.number = number;
      this.words = words;
    }

    static Kind of(ScanKernel scan) {
      boolean multiplies =
          scan.combination() == Combination.PRODUCT && scan.output().dtype().isFloat();
      return scan.links() != null ? LINKED_SUM : multiplies ? FLOAT_PRODUCT : PLAIN;
    }
  }

  private final Launcher launcher;
  private final ScanKernel scan;
  private final GpuLoopNest lines;
  private final GpuLoopNest.Axis along;
  private final int lanes;

  /** How many rounds a chunk takes. */
  private final long rounds;

  private final long chunks;

  private GpuScan(Launcher launcher, ScanKernel scan) {
    this.launcher = launcher;
    this.scan = scan;
    Shape shape = scan.output().shape();
    View links = scan.links();
    List<long[]> strides =
        List.of(
            scan.source().strides(),
            scan.output().strides(),
            links == null ? new long[shape.rank()] : links.strides());
    lines = GpuLoopNest.over(Shapes.withSize(shape, scan.axis(), 1), strides).orderedBy(0).merged();
    long length = shape.size(scan.axis());
    along =
        new GpuLoopNest.Axis(length, strides.stream().mapToLong(all -> all[scan.axis()]).toArray());
    // Where many lines lie side by side, a thread for each has coalesced reads.
    boolean sideBySide =
        lines.innerDistance(0) < along.strides()[0] && lines.count() >= Launcher.WARP;
    lanes =
        sideBySide ? 1 : Math.min(Launcher.WARP, Launcher.threadsFor(Math.ceilDiv(length, ITEMS)));
    long allRounds = Math.ceilDiv(length, (long) lanes * ITEMS);
    long toFillDevice = RowGrid.RESIDENT_BLOCKS * Launcher.THREADS / (lines.count() * lanes);
    // Each chunk joins the summaries before it, which must not outnumber its own elements.
    long wanted = Math.clamp(toFillDevice, 1, (long) Math.sqrt((double) length));
    rounds = allRounds <= MAX_ROUNDS_ALONE ? allRounds : Math.ceilDiv(allRounds, wanted);
    chunks = Math.ceilDiv(allRounds, rounds);
  }

  public static void run(Launcher launcher, ScanKernel scan) {
    if (scan.output().shape().size() > 0) {
      new GpuScan(launcher, scan).run();
    }
  }

  private void run() {
    if (chunks == 1) {
      launch(chunks, scan.output(), null);
      return;
    }
    try (ScratchArrays scratch = new ScratchArrays(scan.output())) {
      View summaries = scratch.dense(DType.INT64, chunks - 1, lines.count(), Kind.of(scan).words);
      launch(chunks - 1, null, summaries);
      launch(chunks, scan.output(), summaries);
    }
  }

  private void launch(long firstChunks, @Nullable View output, @Nullable View summaries) {
    View source = scan.source();
    View links = scan.links();
    DType wide = scan.output().dtype().isFloat() ? DType.FLOAT64 : DType.INT64;
    KernelSource code =
        new KernelSource("scan", "scan_chunks")
            .loops(lines, new GpuLoopNest(List.of(along), lines.operands()))
            .type("Element", source.dtype())
            .type("Link", (links == null ? source : links).dtype())
            .type("Value", wide)
            .type("Result", scan.output().dtype())
            .constant("KIND", Kind.of(scan).number)
            .constant("ITEMS", ITEMS)
            .constant("THREADS", Launcher.THREADS)
            .function("identity", identity(scan.combination(), wide))
            .function("combine", step(scan.combination(), wide));
    long[] line =
        Shapes.splice(along.strides(), 0, 0, along.size(), rounds, scan.reverse() ? 1 : 0);
    new RowGrid(lines.count() * firstChunks, lanes)
        .launch(
            launcher
                .call(code)
                .with(lines.fields())
                .with(line)
                .pointers(source, output, links, summaries));
  }

  private static Program identity(Combination combination, DType type) {
    double value =
        switch (combination) {
          case SUM -> -0.0;
          case PRODUCT -> 1;
          case MAX, LOG_SUM_EXP -> Double.NEGATIVE_INFINITY;
          case MIN -> Double.POSITIVE_INFINITY;
        };
    return IDENTITIES.get(
        List.of(combination, type), builder -> builder.output(builder.constant(type, value), type));
  }

  /** Returns the program that updates the running value, given an element. */
  private static Program step(Combination combination, DType type) {
    return STEPS.get(
        List.of(combination, type),
        builder -> {
          Expr running = builder.input(type);
          Expr value = builder.input(type);
          Expr next =
              switch (combination) {
                case SUM -> running.add(value);
                case PRODUCT -> running.mul(value);
                case MAX -> running.max(value);
                case MIN -> running.min(value);
                case LOG_SUM_EXP -> logAddExp(running, value);
              };
          builder.output(next, type);
        });
  }

  private static Expr logAddExp(Expr a, Expr b) {
    // Subtracting equal infinities would give NaN.
    Expr gap = a.eq(b).select(a.constant(0), a.sub(b).abs());
    return a.max(b).add(gap.neg().exp().log1p());
  }
}
