package dev.cortado.gpu.internal.kernels;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.gpu.internal.driver.ScratchArrays;
import dev.cortado.internal.ir.Expr;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.ir.ProgramBuilder;
import dev.cortado.internal.ir.ProgramCache;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.NormKernel;
import dev.cortado.internal.kernel.View;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Batch, group and instance norm: launches norm_channels.cu (which defines "line" and "set") to
 * compute per-channel factors, and then a map to apply them.
 */
final class GpuChannelNorm {
  private static final long MIN_VALUES_PER_THREAD = 16;
  private static final int LOAD_BYTES = 16;

  /** About as many as the largest devices run at once. More would only leave more sums to add. */
  private static final long BLOCKS = 512;

  private static final ProgramCache PROGRAMS = new ProgramCache();

  private final Launcher launcher;
  private final ScratchArrays scratch;
  private final NormKernel.Norm norm;
  private final DType stored;
  private final DType computed;
  private final boolean statisticsGiven;
  private final boolean channelsLast;
  private final long channels;
  private final long lines;
  private final long length;
  private final long sets;
  private final @Nullable View gradient;
  private final int width;
  private final int lanes;
  private final int threads;
  private final long tiles;
  private final long chunks;

  GpuChannelNorm(Launcher launcher, ScratchArrays scratch, NormKernel kernel) {
    NormKernel.Norm norm = kernel.norm();
    this.launcher = launcher;
    this.scratch = scratch;
    this.norm = norm;
    Shape shape = norm.x().shape();
    stored = norm.x().dtype();
    computed = Types.computed(stored);
    statisticsGiven = norm.source() == NormKernel.Source.GIVEN;
    channelsLast = shape.size(2) == 1 || !norm.x().isContiguous();
    channels = shape.size(1);
    lines = norm.statistics().shape().size(1) * channels;
    length = shape.size() / lines;
    sets = norm.statistics().shape().size() / 2;
    gradient = kernel instanceof NormKernel.Backward backward ? backward.outputGradient() : null;
    long offsets =
        (channels * stored.bytes())
            | norm.x().address()
            | (gradient == null ? 0 : gradient.address());
    width = channelsLast && offsets % LOAD_BYTES == 0 ? LOAD_BYTES / stored.bytes() : 1;
    int columnsPerBlock =
        channelsLast ? Math.min(Launcher.threadsFor(channels / width), Launcher.WARP) : 1;
    lanes = Math.min(RowGrid.of(lines / width, length).lanes(), Launcher.THREADS / columnsPerBlock);
    threads = Launcher.blockFor(lanes * lines / width);
    tiles = Math.ceilDiv(lines / width, threads / lanes);
    long useful = length / (lanes * MIN_VALUES_PER_THREAD);
    chunks = Math.max(1, Math.min(useful, Math.ceilDiv(BLOCKS, tiles)));
  }

  void forward(NormKernel.Forward kernel) {
    View sums = sums();
    View factors = scratch.dense(computed, 2, lines);
    setsAsRows().launch(call("norm_factors").pointers(norm.x(), sums, factors));
    View bias = kernel.bias().restride(Shape.of(channels, 1), new long[] {1, 0}, 0);
    apply(
        "forward",
        in -> deviation(in).fma(in.input(computed), in.input(computed)),
        kernel.output(),
        List.of(norm.x(), factor(factors, 0), factor(factors, 1), bias));
  }

  void backward(NormKernel.Backward kernel) {
    View gradient = kernel.outputGradient();
    View sums = sums();
    View factors = scratch.dense(computed, 4, lines);
    View parameters = kernel.parameterGradients();
    View partials =
        lines == channels ? parameters : scratch.dense(computed, lines / channels, 2, channels);
    RowGrid rows = setsAsRows();
    rows.launch(
        call("norm_gradient_factors")
            .pointers(sums, factors, partials)
            .with(Math.min(rows.lanes(), Launcher.threadsFor(chunks))));
    if (lines != channels) {
      GpuReduction.sum(launcher, partials, parameters);
    }
    View scale = factor(factors, 1);
    if (statisticsGiven) {
      apply(
          "given",
          in -> in.input(stored).mul(in.input(computed)),
          kernel.inputGradient(),
          List.of(gradient, scale));
      return;
    }
    apply(
        "backward",
        in -> {
          Expr indirect = deviation(in).fma(in.input(computed), in.input(computed));
          return in.input(stored).fma(in.input(computed), indirect);
        },
        kernel.inputGradient(),
        List.of(
            norm.x(), factor(factors, 0), factor(factors, 2), factor(factors, 3), gradient, scale));
  }

  private View sums() {
    View sums = scratch.dense(DType.FLOAT64, lines, chunks, 2);
    call("norm_sums")
        .pointers(norm.x(), gradient, sums)
        .with(lanes)
        .inBlocks(tiles * chunks, threads);
    return sums;
  }

  private RowGrid setsAsRows() {
    return RowGrid.of(sets, lines / sets * chunks);
  }

  private Launcher.Call call(String kernel) {
    Shape shape = norm.x().shape();
    KernelSource source =
        new KernelSource("norm_channels", kernel)
            .floatTypes(stored)
            .constant("WIDTH", width)
            .constant("BACKWARD", gradient == null ? 0 : 1)
            .indices(shape.size() >= GpuLoopNest.INDEX_32_LIMIT);
    return launcher
        .call(source)
        .with(GpuNorm.fields(norm))
        .with(lines, length, lines / sets, chunks, shape.size(2), channelsLast ? 1 : 0);
  }

  /** Returns one row of the factors, in a shape that broadcasts to x. */
  private View factor(View factors, int number) {
    Shape shape = Shape.of(lines / channels, channels, 1);
    return factors.restride(shape, View.rowMajorStrides(shape), number * lines);
  }

  /** Reads x and the mean as the next two inputs, and returns their difference. */
  private Expr deviation(ProgramBuilder in) {
    return in.input(stored).sub(in.input(computed));
  }

  private void apply(
      String name, Function<ProgramBuilder, Expr> formula, View result, List<View> inputs) {
    Program program =
        PROGRAMS.get(
            List.of(name, stored), builder -> builder.output(formula.apply(builder), stored));
    GpuMap.run(launcher, new Kernel.Map(program, inputs, List.of(result)));
  }
}
