package dev.cortado.models.internal.speech;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.io.Audio;

/**
 * Averages a recording's channels, chunk by chunk. A channel that mirrors the first, as a miswired
 * microphone's does, is inverted, since the two would cancel. The chunks' sizes do not matter.
 */
public final class Downmix {
  /** The weight of a sample falls to 1/e over about a second. */
  private static final double DECAY = 1 - 1.0 / (1 << 15);

  /** The correlation of a mirror whose level is within 6 dB. Other sums leave enough to hear. */
  private static final double MIRRORED = -0.8;

  /** Over fewer changes than this, unrelated channels may be correlated by chance. */
  private static final int FEWEST = 64;

  private final float[] last;
  private final double[] products;
  private final double[] squares;
  private long changes;

  public Downmix(int channels) {
    last = new float[channels];
    products = new double[channels];
    squares = new double[channels];
  }

  /** Returns a whole recording's mono samples at a rate in Hz, as a new array. */
  public static NDArray of(Audio audio, int sampleRate) {
    try (Scope scope = Scope.open()) {
      NDArray samples = audio.samples();
      float[] mono = new Downmix((int) samples.size(1)).mix(samples.toFloatArray());
      return scope.keep(Audio.of(mono, audio.sampleRate()).resample(sampleRate).mono());
    }
  }

  public int channels() {
    return last.length;
  }

  /** Returns the mono samples of the next (frames, channels), in row-major order. */
  public float[] mix(float[] samples) {
    int channels = channels();
    if (channels == 1) {
      return samples;
    }
    float[] mono = new float[samples.length / channels];
    for (int t = 0; t < mono.length; t++) {
      // Differences between samples leave out offsets and most hum.
      double first = (double) samples[t * channels] - last[0];
      boolean counts = first != 0 && Double.isFinite(first);
      changes += counts ? 1 : 0;
      double sum = 0;
      for (int c = 0; c < channels; c++) {
        float sample = samples[t * channels + c];
        double change = (double) sample - last[c];
        if (counts && Double.isFinite(change)) {
          products[c] = DECAY * products[c] + 2 * first * change;
          squares[c] = DECAY * squares[c] + first * first + change * change;
        }
        last[c] = sample;
        sum += changes >= FEWEST && products[c] < MIRRORED * squares[c] ? -sample : sample;
      }
      mono[t] = (float) (sum / channels);
    }
    return mono;
  }
}
