package dev.cortado.io.internal.onnx.load.ops;

import static dev.cortado.DType.INT64;

import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.op.OperatorChecks;
import dev.cortado.io.internal.imported.NodeCall;
import dev.cortado.ops.internal.detection.NmsOperator;
import dev.cortado.ops.internal.detection.RoiAlignOperator;
import dev.cortado.ops.internal.detection.RoiLayout;
import dev.cortado.ops.internal.detection.RoiMaxima;
import java.util.List;

/** The operators of object detectors. As in torchvision, boxes get no gradient. */
final class OnnxDetectionOps extends OnnxFamily {
  OnnxDetectionOps() {
    startFamily("Detection");
    add(
        "NonMaxSuppression",
        10,
        "!boxes !scores #max_output_boxes_per_class? #iou_threshold? #score_threshold?",
        OnnxDetectionOps::suppression);
    add("RoiAlign", 10, "X !rois batch_indices", OnnxDetectionOps::roiAlign);
    add("MaxRoiPool", 1, "X !rois", OnnxDetectionOps::maxRoiPool);
  }

  /** Each class of each image is a group of one call. */
  private static Body suppression(OnnxAttributes a) {
    boolean centered = a.flag("center_point_box", false);
    return c -> {
      NDArray scores = c.input(1).detach();
      OperatorChecks.hasRank("the scores", scores, 3, "(images, classes, boxes)");
      NDArray given =
          NodeCall.requireShape(0, c.input(0), Shape.of(scores.size(0), scores.size(2), 4));
      NDArray wide = widen(given.detach());
      NDArray first = wide.slice(2, 0, 2);
      NDArray second = wide.slice(2, 2, 4);
      NDArray from = centered ? first.sub(second.mul(0.5)) : first.minimum(second);
      NDArray to = centered ? first.add(second.mul(0.5)) : first.maximum(second);
      NDArray passes = c.has(4) ? scores.gt(c.number(4)) : NDArray.onesLike(scores);
      NDArray rows = passes.nonzero();
      NDArray images = rows.select(1, 0);
      NDArray groups = images.mul(scores.size(1)).add(rows.select(1, 1));
      NDArray values = scores.flatten().take(0, groups.mul(scores.size(2)).add(rows.select(1, 2)));
      NDArray boxes =
          NDArray.concat(List.of(from, to), 2)
              .flatten(0, 1)
              .take(0, images.mul(scores.size(2)).add(rows.select(1, 2)));
      var settings = new NmsOperator.Settings(c.number(3, 0), c.integer(2, 0));
      NDArray kept = NmsOperator.NMS.apply(settings, boxes, values, groups).nonzero().flatten();
      return rows.take(
          0, kept.take(0, NmsOperator.order(values.take(0, kept), groups.take(0, kept))));
    };
  }

  private static Body roiAlign(OnnxAttributes a) {
    boolean aligned =
        a.version() >= 16
            && a.choice("coordinate_transformation_mode", "half_pixel", "output_half_pixel")
                .equals("half_pixel");
    long ratio = a.integer("sampling_ratio", 0);
    var layout =
        new RoiLayout.Aligned(
            a.size("output_height", 1),
            a.size("output_width", 1),
            a.number("spatial_scale", 1),
            Math.max(0, ratio),
            aligned);
    // The maximum is over each sample's four weighted pixels, not their sum, as ONNX's tests have
    // it.
    return a.choice("mode", "avg", "max").equals("max")
        ? c -> RoiMaxima.pool(layout, c.input(0), c.input(1), c.input(2))
        : c ->
            RoiAlignOperator.ROI_ALIGN.apply(layout, c.input(0), c.input(1).detach(), c.input(2));
  }

  private static Body maxRoiPool(OnnxAttributes a) {
    long[] bins = a.sizes("pooled_shape", 1);
    a.require(bins.length == 2, "pooled_shape", "a height and a width");
    var layout = new RoiLayout.Rounded(bins[0], bins[1], a.number("spatial_scale", 1));
    return c -> {
      NDArray rois = c.input(1);
      OperatorChecks.hasRank("the boxes", rois, 2, "(boxes, 5)");
      NodeCall.requireShape(1, rois, Shape.of(rois.size(0), 5));
      return RoiMaxima.pool(layout, c.input(0), rois.slice(1, 1, 5), rois.select(1, 0).to(INT64));
    };
  }
}
