package dev.cortado.ops.internal.spatial;

import dev.cortado.NDArray;
import dev.cortado.ops.internal.sampling.Taps;

/** The weight that an antialiased resize gives to an element, by its distance. */
public enum ResizeFilter {
  /** The triangle. */
  LINEAR(1),
  /** Keys's cubic convolution (1981) with a = -1/2. */
  CUBIC(2);

  /** The distance from which the weight is 0. */
  final int radius;

  ResizeFilter(int radius) {
    this.radius = radius;
  }

  NDArray weights(NDArray distance) {
    return switch (this) {
      case LINEAR -> distance.rsub(1.0).maximum(0.0);
      case CUBIC -> Taps.cubicWeights(distance, -0.5);
    };
  }
}
