package dev.cortado.ops;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.internal.array.Scopes;
import dev.cortado.internal.check.Arguments;
import dev.cortado.ops.internal.detection.NmsOperator;
import dev.cortado.ops.internal.detection.RoiAlignOperator;
import dev.cortado.ops.internal.detection.RoiLayout.Aligned;

/**
 * The operators of object detectors, as in {@code torchvision.ops}. A box is (x1, y1, x2, y2).
 *
 * {@snippet :
 * NDArray best = boxes.take(0, Detection.nms(boxes, scores, 0.5));
 * var bins = Detection.RoiOptions.outputSize(7, 7).spatialScale(0.25).samplingRatio(2);
 * NDArray pooled = Detection.roiAlign(features, best.pad(1, 1, 0), bins); // all in image 0
 * }
 */
public final class Detection {
  private Detection() {}

  /**
   * Non-maximum suppression: goes through float boxes (K, 4) by falling score (K), and drops each
   * whose intersection over union with a kept one is above a threshold. Of equal scores, the first
   * counts as higher. K is at most 2^24.
   *
   * @param threshold from 0 to 1
   * @return the int64 indices of the kept boxes, by falling score
   */
  public static NDArray nms(NDArray boxes, NDArray scores, double threshold) {
    return Scopes.keeping(() -> batchedNms(boxes, scores, oneGroup(scores), threshold));
  }

  /** Like {@link #nms}, but a box suppresses only those with its integer in {@code groups} (K). */
  public static NDArray batchedNms(
      NDArray boxes, NDArray scores, NDArray groups, double threshold) {
    return Scopes.keeping(
        () -> {
          NDArray keep = nmsMask(boxes, scores, groups, threshold);
          NDArray order = scores.argsort(0, true);
          return order.maskedSelect(keep.take(0, order));
        });
  }

  /**
   * Returns which boxes {@link #nms} keeps, as bools (K). This shape does not depend on values, so
   * a compiled graph and an ONNX export can hold the call.
   */
  public static NDArray nmsMask(NDArray boxes, NDArray scores, double threshold) {
    return Scopes.keeping(() -> nmsMask(boxes, scores, oneGroup(scores), threshold));
  }

  /** Returns which boxes {@link #batchedNms} keeps, as bools (K). */
  public static NDArray nmsMask(NDArray boxes, NDArray scores, NDArray groups, double threshold) {
    var settings = new NmsOperator.Settings(threshold, Long.MAX_VALUE);
    return NmsOperator.NMS.apply(settings, boxes, scores, groups);
  }

  private static NDArray oneGroup(NDArray scores) {
    return NDArray.zerosLike(Arguments.notNull("nms", "scores", scores)).to(DType.INT64);
  }

  /**
   * Cuts each box into bins, and averages bilinear samples of float features (N, C, H, W) in each.
   * Only the features get a gradient.
   *
   * @param boxes floats (K, 5): the index of an image in the batch, and then a box
   * @return (K, C, height, width) in the features' type, whose memory is channels-last
   */
  public static NDArray roiAlign(NDArray x, NDArray boxes, RoiOptions options) {
    Arguments.notNull("roi_align", "x", x);
    Arguments.notNull("roi_align", "boxes", boxes);
    Arguments.notNull("roi_align", "options", options);
    if (boxes.rank() != 2 || boxes.size(1) != 5) {
      throw new CortadoException(
          "roi_align: the boxes have shape %s; expected (K, 5), with rows (image, x1, y1, x2, y2)"
              .formatted(boxes.shape()));
    }
    return Scopes.keeping(
        () -> {
          NDArray fixed = boxes.detach();
          NDArray images = fixed.select(1, 0).to(DType.INT64);
          return RoiAlignOperator.ROI_ALIGN.apply(options.layout, x, fixed.slice(1, 1, 5), images);
        });
  }

  /**
   * The settings of RoI align, with torchvision's defaults. Each method returns a modified copy.
   */
  public static final class RoiOptions {
    private final Aligned layout;

    private RoiOptions(long height, long width, double scale, long ratio, boolean aligned) {
      layout = new Aligned(height, width, scale, ratio, aligned);
    }

    /** Returns the options for this many bins. */
    public static RoiOptions outputSize(long height, long width) {
      Arguments.atLeast("RoiOptions", "height", height, 1);
      Arguments.atLeast("RoiOptions", "width", width, 1);
      return new RoiOptions(height, width, 1, 0, false);
    }

    /** Sets the factor from the boxes' coordinates to those of the features; 1 by default. */
    public RoiOptions spatialScale(double scale) {
      Arguments.positive("RoiOptions", "scale", scale);
      return new RoiOptions(
          layout.height(), layout.width(), scale, layout.samplingRatio(), layout.aligned());
    }

    /**
     * Sets the samples along each axis of a bin. By default, or at 0 and below, a bin has one for
     * each pixel that it spans. A box may have 2^24 samples in all.
     */
    public RoiOptions samplingRatio(long ratio) {
      return new RoiOptions(
          layout.height(), layout.width(), layout.scale(), Math.max(0, ratio), layout.aligned());
    }

    /** Sets whether a pixel's center is at 0.5 in the boxes' coordinates; false by default. */
    public RoiOptions aligned(boolean aligned) {
      return new RoiOptions(
          layout.height(), layout.width(), layout.scale(), layout.samplingRatio(), aligned);
    }
  }
}
