package dev.cortado.gpu.internal.kernels;

import dev.cortado.internal.kernel.View;
import java.util.List;

/**
 * Divides dense rows among lanes that each hold a batch of packs in registers, as in rows.cuh.
 *
 * @param batch how many packs a lane holds
 * @param isLong whether a row has more packs than its lanes can hold
 */
record RowBatches(long count, int width, int batch, int lanes, boolean isLong) {
  /** The largest block, whose threads may use only half as many registers as others. */
  private static final int LONG_ROW_LANES = 1024;

  private static final int PACKS_PER_LANE = 4;
  private static final int SINGLE_VALUES_PER_LANE = 8;

  /** Fewer lanes would read less than a cache line together. */
  private static final int MIN_LANES = 8;

  /**
   * Plans for views that must all be aligned for packs, of which the first has all the rows.
   *
   * @param maxValues how many values of a row the kernel has registers for, in each lane
   */
  static RowBatches of(long length, int maxValues, List<View> views) {
    long count = views.getFirst().shape().size() / length;
    int width = Packs.inRows(length, views);
    long packs = length / width;
    int batch = width == 1 ? SINGLE_VALUES_PER_LANE : Math.min(PACKS_PER_LANE, maxValues / width);
    if (packs <= (long) batch * Launcher.THREADS) {
      long lanes = Math.max(Math.min(packs, MIN_LANES), Math.ceilDiv(packs, batch));
      return new RowBatches(count, width, batch, Launcher.threadsFor(lanes), false);
    }
    int longBatch = width == 1 ? batch : PACKS_PER_LANE / 2;
    boolean fillsLargeBlock = packs > (long) longBatch * LONG_ROW_LANES;
    return new RowBatches(
        count, width, longBatch, fillsLargeBlock ? LONG_ROW_LANES : Launcher.THREADS, true);
  }

  /** Defines the constants that rows.cuh needs, and {@code THREADS}, a bound on the block size. */
  KernelSource define(KernelSource source) {
    return source
        .constant("WIDTH", width)
        .constant("BATCH", batch)
        .constant("LONG_ROWS", isLong ? 1 : 0)
        .constant("THREADS", isLong ? LONG_ROW_LANES : Launcher.THREADS);
  }

  /** Returns how many blocks give each row its own lanes. */
  long blocks() {
    return Math.ceilDiv(count, threads() / lanes);
  }

  /** Launches a kernel that takes these rows as its last argument. */
  void launch(Launcher.Call call, long blocks) {
    call.with(count, lanes).inBlocks(blocks, threads());
  }

  private int threads() {
    return Math.max(lanes, Launcher.blockFor(count * lanes));
  }
}
