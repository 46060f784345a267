package dev.cortado.internal.cpu.emit;

import dev.cortado.DType;
import dev.cortado.internal.kernel.Reduction;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * An emitted loop that reduces each dense row to one value, in registers.
 *
 * <p>The number of partial results depends only on the row's length, and they are combined
 * pairwise. They take as many vectors as the processor needs, so the vector width does not change
 * the result.
 */
public abstract class RowReducer {
  public static final int MAX_ROWS = 0xFFFF;

  // The total size of a row's partial results.
  private static final int SHORT_ROW_BYTES = 32;
  private static final int LONG_ROW_BYTES = 128;

  /** Values per partial result: few enough that their float32 sum is accurate. */
  private static final int MAX_STEPS = 64;

  /**
   * @param weighted whether each value is first multiplied by its element of a row of weights
   * @param whole whether rows are known to consist of whole steps
   * @param streams how many consecutive groups of {@code rows} rows are reduced side by side
   * @param format how rows of float32 are stored, if not plainly
   */
  record Key(
      Reduction reduction,
      boolean weighted,
      DType type,
      int partials,
      boolean whole,
      int streams,
      @Nullable ShortFloats format,
      int vectorBits) {}

  private static final Map<Key, RowReducer> CACHE = new ConcurrentHashMap<>();

  RowReducer() {}

  /** Returns the shortest supported row of a compute type. */
  public static int minLength(DType type) {
    return SHORT_ROW_BYTES / type.bytes();
  }

  /** Returns the longest supported row of a compute type. */
  public static int maxLength(DType type) {
    return MAX_STEPS * LONG_ROW_BYTES / type.bytes();
  }

  /** Returns the reducer for rows of a given length. It ignores the {@code weights} argument. */
  public static RowReducer of(Reduction reduction, DType type, long length) {
    return of(reduction, false, type, length, 1, null);
  }

  /** Returns how many rows {@link #dots} reads at once: as many as keep their sums in registers. */
  public static int streams(@Nullable ShortFloats format) {
    return Math.clamp(
        VectorSupport.bits() / (format == null ? 64 : 128), 1, format == null ? 3 : 2);
  }

  /**
   * Stores the dot product of each row with the weights. It reads from several distant rows at
   * once, since one stream keeps too few loads in flight to use the memory's bandwidth.
   *
   * @param format how the rows are stored, in whole steps, or null if plainly
   */
  public static void dots(
      DType type,
      @Nullable ShortFloats format,
      int rows,
      int length,
      long from,
      long fromRow,
      long weights,
      long to) {
    int streams = streams(format);
    int done = 0;
    long size = type.bytes();
    while (rows - done >= streams) {
      RowReducer kernel = of(Reduction.SUM, true, type, length, streams, format);
      int each = WarmUp.isUnderWay(kernel) ? 1 : (rows - done) / streams;
      kernel.run(each, length, from + done * fromRow, fromRow, weights, to + done * size, size);
      done += each * streams;
    }
    if (done < rows) {
      of(Reduction.SUM, true, type, length, 1, format)
          .run(
              rows - done, length, from + done * fromRow, fromRow, weights, to + done * size, size);
    }
  }

  private static RowReducer of(
      Reduction reduction,
      boolean weighted,
      DType type,
      long length,
      int streams,
      @Nullable ShortFloats format) {
    int bytes = length * type.bytes() < LONG_ROW_BYTES ? SHORT_ROW_BYTES : LONG_ROW_BYTES;
    int partials = bytes / type.bytes();
    boolean whole = weighted && length % partials == 0;
    Key key =
        new Key(reduction, weighted, type, partials, whole, streams, format, VectorSupport.bits());
    RowReducer known = CACHE.get(key);
    return known != null ? known : CACHE.computeIfAbsent(key, RowReducerEmitter::emit);
  }

  /** Stores a result for each row. Strides are in bytes. */
  public abstract void run(
      int rows, int length, long from, long fromRow, long weights, long to, long toRow);
}
