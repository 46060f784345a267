package dev.cortado.io.internal.audio;

import java.util.Arrays;

/** A filter bank of overlapping triangles that are evenly spaced on a mel scale. */
public final class MelFilters {
  /** Slaney's scale is linear below this frequency, where it reaches 15, and logarithmic above. */
  private static final double KNEE_HERTZ = 1000;

  private static final double KNEE_MELS = 15;
  private static final double MELS_PER_LOG = 27 / StrictMath.log(6.4);

  private final int[] firstBins;
  private final double[][] weights;

  /**
   * Creates a band from each three successive edges, for FFT bins that are {@code binHertz} apart.
   * A triangle has an area of 1 over hertz if {@code unitArea}, and otherwise a height of 1.
   */
  public MelFilters(double[] edges, double binHertz, boolean unitArea) {
    int bands = edges.length - 2;
    firstBins = new int[bands];
    weights = new double[bands][];
    for (int band = 0; band < bands; band++) {
      double start = edges[band] / binHertz;
      double peak = edges[band + 1] / binHertz;
      double end = edges[band + 2] / binHertz;
      double height = unitArea ? 2 / (edges[band + 2] - edges[band]) : 1;
      firstBins[band] = (int) Math.floor(start) + 1;
      weights[band] = new double[Math.max(0, (int) Math.ceil(end) - firstBins[band])];
      for (int i = 0; i < weights[band].length; i++) {
        int bin = firstBins[band] + i;
        weights[band][i] =
            height * Math.min((bin - start) / (peak - start), (end - bin) / (end - peak));
      }
    }
  }

  /** Returns whether some band is so narrow that it falls between two bins. */
  public boolean hasEmptyBand() {
    return Arrays.stream(weights).anyMatch(band -> band.length == 0);
  }

  public double energy(int band, double[] power) {
    double[] triangle = weights[band];
    int first = firstBins[band];
    double sum = 0;
    for (int i = 0; i < triangle.length; i++) {
      sum += triangle[i] * power[first + i];
    }
    return sum;
  }

  /** Returns the weights as a row-major matrix (bins, bands). */
  public double[] matrix(int bins) {
    double[] matrix = new double[bins * weights.length];
    for (int band = 0; band < weights.length; band++) {
      for (int i = 0; i < weights[band].length; i++) {
        matrix[(firstBins[band] + i) * weights.length + band] = weights[band][i];
      }
    }
    return matrix;
  }

  /** The HTK scale is a multiple of ln(1 + f / 700), so edge + 700 is a geometric series. */
  public static double[] htkEdges(int bands, double low, double high) {
    double[] edges = new double[bands + 2];
    double ratio = (high + 700) / (low + 700);
    Arrays.setAll(edges, i -> (low + 700) * StrictMath.pow(ratio, i / (bands + 1.0)) - 700);
    return edges;
  }

  /** Returns edges on the scale of Slaney's Auditory Toolbox (1998). */
  public static double[] slaneyEdges(int bands, double low, double high) {
    double[] edges = new double[bands + 2];
    double step = (slaneyMels(high) - slaneyMels(low)) / (bands + 1);
    Arrays.setAll(edges, i -> slaneyHertz(slaneyMels(low) + i * step));
    return edges;
  }

  private static double slaneyMels(double hertz) {
    return hertz < KNEE_HERTZ
        ? KNEE_MELS * hertz / KNEE_HERTZ
        : KNEE_MELS + MELS_PER_LOG * StrictMath.log(hertz / KNEE_HERTZ);
  }

  private static double slaneyHertz(double mels) {
    return mels < KNEE_MELS
        ? KNEE_HERTZ * mels / KNEE_MELS
        : KNEE_HERTZ * StrictMath.exp((mels - KNEE_MELS) / MELS_PER_LOG);
  }
}
