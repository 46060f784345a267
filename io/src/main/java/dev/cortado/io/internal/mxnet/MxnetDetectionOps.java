package dev.cortado.io.internal.mxnet;

import static dev.cortado.DType.FLOAT64;
import static dev.cortado.DType.INT64;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Padding;
import dev.cortado.Shape;
import dev.cortado.internal.array.Factories;
import dev.cortado.io.internal.imported.NodeCall;
import dev.cortado.io.internal.imported.Translation;
import dev.cortado.ops.Detection;
import java.util.List;

/** The operators of SSD (Liu et al., 2016). As in MXNet, no gradient passes through them. */
final class MxnetDetectionOps extends OperatorFamily {
  MxnetDetectionOps() {
    startFamily("Detection");
    addUnary("_contrib_MultiBoxPrior MultiBoxPrior", this::priors);
    add("_contrib_MultiBoxDetection MultiBoxDetection", this::detections);
  }

  /** Each pixel has a box for every size at the first ratio, then for the other ratios. */
  private UnaryFn priors(MxnetAttributes attributes) {
    double[] sizes = attributes.numbers("sizes", 0, 1);
    double[] ratios = attributes.numbers("ratios", 0, 1);
    double[] steps = attributes.numbers("steps", 2, -1, -1);
    double[] offsets = attributes.numbers("offsets", 2, 0.5, 0.5);
    boolean clip = attributes.flag("clip", false);
    attributes.require(steps[0] * steps[1] >= 0, "steps", "two numbers of one sign");
    boolean automatic = steps[0] <= 0 || steps[1] <= 0;
    return x -> {
      long height = requireRank(x, 4).size(2);
      long width = x.size(3);
      int count = sizes.length + ratios.length - 1;
      double[] corners = new double[4 * count];
      for (int i = 0; i < count; i++) {
        double half = sizes[i < sizes.length ? i : 0] / 2;
        double root = Math.sqrt(ratios[Math.max(0, i - sizes.length + 1)]);
        corners[4 * i + 2] = half * root * height / width;
        corners[4 * i + 3] = half / root;
        corners[4 * i] = -corners[4 * i + 2];
        corners[4 * i + 1] = -corners[4 * i + 3];
      }
      NDArray ys = Factories.arange(height, x.device()).to(FLOAT64).add(offsets[0]);
      NDArray xs = Factories.arange(width, x.device()).to(FLOAT64).add(offsets[1]);
      List<NDArray> grid =
          NDArray.meshgrid(
              ys.mul(automatic ? 1.0 / height : steps[0]),
              xs.mul(automatic ? 1.0 / width : steps[1]));
      NDArray centers = NDArray.stack(grid.reversed(), -1).tile(1, 1, 2).unsqueeze(2);
      NDArray boxes = centers.add(NDArray.of(corners, count, 4).to(x.device()));
      return (clip ? boxes.clip(0, 1) : boxes).flatten(0, 2).unsqueeze(0).to(x.dtype());
    };
  }

  /**
   * Gives a row (class, score, box) for each anchor: those above the threshold by falling score,
   * and then rows of -1. A suppressed row keeps its place, and gets the class -1.
   */
  private Translation detections(MxnetAttributes attributes) {
    boolean clip = attributes.flag("clip", true);
    double threshold = attributes.number("threshold", 0.01);
    double overlap = attributes.number("nms_threshold", 0.5);
    boolean acrossClasses = attributes.flag("force_suppress", false);
    double[] variances = attributes.numbers("variances", 4, 0.1, 0.1, 0.2, 0.2);
    long topK = attributes.integer("nms_topk", -1);
    attributes.require(
        attributes.integer("background_id", 0) == 0, "background_id", "0, since MXNet ignores it");
    return Translation.of(
        3,
        call -> {
          NDArray odds = widen(requireRank(call.input(0), 3).detach());
          long images = odds.size(0);
          long count = odds.size(2);
          NDArray shifts = NodeCall.requireShape(1, call.input(1), Shape.of(images, 4 * count));
          NDArray anchors = NodeCall.requireShape(2, call.input(2), Shape.of(1, count, 4));
          NDArray scale = NDArray.of(variances).to(odds.dtype()).to(odds.device());
          NDArray boxes =
              decode(
                  anchors.detach().to(odds.dtype()),
                  shifts.detach().unflatten(1, count, 4).mul(scale));
          NDArray objects = odds.slice(1, 1, Long.MAX_VALUE).transpose(1, 2);
          NDArray scores = objects.max(2, true);
          NDArray classes = objects.argmax(2, true).to(odds.dtype());
          NDArray absent = scores.lt(threshold).or(scores.isNaN());
          NDArray rows =
              NDArray.concat(List.of(classes, scores, clip ? boxes.clip(0, 1) : boxes), 2)
                  .maskedFill(absent, -1);
          NDArray listed = sortedBy(rows, absent.to(DType.INT32), false);
          if (overlap > 0 && overlap <= 1) {
            long kept = topK > 0 ? Math.min(topK, count) : count;
            NDArray ranks = scores.maskedFill(absent, Double.NEGATIVE_INFINITY);
            NDArray best = sortedBy(rows, ranks, true).slice(1, 0, kept);
            // Past 'nms_topk', MXNet leaves the rows as they were before it sorted.
            NDArray dropped = suppressed(best, overlap, acrossClasses);
            NDArray flags = dropped.pad(Padding.of(1, 0, count - kept).constant(1)).pad(2, 0, 5);
            listed =
                NDArray.concat(List.of(best, listed.slice(1, kept, count)), 1)
                    .maskedFill(flags, -1);
          }
          return listed.to(call.input(0).dtype());
        });
  }

  private static NDArray decode(NDArray anchors, NDArray shifts) {
    NDArray near = anchors.slice(2, 0, 2);
    NDArray far = anchors.slice(2, 2, 4);
    NDArray centers = shifts.slice(2, 0, 2).mul(far.sub(near)).add(near.add(far).mul(0.5));
    NDArray halves = shifts.slice(2, 2, 4).exp().mul(far.sub(near)).mul(0.5);
    return NDArray.concat(List.of(centers.sub(halves), centers.add(halves)), 2);
  }

  private static NDArray sortedBy(NDArray rows, NDArray keys, boolean descending) {
    return rows.gather(1, keys.argsort(1, descending).broadcastTo(rows.shape()));
  }

  /** Returns which rows (N, K, 6) to drop, as (N, K, 1). Reaching the overlap is enough. */
  private static NDArray suppressed(NDArray rows, double overlap, boolean acrossClasses) {
    NDArray classes = rows.select(2, 0).to(INT64).mul(acrossClasses ? 0 : rows.size(0));
    NDArray groups = classes.add(Factories.arange(rows.size(0), rows.device()).unsqueeze(1));
    NDArray flat = rows.flatten(0, 1);
    double below = Math.max(0, Math.nextDown((double) (float) overlap));
    NDArray keep =
        Detection.nmsMask(flat.slice(1, 2, 6), flat.select(1, 1), groups.flatten(), below);
    return keep.not().reshape(rows.size(0), rows.size(1), 1);
  }
}
