package dev.cortado.internal.cpu.conv;

import static dev.cortado.internal.cpu.emit.GemmTiles.MAX_ROWS;

import dev.cortado.internal.cpu.conv.Chunks.Chunk;
import dev.cortado.internal.cpu.emit.ConvTile;
import dev.cortado.internal.cpu.emit.ConvTile.Left;
import dev.cortado.internal.cpu.emit.RunCopier;
import dev.cortado.internal.cpu.loop.BumpAllocator;
import org.jspecify.annotations.Nullable;

/**
 * One thread's product of a block of rows that are listed by address (Dukhan, "The Indirect
 * Convolution Algorithm", 2019). A row is a series of dense runs, and a run in the padding points
 * to zeros. Unless the columns are lanewise, a few rows at a time are copied to the L1 cache.
 */
final class IndirectGemm {
  /**
   * Some columns of the product, as the arguments of {@link ConvTile#run}.
   *
   * @param a what is added to the address of each run
   */
  record Panel(int width, long a, long b, long bRow, long addend, long c) {}

  /** Told of rows that are complete. */
  interface Finisher {
    void finish(int row, int rows);
  }

  /** Enough rows to amortize loading a chunk of the right-hand side into the cache. */
  private static final int BLOCK_ROWS = 64 * MAX_ROWS;

  /** Up to this many rows, reading the panels and filling the last tile are notable costs. */
  private static final int FEW_ROWS = 17 * MAX_ROWS;

  /** Keeps the table of runs small beside the L2 cache. */
  private static final int MAX_ENTRIES = 1 << 13;

  /** A block's chunk of the right-hand side stays in the L2 cache. */
  private static final long MAX_CHUNK_BYTES = 288 << 10;

  /** Rows are finished in bands that the L1 cache still holds. */
  private static final long BAND_BYTES = 16 << 10;

  /** A line for each run of the chunk to multiply. */
  final AddressTable runs;

  /** One line, for the rows of the result. */
  final AddressTable results;

  private final ConvColumns columns;
  private final Left left;
  private final long size;
  private final long copies;

  IndirectGemm(ConvColumns columns, int maxRows, Chunks chunks, BumpAllocator memory) {
    this.columns = columns;
    left = columns.lanewise() ? Left.LANEWISE : Left.PATCHES;
    size = columns.type().bytes();
    runs = AddressTable.allocate(memory, lines(chunks, columns), maxRows);
    results = AddressTable.allocate(memory, 1, maxRows);
    copies = memory.take(Math.min(maxRows, FEW_ROWS) * size * ConvTile.PITCH);
  }

  static long maxRows(Chunks chunks, ConvColumns columns) {
    return Math.min(BLOCK_ROWS, MAX_ENTRIES / lines(chunks, columns));
  }

  static long maxPanels(Chunks chunks, ConvColumns columns) {
    return Math.max(1, MAX_CHUNK_BYTES / (chunks.maxTerms() * columns.panelRowBytes()));
  }

  private static int lines(Chunks chunks, ConvColumns columns) {
    return columns.lanewise() ? chunks.maxTerms() : chunks.maxRuns();
  }

  /**
   * Multiplies a chunk of the rows by the panels.
   *
   * @param offset where the chunk starts in each run, in bytes
   * @param firstOfB the row of the panels at which the chunk starts. At 0, the sums start from the
   *     addends, and otherwise from the result.
   */
  void multiply(
      int rows,
      Panel[] panels,
      Chunk chunk,
      long offset,
      long firstOfB,
      @Nullable Finisher finisher) {
    RunCopier copier = left == Left.LANEWISE ? null : RunCopier.of(columns.type(), chunk.length());
    multiply(runs, copier, rows, panels, chunk, offset, firstOfB, finisher);
  }

  /** Multiplies the rows that a copier makes from another table. */
  void multiply(
      AddressTable table,
      @Nullable RunCopier copier,
      int rows,
      Panel[] panels,
      Chunk chunk,
      long offset,
      long firstOfB,
      @Nullable Finisher finisher) {
    // Few rows stay in the cache together, while each panel passes through it once.
    int step = rows <= FEW_ROWS ? rows : MAX_ROWS;
    long band = Math.max(2 * MAX_ROWS, BAND_BYTES / (panels.length * columns.panelRowBytes()));
    for (int first = 0, finished = 0; first < rows; first += step) {
      int end = Math.min(rows, first + step);
      for (int i = 0; i < panels.length; i++) {
        Panel panel = panels[i];
        if (copier != null && (i == 0 || panel.a != panels[i - 1].a)) {
          for (int row = first; row < end; row += MAX_ROWS) {
            long from = table.at(0, row);
            long to = copyOf(row - first);
            copier.run(chunk.runs(), chunk.length(), from, table.pitch(), panel.a + offset, to);
          }
        }
        // Few rows would wait for the memory at each panel, so they prefetch the next one.
        long ahead = rows <= FEW_ROWS && i + 1 < panels.length ? panels[i + 1].b : panel.b;
        for (int row = first, height, call = 0; row < end; row += height, call++) {
          long share = call % ConvTile.PREFETCH_CALLS * panel.bRow / ConvTile.PREFETCH_CALLS;
          height = copier != null && rows <= FEW_ROWS ? height(end - row) : MAX_ROWS;
          columns
              .tile(height, panel.width, left)
              .run(
                  chunk.terms(),
                  copier == null ? table.at(0, row) : copyOf(row - first),
                  copier == null ? table.pitch() : size,
                  copier == null
                      ? panel.a + offset
                      : ahead + firstOfB * panel.bRow + share * chunk.terms(),
                  panel.b + firstOfB * panel.bRow,
                  panel.bRow,
                  firstOfB == 0 ? panel.addend : 0,
                  results.at(0, row),
                  panel.c);
        }
      }
      if (finisher != null && (end == rows || end - finished >= band)) {
        finisher.finish(finished, end - finished);
        finished = end;
      }
    }
  }

  private long copyOf(int row) {
    return copies + row * size * ConvTile.PITCH;
  }

  /** Tiles of one row less cover the last rows exactly. Each height costs a JIT compilation. */
  static int height(int rowsLeft) {
    int shorter = MAX_ROWS - 1;
    return rowsLeft % shorter == 0 && rowsLeft < shorter * MAX_ROWS ? shorter : MAX_ROWS;
  }
}
