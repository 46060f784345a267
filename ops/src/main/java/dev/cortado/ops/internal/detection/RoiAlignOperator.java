package dev.cortado.ops.internal.detection;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.Scopes;
import dev.cortado.internal.array.ShapeTracer;
import dev.cortado.internal.array.Tracer;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.op.Call;
import dev.cortado.internal.op.Operator;
import dev.cortado.internal.op.Precision;
import dev.cortado.internal.op.Samples;
import dev.cortado.internal.op.Saved;
import dev.cortado.ops.internal.detection.RoiLayout.Aligned;
import dev.cortado.ops.internal.sampling.Taps;
import dev.cortado.ops.internal.sampling.WeightedRows;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * RoI align. It is linear in the feature map, so it and its adjoint are each other's gradients. As
 * in torchvision, the boxes count as constants.
 */
public final class RoiAlignOperator {
  public static final Operator<Aligned> ROI_ALIGN =
      Operator.<Aligned>named("roi_align", "x, boxes, images -> y", Precision.FOLLOW)
          .summary("`Detection.roiAlign(x, boxes, options)`: the features in boxes, at one size")
          .forward((layout, in) -> Scopes.keeping(() -> pool(layout, in[0], in[1], in[2])))
          .gradient(RoiAlignOperator::gradient)
          .samples(
              s ->
                  s.add(
                          new Aligned(2, 3, 1, 2, true),
                          s.normal(2, 3, 6, 7),
                          boxes(s, 5, 6),
                          s.indices(2, 5))
                      .add(
                          new Aligned(1, 2, 0.5, 0, false),
                          s.normal(1, 2, 6, 5),
                          boxes(s, 7, 12),
                          s.indices(1, 7))
                      .add(
                          new Aligned(2, 2, 1, 0, true),
                          s.normal(1, 2, 3, 3),
                          boxes(s, 0, 3),
                          s.indices(1, 0)))
          .largeSamples(
              s ->
                  s.add(
                      new Aligned(7, 7, 1, 2, true),
                      s.normal(1, 256, 50, 50),
                      boxes(s, 256, 50),
                      s.indices(1, 256)))
          .build();

  private record Adjoint(Aligned layout, Shape shape) {}

  private static final Operator<Adjoint> ADJOINT =
      Operator.step(
          "roi_align_adjoint",
          (adjoint, in) -> Scopes.keeping(() -> spread(adjoint, in[0], in[1], in[2])),
          (call, _) -> {
            Saved boxes = call.saveInput(1);
            Saved images = call.saveInput(2);
            return g -> ROI_ALIGN.apply(call.attributes().layout, g, boxes.get(), images.get());
          });

  private RoiAlignOperator() {}

  private static NDArray boxes(Samples<?> s, long count, double size) {
    NDArray first = s.between(-size / 4, size / 2, count, 2);
    return NDArray.concat(List.of(first, first.add(s.between(0, size, count, 2))), 1);
  }

  private static NDArray pool(Aligned layout, NDArray x, NDArray given, NDArray images) {
    RoiBatch.check(x, given, images);
    if (ShapeTracer.skipsValues(Tracer.current())) {
      Shape shape = Shape.of(given.size(0), layout.height(), layout.width(), x.size(1));
      return Array.allocate(shape, x.dtype(), x.device()).moveAxis(-1, 1);
    }
    NDArray boxes = given.to(Types.computed(given.dtype()));
    NDArray table = Taps.table(x.to(Types.computed(x.dtype())));
    NDArray pooled =
        RoiBatch.join(
            RoiBatch.split(layout, boxes, x.shape()),
            batch -> WeightedRows.sums(table, batch.taps(layout::means, boxes, images, x.shape())));
    return pooled.to(x.dtype()).moveAxis(-1, 1);
  }

  private static UnaryOperator<NDArray> gradient(Call<Aligned> call, int input) {
    if (input == 1) {
      return g -> NDArray.zeros(call.shape(1), call.dtype(1), g.device());
    }
    Adjoint adjoint = new Adjoint(call.attributes(), call.shape(0));
    Saved boxes = call.saveInput(1);
    Saved images = call.saveInput(2);
    return g -> ADJOINT.apply(adjoint, g, boxes.get().detach(), images.get());
  }

  private static NDArray spread(Adjoint adjoint, NDArray gradient, NDArray given, NDArray images) {
    Shape shape = adjoint.shape;
    DType type = Types.computed(gradient.dtype());
    NDArray boxes = given.to(Types.computed(given.dtype()));
    NDArray bins = gradient.to(type).moveAxis(1, -1).contiguous();
    Shape channelsLast = Shape.of(shape.size(0), shape.size(2), shape.size(3), shape.size(1));
    NDArray sums = NDArray.zeros(channelsLast, type, gradient.device());
    for (RoiBatch batch : RoiBatch.split(adjoint.layout, boxes, shape)) {
      try (var _ = Scope.open()) {
        Taps taps =
            batch.taps(adjoint.layout::means, boxes, images, shape).map(t -> t.flatten(0, 2));
        NDArray part = bins.take(0, batch.members()).flatten(0, 2);
        WeightedRows.addTo(sums.flatten(0, 2), taps.indices(), taps.weights(), part);
      }
    }
    return sums.to(gradient.dtype()).moveAxis(-1, 1);
  }
}
