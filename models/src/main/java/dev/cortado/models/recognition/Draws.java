package dev.cortado.models.recognition;

import dev.cortado.internal.check.Arguments;
import dev.cortado.ops.Rng;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;

/** The random numbers of the augmentations. */
final class Draws {
  private Draws() {}

  /**
   * Returns a generator for one sample. It takes one number from {@link Rng}, whatever the sample's
   * size, and is quick enough to draw noise from.
   */
  static RandomGenerator generator() {
    return new SplittableRandom(Rng.generator().nextLong());
  }

  /** Returns a number from {@code -limit} to {@code limit}. */
  static double within(RandomGenerator random, double limit) {
    return between(random, -limit, limit);
  }

  /** Returns a number from {@code low} to {@code high}, which may be equal. */
  static double between(RandomGenerator random, double low, double high) {
    return low + (high - low) * random.nextDouble();
  }

  /** Checks the limit of a draw. */
  static void requireUpTo(String owner, String name, double value, double most) {
    Arguments.require(
        value >= 0 && value <= most, owner, name, value, "a number in [0, " + most + "]");
  }
}
