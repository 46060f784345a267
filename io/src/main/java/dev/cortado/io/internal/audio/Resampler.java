package dev.cortado.io.internal.audio;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/** Changes a sample rate by any ratio, with a Kaiser-windowed sinc filter, on one thread. */
public final class Resampler {
  private static final int MAX_RATIO = 1000;

  /** Recordings are processed in blocks of about this many values, to bound heap use. */
  private static final int BLOCK = 1 << 19;

  // Together these pass 90% of the lower rate's band, with 80 dB of stopband attenuation.
  private static final double CUTOFF = 0.95;
  private static final int ZERO_CROSSINGS = 52;
  private static final double BETA = 8.2;

  // The ratio in lowest terms: `up` output frames for every `down` input frames.
  private final int up;
  private final int down;
  private final double bandwidth;
  private final int radius;

  /** The taps of the first phases, which are all of them for the usual rates. */
  private final double[] @Nullable [] cache;

  public Resampler(int from, int to) {
    if (to < 1 || to > (long) from * MAX_RATIO || from > (long) to * MAX_RATIO) {
      throw new CortadoException(
          "resample: got %d Hz for a recording at %d Hz; expected a rate within a factor of %d"
              .formatted(to, from, MAX_RATIO));
    }
    int gcd = BigInteger.valueOf(from).gcd(BigInteger.valueOf(to)).intValue();
    up = to / gcd;
    down = from / gcd;
    bandwidth = CUTOFF * Math.min(1, (double) to / from);
    radius = (int) Math.ceil(ZERO_CROSSINGS / bandwidth);
    cache = new double[Math.min(up, BLOCK / (2 * radius + 1))][];
  }

  /** Resamples (frames, channels), with zero padding at both ends. */
  public NDArray apply(NDArray samples) {
    long frames = samples.size(0);
    long channels = samples.size(1);
    long newFrames = newFrames(frames);
    long blockFrames = Math.min(BLOCK, (long) BLOCK * up / down);
    try (Scope scope = Scope.open()) {
      NDArray input = samples.detach();
      NDArray output = NDArray.zeros(Shape.of(newFrames, channels), DType.FLOAT32);
      for (long start = 0; start < newFrames; start += blockFrames) {
        long end = Math.min(newFrames, start + blockFrames);
        long from = firstNeeded(start);
        long to = Math.min(frames, end * down / up + radius + 1);
        long group = Math.max(1, BLOCK / Math.max(to - from, end - start));
        for (long first = 0; first < channels; first += group) {
          long last = Math.min(channels, first + group);
          try (var _ = Scope.open()) {
            NDArray block = input.slice(0, from, to).slice(1, first, last);
            float[] values =
                filter(
                    block.toFloatArray(), (int) (last - first), from, start, (int) (end - start));
            NDArray result = NDArray.of(values, end - start, last - first);
            output.slice(0, start, end).slice(1, first, last).assign(result);
          }
        }
      }
      return scope.keep(output);
    }
  }

  /** Returns the length of the result for a whole recording. */
  long newFrames(long frames) {
    return Math.ceilDiv(frames * up, down);
  }

  /** Returns how many output frames depend on these first input frames alone. */
  long completed(long frames) {
    return newFrames(Math.max(0, frames - radius));
  }

  /** Returns the first input frame that an output frame depends on. */
  long firstNeeded(long newFrame) {
    return Math.max(0, newFrame * down / up - radius);
  }

  /** Returns output frames from {@code firstNew}, for input that starts at {@code firstOld}. */
  float[] filter(float[] input, int channels, long firstOld, long firstNew, int newFrames) {
    int frames = input.length / channels;
    float[] output = new float[newFrames * channels];
    // Polyphase filtering: output frames that are `up` apart share their weights.
    for (int phase = 0; phase < Math.min(up, newFrames); phase++) {
      double[] weights = weightsOfPhase((int) ((firstNew + phase) * down % up));
      for (long frame = phase; frame < newFrames; frame += up) {
        long first = (firstNew + frame) * down / up - radius - firstOld;
        int start = (int) Math.max(0, -first);
        int end = (int) Math.min(weights.length, frames - first);
        for (int channel = 0; channel < channels; channel++) {
          int at = (int) (first + start) * channels + channel;
          output[(int) frame * channels + channel] = dot(weights, start, end, input, at, channels);
        }
      }
    }
    return output;
  }

  private static float dot(double[] weights, int tap, int end, float[] input, int at, int stride) {
    // Separate sums let the processor overlap the additions.
    double a = 0;
    double b = 0;
    double c = 0;
    double d = 0;
    for (; tap < end - 3; tap += 4, at += 4 * stride) {
      a += weights[tap] * input[at];
      b += weights[tap + 1] * input[at + stride];
      c += weights[tap + 2] * input[at + 2 * stride];
      d += weights[tap + 3] * input[at + 3 * stride];
    }
    for (; tap < end; tap++, at += stride) {
      a += weights[tap] * input[at];
    }
    return (float) (a + b + c + d);
  }

  private double[] weightsOfPhase(int phase) {
    if (phase >= cache.length) {
      return weights((double) phase / up);
    }
    double[] weights = cache[phase];
    if (weights == null) {
      weights = weights((double) phase / up);
      cache[phase] = weights;
    }
    return weights;
  }

  /** Returns the filter taps for an output frame that is a fraction past the centre tap. */
  private double[] weights(double fraction) {
    double[] weights = new double[2 * radius + 1];
    double scale = bandwidth / besselI0(BETA);
    for (int tap = 0; tap < weights.length; tap++) {
      double crossings = (tap - radius - fraction) * bandwidth;
      double edge = crossings / ZERO_CROSSINGS;
      if (Math.abs(edge) < 1) {
        double angle = Math.PI * crossings;
        double sinc = angle == 0 ? 1 : StrictMath.sin(angle) / angle;
        weights[tap] = scale * sinc * besselI0(BETA * Math.sqrt(1 - edge * edge));
      }
    }
    return weights;
  }

  private static double besselI0(double x) {
    double sum = 1;
    double term = 1;
    for (int k = 1; term > 1e-12 * sum; k++) {
      term *= x * x / (4.0 * k * k);
      sum += term;
    }
    return sum;
  }
}
