package dev.cortado.ops.internal.detection;

import static dev.cortado.DType.INT64;

import dev.cortado.NDArray;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.ops.internal.sampling.Taps;

/**
 * How boxes (K, 4) are cut into bins, and which pixels a bin reads. Axis 0 is the height, and a box
 * is (x1, y1, x2, y2).
 */
public sealed interface RoiLayout {
  long height();

  long width();

  /** Returns the samples along each axis of a bin, or 0 if they depend on the box. */
  long samplingRatio();

  /** Returns how many samples each box needs along an axis of a bin, as floats (K, 1, 1). */
  NDArray counts(NDArray boxes, int axis, long size);

  /** Returns taps (K, bins, T) of this many samples. Spare ones repeat the last. */
  Taps taps(NDArray boxes, int axis, long size, long samples);

  default long bins(int axis) {
    return axis == 0 ? height() : width();
  }

  /** Returns one coordinate of each box, as (K, 1, 1). */
  private static NDArray corner(NDArray boxes, int axis, boolean far) {
    return boxes.select(1, (far ? 3 : 1) - axis).reshape(boxes.size(0), 1, 1);
  }

  private static NDArray range(long count, NDArray like) {
    return Factories.arange(count, like.device()).to(like.dtype());
  }

  /** Evenly spaced bilinear samples, from He et al., Mask R-CNN, 2017. */
  record Aligned(long height, long width, double scale, long samplingRatio, boolean aligned)
      implements RoiLayout {
    @Override
    public NDArray counts(NDArray boxes, int axis, long size) {
      NDArray bin = bin(boxes, axis);
      return samplingRatio > 0 ? NDArray.fullLike(bin, samplingRatio) : bin.ceil().maximum(0.0);
    }

    @Override
    public Taps taps(NDArray boxes, int axis, long size, long samples) {
      return samples(boxes, axis, size, samples).map(each -> each.flatten(-2));
    }

    /** Returns the taps of each bin's mean. */
    Taps means(NDArray boxes, int axis, long size, long samples) {
      NDArray counts = counts(boxes, axis, size).unsqueeze(-1);
      Taps each =
          samples(boxes, axis, size, samples)
              .without(range(samples, boxes).unsqueeze(1).ge(counts));
      NDArray indices = each.indices().flatten(-2);
      NDArray weights = each.weights().div(counts.maximum(1.0)).flatten(-2);
      long pixels = Math.min(samples + 2, size);
      if (samplingRatio > 0 || pixels >= 2 * samples) {
        return new Taps(indices, weights);
      }
      // These samples are at most a pixel apart, so adding up each pixel's weights halves the taps.
      NDArray first = indices.min(-1, true);
      NDArray zeros =
          NDArray.zeros(Shapes.withSize(indices.shape(), 2, pixels), boxes.dtype(), boxes.device());
      return new Taps(
              first.add(Factories.arange(pixels, boxes.device())),
              zeros.scatterAdd(2, indices.sub(first), weights))
          .clamped(size);
    }

    /** Returns the taps (K, bins, samples, 2). A sample over a pixel outside counts as 0. */
    private Taps samples(NDArray boxes, int axis, long size, long samples) {
      NDArray bin = bin(boxes, axis);
      NDArray counts = counts(boxes, axis, size);
      NDArray offsets = range(samples, boxes).minimum(counts.sub(1.0)).add(0.5);
      NDArray positions =
          edge(boxes, axis, false)
              .add(range(bins(axis), boxes).unsqueeze(1).mul(bin))
              .add(offsets.mul(bin).div(counts.maximum(1.0)));
      NDArray outside = positions.lt(-1).or(positions.gt(size)).or(counts.eq(0));
      return Taps.linear(positions.clip(0, size - 1)).clamped(size).without(outside.unsqueeze(-1));
    }

    private NDArray edge(NDArray boxes, int axis, boolean far) {
      return corner(boxes, axis, far).mul(scale).sub(aligned ? 0.5 : 0);
    }

    private NDArray bin(NDArray boxes, int axis) {
      NDArray extent = edge(boxes, axis, true).sub(edge(boxes, axis, false));
      return (aligned ? extent : extent.maximum(1.0)).div(bins(axis));
    }
  }

  /** Whole pixels of a rounded box, from Girshick, Fast R-CNN, 2015. */
  record Rounded(long height, long width, double scale) implements RoiLayout {
    @Override
    public long samplingRatio() {
      return 0;
    }

    @Override
    public NDArray counts(NDArray boxes, int axis, long size) {
      return bin(boxes, axis).ceil().add(2.0).minimum(size);
    }

    @Override
    public Taps taps(NDArray boxes, int axis, long size, long samples) {
      NDArray bin = bin(boxes, axis);
      NDArray places = range(bins(axis), boxes).unsqueeze(1);
      NDArray start = places.mul(bin).floor().add(edge(boxes, axis, false)).clip(0, size);
      NDArray end = places.add(1.0).mul(bin).ceil().add(edge(boxes, axis, false)).clip(0, size);
      NDArray pixels = start.add(range(samples, boxes)).minimum(end.sub(1.0));
      return new Taps(pixels.to(INT64), NDArray.onesLike(pixels))
          .without(end.le(start))
          .clamped(size);
    }

    /** Rounds halves away from zero. */
    private NDArray edge(NDArray boxes, int axis, boolean far) {
      NDArray scaled = corner(boxes, axis, far).mul(scale);
      return scaled.add(scaled.sign().mul(0.5)).trunc();
    }

    private NDArray bin(NDArray boxes, int axis) {
      NDArray extent = edge(boxes, axis, true).sub(edge(boxes, axis, false)).add(1.0);
      return extent.maximum(1.0).div(bins(axis));
    }
  }
}
