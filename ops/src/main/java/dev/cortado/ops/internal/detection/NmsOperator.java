package dev.cortado.ops.internal.detection;

import static dev.cortado.DType.BOOL;
import static dev.cortado.DType.FLOAT64;
import static dev.cortado.DType.INT64;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.Scopes;
import dev.cortado.internal.array.ShapeTracer;
import dev.cortado.internal.array.Tracer;
import dev.cortado.internal.op.Operator;
import dev.cortado.internal.op.OperatorChecks;
import dev.cortado.internal.op.Precision;
import dev.cortado.internal.op.Samples;
import java.util.List;

/**
 * Non-maximum suppression. Its result is a mask, whose shape suits a compiled graph or an export.
 */
public final class NmsOperator {
  /** The overlap above which a box is suppressed, and the most boxes to keep in each group. */
  public record Settings(double threshold, long limit) {}

  /** The boxes are read into the Java heap, where this many take 512 MiB. */
  private static final long MAX_BOXES = 1 << 24;

  public static final Operator<Settings> NMS =
      Operator.<Settings>named("nms", "boxes, scores, groups -> keep", Precision.FOLLOW)
          .summary(
              "`Detection.nms(boxes, scores, threshold)`, `batchedNms`, `nmsMask`: the boxes that no"
                  + " better one overlaps")
          .forward((settings, in) -> Scopes.keeping(() -> keep(settings, in[0], in[1], in[2])))
          .noGradient()
          .samples(
              s ->
                  s.add(new Settings(0.3, 99), boxes(s, 37, 2), s.normal(37), s.indices(3, 37))
                      .add(new Settings(0, 2), boxes(s, 9, 5), s.normal(9), s.indices(1, 9))
                      .add(new Settings(1, 9), boxes(s, 0, 1), s.normal(0), s.indices(1, 0)))
          .largeSamples(
              s ->
                  s.add(
                      new Settings(0.5, Long.MAX_VALUE),
                      boxes(s, 20_000, 30),
                      s.normal(20_000),
                      s.indices(1, 20_000)))
          .build();

  private NmsOperator() {}

  private static NDArray boxes(Samples<?> s, long count, double range) {
    NDArray first = s.between(0, range, count, 2);
    return NDArray.concat(List.of(first, first.add(s.positive(count, 2))), 1);
  }

  /** Returns the boxes' indices by group, then by falling score, then by index. */
  public static NDArray order(NDArray scores, NDArray groups) {
    NDArray byScore = scores.argsort(0, true);
    return byScore.take(0, groups.take(0, byScore).argsort(0));
  }

  private static NDArray keep(Settings settings, NDArray boxes, NDArray scores, NDArray groups) {
    OperatorChecks.isFloat("the array of boxes", boxes);
    OperatorChecks.isFloat("the array of scores", scores);
    OperatorChecks.isIndex("the groups", groups);
    OperatorChecks.hasRank("the scores", scores, 1, "(boxes)");
    OperatorChecks.hasShape("the boxes", boxes, Shape.of(scores.size(), 4), "(boxes, 4)");
    OperatorChecks.hasShape("the groups", groups, scores.shape(), "(boxes)");
    if (!(settings.threshold >= 0 && settings.threshold <= 1)) {
      throw new CortadoException("the threshold is " + settings.threshold + "; expected 0 to 1");
    }
    if (ShapeTracer.skipsValues(Tracer.current())) {
      return Array.allocate(scores.shape(), BOOL, scores.device());
    }
    if (scores.size() > MAX_BOXES) {
      throw new CortadoException(
          "there are %d boxes; expected at most %d (drop those with low scores first)"
              .formatted(scores.size(), MAX_BOXES));
    }
    NDArray order = order(scores, groups);
    boolean[] keep =
        Suppression.run(
            boxes.take(0, order).toDoubleArray(),
            groups.take(0, order).to(INT64).toLongArray(),
            settings.threshold,
            settings.limit,
            !boxes.dtype().equals(FLOAT64));
    NDArray sorted = NDArray.of(keep).to(scores.device());
    return NDArray.zerosLike(sorted).scatterAdd(0, order, sorted);
  }
}
