package dev.cortado.models.internal.encoders;

import dev.cortado.NDArray;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A batch's tokens without their padding, for the layers that treat each token alone. This is for
 * eager inference on the CPU: a compiled graph skips padding by itself.
 *
 * @param places each such token's place, counted over all N * L
 * @param rows for each place (N, L), its token, or for padding the one before
 */
public record PackedTokens(NDArray places, NDArray rows) {
  /** With less padding than one token in this many, the copies cost more than they save. */
  private static final int MIN_SHARE = 50;

  /** Takes a mask (N, length) in row-major order. Returns null if it has too little padding. */
  public static @Nullable PackedTokens of(boolean[] real, int length) {
    int[] places = new int[real.length];
    int[] rows = new int[real.length];
    int count = 0;
    for (int place = 0; place < real.length; place++) {
      // Heads read the first token even if it is masked.
      if (real[place] || place % length == 0) {
        places[count++] = place;
      }
      rows[place] = count - 1;
    }
    return real.length - count <= real.length / MIN_SHARE
        ? null
        : new PackedTokens(
            NDArray.of(Arrays.copyOf(places, count)),
            NDArray.of(rows, real.length / length, length));
  }

  /** Maps (N, L, width) to (tokens, width). */
  NDArray pack(NDArray x) {
    return x.flatten(0, 1).take(0, places);
  }

  NDArray unpack(NDArray x) {
    return x.take(0, rows);
  }
}
