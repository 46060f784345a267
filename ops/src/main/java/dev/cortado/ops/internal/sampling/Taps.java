package dev.cortado.ops.internal.sampling;

import static dev.cortado.DType.INT64;

import dev.cortado.NDArray;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.kernel.Shapes;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * The elements that each of some points reads, and their weights, both of shape (points..., taps).
 * Indices may lie outside their axis until a method has brought them in. Temporaries stay in the
 * current scope.
 *
 * @param indices int64
 */
public record Taps(NDArray indices, NDArray weights) {
  /** Shorter rows are gathered faster once their axis has been moved outermost. */
  public static final long SHORT_ROW = 16;

  /** The nearest element, or the even one of two. */
  public static Taps nearest(NDArray positions) {
    NDArray places = positions.unsqueeze(-1);
    // These weights of 1 pass on a NaN, and give the positions a gradient of zeros.
    return new Taps(places.detach().round().to(INT64), places.mul(0.0).add(1.0));
  }

  /** The two neighbors of each position. At a whole number, the slope is that to the right. */
  public static Taps linear(NDArray positions) {
    NDArray below = positions.detach().floor();
    NDArray share = positions.sub(below);
    return new Taps(
        NDArray.stack(List.of(below, below.add(1)), -1).to(INT64),
        NDArray.stack(List.of(share.rsub(1.0), share), -1));
  }

  /** The four neighbors of each position, for Keys's cubic convolution. */
  public static Taps cubic(NDArray positions, double a) {
    return filtered(positions, 2, distance -> cubicWeights(distance, a));
  }

  /** The neighbors within a radius, weighted by a function of their distance. */
  public static Taps filtered(NDArray positions, long radius, UnaryOperator<NDArray> filter) {
    NDArray below = positions.detach().floor().unsqueeze(-1);
    NDArray offsets =
        Factories.arange(2 * radius, positions.device()).sub(radius - 1).to(positions.dtype());
    NDArray distances = offsets.sub(positions.unsqueeze(-1).sub(below)).abs();
    return new Taps(below.add(offsets).to(INT64), filter.apply(distances));
  }

  /** Returns Keys's cubic filter (1981), whose slope at a distance of 1 is a. */
  public static NDArray cubicWeights(NDArray distance, double a) {
    NDArray d = distance.minimum(2.0);
    NDArray near = d.mul(a + 2).sub(a + 3).mul(d).mul(d).add(1.0);
    NDArray far = d.sub(5.0).mul(d).add(8.0).mul(d).sub(4.0).mul(a);
    return NDArray.where(d.lt(1.0), near, far);
  }

  /** Makes the taps outside an axis read its nearer end. */
  public Taps clamped(long size) {
    return new Taps(indices.clip(0, size - 1), weights);
  }

  /** Makes the taps outside an axis count as 0. */
  public Taps inside(long size) {
    return without(indices.lt(0).or(indices.ge(size))).clamped(size);
  }

  public Taps without(NDArray mask) {
    return new Taps(indices, weights.maskedFill(mask, 0.0));
  }

  /** Scales each point's weights to a sum of 1. */
  public Taps normalized() {
    NDArray total = weights.sum(-1, true);
    return new Taps(indices, weights.div(total.maskedFill(total.eq(0), 1.0)));
  }

  public Taps map(UnaryOperator<NDArray> reshape) {
    return new Taps(reshape.apply(indices), reshape.apply(weights));
  }

  /** Pairs each tap with each of the next axis, of this size, and gives row-major indices. */
  public Taps times(Taps next, long size) {
    return new Taps(
        indices.mul(size).unsqueeze(-1).add(next.indices.unsqueeze(-2)).flatten(-2),
        weights.unsqueeze(-1).mul(next.weights.unsqueeze(-2)).flatten(-2));
  }

  /** Moves the taps (B, ..., T) to the blocks (B) of a table, each of which has this many rows. */
  public Taps inBlocks(NDArray blocks, long rows) {
    NDArray starts = blocks.mul(rows).reshape(Shapes.line(indices.shape(), 0, blocks.size()));
    NDArray moved = indices.add(starts);
    return new Taps(moved, weights.broadcastTo(moved.shape()));
  }

  /** Replaces an axis of float32 or float64 values by the points of these taps (points, T). */
  public NDArray resample(NDArray x, int axis) {
    long inner = Shapes.part(x.shape(), axis + 1, x.rank()).size();
    if (axis > 0 && inner < SHORT_ROW) {
      return resample(x.moveAxis(axis, 0), 0).moveAxis(0, axis);
    }
    long outer = Shapes.part(x.shape(), 0, axis).size();
    NDArray table = x.reshape(outer * x.size(axis), inner).contiguous();
    NDArray blocks = Factories.arange(outer, x.device());
    return WeightedRows.sums(table, map(each -> each.unsqueeze(0)).inBlocks(blocks, x.size(axis)))
        .reshape(Shapes.withSize(x.shape(), axis, indices.size(0)));
  }

  /**
   * Reads float32 or float64 images (N, C, spatial...) at points (N, ...), given the taps for each
   * spatial axis, and returns (N, ..., C).
   */
  public static NDArray sample(NDArray images, List<Taps> axes) {
    Taps taps = axes.getFirst();
    for (int axis = 1; axis < axes.size(); axis++) {
      taps = taps.times(axes.get(axis), images.size(2 + axis));
    }
    NDArray blocks = Factories.arange(images.size(0), images.device());
    long pixels = Shapes.part(images.shape(), 2, images.rank()).size();
    return WeightedRows.sums(table(images), taps.inBlocks(blocks, pixels));
  }

  /** Returns images (N, C, spatial...) as a table with a row for each pixel. */
  public static NDArray table(NDArray images) {
    return images.moveAxis(1, -1).flatten(0, -2).contiguous();
  }
}
