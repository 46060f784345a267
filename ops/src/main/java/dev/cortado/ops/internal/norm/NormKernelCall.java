package dev.cortado.ops.internal.norm;

import static dev.cortado.internal.array.Array.viewOf;
import static dev.cortado.ops.internal.norm.NormPlan.BIAS;
import static dev.cortado.ops.internal.norm.NormPlan.MEAN;
import static dev.cortado.ops.internal.norm.NormPlan.VARIANCE;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.Launch;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.NormKernel;
import dev.cortado.internal.kernel.NormKernel.Source;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.kernel.View;
import java.util.Arrays;
import java.util.List;

/** Runs a norm's kernel in the caller's scope, preserving a channels-last layout. */
final class NormKernelCall {
  private final NormPlan plan;
  private final NDArray[] in;
  private final NDArray x;
  private final DType type;
  private final boolean channelsLast;

  NormKernelCall(NormPlan plan, NDArray[] in) {
    this.plan = plan;
    this.in = in;
    x = in[0];
    type = Types.computed(x.dtype());
    channelsLast = plan.positions() > 1 && !x.isContiguous() && viewOf(x).strides()[1] == 1;
  }

  /** Returns the output and the statistics, which are empty if they were given. */
  NDArray[] forward() {
    if (plan.source() == Source.GIVEN) {
      return new NDArray[] {FixedBatchNorm.forward(plan, in), allocate(Shape.of(0))};
    }
    NDArray statistics = allocate(plan.statistics());
    NDArray y = likeInput();
    if (x.size() > 0) {
      NDArray bias = in.length > BIAS ? in[BIAS] : NDArray.zeros(in[1].shape(), type, x.device());
      Launch.run(new NormKernel.Forward(norm(statistics), vector(bias), kernelView(y)));
    }
    return new NDArray[] {y, statistics};
  }

  NDArray[] backward(NDArray saved, NDArray gradient) {
    NDArray statistics =
        plan.source() == Source.GIVEN
            ? NDArray.stack(List.of(in[MEAN].to(type), in[VARIANCE].to(type)), 0)
                .reshape(plan.statistics())
                .contiguous()
            : saved;
    NDArray dx = likeInput();
    NDArray parameters = allocate(Shape.of(2, plan.channels()));
    if (x.size() > 0) {
      Launch.run(
          new NormKernel.Backward(
              norm(statistics), kernelView(gradient), kernelView(dx), viewOf(parameters)));
    }
    NDArray weight = parameters.get(0).reshape(in[1].shape());
    NDArray bias = parameters.get(1).reshape(in[1].shape());
    NDArray[] results = Arrays.copyOf(new NDArray[] {dx, weight, bias}, in.length);
    if (plan.source() == Source.GIVEN) {
      NDArray variance = in[VARIANCE].to(type).add(plan.epsilon());
      results[MEAN] = bias.mul(in[1]).div(variance.sqrt()).neg();
      results[VARIANCE] = weight.mul(in[1]).div(variance).mul(-0.5);
    }
    return results;
  }

  /** Returns the gradient of x, given that of the batch statistics. */
  NDArray statisticsBackward(NDArray statistics, NDArray gradient) {
    Shape both = Shapes.withSize(Shapes.line(x.shape(), 1, plan.channels()), 0, 2);
    NDArray shares = gradient.reshape(both).div(plan.count());
    return x.sub(statistics.reshape(both).get(0)).mul(shares.get(1).mul(2)).add(shares.get(0));
  }

  private NormKernel.Norm norm(NDArray statistics) {
    return new NormKernel.Norm(
        plan.source(), kernelView(x), vector(in[1]), viewOf(statistics), plan.epsilon());
  }

  /** The kernel is skipped for an empty input, so its outputs must be zeros. */
  private NDArray allocate(Shape shape) {
    return x.size() == 0
        ? NDArray.zeros(Shape.of(), type, x.device()).broadcastTo(shape)
        : Array.allocate(shape, type, x.device());
  }

  private View vector(NDArray parameter) {
    return viewOf(parameter.to(type).reshape(plan.channels()).contiguous());
  }

  private NDArray likeInput() {
    NDArray dense = Array.allocate(inMemoryOrder(x).shape(), x.dtype(), x.device());
    return channelsLast ? dense.moveAxis(-1, 1) : dense;
  }

  /** Returns a view (samples, channels, positions), copying only if necessary. */
  private View kernelView(NDArray array) {
    Shape shape = Shape.of(plan.samples(), plan.channels(), plan.positions());
    long[] strides =
        channelsLast
            ? new long[] {plan.channels() * plan.positions(), 1, plan.channels()}
            : View.rowMajorStrides(shape);
    return viewOf(inMemoryOrder(array).contiguous()).restride(shape, strides, 0);
  }

  private NDArray inMemoryOrder(NDArray array) {
    return channelsLast ? array.moveAxis(1, -1) : array;
  }
}
