package dev.cortado.gpu.internal.kernels;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.gpu.internal.driver.ScratchArrays;
import dev.cortado.internal.ir.Expr;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.ir.ProgramCache;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.NormKernel;
import dev.cortado.internal.kernel.NormKernel.Norm;
import dev.cortado.internal.kernel.Reduction;
import dev.cortado.internal.kernel.View;
import java.util.List;

/** Launches norm_rows.cu for layer and RMS norm. {@link GpuChannelNorm} runs the other norms. */
public final class GpuNorm {
  private static final ProgramCache WEIGHT_TERMS = new ProgramCache();

  private static final int VALUES_PER_LANE = 32;

  /** The backward pass also holds a gradient and two sums for each value. */
  private static final int BACKWARD_VALUES_PER_LANE = 16;

  /** Bounds the length of a lane's sums over rows, and so their rounding error. */
  private static final long MAX_ROWS_PER_LANE = 64;

  private GpuNorm() {}

  public static void run(Launcher launcher, NormKernel kernel) {
    Norm norm = kernel.norm();
    boolean perRow =
        !norm.source().spansBatch()
            && norm.x().shape().size(2) == 1
            && norm.statistics().shape().size(2) == 1;
    try (ScratchArrays scratch = new ScratchArrays(norm.x())) {
      switch (kernel) {
        case NormKernel.Forward forward when perRow -> forward(launcher, forward);
        case NormKernel.Backward backward when perRow -> backward(launcher, scratch, backward);
        case NormKernel.Forward forward ->
            new GpuChannelNorm(launcher, scratch, kernel).forward(forward);
        case NormKernel.Backward backward ->
            new GpuChannelNorm(launcher, scratch, kernel).backward(backward);
      }
    }
  }

  /** Returns the {@code Norm} of norm.cuh. */
  static long[] fields(Norm norm) {
    long sets = norm.statistics().shape().size() / 2;
    return new long[] {
      norm.x().shape().size(1),
      sets,
      norm.source() == NormKernel.Source.SQUARES ? 0 : 1,
      Double.doubleToRawLongBits((double) sets / norm.x().shape().size()),
      Double.doubleToRawLongBits(norm.epsilon()),
      norm.weight().address(),
      norm.statistics().address()
    };
  }

  private static void forward(Launcher launcher, NormKernel.Forward kernel) {
    Norm norm = kernel.norm();
    RowBatches rows =
        RowBatches.of(
            norm.x().shape().size(1),
            VALUES_PER_LANE,
            List.of(norm.x(), norm.weight(), kernel.bias(), kernel.output()));
    rows.launch(
        call(launcher, "normalise_rows", norm, rows).pointers(kernel.bias(), kernel.output()),
        rows.blocks());
  }

  private static void backward(
      Launcher launcher, ScratchArrays scratch, NormKernel.Backward kernel) {
    Norm norm = kernel.norm();
    long channels = norm.x().shape().size(1);
    RowBatches rows =
        RowBatches.of(
            channels,
            BACKWARD_VALUES_PER_LANE,
            List.of(norm.x(), norm.weight(), kernel.outputGradient(), kernel.inputGradient()));
    Launcher.Call call =
        call(launcher, "row_gradients", norm, rows)
            .pointers(kernel.outputGradient(), kernel.inputGradient());
    if (rows.isLong()) {
      View scales = scratch.dense(norm.weight().dtype(), rows.count(), 1, 1);
      rows.launch(call.pointers(scales), rows.blocks());
      reduceParameterGradients(launcher, kernel, scales);
      return;
    }
    long wanted = Math.max(RowGrid.RESIDENT_BLOCKS / 2, rows.blocks() / MAX_ROWS_PER_LANE);
    long blocks = Math.min(Math.min(wanted, rows.blocks()), Launcher.MAX_BLOCKS);
    View partials = scratch.dense(norm.weight().dtype(), blocks, 2, channels);
    rows.launch(call.pointers(partials), blocks);
    GpuReduction.sum(launcher, partials, kernel.parameterGradients());
  }

  private static void reduceParameterGradients(
      Launcher launcher, NormKernel.Backward kernel, View scales) {
    Norm norm = kernel.norm();
    Shape shape = norm.x().shape();
    View gradient = kernel.outputGradient();
    View means = norm.statistics().restride(scales.shape(), scales.strides(), 0);
    View both = kernel.parameterGradients();
    long channels = shape.size(1);
    GpuReduction.run(
        launcher,
        new Kernel.Reduce(
            Reduction.SUM,
            weightTerms(gradient.dtype()),
            shape,
            List.of(norm.x(), means, scales, gradient),
            both.restride(Shape.of(1, channels, 1), new long[] {0, 1, 0}, 0)));
    GpuReduction.sum(
        launcher, gradient, both.restride(Shape.of(channels, 1), new long[] {1, 0}, channels));
  }

  private static Launcher.Call call(Launcher launcher, String kernel, Norm norm, RowBatches rows) {
    KernelSource source =
        rows.define(new KernelSource("norm_rows", kernel)).floatTypes(norm.x().dtype());
    return launcher.call(source).with(fields(norm)).pointers(norm.x());
  }

  private static Program weightTerms(DType stored) {
    return WEIGHT_TERMS.get(
        stored,
        builder -> {
          DType type = Types.computed(stored);
          Expr normal = builder.input(stored).sub(builder.input(type)).mul(builder.input(type));
          builder.output(normal.mul(builder.input(stored)), type);
        });
  }
}
