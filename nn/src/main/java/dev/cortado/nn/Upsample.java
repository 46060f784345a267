package dev.cortado.nn;

import dev.cortado.NDArray;
import dev.cortado.internal.check.Arguments;
import dev.cortado.ops.Upsampling;
import java.util.function.UnaryOperator;

/** A function of {@link Upsampling} as a layer, for inputs with 1 to 3 spatial axes. */
public final class Upsample extends UnaryLayer {
  private final UnaryOperator<NDArray> function;

  private Upsample(UnaryOperator<NDArray> function) {
    this.function = function;
  }

  /** Returns nearest-neighbor resizing. */
  public static Upsample nearest(Upsampling.Target target) {
    Arguments.notNull("Upsample.nearest", "target", target);
    return new Upsample(x -> Upsampling.nearest(x, target));
  }

  /** Returns {@link Upsampling#nearestExact} as a layer. */
  public static Upsample nearestExact(Upsampling.Target target) {
    Arguments.notNull("Upsample.nearestExact", "target", target);
    return new Upsample(x -> Upsampling.nearestExact(x, target));
  }

  /** Returns linear interpolation without aligned corners. */
  public static Upsample linear(Upsampling.Target target) {
    return linear(target, false);
  }

  /** Returns linear interpolation that aligns the corner pixels' centers, or else their edges. */
  public static Upsample linear(Upsampling.Target target, boolean alignCorners) {
    Arguments.notNull("Upsample.linear", "target", target);
    return new Upsample(x -> Upsampling.linear(x, target, alignCorners));
  }

  /** Returns cubic interpolation without aligned corners. */
  public static Upsample cubic(Upsampling.Target target) {
    return cubic(target, false);
  }

  /** Returns cubic interpolation that aligns the corner pixels' centers, or else their edges. */
  public static Upsample cubic(Upsampling.Target target, boolean alignCorners) {
    Arguments.notNull("Upsample.cubic", "target", target);
    return new Upsample(x -> Upsampling.cubic(x, target, alignCorners));
  }

  /** Returns {@link Upsampling#antialiasedLinear} as a layer. */
  public static Upsample antialiasedLinear(Upsampling.Target target) {
    Arguments.notNull("Upsample.antialiasedLinear", "target", target);
    return new Upsample(x -> Upsampling.antialiasedLinear(x, target));
  }

  /** Returns {@link Upsampling#antialiasedCubic} as a layer. */
  public static Upsample antialiasedCubic(Upsampling.Target target) {
    Arguments.notNull("Upsample.antialiasedCubic", "target", target);
    return new Upsample(x -> Upsampling.antialiasedCubic(x, target));
  }

  /** Resizes the spatial axes of {@code x}, of shape (N, C, spatial...). */
  @Override
  public NDArray forward(NDArray x) {
    return function.apply(x);
  }
}
