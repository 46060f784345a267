package dev.cortado.internal.cpu.loop;

import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.kernel.View;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** The rows that a kernel computes, as runs between the padding that it skips. */
public final class LiveRows {
  /** Consecutive rows, the first of which is preceded by {@code offset} others of the same list. */
  public record Run(long row, long offset, long count) {}

  /** Shorter gaps are computed too, since short runs make for slow tiles. */
  private static final int MIN_GAP = 4;

  private final BitSet live = new BitSet();
  private final List<Run> runs = new ArrayList<>();
  private final int rows;
  private long count;

  /** Reads a vector of bools. */
  public LiveRows(View mask) {
    rows = Math.toIntExact(mask.shape().size());
    byte[] flags = Raw.segment(mask.address(), rows).toArray(ValueLayout.JAVA_BYTE);
    for (int row = 0, end = 0; row < rows; row++) {
      if (flags[row] != 0) {
        live.set(row - end < MIN_GAP ? end : row, row + 1);
        end = row + 1;
      }
    }
    for (int row = live.nextSetBit(0); row >= 0; ) {
      int end = live.nextClearBit(row);
      runs.add(new Run(row, count, end - row));
      count += end - row;
      row = live.nextSetBit(end);
    }
  }

  /** Returns how many rows are live. */
  public long count() {
    return count;
  }

  public boolean isLive(long row) {
    return live.get((int) row);
  }

  /** Returns some of the live rows, which are numbered as if there were no padding. */
  public List<Run> numbered(long first, long length) {
    int low = 0;
    for (int high = runs.size(); high - low > 1; ) {
      int middle = (low + high) >>> 1;
      if (runs.get(middle).offset <= first) {
        low = middle;
      } else {
        high = middle;
      }
    }
    List<Run> part = new ArrayList<>();
    for (long done = 0; done < length; done += part.getLast().count) {
      Run run = runs.get(low++);
      long skipped = first + done - run.offset;
      part.add(new Run(run.row + skipped, done, Math.min(run.count - skipped, length - done)));
    }
    return part;
  }

  /** Returns the live rows in a range of all rows. */
  public List<Run> within(long first, long length) {
    List<Run> part = new ArrayList<>();
    long done = 0;
    for (int row = live.nextSetBit((int) first); row >= 0 && row < first + length; ) {
      int end = (int) Math.min(live.nextClearBit(row), first + length);
      part.add(new Run(row, done, end - row));
      done += end - row;
      row = live.nextSetBit(end);
    }
    return part;
  }

  /** Returns a sequence's length without its trailing padding. It lies on this view's storage. */
  public long lengthOf(Matrix sequence, long length, View view) {
    long rowBytes = view.hold().storage().bytes() / rows;
    long start = view.hold().storage().address();
    long end = length;
    while (end > 0 && !isLive((sequence.at(end - 1, 0) - start) / rowBytes)) {
      end--;
    }
    return end;
  }

  /** Sets the other rows of a contiguous array to 0. */
  public void clearPadding(View array) {
    long rowBytes = array.shape().size() / rows * array.dtype().bytes();
    long address = array.address();
    ParallelFor.run(
        runs.size() + 1L,
        (rows - count) * rowBytes / 4.0,
        0,
        (from, to, _) -> {
          for (int gap = (int) from; gap < to; gap++) {
            long start = gap == 0 ? 0 : runs.get(gap - 1).row + runs.get(gap - 1).count;
            long end = gap == runs.size() ? rows : runs.get(gap).row;
            Raw.zero(address + start * rowBytes, (end - start) * rowBytes);
          }
        });
  }
}
