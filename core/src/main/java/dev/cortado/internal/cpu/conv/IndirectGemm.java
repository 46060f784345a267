package dev.cortado.internal.cpu.conv;

import static dev.cortado.internal.cpu.loop.Alignment.roundUp;

import dev.cortado.internal.cpu.conv.Chunks.Chunk;
import dev.cortado.internal.cpu.emit.GemmTiles;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.BumpAllocator;
import dev.cortado.internal.cpu.loop.StridedArray;
import org.jspecify.annotations.Nullable;

/** One thread's tables of addresses for a block of rows, and the loops over its tiles. */
final class IndirectGemm {
  /** Some columns of the product, as the arguments of {@link IndirectTile#run}. */
  record Panel(int width, long a, long b, long bRow, long addend, long c) {}

  /** Told of rows that are complete. */
  interface Finisher {
    void finish(int row, int rows);
  }

  /** Enough rows to amortize loading a chunk of the right-hand side into the cache. */
  private static final int MAX_ROWS = 64 * GemmTiles.MAX_ROWS;

  /** Keeps the table of runs small beside the L2 cache. */
  private static final int MAX_ENTRIES = 1 << 13;

  /** A block's chunk of the right-hand side stays in the L2 cache. */
  private static final long MAX_CHUNK_BYTES = 288 << 10;

  /** Rows are finished in bands that the L1 cache still holds. */
  private static final long BAND_BYTES = 8 << 10;

  /** Up to this many rows, reading the panels and filling the last tile are notable costs. */
  private static final int FEW_ROWS = 10 * GemmTiles.MAX_ROWS;

  /** The distance in bytes between the entries of two runs. */
  private final long pitch;

  private final ConvColumns columns;
  private final long runs;
  private final long results;
  private int rows;

  IndirectGemm(ConvColumns columns, int maxRows, int maxRuns, BumpAllocator memory) {
    this.columns = columns;
    pitch = roundUp(maxRows, GemmTiles.MAX_ROWS) * Long.BYTES;
    runs = memory.take(maxRuns * pitch);
    results = memory.take(pitch);
  }

  static long maxRows(Chunks chunks) {
    return Math.min(MAX_ROWS, MAX_ENTRIES / chunks.maxRuns());
  }

  static long maxPanels(Chunks chunks, ConvColumns columns) {
    return Math.max(1, MAX_CHUNK_BYTES / (chunks.maxTerms() * columns.panelRowBytes()));
  }

  /** Starts a block, whose rows in the result are these elements of an array. */
  void selectRows(StridedArray result, long first, int count) {
    rows = count;
    long[] addresses = new long[count];
    result.listAddresses(first, count, addresses);
    Raw.write(addresses, results);
    repeatLastRow(results);
  }

  /** Returns where the entries of a run go, one for each row. Call {@link #complete} after. */
  long entries(int run) {
    return runs + run * pitch;
  }

  /** Lists one run for each row, at evenly spaced addresses. */
  void listEvenly(long first, long stride) {
    for (long row = 0; row < rows; row++) {
      Raw.setLong(runs + row * Long.BYTES, first + row * stride);
    }
    complete(1);
  }

  void complete(int runCount) {
    for (int run = 0; run < runCount && rows % GemmTiles.MAX_ROWS != 0; run++) {
      repeatLastRow(entries(run));
    }
  }

  private void repeatLastRow(long table) {
    long last = Raw.getInteger(table + (rows - 1L) * Long.BYTES, Long.BYTES);
    for (long row = rows; row % GemmTiles.MAX_ROWS != 0; row++) {
      Raw.setLong(table + row * Long.BYTES, last);
    }
  }

  /**
   * Multiplies a chunk of the rows by the panels.
   *
   * @param aColumn the distance between the elements of a run
   * @param firstOfB the row of the panels at which the chunk starts
   * @param starts whether to start from the addends instead of accumulating into the result
   */
  void multiply(
      Panel[] panels,
      Chunk chunk,
      long aColumn,
      long firstOfB,
      boolean starts,
      @Nullable Finisher finisher) {
    if (rows <= FEW_ROWS) {
      // The rows stay in the cache while each panel passes through it once.
      for (Panel panel : panels) {
        for (int row = 0, height; row < rows; row += height) {
          height = height(rows - row);
          runTile(panel, row, height, chunk, aColumn, firstOfB, starts);
        }
      }
      if (finisher != null) {
        finisher.finish(0, rows);
      }
      return;
    }
    long band = BAND_BYTES / (panels.length * columns.panelRowBytes());
    for (int row = 0, finished = 0; row < rows; ) {
      for (Panel panel : panels) {
        runTile(panel, row, GemmTiles.MAX_ROWS, chunk, aColumn, firstOfB, starts);
      }
      row = Math.min(rows, row + GemmTiles.MAX_ROWS);
      if (finisher != null && (row == rows || row - finished >= band)) {
        finisher.finish(finished, row - finished);
        finished = row;
      }
    }
  }

  private void runTile(
      Panel panel, int row, int height, Chunk chunk, long aColumn, long firstOfB, boolean starts) {
    long offset = (long) row * Long.BYTES;
    columns
        .tile(height, panel.width)
        .run(
            chunk.runs(),
            chunk.length(),
            runs + offset,
            pitch,
            panel.a + chunk.start() * aColumn,
            aColumn,
            panel.b + firstOfB * panel.bRow,
            panel.bRow,
            starts ? panel.addend : 0,
            results + offset,
            panel.c);
  }

  /** Tiles of one row less cover the last rows exactly. Each height costs a JIT compilation. */
  private int height(int rowsLeft) {
    int shorter = GemmTiles.MAX_ROWS - 1;
    boolean fits = rowsLeft % shorter == 0 && rowsLeft < shorter * GemmTiles.MAX_ROWS;
    return fits && !columns.lanewise() ? shorter : GemmTiles.MAX_ROWS;
  }
}
