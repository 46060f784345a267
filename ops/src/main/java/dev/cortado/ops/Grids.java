package dev.cortado.ops;

import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.check.Arguments;
import dev.cortado.ops.internal.sampling.GridOperators;
import dev.cortado.ops.internal.sampling.GridOperators.Mode;
import dev.cortado.ops.internal.sampling.GridOperators.Outside;
import dev.cortado.ops.internal.sampling.GridOperators.Sampling;

/**
 * Warps images by a grid of points, as PyTorch's {@code grid_sample} and {@code affine_grid} do.
 *
 * {@snippet :
 * NDArray grid = Grids.affineGrid(theta, images.shape(), false);
 * NDArray warped = Grids.gridSample(images, grid, Grids.Options.defaults().borderPadding());
 * }
 */
public final class Grids {
  private static final Options DEFAULTS = new Options(Mode.LINEAR, Outside.ZEROS, false);

  private Grids() {}

  /** Samples with the default options. */
  public static NDArray gridSample(NDArray x, NDArray grid) {
    return gridSample(x, grid, DEFAULTS);
  }

  /**
   * Interpolates floats (N, C, spatial...), which have 1 to 5 spatial axes, at the points of a
   * grid. Both get gradients.
   *
   * @param grid floats (N, sizes..., coordinates). A point's coordinates are listed from the
   *     innermost axis, as (x, y), and run from -1 to 1 across the image.
   * @return (N, C, sizes...), whose memory is channels-last
   */
  public static NDArray gridSample(NDArray x, NDArray grid, Options options) {
    Arguments.notNull("grid_sample", "options", options);
    return GridOperators.GRID_SAMPLE.apply(options.sampling, x, grid);
  }

  /**
   * Returns the grid (N, H, W, 2) that applies matrices (N, 2, 3) to the coordinates of a result,
   * or the grid (N, D, H, W, 3) for matrices (N, 3, 4).
   *
   * @param shape that of the sampled result, (N, C, H, W) or (N, C, D, H, W)
   * @param alignCorners as in the {@link Options#alignCorners options} that sample the grid
   */
  public static NDArray affineGrid(NDArray theta, Shape shape, boolean alignCorners) {
    Arguments.notNull("affine_grid", "theta", theta);
    Arguments.notNull("affine_grid", "shape", shape);
    return GridOperators.affine(theta, shape, alignCorners);
  }

  /** The settings of grid sampling. Each method returns a modified copy. */
  public static final class Options {
    private final Sampling sampling;

    private Options(Mode mode, Outside outside, boolean alignCorners) {
      sampling = new Sampling(mode, outside, alignCorners);
    }

    /** Returns the defaults: linear interpolation, zeros outside, and corners not aligned. */
    public static Options defaults() {
      return DEFAULTS;
    }

    /** Takes the nearest element, or the even one of two. */
    public Options nearest() {
      return new Options(Mode.NEAREST, sampling.outside(), sampling.alignCorners());
    }

    /** Interpolates with PyTorch's {@code bicubic} filter. */
    public Options cubic() {
      return new Options(Mode.CUBIC, sampling.outside(), sampling.alignCorners());
    }

    /** Repeats the border's values outside the image. */
    public Options borderPadding() {
      return new Options(sampling.mode(), Outside.BORDER, sampling.alignCorners());
    }

    /** Mirrors the image at -1 and 1. */
    public Options reflectionPadding() {
      return new Options(sampling.mode(), Outside.REFLECTION, sampling.alignCorners());
    }

    /** Sets whether -1 and 1 are the centers of the corner elements, and not their outer edges. */
    public Options alignCorners(boolean alignCorners) {
      return new Options(sampling.mode(), sampling.outside(), alignCorners);
    }
  }
}
