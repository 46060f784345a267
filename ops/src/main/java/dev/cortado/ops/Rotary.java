package dev.cortado.ops;

import dev.cortado.NDArray;
import dev.cortado.internal.array.Scopes;
import dev.cortado.internal.check.Arguments;
import dev.cortado.ops.internal.attention.RotaryOperator;
import java.util.Arrays;

/**
 * Rotary positions (Su et al., 2021). Pair i of a query's or key's features is rotated by its
 * position times frequency i, so that their dot product depends only on their distance. An instance
 * is immutable.
 *
 * {@snippet :
 * Rotary rotary = Rotary.halfSplit(Rotary.frequencies(64, 10_000));
 * NDArray rotated = rotary.apply(query, NDArray.arange(query.size(2)));
 * }
 */
public final class Rotary {
  private final RotaryOperator.Settings settings;

  private Rotary(double[] frequencies, boolean interleaved) {
    Arguments.notNull("Rotary", "frequencies", frequencies);
    Arguments.atLeast("Rotary", "the number of frequencies", frequencies.length, 1);
    for (double frequency : frequencies) {
      Arguments.finite("Rotary", "a frequency", frequency);
    }
    settings =
        new RotaryOperator.Settings(Arrays.stream(frequencies).boxed().toList(), interleaved);
  }

  /** Pairs the features i and i + E / 2, as Llama and GPT-NeoX do. Frequencies are in radians. */
  public static Rotary halfSplit(double[] frequencies) {
    return new Rotary(frequencies, false);
  }

  /** Pairs the features 2i and 2i + 1, as the paper and GPT-J do. Frequencies are in radians. */
  public static Rotary interleaved(double[] frequencies) {
    return new Rotary(frequencies, true);
  }

  /** Returns the paper's {@code size / 2} frequencies, {@code pow(base, -2i / size)}. */
  public static double[] frequencies(int size, double base) {
    Arguments.require(
        size > 0 && size % 2 == 0, "Rotary.frequencies", "size", size, "a positive even number");
    Arguments.positive("Rotary.frequencies", "base", base);
    double[] frequencies = new double[size / 2];
    Arrays.setAll(frequencies, i -> Math.pow(base, -2.0 * i / size));
    return frequencies;
  }

  /**
   * Rotates floats (N, heads, L, E), where E is twice the number of frequencies. The positions,
   * int32 or int64 on any device, are (L), or (N, L) if they differ between samples. The result has
   * the shape and type of {@code x}.
   */
  public NDArray apply(NDArray x, NDArray positions) {
    Arguments.notNull("Rotary", "x", x);
    Arguments.notNull("Rotary", "positions", positions);
    return Scopes.keeping(() -> RotaryOperator.ROTARY.apply(settings, x, positions.to(x.device())));
  }
}
