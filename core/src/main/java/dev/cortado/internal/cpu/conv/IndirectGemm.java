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
  record Panel(int width, long a, long b, long addend, long c) {}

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
    Step step = new Step(table, copier, panels, chunk, offset, firstOfB);
    if (copier != null && rows <= FEW_ROWS) {
      step.panelByPanel(rows);
      if (finisher != null) {
        finisher.finish(0, rows);
      }
      return;
    }
    long band = Math.max(2 * MAX_ROWS, BAND_BYTES / (panels.length * columns.panelRowBytes()));
    for (int first = 0, finished = 0; first < rows; first += MAX_ROWS) {
      step.strip(first);
      int end = Math.min(rows, first + MAX_ROWS);
      if (finisher != null && (end == rows || end - finished >= band)) {
        finisher.finish(finished, end - finished);
        finished = end;
      }
    }
  }

  /** The loops over one chunk. A tile can be as short as 100 cycles, so they do little else. */
  private final class Step {
    private final AddressTable table;
    private final @Nullable RunCopier copier;
    private final Panel[] panels;
    private final Chunk chunk;
    private final long offset;
    private final long skipped;
    private final long addendMask;
    private final long bRow = columns.panelRowBytes();

    Step(
        AddressTable table,
        @Nullable RunCopier copier,
        Panel[] panels,
        Chunk chunk,
        long offset,
        long firstOfB) {
      this.table = table;
      this.copier = copier;
      this.panels = panels;
      this.chunk = chunk;
      this.offset = offset;
      skipped = firstOfB * bRow;
      addendMask = firstOfB == 0 ? -1 : 0;
    }

    /** Multiplies one tile's rows by all the panels. */
    void strip(int row) {
      int depth = chunk.terms();
      long a = copier == null ? table.at(0, row) : copies;
      long aColumn = copier == null ? table.pitch() : size;
      long rows = results.at(0, row);
      for (int i = 0; i < panels.length; i++) {
        Panel panel = panels[i];
        if (startsGroup(i)) {
          copy(panel, row, copies);
        }
        long b = panel.b + skipped;
        long extra = copier == null ? panel.a + offset : b;
        columns
            .tile(MAX_ROWS, panel.width, left)
            .run(depth, a, aColumn, extra, b, bRow, panel.addend & addendMask, rows, panel.c);
      }
    }

    /**
     * Keeps all the rows in the cache, while each panel passes through it once. They would wait for
     * the memory at each panel, so they prefetch the next one.
     */
    void panelByPanel(int rows) {
      int depth = chunk.terms();
      long share = depth * bRow / ConvTile.PREFETCH_CALLS;
      for (int i = 0; i < panels.length; i++) {
        Panel panel = panels[i];
        for (int row = 0; row < rows && startsGroup(i); row += MAX_ROWS) {
          copy(panel, row, copyOf(row));
        }
        long b = panel.b + skipped;
        long addend = panel.addend & addendMask;
        long ahead = panels[Math.min(i + 1, panels.length - 1)].b + skipped;
        long last = ahead + (ConvTile.PREFETCH_CALLS - 1) * share;
        for (int row = 0, height; row < rows; row += height) {
          height = height(rows - row);
          columns
              .tile(height, panel.width, left)
              .run(depth, copyOf(row), size, ahead, b, bRow, addend, results.at(0, row), panel.c);
          ahead = Math.min(last, ahead + share);
        }
      }
    }

    /** The panels of one group share a copy of the rows. */
    private boolean startsGroup(int panel) {
      return panel == 0 || panels[panel].a != panels[panel - 1].a;
    }

    private void copy(Panel panel, int row, long to) {
      if (copier != null) {
        long from = table.at(0, row);
        copier.run(chunk.runs(), chunk.length(), from, table.pitch(), panel.a + offset, to);
      }
    }
  }

  private long copyOf(int row) {
    return copies + row * size * ConvTile.PITCH;
  }

  /** Tiles of one row less cover the last rows exactly. Each height costs a JIT compilation. */
  static int height(int rowsLeft) {
    int shorter = MAX_ROWS - 1;
    return rowsLeft < shorter * MAX_ROWS && rowsLeft % shorter == 0 ? shorter : MAX_ROWS;
  }
}
