package dev.cortado.internal.kernel;

import dev.cortado.CortadoException;
import dev.cortado.Shape;

/**
 * How the bytes (outputs, groups, bytes) of a quantized weight hold its unsigned codes. The last
 * group of a row is padded. With 4 bits, byte j of each {@link #RUN} has the run's code j in its
 * low half, and code j + 32 in its high half, so that both halves unpack to dense rows.
 *
 * @param bits 8 or 4
 * @param groupSize a power of two, and at least a run
 */
public record CodeLayout(int bits, int groupSize) {
  /** The number of codes that kernels take at a time. */
  public static final int RUN = 64;

  /** Kernels count a row's values in an int. */
  private static final int MAX_INPUTS = 1 << 30;

  /** Returns the layout for rows of a length, with no more padding than it must have. */
  public static CodeLayout forRows(long inputs, int bits, int groupSize) {
    return new CodeLayout(bits, Math.min(groupSize, groupHolding(inputs)));
  }

  /** Returns the only layout that gives codes of this shape for rows of this length, or throws. */
  public static CodeLayout of(Shape codes, long inputs) {
    if (codes.rank() == 3 && codes.size(1) > 0 && inputs <= MAX_INPUTS) {
      int groupSize = groupHolding(Math.ceilDiv(inputs, codes.size(1)));
      CodeLayout layout = new CodeLayout(codes.size(2) == groupSize ? 8 : 4, groupSize);
      if (layout.shape(codes.size(0), inputs).equals(codes)) {
        return layout;
      }
    }
    throw new CortadoException(
        "the codes have shape %s; expected (outputs, groups, bytes) for %s inputs"
            .formatted(codes, inputs));
  }

  /** Returns the shape of the codes of a weight (outputs, inputs). */
  public Shape shape(long outputs, long inputs) {
    return Shape.of(outputs, Math.ceilDiv(inputs, groupSize), (long) groupSize * bits / 8);
  }

  public int runBytes() {
    return RUN * bits / 8;
  }

  /** Returns how many codes a word of four bytes holds. */
  public int codesPerWord() {
    return Integer.SIZE / bits;
  }

  /** Returns the place in its run of a word's code, counted from the lowest bits. */
  public int place(int word, int code) {
    return bits == 8 ? 4 * word + code : 4 * word + code / 2 + code % 2 * (RUN / 2);
  }

  private static int groupHolding(long count) {
    return Integer.highestOneBit(2 * (Math.clamp(count, RUN, MAX_INPUTS) - 1));
  }
}
