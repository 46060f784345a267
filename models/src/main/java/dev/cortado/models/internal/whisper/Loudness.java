package dev.cortado.models.internal.whisper;

import static dev.cortado.models.internal.whisper.WhisperFeatures.STEP;

import java.util.Arrays;
import java.util.stream.IntStream;

/** The power of a window's sound in each frame of 20 ms. Ranges of frames exclude their end. */
final class Loudness {
  /** 25 dB below the loudest frame of a word, there is a pause. */
  private static final double QUIET = 0.003;

  /** So there is near the background's power, unless that is within 13 dB of the word. */
  private static final double NEAR_BACKGROUND = 4;

  private static final double LOUDEST_QUIET = 0.05;

  /** The frames of a pause, which is longer than the closure of a stop. */
  private static final int PAUSE = 8;

  private final double[] power;
  private final double background;

  Loudness(float[] samples) {
    power = new double[Math.max(1, Math.ceilDiv(samples.length, STEP))];
    for (int i = 1; i < samples.length; i++) {
      // Pre-emphasis takes out offsets and hum, and lifts the consonants at the ends of words.
      double change = samples[i] - 0.97 * samples[i - 1];
      power[i / STEP] += change * change;
    }
    double[] sorted = Arrays.stream(power).filter(frame -> frame > 0).sorted().toArray();
    background = sorted.length == 0 ? 0 : sorted[sorted.length / 10];
  }

  int frames() {
    return power.length;
  }

  /** Returns a word's frames without the pauses at its ends. */
  TokenTimes.Span trimmed(int from, int to) {
    double peak = loudest(from, to);
    double quiet = Math.clamp(NEAR_BACKGROUND * background, QUIET * peak, LOUDEST_QUIET * peak);
    int[] loud = IntStream.range(from, to).filter(t -> power[t] >= quiet).toArray();
    if (loud.length == 0) {
      return new TokenTimes.Span(from, to);
    }
    // A little sound beyond a pause, and at the very edge, is the neighbor's.
    int first = 0;
    int last = loud.length - 1;
    for (int i = 1; i < Math.min(PAUSE, (loud.length + 1) / 2); i++) {
      int j = loud.length - i;
      first = loud[0] == from && loud[i] - loud[i - 1] > PAUSE ? i : first;
      last = loud[loud.length - 1] == to - 1 && loud[j] - loud[j - 1] > PAUSE ? j - 1 : last;
    }
    return new TokenTimes.Span(loud[first], loud[last] + 1);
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
