package dev.cortado.models.internal.speech;

/**
 * Finds where steady noise first changes in level or color, by likelihood ratios of first-order
 * autoregressive models. They are fitted to differences, which leave out offsets and most hum.
 */
final class NoiseChange {
  /** Twice the logarithm of a likelihood ratio that chance does not reach. */
  private static final double SIGNIFICANT = 40;

  /** Keeps the logarithm of digital silence finite. */
  private static final double FLOOR = 1e-12;

  private final double[] squares;
  private final double[] products;

  private NoiseChange(float[] samples) {
    squares = new double[samples.length + 1];
    products = new double[samples.length + 1];
    double before = 0;
    for (int i = 1; i < samples.length; i++) {
      double change = (double) samples[i] - samples[i - 1];
      squares[i + 1] = squares[i] + (change * change + before * before) / 2;
      products[i + 1] = products[i] + change * before;
      before = change;
    }
  }

  /** Returns how many samples are like the first, given those of a frame. */
  static int steadyLength(float[] samples, int frame) {
    NoiseChange noise = new NoiseChange(samples);
    int end = samples.length;
    // The clearest change is often the speech itself, and a fainter one may come before it.
    while (true) {
      int best = end;
      double least = noise.cost(0, end) - SIGNIFICANT;
      for (int at = 2 * frame; at < end - frame / 2; at++) {
        double cost = noise.cost(0, at) + noise.cost(at, end);
        if (cost < least) {
          least = cost;
          best = at;
        }
      }
      if (best == end) {
        return end;
      }
      end = best;
    }
  }

  private double cost(int from, int to) {
    double power = (squares[to] - squares[from]) / (to - from) + FLOOR;
    double product = (products[to] - products[from]) / (to - from);
    return (to - from) * Math.log(Math.max(FLOOR, power - product * product / power));
  }
}
