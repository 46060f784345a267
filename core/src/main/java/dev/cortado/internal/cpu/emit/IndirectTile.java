package dev.cortado.internal.cpu.emit;

/**
 * A {@link GemmTile} whose left-hand side is read through a table of addresses (Dukhan, "The
 * Indirect Convolution Algorithm", 2019). Each row is a series of runs, such as the channels of the
 * pixels under a filter. A run in the padding points to zeros, so no image is copied.
 */
public abstract class IndirectTile {
  /** The most runs in one call, and the most elements in a run. */
  public static final int MAX_LENGTH = 1023;

  /**
   * Sets {@code c = addend + a b}, adding the products in order. Strides are in bytes. To compute
   * fewer rows, repeat one in both tables.
   *
   * @param count the number of runs in a row, at least 1
   * @param length the number of elements in a run, at least 1
   * @param runs the address of the table's entry for the first run of the first row. Entries are
   *     longs; those of the next rows follow, and those of the next run are {@code pitch} bytes on.
   * @param a what is added to each of those entries
   * @param b {@code count * length} rows
   * @param addend one row to add to every row, or 0 to accumulate into c
   * @param rows the address of a table with an entry for each row of the result
   * @param c what is added to each of those entries
   */
  public abstract void run(
      int count,
      int length,
      long runs,
      long pitch,
      long a,
      long aColumn,
      long b,
      long bRow,
      long addend,
      long rows,
      long c);
}
