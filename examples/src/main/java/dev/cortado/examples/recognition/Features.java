package dev.cortado.examples.recognition;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;

/** Steps that images and sound share on their way into a model. */
public final class Features {
  // Keeps a blank image or a silent recording from dividing by zero.
  private static final double VARIANCE_FLOOR = 1e-6;

  private Features() {}

  /** Gives the values mean 0 and variance 1 over the leading axes named, or over all if none is. */
  public static NDArray standardise(NDArray values, int... axes) {
    NDArray centred = values.sub(values.mean(axes));
    return centred.div(deviation(centred, axes));
  }

  /** Returns the standard deviation of values whose mean is 0, which is never 0 itself. */
  public static NDArray deviation(NDArray centred, int... axes) {
    return centred.mul(centred).mean(axes).add(VARIANCE_FLOOR).sqrt();
  }

  /** Returns the values, unless one is infinite or NaN. */
  public static NDArray requireFinite(String name, NDArray values) {
    if (values.isFinite().all().item() == 0) {
      throw new CortadoException(name + " holds values that are not finite numbers");
    }
    return values;
  }

  /** Joins consecutive steps of (steps, size) into (frames, stack * size), padded with zeros. */
  public static NDArray frames(NDArray features, int stack) {
    long frames = frameCount(features, stack);
    NDArray padded = NDArray.zeros(frames * stack, features.size(1));
    padded.slice(0, 0, features.size(0)).assign(features);
    return padded.reshape(frames, stack * features.size(1));
  }

  static long frameCount(NDArray features, int stack) {
    return Math.ceilDiv(features.size(0), stack);
  }
}
