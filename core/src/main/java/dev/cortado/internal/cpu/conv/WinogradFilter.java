package dev.cortado.internal.cpu.conv;

import static dev.cortado.internal.cpu.loop.Alignment.LINE;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.ColumnKernel;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.ParallelFor;
import dev.cortado.internal.cpu.loop.StridedArray;
import dev.cortado.internal.kernel.Derived;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Storage;
import java.util.List;

/**
 * The transform of a weight (3, 3, C, K), as (4, 4, panels, C, panel width). It is kept until the
 * weight changes. This record is the key of the kept copy.
 *
 * @param weight its layout, in which addresses count from the view's
 * @param flipped whether to reverse the taps, as a transposed convolution does
 */
record WinogradFilter(StridedArray weight, boolean flipped, DType type, int panelWidth) {
  /** Channels at a time, few enough that the steps read from the cache. */
  private static final int BLOCK = 128;

  private static final int SIDE = WinogradTiles.SIDE;

  long panelBytes() {
    return weight.size(2) * panelWidth * type.bytes();
  }

  /** One more line puts the same row of each entry in another cache set. */
  long entryBytes() {
    return panels() * panelBytes() + LINE;
  }

  private long panels() {
    return Math.ceilDiv(weight.size(3), panelWidth);
  }

  /** Transforms the weight of a view, or finds it transformed. The caller closes the result. */
  Storage load(View view) {
    return Derived.findOrCompute(
        this,
        List.of(view),
        SIDE * SIDE * entryBytes(),
        address -> transform(weight.movedBy(view.address()), address));
  }

  private void transform(StridedArray given, long address) {
    long channels = given.size(2);
    long blockBytes = (long) BLOCK * panelWidth * type.bytes();
    StridedArray firstPanel =
        new StridedArray(
            address,
            type,
            List.of(
                new StridedArray.Axis(SIDE, SIDE * entryBytes()),
                new StridedArray.Axis(SIDE, entryBytes()),
                new StridedArray.Axis(channels, (long) panelWidth * type.bytes()),
                new StridedArray.Axis(panelWidth, type.bytes())));
    ParallelFor.run(
        panels(),
        4.0 * given.count(),
        (3 * 3 + 3 * SIDE) * blockBytes,
        (from, to, scratch) -> {
          for (long panel = from; panel < to; panel++) {
            long width = Math.min(panelWidth, given.size(3) - panel * panelWidth);
            StridedArray columns = given.slice(3, panel * panelWidth, width, 1);
            StridedArray factors = firstPanel.movedBy(panel * panelBytes());
            for (long first = 0; first < channels; first += BLOCK) {
              long count = Math.min(BLOCK, channels - first);
              transformBlock(
                  columns.slice(2, first, count, 1), factors.slice(2, first, count, 1), scratch);
            }
          }
        });
  }

  private void transformBlock(StridedArray given, StridedArray factors, long scratch) {
    long channels = given.size(2);
    // In this order, the copy of a weight in its usual layout is a plain transpose.
    StridedArray taps = StridedArray.rowMajor(scratch, type, channels, 3, 3, panelWidth).move(0, 2);
    long tapBytes = taps.count() * type.bytes();
    if (given.size(3) < panelWidth) {
      // The padding lanes are computed and discarded, but leftover subnormals would be slow.
      Raw.zero(scratch, tapBytes);
    }
    given.copyTo(taps.slice(3, 0, given.size(3), 1));
    if (flipped) {
      taps = taps.slice(0, 2, 3, -1).slice(1, 2, 3, -1);
    }
    StridedArray half =
        StridedArray.rowMajor(scratch + tapBytes, type, 3, SIDE, channels, panelWidth);
    ColumnKernel kernel = WinogradPrograms.taps(type);
    WinogradPrograms.along(kernel, taps, half);
    WinogradPrograms.along(kernel, half.swap(0, 1), factors.swap(0, 1));
  }
}
