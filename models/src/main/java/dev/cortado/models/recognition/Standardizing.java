package dev.cortado.models.recognition;

import dev.cortado.NDArray;

/** The standardization that the features of both speech and lines end with. */
final class Standardizing {
  /** Avoids division by zero for a blank image or a silent recording. */
  static final double VARIANCE_FLOOR = 1e-6;

  private Standardizing() {}

  /** Returns values of mean 0 and variance 1 over all axes, or over the first few. */
  static NDArray over(NDArray values, double varianceFloor, int... axes) {
    if (values.size() == 0) {
      return values.copy();
    }
    NDArray centered = values.sub(values.mean(axes));
    return centered.div(centered.mul(centered).mean(axes).add(varianceFloor).sqrt());
  }
}
