package dev.cortado.models.internal.speech;

import java.util.stream.IntStream;

/** Measures the power of consecutive frames in up to five bands, from 100 Hz to 8 kHz. */
final class OctaveBands {
  // The lowest band is wider, since the power of noise in a narrow band fluctuates more.
  private static final double[] EDGES_HERTZ = {100, 500, 1000, 2000, 4000, 8000};

  private final Band[] bands;
  private double offset = Double.NaN;

  OctaveBands(int sampleRate) {
    double top = 0.47 * sampleRate;
    bands =
        IntStream.range(0, EDGES_HERTZ.length - 1)
            .filter(i -> i == 0 || 1.5 * EDGES_HERTZ[i] <= top)
            .mapToObj(
                i ->
                    new Band(
                        Math.min(EDGES_HERTZ[i], top / 5) / sampleRate,
                        Math.min(EDGES_HERTZ[i + 1], top) / sampleRate))
            .toArray(Band[]::new);
  }

  int count() {
    return bands.length;
  }

  /** Returns the mean square of the next frame in each band. */
  double[] power(float[] frame) {
    // Without this, a DC offset would begin with a click.
    offset = Double.isNaN(offset) ? frame[0] : offset;
    double[] power = new double[bands.length];
    for (int i = 0; i < bands.length; i++) {
      power[i] = bands[i].power(frame, offset);
    }
    return power;
  }

  /** Two equal second-order band-pass filters in a row, by the bilinear transform. */
  private static final class Band {
    private final double gain;
    private final double a1;
    private final double a2;
    private final double[] state = new double[4];

    /** Takes the edges in cycles per sample. */
    Band(double low, double high) {
      double product = Math.tan(Math.PI * low) * Math.tan(Math.PI * high);
      double width = Math.tan(Math.PI * high) - Math.tan(Math.PI * low);
      double a0 = 1 + width + product;
      gain = width / a0;
      a1 = 2 * (product - 1) / a0;
      a2 = (1 - width + product) / a0;
    }

    double power(float[] frame, double offset) {
      double sum = 0;
      for (float sample : frame) {
        double y = filter(filter(sample - offset, 0), 2);
        sum += y * y;
      }
      for (int i = 0; i < state.length; i++) {
        // Subnormal numbers, which silence decays to, are slow.
        state[i] = Math.abs(state[i]) < 1e-30 ? 0 : state[i];
      }
      return sum / frame.length;
    }

    private double filter(double x, int at) {
      double y = gain * x + state[at];
      state[at] = state[at + 1] - a1 * y;
      state[at + 1] = -gain * x - a2 * y;
      return y;
    }
  }
}
