package dev.cortado.models.recognition;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.internal.check.Arguments;
import dev.cortado.ops.Rng;
import java.util.Arrays;
import java.util.function.UnaryOperator;
import java.util.random.RandomGenerator;

/**
 * Random changes to a standardized spectrogram: a stretch in time, a warp in frequency, and the
 * masks of SpecAugment (Park et al., 2019). It is immutable, and draws from {@link Rng}.
 *
 * <p>The stretch and the warp imitate another pace and another vocal tract at a small part of the
 * cost of {@link SoundAugmentation#withSpeed}, since the spectra need not be computed again.
 */
public final class SpecAugment implements UnaryOperator<NDArray> {
  private static final String NAME = "SpecAugment";
  private static final int MAX_MASKS = 100;

  private record FrequencyMasks(int count, double share) {}

  private record TimeMasks(double per100Steps, int steps) {}

  private final double stretch;
  private final double warp;
  private final FrequencyMasks frequencyMasks;
  private final TimeMasks timeMasks;

  private SpecAugment(
      double stretch, double warp, FrequencyMasks frequencyMasks, TimeMasks timeMasks) {
    this.stretch = stretch;
    this.warp = warp;
    this.frequencyMasks = frequencyMasks;
    this.timeMasks = timeMasks;
  }

  /** Returns the augmentation that changes nothing, to add changes to. */
  public static SpecAugment none() {
    return new SpecAugment(0, 0, new FrequencyMasks(0, 0), new TimeMasks(0, 0));
  }

  /** Returns every change, at a strength that suits a small corpus with steps of 10 ms. */
  public static SpecAugment standard() {
    return none().withStretch(0.15).withWarp(0.04).withFrequencyMasks(2, 0.18).withTimeMasks(1, 12);
  }

  /** Returns a copy that makes a spectrogram longer or shorter, by up to a share of 0.5 or less. */
  public SpecAugment withStretch(double share) {
    Draws.requireUpTo(NAME + ".withStretch", "share", share, 0.5);
    return new SpecAugment(share, warp, frequencyMasks, timeMasks);
  }

  /**
   * Returns a copy that moves the spectra smoothly up or down, by up to about a share of the bands,
   * which is 0.2 or less. The lowest band stays in its place.
   */
  public SpecAugment withWarp(double share) {
    Draws.requireUpTo(NAME + ".withWarp", "share", share, 0.2);
    return new SpecAugment(stretch, share, frequencyMasks, timeMasks);
  }

  /** Returns a copy that sets so many runs of bands to 0, each of up to a share of the bands. */
  public SpecAugment withFrequencyMasks(int count, double share) {
    Draws.requireUpTo(NAME + ".withFrequencyMasks", "count", count, MAX_MASKS);
    Arguments.probability(NAME + ".withFrequencyMasks", "share", share);
    return new SpecAugment(stretch, warp, new FrequencyMasks(count, share), timeMasks);
  }

  /**
   * Returns a copy that sets runs of up to so many steps to 0. Their number grows with the length,
   * so that short and long utterances lose the same share.
   *
   * @param per100Steps the mean number of masks in 100 steps, which are usually a second
   */
  public SpecAugment withTimeMasks(double per100Steps, int steps) {
    Draws.requireUpTo(NAME + ".withTimeMasks", "per100Steps", per100Steps, MAX_MASKS);
    Arguments.atLeast(NAME + ".withTimeMasks", "steps", steps, 0);
    return new SpecAugment(stretch, warp, frequencyMasks, new TimeMasks(per100Steps, steps));
  }

  /**
   * Changes floats (steps, bands). Returns a new array of their type on their device, which has no
   * gradient, and has other steps if it was stretched.
   */
  @Override
  public NDArray apply(NDArray spectra) {
    Arguments.notNull(NAME, "spectra", spectra);
    if (spectra.rank() != 2 || !spectra.dtype().isFloat()) {
      throw Arguments.invalid(
          NAME,
          "the spectrogram",
          spectra.dtype() + " of shape " + spectra.shape(),
          "floats of shape (steps, bands)");
    }
    try (Scope scope = Scope.open()) {
      return scope.keep(
          spectra.size() == 0 ? spectra.detach().copy() : changed(spectra, Draws.generator()));
    }
  }

  private NDArray changed(NDArray spectra, RandomGenerator random) {
    float[] source = spectra.detach().to(DType.FLOAT32).toFloatArray();
    int bands = (int) spectra.size(1);
    int oldSteps = source.length / bands;
    int steps = (int) Math.max(1, Math.round(oldSteps * (1 + Draws.within(random, stretch))));
    double[] places = warpedBands(bands, random);
    float[] values = new float[Math.multiplyExact(steps, bands)];
    for (int step = 0; step < steps; step++) {
      // The nearest spectrum, because a mix of two would blur the bursts that tell consonants
      // apart.
      int row = bands * (int) ((step + 0.5) * oldSteps / steps);
      for (int band = 0; band < bands; band++) {
        int below = (int) places[band];
        float part = (float) (places[band] - below);
        float low = source[row + below];
        values[step * bands + band] =
            part == 0 ? low : low + part * (source[row + below + 1] - low);
      }
    }
    maskBands(values, bands, random);
    maskSteps(values, bands, random);
    return NDArray.of(values, steps, bands).to(spectra.dtype()).to(spectra.device());
  }

  /** Returns the place that each band is read from: a shift that grows upward, and a ripple. */
  private double[] warpedBands(int bands, RandomGenerator random) {
    double shift = Draws.within(random, warp * bands);
    double ripple = Draws.within(random, warp * bands / 2);
    double[] places = new double[bands];
    for (int band = 1; band < bands; band++) {
      double angle = Math.PI * band / (bands - 1);
      double moved = shift * StrictMath.sin(angle / 2) + ripple * StrictMath.sin(2 * angle);
      places[band] = Math.clamp(band + moved, 0, bands - 1);
    }
    return places;
  }

  private void maskBands(float[] values, int bands, RandomGenerator random) {
    for (int i = 0; i < frequencyMasks.count; i++) {
      int width = random.nextInt((int) Math.round(frequencyMasks.share * bands) + 1);
      for (int at = random.nextInt(bands - width + 1); at < values.length; at += bands) {
        Arrays.fill(values, at, at + width, 0);
      }
    }
  }

  private void maskSteps(float[] values, int bands, RandomGenerator random) {
    int steps = values.length / bands;
    long count = (long) (timeMasks.per100Steps * steps / 100 + random.nextDouble());
    for (long i = 0; i < count; i++) {
      int width = random.nextInt(Math.min(timeMasks.steps, steps) + 1);
      int first = random.nextInt(steps - width + 1);
      Arrays.fill(values, first * bands, (first + width) * bands, 0);
    }
  }
}
