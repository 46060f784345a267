package dev.cortado.models.recognition;

import dev.cortado.Scope;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.Audio;
import dev.cortado.models.internal.speech.Downmix;
import dev.cortado.models.internal.speech.Sounds;
import dev.cortado.ops.Rng;
import java.util.function.UnaryOperator;
import java.util.random.RandomGenerator;

/**
 * Random changes to a recording, in this order: its speed, silence round it, noise, and its gain.
 * It is immutable, and draws from {@link Rng}.
 */
public final class SoundAugmentation implements UnaryOperator<Audio> {
  private static final String NAME = "SoundAugmentation";
  private static final double MAX_DECIBELS = 120;
  private static final double MAX_SECONDS = 60;

  /** The range of the signal-to-noise ratio in decibels, and how often noise is added. */
  private record Noise(double lowest, double highest, double probability) {}

  private final double speed;
  private final double silence;
  private final Noise noise;
  private final double gain;
  private final double probability;

  private SoundAugmentation(
      double speed, double silence, Noise noise, double gain, double probability) {
    this.speed = speed;
    this.silence = silence;
    this.noise = noise;
    this.gain = gain;
    this.probability = probability;
  }

  /** Returns the augmentation that changes nothing, to add changes to. */
  public static SoundAugmentation none() {
    return new SoundAugmentation(0, 0, new Noise(0, 0, 0), 0, 1);
  }

  /** Returns every change, at a strength that suits a small corpus of clean recordings. */
  public static SoundAugmentation standard() {
    return none().withSpeed(0.1).withSilence(0.5).withNoise(15, 50, 0.5).withGain(10);
  }

  /**
   * Returns a copy that plays a recording faster or slower, by up to a share of 0.5 or less. The
   * pitch changes with it, as on a tape.
   */
  public SoundAugmentation withSpeed(double share) {
    Draws.requireUpTo(NAME + ".withSpeed", "share", share, 0.5);
    return new SoundAugmentation(share, silence, noise, gain, probability);
  }

  /** Returns a copy that adds up to so many seconds of silence at each end; 60 at most. */
  public SoundAugmentation withSilence(double seconds) {
    Draws.requireUpTo(NAME + ".withSilence", "seconds", seconds, MAX_SECONDS);
    return new SoundAugmentation(speed, seconds, noise, gain, probability);
  }

  /**
   * Returns a copy that, with a probability, adds steady noise, from a hiss to a rumble. It covers
   * the added silence too.
   *
   * @param lowestDecibels with {@code highestDecibels}, the range of the signal-to-noise ratio: how
   *     far the noise's power is below the recording's, without the added silence
   */
  public SoundAugmentation withNoise(
      double lowestDecibels, double highestDecibels, double probability) {
    String owner = NAME + ".withNoise";
    Arguments.require(
        -MAX_DECIBELS <= lowestDecibels
            && lowestDecibels <= highestDecibels
            && highestDecibels <= MAX_DECIBELS,
        owner,
        "the range",
        lowestDecibels + " to " + highestDecibels,
        "a rising one within -120 and 120 decibels");
    Arguments.probability(owner, "probability", probability);
    Noise changed = new Noise(lowestDecibels, highestDecibels, probability);
    return new SoundAugmentation(speed, silence, changed, gain, this.probability);
  }

  /**
   * Returns a copy that makes a recording louder or softer by up to so much. Nothing is clipped.
   */
  public SoundAugmentation withGain(double decibels) {
    Draws.requireUpTo(NAME + ".withGain", "decibels", decibels, MAX_DECIBELS);
    return new SoundAugmentation(speed, silence, noise, decibels, probability);
  }

  /**
   * Returns a copy that changes a recording only with a probability. The others keep their
   * features, which saves computing them again.
   */
  public SoundAugmentation withProbability(double probability) {
    Arguments.probability(NAME + ".withProbability", "probability", probability);
    return new SoundAugmentation(speed, silence, noise, gain, probability);
  }

  /**
   * Returns a new recording of one channel at the same rate, or the same object if {@linkplain
   * #withProbability chance} leaves it alone.
   */
  @Override
  public Audio apply(Audio audio) {
    Arguments.notNull(NAME, "audio", audio);
    RandomGenerator random = Draws.generator();
    if (random.nextDouble() >= probability) {
      return audio;
    }
    float[] sound;
    try (var _ = Scope.open()) {
      sound = Downmix.of(audio, audio.sampleRate()).toFloatArray();
    }
    double power = Sounds.power(sound);
    if (speed > 0) {
      sound = Sounds.atSpeed(sound, 1 + Draws.within(random, speed));
    }
    long before = Math.round(random.nextDouble() * silence * audio.sampleRate());
    long after = Math.round(random.nextDouble() * silence * audio.sampleRate());
    long length = before + sound.length + after;
    Arguments.require(
        length < Integer.MAX_VALUE / 2, NAME, "the number of samples", length, "under 2^30");
    float[] padded = new float[(int) length];
    System.arraycopy(sound, 0, padded, (int) before, sound.length);
    if (random.nextDouble() < noise.probability) {
      double ratio = Draws.between(random, noise.lowest, noise.highest);
      Sounds.addNoise(padded, power * StrictMath.pow(10, -ratio / 10), random);
    }
    float factor = (float) StrictMath.pow(10, Draws.within(random, gain) / 20);
    for (int i = 0; i < padded.length; i++) {
      padded[i] *= factor;
    }
    return Audio.of(padded, audio.sampleRate());
  }
}
