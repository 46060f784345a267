package dev.cortado.models.internal.speech;

import java.util.random.RandomGenerator;

/** The signal processing of augmentation, which runs on every recording in every epoch. */
public final class Sounds {
  /** A seventh of the taps of {@code Audio.resample}. Only the top of the band is less exact. */
  private static final int TAPS = 16;

  /** Positions between two samples are rounded to so many, which adds errors 55 dB down at most. */
  private static final int PHASES = 512;

  /** The pole of the darkest noise, which at 16 kHz falls by 6 dB an octave from 50 Hz on. */
  private static final double DARKEST = 0.98;

  private Sounds() {}

  /** Returns the variance, which unlike the mean square ignores a recorder's offset. */
  public static double power(float[] sound) {
    double sum = 0;
    double squares = 0;
    for (double sample : sound) {
      sum += sample;
      squares += sample * sample;
    }
    int count = Math.max(1, sound.length);
    return Math.max(0, squares - sum * sum / count) / count;
  }

  /** Resamples a sound so that it plays so many times as fast, with a Hann-windowed sinc filter. */
  public static float[] atSpeed(float[] sound, double speed) {
    float[] filters = filters(Math.min(1, 1 / speed));
    float[] padded = new float[sound.length + TAPS + 1];
    System.arraycopy(sound, 0, padded, TAPS / 2 - 1, sound.length);
    float[] result = new float[Math.toIntExact((long) Math.ceil(sound.length / speed))];
    for (int i = 0; i < result.length; i++) {
      long place = (long) (i * speed * PHASES + 0.5);
      int first = (int) (place / PHASES);
      int filter = (int) (place % PHASES) * TAPS;
      float even = 0;
      float odd = 0;
      for (int tap = 0; tap < TAPS; tap += 2) {
        even += filters[filter + tap] * padded[first + tap];
        odd += filters[filter + tap + 1] * padded[first + tap + 1];
      }
      result[i] = even + odd;
    }
    return result;
  }

  private static float[] filters(double bandwidth) {
    float[] filters = new float[PHASES * TAPS];
    // The filter is symmetric, so each value serves a tap on either side of the center.
    for (int distance = 0; distance < PHASES * TAPS / 2; distance++) {
      double angle = Math.PI * distance / PHASES;
      double sinc = distance == 0 ? bandwidth : StrictMath.sin(angle * bandwidth) / angle;
      float weight = (float) (sinc * (0.5 + 0.5 * StrictMath.cos(2 * angle / TAPS)));
      for (int offset : new int[] {distance, -distance}) {
        int phase = Math.floorMod(-offset, PHASES);
        filters[phase * TAPS + (offset + phase) / PHASES + TAPS / 2 - 1] = weight;
      }
    }
    return filters;
  }

  /** Adds noise of a power and a random color: white noise through a one-pole low-pass filter. */
  public static void addNoise(float[] sound, double power, RandomGenerator random) {
    double pole = DARKEST * Math.sqrt(random.nextDouble());
    // Uniform numbers from -0.5 to 0.5 have a variance of 1/12.
    double scale = Math.sqrt(12 * power * (1 - pole * pole));
    double value = 0;
    for (int i = 0; i < sound.length; i++) {
      value = pole * value + scale * (random.nextDouble() - 0.5);
      sound[i] += (float) value;
    }
  }
}
