package dev.cortado.internal.cpu.emit;

/** A {@link GemmTile} for convolutions, whose rows of the result are listed in a table. */
public abstract class ConvTile {
  /** The most terms in one call. A 3 x 3 patch of 32 channels fits. */
  public static final int MAX_DEPTH = 288;

  /** The distance in elements between copied patches. It spreads them over the cache sets. */
  public static final int PITCH = MAX_DEPTH + 16;

  /** This many calls prefetch as much of a right-hand side as one call reads. */
  public static final int PREFETCH_CALLS = 8;

  /**
   * Where row i of the left-hand side is, from the address of its column. The distances are
   * constants, since the loop has no slots to spare for an address computation in each row.
   */
  public enum Left {
    /** At {@code i * PITCH} elements: a row is a patch that a {@link RunCopier} has copied. */
    PATCHES,
    /** At i elements: a column is such a patch. */
    TRANSPOSED,
    /**
     * Where entry i of a table of longs points, plus an offset. Each column of the result has its
     * own element there, as in a depthwise convolution.
     */
    LANEWISE
  }

  /**
   * Sets {@code c = addend + a b}, adding the products in order. Strides are in bytes. To compute
   * fewer rows, repeat one in the left-hand side and in the result.
   *
   * @param offset what is added to each entry of a {@link Left#LANEWISE} table. With {@link
   *     Left#PATCHES}, where to start prefetching.
   * @param b {@code depth} dense rows
   * @param addend one row to add to every row, or 0 to accumulate into c
   * @param rows the address of a table with a long for each row of the result
   * @param c what is added to each of those
   */
  public abstract void run(
      int depth,
      long a,
      long aColumn,
      long offset,
      long b,
      long bRow,
      long addend,
      long rows,
      long c);
}
