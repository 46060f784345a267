package dev.cortado.gpu.internal.kernels;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.gpu.internal.driver.ScratchArrays;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.ir.ProgramCache;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.Reduction;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.kernel.View;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Launches reduce.cu. A long reduction writes a partial result per chunk and then reduces those, so
 * the order of summation depends only on shapes and strides.
 */
public final class GpuReduction {
  /** Bounds the length of a sequential sum, and so its rounding error. */
  private static final long MAX_STEPS = 64;

  /** A shorter chunk would gain less from more blocks than the next pass costs. */
  private static final long MIN_STEPS = 16;

  /** How many packs a thread loads before it uses the first. */
  private static final int BATCH = 4;

  private static final ProgramCache IDENTITIES = new ProgramCache();
  private static final ProgramCache COMBINATIONS = new ProgramCache();

  private final Launcher launcher;
  private final Kernel.Reduce reduce;
  private final DType accumulator;

  /** The output's number among the operands. */
  private final int output;

  /** The largest input, whose layout decides how elements are assigned to threads. */
  private final int leader;

  /** Whether the leader's adjacent elements belong to one result, and not to adjacent results. */
  private final boolean alongValues;

  private final int width;
  private final GpuLoopNest kept;
  private final GpuLoopNest reduced;
  private final int lanes;
  private final int laneStep;
  private final int threads;
  private final long chunks;

  private GpuReduction(Launcher launcher, Kernel.Reduce reduce) {
    this.launcher = launcher;
    this.reduce = reduce;
    accumulator = reduce.program().outputs().getFirst().type();
    output = reduce.inputs().size();
    leader = largest(reduce.inputs());
    GpuLoopNest all = loopsInto(reduce.output());
    GpuLoopNest values = all.broadcasting(output).merged();
    kept = all.moving(output).merged();
    alongValues = values.innerDistance(leader) <= kept.innerDistance(leader);
    width =
        alongValues
            ? Packs.width(reduce.inputs(), values, kept)
            : Packs.width(reduce.inputs(), kept, values);
    reduced = alongValues ? values.inPacks(width) : values;
    long results = kept.count() / (alongValues ? 1 : width);
    int usefulLanes = Launcher.threadsFor(Math.ceilDiv(reduced.count(), BATCH));
    int columns = Launcher.threadsFor(results);
    int adjacent = alongValues ? 1 : Packs.adjacent(width);
    lanes = Math.min(usefulLanes, Launcher.THREADS / Math.min(columns, adjacent));
    threads = Math.clamp((long) lanes * columns, Launcher.WARP, Launcher.THREADS);
    laneStep = alongValues ? 1 : threads / lanes;
    long steps = Math.ceilDiv(reduced.count(), lanes);
    long toFillDevice = steps * Math.ceilDiv(results, threads / lanes) / RowGrid.RESIDENT_BLOCKS;
    chunks =
        steps <= 2 * MIN_STEPS
            ? 1
            : Math.ceilDiv(steps, Math.clamp(toFillDevice, MIN_STEPS, MAX_STEPS));
  }

  public static void run(Launcher launcher, Kernel.Reduce reduce) {
    if (reduce.output().shape().size() > 0) {
      new GpuReduction(launcher, reduce).run();
    }
  }

  /** Sums a view over its first axis, which the result lacks. */
  static void sum(Launcher launcher, View terms, View result) {
    Program widen = Program.cast(terms.dtype(), Types.computed(terms.dtype()));
    View target = result.broadcastTo(Shapes.withSize(terms.shape(), 0, 1));
    run(launcher, new Kernel.Reduce(Reduction.SUM, widen, terms.shape(), List.of(terms), target));
  }

