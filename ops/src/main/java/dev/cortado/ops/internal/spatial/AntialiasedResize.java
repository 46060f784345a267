package dev.cortado.ops.internal.spatial;

import static dev.cortado.DType.FLOAT64;
import static dev.cortado.DType.INT32;
import static dev.cortado.DType.INT64;
import static dev.cortado.DType.UINT8;
import static dev.cortado.ops.internal.spatial.SpatialArrays.SPATIAL;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.array.Tracer;
import dev.cortado.internal.kernel.Shapes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Resizes one axis at a time with a filter that widens as the axis shrinks. Each new element is a
 * weighted sum of a few neighbors, its taps, so the work is linear in the elements.
 *
 * <p>Bytes follow Pillow, whose arithmetic was found by comparing outputs: fixed-point weights, and
 * a rounding to bytes after each axis.
 *
 * @param crop for each spatial axis, the part of the result to compute; empty for all of it
 */
public record AntialiasedResize(Resize resize, ResizeFilter filter, List<Range> crop) {
  /** The elements from {@code start} to before {@code end}. */
  public record Range(long start, long end) {
    public long size() {
      return end - start;
    }
  }

  private static final long FIXED_POINT_ONE = 1 << 22;

  /** Pillow shrinks the height first if it is over this many times the width. */
  private static final long TALL = 100;

  /** The taps gathered at once, which bounds the temporaries and keeps them in the cache. */
  private static final long TILE = 1 << 20;

  public AntialiasedResize(Resize resize, ResizeFilter filter) {
    this(resize, filter, List.of());
  }

  /** Resizes (N, C, spatial...), and leaves its temporaries in the current scope. */
  public NDArray apply(NDArray x) {
    int count = SpatialArrays.spatialAxes(x);
    if (!x.dtype().isFloat() && !x.dtype().equals(UINT8)) {
      throw new CortadoException("the input is " + x.dtype() + "; expected a float type or uint8");
    }
    List<Axis> axes = new ArrayList<>();
    NDArray y = x;
    for (int i = count - 1; i >= 0; i--) {
      long before = x.size(SPATIAL + i);
      long after = resize.size(i, count, before);
      Range kept = crop.isEmpty() ? new Range(0, after) : crop.get(i);
      if (x.size() == 0) {
        y = y.reshape(Shapes.withSize(y.shape(), SPATIAL + i, kept.size()));
      } else if (after == before) {
        y = y.slice(SPATIAL + i, kept.start, kept.end);
      } else {
        Axis axis = new Axis(SPATIAL + i, before, resize.spacing(i, count, before), kept, filter);
        axes.add(axis);
        y = y.slice(axis.index, axis.source().start, axis.source().end);
      }
    }
    // For floats any order gives the same result, and shrinking first keeps the intermediate small.
    if (x.dtype().isFloat() || count != 2) {
      axes.sort(Comparator.comparing(axis -> axis.spacing < 1));
    } else if (axes.size() == 2 && x.size(2) > TALL * x.size(3) && axes.getLast().spacing > 1) {
      axes = axes.reversed();
    }
    for (Axis axis : axes) {
      y = axis.resample(y);
    }
    NDArray result = SpatialArrays.channelsLast(y);
    return SpatialArrays.channelsFirst(result.isContiguous() ? result.copy() : result.contiguous());
  }

  /** The resampling of one axis, whose new elements are {@code spacing} old ones apart. */
  private record Axis(int index, long size, double spacing, Range kept, ResizeFilter filter) {
    double stretch() {
      return Math.max(1, spacing);
    }

    double radius() {
      return filter.radius * stretch();
    }

    /** Returns the old elements that the kept ones read. */
    Range source() {
      return new Range(
          Math.max(0, (long) ((kept.start + 0.5) * spacing - radius() + 0.5)),
          Math.min(size, (long) ((kept.end - 0.5) * spacing + radius() + 0.5)));
    }

    /** Resamples an array that holds only the {@link #source} of this axis. */
    NDArray resample(NDArray x) {
      try (Scope scope = Scope.open()) {
        Range source = source();
        long taps = Math.min(source.size(), (long) Math.ceil(2 * radius()) + 1);
        NDArray places = Factories.arange(kept.size(), x.device()).to(FLOAT64).unsqueeze(1);
        NDArray centers = places.add(kept.start + 0.5).mul(spacing);
        NDArray first = centers.sub(radius()).add(0.5).floor().maximum((double) source.start);
        NDArray end = centers.add(radius()).add(0.5).floor().minimum((double) source.end);
        NDArray positions = first.add(Factories.arange(taps, x.device()).to(FLOAT64));
        NDArray unused = positions.ge(end);
        NDArray distances = positions.sub(centers).add(0.5).mul(1 / stretch()).abs();
        NDArray raw = filter.weights(distances).maskedFill(unused, 0.0);
        NDArray shares = raw.div(raw.sum(1, true)).unsqueeze(2);
        NDArray weights = x.dtype().isFloat() ? shares.to(x.dtype()) : fixedPoint(shares);
        // Unused taps read an added row of zeros, because 0 times an infinite element is NaN.
        NDArray rows = positions.to(INT64).sub(source.start).maskedFill(unused, source.size());

        // With this axis outermost, every look-up moves a whole row.
        NDArray moved = x.moveAxis(index, 0);
        List<NDArray> tiles = new ArrayList<>();
        NDArray lines = moved.reshape(source.size(), -1);
        // An export tries sizes up to 2^30, and needs the same steps at each of them.
        long columns = Tracer.current() == null ? Math.max(1, TILE / rows.size()) : lines.size(1);
        for (NDArray tile : lines.split(1, columns)) {
          tiles.add(weightedSums(tile, rows, weights));
        }
        NDArray y = NDArray.concat(tiles, 1);
        return scope.keep(
            y.reshape(Shapes.withSize(moved.shape(), 0, kept.size())).moveAxis(0, index));
      }
    }
  }

  /** Rounds half away from zero. */
  private static NDArray fixedPoint(NDArray weights) {
    return weights.mul(FIXED_POINT_ONE).add(weights.sign().mul(0.5)).trunc().to(INT32);
  }

  private static NDArray weightedSums(NDArray tile, NDArray rows, NDArray weights) {
    try (Scope scope = Scope.open()) {
      NDArray sums = tile.pad(0, 0, 1).take(0, rows).mul(weights).sum(1);
      if (tile.dtype().isFloat()) {
        return scope.keep(sums);
      }
      NDArray levels = sums.to(FLOAT64).mul(1.0 / FIXED_POINT_ONE).add(0.5);
      return scope.keep(levels.clip(0.0, 255.0).to(UINT8));
    }
  }
}
