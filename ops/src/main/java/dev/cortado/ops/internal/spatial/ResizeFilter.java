package dev.cortado.ops.internal.spatial;

import dev.cortado.NDArray;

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
      case CUBIC -> {
        NDArray d = distance.minimum(2.0);
        NDArray near = d.mul(1.5).sub(2.5).mul(d).mul(d).add(1.0);
        NDArray far = d.sub(5.0).mul(d).add(8.0).mul(d).sub(4.0).mul(-0.5);
        yield NDArray.where(d.lt(1.0), near, far);
      }
    };
  }
}
