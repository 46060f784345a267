package dev.cortado.internal.cpu.conv;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.LoopNest;
import dev.cortado.internal.cpu.loop.ParallelFor;
import dev.cortado.internal.cpu.loop.StridedArray;
import dev.cortado.internal.kernel.Derived;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Storage;
import java.util.List;

/**
 * A weight (taps..., channels, parts, columns) as panels of columns, followed by zeros. It is kept
 * until the weight changes. This record is the key of the kept copy.
 *
 * @param weight its layout, in which addresses count from the view's
 * @param zeroBytes how many bytes of zeros follow the panels
 */
record PackedFilter(StridedArray weight, DType type, int panelWidth, long zeroBytes) {
  /** How much of the weight is copied at a time, so that the second copy reads from the cache. */
  private static final long BLOCK_BYTES = 128 << 10;

  /** Returns the number of rows in a panel. */
  long depth() {
    return weight.select(-1, 0).select(-1, 0).count();
  }

  long panelBytes() {
    return depth() * panelWidth * type.bytes();
  }

  /** Returns the offset of the zeros. */
  long zeros() {
    return weight.size(-2) * Math.ceilDiv(weight.size(-1), panelWidth) * panelBytes();
  }

  /** Packs the weight of a view, or finds it packed. The caller closes the result. */
  Storage load(View view, long zeros) {
    return Derived.findOrCompute(
        this,
        List.of(view),
        zeros + zeroBytes,
        address -> {
          Raw.zero(address + zeros, zeroBytes);
          if (zeros > 0) {
            pack(weight.movedBy(view.address()), address);
          }
        });
  }

  private void pack(StridedArray given, long address) {
    long parts = given.size(-2);
    long panels = Math.ceilDiv(given.size(-1), panelWidth);
    long[] sizes = LoopNest.append(given.select(-1, 0).select(-1, 0).sizes(), panelWidth);
    StridedArray packed =
        StridedArray.rowMajor(address, type, Shapes.splice(sizes, 0, 0, parts, panels));
    long step = Math.clamp(BLOCK_BYTES / (parts * panelBytes()), 1, panels);
    ParallelFor.run(
        Math.ceilDiv(panels, step),
        2.0 * given.count(),
        step * parts * panelBytes(),
        (from, to, scratch) -> {
          for (long first = from * step; first < to * step; first += step) {
            long count = Math.min(step, panels - first);
            long columns = Math.min(count * panelWidth, given.size(-1) - first * panelWidth);
            StridedArray block = given.slice(-1, first * panelWidth, columns, 1);
            packBlock(block, packed.slice(1, first, count, 1), scratch);
          }
        });
  }

  private void packBlock(StridedArray block, StridedArray panels, long scratch) {
    // For the usual weight layout, two vectorized copies beat one scalar copy.
    StridedArray inWeightOrder = block.move(-3, 0);
    StridedArray copy = StridedArray.rowMajor(scratch, block.type(), inWeightOrder.sizes());
    inWeightOrder.copyTo(copy);
    StridedArray source = copy.move(0, -3).move(-2, 0);
    long whole = block.size(-1) / panelWidth;
    long rest = block.size(-1) % panelWidth;
    source.split(-1, whole, panelWidth).move(-2, 1).copyTo(panels.slice(1, 0, whole, 1));
    if (rest > 0) {
      // The padding lanes are computed and discarded, but leftover subnormals would be slow.
      StridedArray last = panels.select(1, whole);
      last.zero();
      source.slice(-1, whole * panelWidth, rest, 1).copyTo(last.slice(-1, 0, rest, 1));
    }
  }
}
