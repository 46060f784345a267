package dev.cortado.internal.cpu.conv;

import static dev.cortado.internal.cpu.loop.Alignment.roundUp;

import dev.cortado.internal.cpu.emit.GemmTiles;
import dev.cortado.internal.cpu.loop.BumpAllocator;
import dev.cortado.internal.cpu.loop.Workers;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * How the rows and the panels of a product are split into blocks, which are the threads' work
 * items. The split never changes a value.
 *
 * @param byColumns whether consecutive blocks, which go to one thread, share their panels
 */
record ConvBlocks(long rows, long panels, long down, long across, boolean byColumns) {
  record Block(long row, int rows, long panel, int panels) {
    Block movedDown(long count) {
      return new Block(row + count, rows, panel, panels);
    }
  }

  /** From this many blocks for each thread on, an odd one hardly matters. */
  private static final int MANY = 8;

  /**
   * Plans blocks of about these sizes at most.
   *
   * @param shares how many equal shares the blocks should make
   * @param byColumns whether to split the panels first, because they are the larger operand
   */
  static ConvBlocks of(
      long rows, long maxRows, long panels, long maxPanels, long shares, boolean byColumns) {
    long strips = Math.ceilDiv(rows, GemmTiles.MAX_ROWS);
    long down = Math.ceilDiv(strips, maxRows / GemmTiles.MAX_ROWS);
    long across = Math.ceilDiv(panels, maxPanels);
    if (byColumns && across < MANY * shares) {
      across = Math.min(panels, roundUp(across, shares));
      down = Math.clamp(Math.ceilDiv(shares, across), down, strips);
    } else if (!byColumns && down < MANY * shares) {
      down = Math.min(strips, roundUp(down, shares));
      across = Math.clamp(Math.ceilDiv(shares, down), across, panels);
    }
    return new ConvBlocks(rows, panels, down, across, byColumns);
  }

  /** Runs the blocks in parallel. Each task makes a worker on its scratch memory. */
  void run(int threads, Function<BumpAllocator, Consumer<Block>> workers) {
    BumpAllocator size = new BumpAllocator(0);
    var _ = workers.apply(size);
    int tasks = (int) Math.min(count(), threads == 1 ? 1 : 16L * threads);
    Workers.run(
        tasks,
        threads,
        size.bytes(),
        (task, scratch) -> {
          Consumer<Block> worker = workers.apply(new BumpAllocator(scratch));
          for (long i = count() * task / tasks; i < count() * (task + 1) / tasks; i++) {
            worker.accept(get(i));
          }
        });
  }

  long count() {
    return down * across;
  }

  int maxRows() {
    return (int) Math.ceilDiv(rows, down * GemmTiles.MAX_ROWS) * GemmTiles.MAX_ROWS;
  }

  int maxPanels() {
    return (int) Math.ceilDiv(panels, across);
  }

  Block get(long index) {
    long i = byColumns ? index % down : index / across;
    long j = byColumns ? index / down : index % across;
    long row = firstRow(i);
    long panel = panels * j / across;
    return new Block(
        row, (int) (firstRow(i + 1) - row), panel, (int) (panels * (j + 1) / across - panel));
  }

  private long firstRow(long block) {
    long strips = Math.ceilDiv(rows, GemmTiles.MAX_ROWS);
    // Short blocks come first, since the last strip may be short too.
    return Math.min(rows, (strips - Chunks.share(strips, down - block, down)) * GemmTiles.MAX_ROWS);
  }
}
