package dev.cortado.internal.cpu.emit;

import dev.cortado.DType;
import dev.cortado.internal.kernel.CodeLayout;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * An emitted loop for the dot products of rows of narrow weights with one float32 vector.
 *
 * <p>Weights are loaded as words of four bytes, and taken apart by masks, which is much faster than
 * widening short vectors. A lane thus gets several neighboring weights in turn, and the vector must
 * be arranged to match. Every row has {@link #PARTIALS} sums, so the vector width does not change a
 * result.
 */
public abstract class NarrowDot {
  public static final int PARTIALS = 8;

  /** The number of 16-bit floats in a step. */
  public static final int HALF_STEP = 32;

  /** What the vector is multiplied by for float16, whose exponents are not rebiased. */
  public static final float FLOAT16_FACTOR = 0x1p-100f;

  static final int MAX_ROWS = 0xFF;

  private static final Map<List<Object>, NarrowDot> CACHE = new ConcurrentHashMap<>();

  NarrowDot() {}

  /** Returns how many of a row's partial sums one call computes. */
  public static int lanes() {
    return Math.clamp(VectorSupport.bits() / Integer.SIZE, 1, PARTIALS);
  }

  /**
   * Returns the loop for codes, whose step is a run. For each step, the vector has: for each {@link
   * #PARTIALS} words, and each of a word's codes, the values that they meet, divided by {@link
   * #placeValue}; and then PARTIALS values that add up to the run's sum.
   */
  public static NarrowDot of(CodeLayout layout) {
    return CACHE.computeIfAbsent(
        List.of(layout, lanes()),
        _ ->
            Bytecode.implement(
                NarrowDot.class,
                "Dot_int" + layout.bits(),
                code -> new NarrowDotEmitter(code).emit(layout)));
  }

  /**
   * Returns the loop for float16 or bfloat16. Of each 2 * {@link #PARTIALS} values, the vector has
   * the even ones and then the odd ones.
   */
  public static NarrowDot of(DType half) {
    return CACHE.computeIfAbsent(
        List.of(half, lanes()),
        _ ->
            Bytecode.implement(
                NarrowDot.class, "Dot_" + half, code -> new NarrowDotEmitter(code).emit(half)));
  }

  /** Returns the factor by which a word's code is too large, since it is masked but not shifted. */
  public static int placeValue(CodeLayout layout, int code) {
    return code == layout.codesPerWord() - 1 ? 1 : 1 << (code * layout.bits());
  }

  /**
   * Stores {@link #lanes} partial sums for each row. For the next lanes, advance the weights, the
   * vector and the sums by as many words. Strides are in bytes.
   *
   * @param groups each group's scale and offset, if the weights are codes
   */
  public abstract void run(
      int rows,
      int steps,
      long weights,
      long weightRow,
      long groups,
      long groupRow,
      long vector,
      long sums,
      long sumRow);
}
