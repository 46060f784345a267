package dev.cortado.ops;

import dev.cortado.NDArray;
import dev.cortado.internal.check.Arguments;
import dev.cortado.ops.internal.spatial.AntialiasedResize;
import dev.cortado.ops.internal.spatial.Resize;
import dev.cortado.ops.internal.spatial.ResizeFilter;
import dev.cortado.ops.internal.spatial.UpsampleOperators;

/**
 * Resizes the 1 to 3 spatial axes of a batch (N, C, spatial...), up or down. To shrink a picture,
 * use the antialiased functions. The result is a new array (N, C, sizes...) of the same type, whose
 * memory is channels-last.
 *
 * {@snippet :
 * NDArray doubled = Upsampling.nearest(x, Upsampling.scale(2));
 * NDArray fitted = Upsampling.linear(x, Upsampling.size(224, 224));
 * }
 */
public final class Upsampling {
  private Upsampling() {}

  /** Returns a target size: one for all spatial axes, or one for each. */
  public static Target size(long... sizes) {
    return new Target(Resize.to(sizes));
  }

  /** Returns a target scale: one factor, or one for each axis. Sizes round down. */
  public static Target scale(double... factors) {
    return new Target(Resize.by(factors));
  }

  /** Gives each new element i the value of the old one at {@code floor(i / scale)}, in any type. */
  public static NDArray nearest(NDArray x, Target target) {
    Arguments.notNull("upsample_nearest", "x", x);
    Arguments.notNull("upsample_nearest", "target", target);
    return UpsampleOperators.NEAREST.apply(target.resize, x);
  }

  /**
   * Like {@link #nearest}, at {@code floor((i + 0.5) / scale)}: PyTorch's {@code nearest-exact}.
   */
  public static NDArray nearestExact(NDArray x, Target target) {
    Arguments.notNull("upsample_nearest_exact", "target", target);
    return UpsampleOperators.NEAREST_EXACT.apply(target.resize, x);
  }

  /** Interpolates floats along each spatial axis, without aligned corners. */
  public static NDArray linear(NDArray x, Target target) {
    return linear(x, target, false);
  }

  /**
   * Interpolates floats along each spatial axis.
   *
   * @param alignCorners whether to align the centers of the corner elements, which then keep their
   *     values, and not their outer edges
   */
  public static NDArray linear(NDArray x, Target target, boolean alignCorners) {
    Arguments.notNull("upsample_linear", "x", x);
    Arguments.notNull("upsample_linear", "target", target);
    return UpsampleOperators.LINEAR.apply(
        new UpsampleOperators.Linear(target.resize, alignCorners), x);
  }

  /** Interpolates floats with a cubic filter, without aligned corners. */
  public static NDArray cubic(NDArray x, Target target) {
    return cubic(x, target, false);
  }

  /**
   * Like {@link #linear(NDArray, Target, boolean)}, with PyTorch's {@code bicubic} filter, which
   * can overshoot the input's range.
   */
  public static NDArray cubic(NDArray x, Target target, boolean alignCorners) {
    Arguments.notNull("upsample_cubic", "target", target);
    return UpsampleOperators.CUBIC.apply(
        new UpsampleOperators.Cubic(target.resize, alignCorners), x);
  }

  /**
   * Resizes floats or uint8 with a triangle filter that widens as an axis shrinks, so that every
   * element counts. This is Pillow's {@code BILINEAR}, to the byte, and for floats also PyTorch's
   * {@code bilinear} with {@code antialias=True}.
   */
  public static NDArray antialiasedLinear(NDArray x, Target target) {
    return antialiased(x, target, ResizeFilter.LINEAR);
  }

  /**
   * Like {@link #antialiasedLinear}, with the sharper filter of Pillow's {@code BICUBIC}. Floats
   * can overshoot the input's range; bytes are clamped.
   */
  public static NDArray antialiasedCubic(NDArray x, Target target) {
    return antialiased(x, target, ResizeFilter.CUBIC);
  }

  private static NDArray antialiased(NDArray x, Target target, ResizeFilter filter) {
    Arguments.notNull("upsample_antialiased", "x", x);
    Arguments.notNull("upsample_antialiased", "target", target);
    return UpsampleOperators.ANTIALIASED.apply(new AntialiasedResize(target.resize, filter), x);
  }

  /** The spatial sizes of a result, from {@link #size} or {@link #scale}. */
  public static final class Target {
    private final Resize resize;

    private Target(Resize resize) {
      this.resize = resize;
    }
  }
}
