package dev.cortado.ops.internal.norm;

import static dev.cortado.ops.internal.norm.NormPlan.BIAS;
import static dev.cortado.ops.internal.norm.NormPlan.MEAN;
import static dev.cortado.ops.internal.norm.NormPlan.VARIANCE;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Launch;
import dev.cortado.internal.ir.Expr;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.ir.ProgramCache;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.Shapes;
import java.util.List;

/**
 * Batch norm with given statistics, as two maps: one for each channel's scale, and one for the
 * elements. A compiled graph can then fuse it with the convolution before and the activation after.
 */
final class FixedBatchNorm {
  private static final ProgramCache PROGRAMS = new ProgramCache();

  private FixedBatchNorm() {}

  /** Runs in the caller's scope. */
  static NDArray forward(NormPlan plan, NDArray[] in) {
    NDArray x = in[0];
    NDArray scale =
        Launch.map(
            scales(in[1].dtype(), in[VARIANCE].dtype(), plan.epsilon()), in[1], in[VARIANCE]);
    Shape perChannel = Shapes.line(x.shape(), 1, plan.channels());
    return Launch.mapInOrder(
        normalize(x.dtype(), in[MEAN].dtype(), in[BIAS].dtype()),
        x,
        in[MEAN].reshape(perChannel),
        scale.reshape(perChannel),
        in[BIAS].reshape(perChannel));
  }

  /** Epsilon is part of the program, so that the scales depend on the parameters alone. */
  private static Program scales(DType weightType, DType varianceType, double epsilon) {
    return PROGRAMS.get(
        List.of(weightType, varianceType, epsilon),
        builder -> {
          Expr weight = builder.input(weightType).cast(DType.FLOAT64);
          Expr variance = builder.input(varianceType).cast(DType.FLOAT64);
          Expr deviation = variance.add(epsilon).sqrt();
          builder.output(weight.div(deviation), Types.computed(weightType));
        });
  }

  /** Subtracts the mean first, so that a large mean loses no accuracy. */
  private static Program normalize(DType type, DType meanType, DType biasType) {
    return PROGRAMS.get(
        List.of(type, meanType, biasType),
        builder -> {
          Expr centered = builder.input(type).sub(builder.input(meanType));
          Expr scale = builder.input(Types.computed(type));
          builder.output(centered.fma(scale, builder.input(biasType)), type);
        });
  }
}
