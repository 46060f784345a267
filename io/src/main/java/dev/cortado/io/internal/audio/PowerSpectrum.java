package dev.cortado.io.internal.audio;

import java.util.stream.IntStream;

/** The squared magnitudes of a real signal's FFT (mixed radix). It is not thread-safe. */
public final class PowerSpectrum {
  private final int size;

  /** The complex transform's size: half an even signal's, whose samples go in as pairs. */
  private final int points;

  private final int[] radixes;
  private final int[] places;
  private final double[] cos;
  private final double[] sin;
  private final double[] real;
  private final double[] imaginary;
  private final double[] terms;

  /** Prepares for signals of this size. The time is the size times the sum of its prime factors. */
  public PowerSpectrum(int size) {
    this.size = size;
    points = size % 2 == 0 ? size / 2 : size;
    radixes = primeFactors(points);
    places = IntStream.range(0, points).map(this::reverseDigits).toArray();
    cos = new double[size];
    sin = new double[size];
    for (int k = 0; k < size; k++) {
      cos[k] = StrictMath.cos(2 * Math.PI * k / size);
      sin[k] = -StrictMath.sin(2 * Math.PI * k / size);
    }
    real = new double[points];
    imaginary = new double[points];
    terms = new double[2 * IntStream.of(radixes).max().orElse(0)];
  }

  /** Returns the prime factors of a number, from the smallest up. */
  public static int[] primeFactors(int number) {
    IntStream.Builder factors = IntStream.builder();
    for (int rest = number, prime = 2; rest > 1; prime++) {
      for (; rest % prime == 0; rest /= prime) {
        factors.add(prime);
      }
    }
    return factors.build().toArray();
  }

  /** Fills {@code power} with the size / 2 + 1 bins from 0 to half the sample rate. */
  public void compute(double[] signal, double[] power) {
    if (points == size) {
      for (int i = 0; i < points; i++) {
        real[places[i]] = signal[i];
        imaginary[places[i]] = 0;
      }
      transform();
      for (int k = 0; k <= size / 2; k++) {
        power[k] = real[k] * real[k] + imaginary[k] * imaginary[k];
      }
      return;
    }
    for (int i = 0; i < points; i++) {
      real[places[i]] = signal[2 * i];
      imaginary[places[i]] = signal[2 * i + 1];
    }
    transform();
    power[0] = unpaired(0, 0, 0);
    for (int k = 1; k < points; k++) {
      power[k] = unpaired(k, k, points - k);
    }
    power[points] = unpaired(points, 0, 0);
  }

  private void transform() {
    for (int i = 0, span = 1; i < radixes.length; span *= radixes[i++]) {
      if (radixes[i] > 2) {
        combine(span, radixes[i]);
      } else if (span > 1) {
        butterflies(span);
      } else {
        sumsAndDifferences(real);
        sumsAndDifferences(imaginary);
      }
    }
  }

  /** The first butterflies need no twiddle factors. */
  private static void sumsAndDifferences(double[] values) {
    for (int a = 0; a < values.length; a += 2) {
      double second = values[a + 1];
      values[a + 1] = values[a] - second;
      values[a] += second;
    }
  }

  /** Separates the spectra of the even and the odd samples, and joins them into bin k. */
  private double unpaired(int k, int a, int b) {
    double oddReal = imaginary[a] + imaginary[b];
    double oddImaginary = real[b] - real[a];
    double x = real[a] + real[b] + cos[k] * oddReal - sin[k] * oddImaginary;
    double y = imaginary[a] - imaginary[b] + cos[k] * oddImaginary + sin[k] * oddReal;
    return (x * x + y * y) / 4;
  }

  private int reverseDigits(int index) {
    int reversed = 0;
    int rest = index;
    for (int i = radixes.length - 1; i >= 0; i--) {
      reversed = reversed * radixes[i] + rest % radixes[i];
      rest /= radixes[i];
    }
    return reversed;
  }

  private void butterflies(int span) {
    int twiddleStride = size / (2 * span);
    for (int j = 0; j < span; j++) {
      double c = cos[j * twiddleStride];
      double s = sin[j * twiddleStride];
      for (int a = j; a < points; a += 2 * span) {
        int b = a + span;
        double x = c * real[b] - s * imaginary[b];
        double y = c * imaginary[b] + s * real[b];
        real[b] = real[a] - x;
        imaginary[b] = imaginary[a] - y;
        real[a] += x;
        imaginary[a] += y;
      }
    }
  }

  /** Joins each {@code radix} neighboring transforms of {@code span} points into one. */
  private void combine(int span, int radix) {
    int twiddleStride = size / (radix * span);
    for (int j = 0; j < span; j++) {
      for (int first = j; first < points; first += radix * span) {
        for (int r = 0; r < radix; r++) {
          terms[2 * r] = real[first + r * span];
          terms[2 * r + 1] = imaginary[first + r * span];
        }
        for (int k = 0; k < radix; k++) {
          int step = (j + k * span) * twiddleStride;
          double x = terms[0];
          double y = terms[1];
          for (int r = 1, angle = step; r < radix; r++) {
            x += cos[angle] * terms[2 * r] - sin[angle] * terms[2 * r + 1];
            y += cos[angle] * terms[2 * r + 1] + sin[angle] * terms[2 * r];
            angle += angle + step < size ? step : step - size;
          }
          real[first + k * span] = x;
          imaginary[first + k * span] = y;
        }
      }
    }
  }
}