  private void run() {
    View result = reduce.output();
    if (chunks == 1) {
      launchInto(result, kept);
      return;
    }
    try (ScratchArrays scratch = new ScratchArrays(result)) {
      Shape stacked = Shape.of(Shapes.splice(result.shape().toArray(), 0, 0, chunks));
      long[] strides = Shapes.splice(denseStridesLike(result), 0, 0, result.shape().size());
      View partial = scratch.dense(accumulator, stacked).restride(stacked, strides, 0);
      View first = partial.restride(result.shape(), denseStridesLike(result), 0);
      launchInto(first, loopsInto(first).moving(output).merged());
      View target = result.broadcastTo(Shapes.withSize(stacked, 0, 1));
      Program copy = Program.cast(accumulator, accumulator);
      run(launcher, new Kernel.Reduce(reduce.reduction(), copy, stacked, List.of(partial), target));
    }
  }

  /** Returns strides without gaps in the order of a view's, so that the same loops merge. */
  private static long[] denseStridesLike(View view) {
    long[] given = view.strides();
    long[] strides = new long[given.length];
    long next = 1;
    for (int axis :
        IntStream.range(0, given.length)
            .boxed()
            .sorted(Comparator.comparingLong(i -> given[i]))
            .toList()) {
      strides[axis] = next;
      next *= view.shape().size(axis);
    }
    return strides;
  }

  /** Writes the first chunk's results to a view, and those of any others after it. */
  private void launchInto(View results, GpuLoopNest eachResult) {
    GpuLoopNest columns = alongValues ? eachResult : eachResult.inPacks(width);
    GpuLoopNest packed = alongValues ? reduced : columns;
    long[] addresses = new long[columns.operands()];
    for (int i = 0; i < output; i++) {
      addresses[i] = reduce.inputs().get(i).address();
    }
    addresses[output] = results.address();
    KernelSource source =
        new KernelSource("reduce", "reduce_chunks")
            .loops(columns, reduced)
            .constant("OPERANDS", columns.operands())
            .constant("THREADS", Launcher.THREADS)
            .constant("WIDTH", width)
            .constant("BATCH", width == 1 ? 2 * BATCH : BATCH)
            .constant("PACKS_RESULTS", width > 1 && !alongValues ? 1 : 0)
            .constant("ONE_LOOP", reduced.axes().size() <= 1 ? 1 : 0)
            .operands("INPUTS", Packs.operands(reduce.inputs(), packed, width))
            .type("Value", accumulator)
            .type("Result", results.dtype())
            .function("program", reduce.program())
            .function("identity", identity(reduce.reduction(), accumulator))
            .function("combine", combination(reduce.reduction(), accumulator));
    int rank = GpuLoopNest.paddedRank(columns, reduced);
    long chunkLength = lanes * Math.ceilDiv(reduced.count(), lanes * chunks);
    launcher
        .call(source)
        .with(columns.fields(rank))
        .with(reduced.fields(rank))
        .with(addresses)
        .with(lanes, laneStep, chunks, chunkLength, eachResult.count())
        .with(packed.innerStride(output) / width, packed.innerStride(output + 1) / width)
        .inBlocks(chunks * Math.ceilDiv(columns.count(), threads / lanes), threads);
  }

  private GpuLoopNest loopsInto(View results) {
    List<View> views = new ArrayList<>(reduce.inputs());
    views.add(results);
    return GpuLoopNest.withPosition(reduce.shape(), views, reduce.program()).orderedBy(leader);
  }

  private static int largest(List<View> views) {
    int largest = 0;
    for (int i = 1; i < views.size(); i++) {
      largest = views.get(i).shape().size() > views.get(largest).shape().size() ? i : largest;
    }
    return largest;
  }

  private static Program identity(Reduction reduction, DType type) {
    return IDENTITIES.get(
        List.of(reduction, type),
        builder -> builder.output(reduction.identity(builder, type), type));
  }

  private static Program combination(Reduction reduction, DType type) {
    return COMBINATIONS.get(
        List.of(reduction, type),
        builder ->
            builder.output(reduction.combine(builder.input(type), builder.input(type)), type));
  }
}
