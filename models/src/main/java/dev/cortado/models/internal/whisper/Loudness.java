package dev.cortado.models.internal.whisper;

import static dev.cortado.models.internal.whisper.WhisperFeatures.STEP;

/** The power of a window's sound in each frame of 20 ms. Ranges of frames exclude their end. */
final class Loudness {
  /** 25 dB below the loudest frame of a word, there is a pause. */
  private static final double QUIET = 0.003;

  private final double[] power;

  Loudness(float[] samples) {
    power = new double[Math.max(1, Math.ceilDiv(samples.length, STEP))];
    for (int i = 1; i < samples.length; i++) {
      // Pre-emphasis takes out offsets and hum, and lifts the consonants at the ends of words.
      double change = samples[i] - 0.97 * samples[i - 1];
      power[i / STEP] += change * change;
    }
  }

  int frames() {
    return power.length;
  }

  /** Returns a range without its quiet frames at either end. */
  TokenTimes.Span trimmed(int from, int to) {
    double quiet = QUIET * loudest(from, to);
    int start = from;
    int end = to;
    while (start < end - 1 && power[start] < quiet) {
      start++;
    }
    while (start < end - 1 && power[end - 1] < quiet) {
      end--;
    }
    return new TokenTimes.Span(start, end);
  }

  /** Returns the frame of a range that has the least power within {@code reach} of it. */
  int quietest(int from, int to, int reach) {
    int best = Math.clamp(from, 0, power.length);
    double least = Double.POSITIVE_INFINITY;
    for (int t = best; t < Math.min(to, power.length); t++) {
      double level = loudest(t - reach, t + reach);
      if (level < least) {
        least = level;
        best = t;
      }
    }
    return best;
  }

  /** Tells whether all within {@code reach} of a frame is quiet beside the sound on both sides. */
  boolean isPause(int frame, int reach, int surroundings) {
    double sound =
        Math.min(loudest(frame - surroundings, frame), loudest(frame, frame + surroundings));
    return loudest(frame - reach, frame + reach) <= QUIET * sound;
  }

  private double loudest(int from, int to) {
    double loudest = 0;
    for (int t = Math.max(0, from); t < Math.min(to, power.length); t++) {
      loudest = Math.max(loudest, power[t]);
    }
    return loudest;
  }
}
