package dev.cortado.gpu.internal.kernels;

import dev.cortado.DType;
import dev.cortado.gpu.internal.driver.ScratchArrays;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.kernel.SortKernel;
import dev.cortado.internal.kernel.View;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Sorts lines with the merge sort of sort.cu. If only a few entries of each are wanted, select.cu
 * first narrows the lines down.
 */
public final class GpuSort {
  /** Keys and positions below this share one 64-bit entry. */
  static final long NARROW_LIMIT = (1L << 32) - 1;

  private static final int SORTED_PER_THREAD = 9;
  private static final long TILE = (long) SORTED_PER_THREAD * Launcher.THREADS;

  private static final int SELECTED_PER_THREAD = 32;
  private static final long CHUNK = (long) SELECTED_PER_THREAD * Launcher.WARP;

  /** A selection pays if it keeps no more than one entry in so many. */
  private static final long MIN_SHRINKAGE = 4;

  /**
   * What to sort.
   *
   * @param loops over the lines, with the strides of the source and of the indices to write
   * @param keys maps an element to an int64, which unless {@code wide} is in the range of uint32
   */
  record Lines(View source, int axis, GpuLoopNest loops, Program keys, boolean wide) {
    long length() {
      return source.shape().size(axis);
    }
  }

  private final Launcher launcher;
  private final ScratchArrays scratch;
  private final Lines lines;
  private final long kept;
  private final @Nullable View indices;

  /** The entries that the last pass wrote, or null before the first. */
  private @Nullable View entries;

  private long length;

  private GpuSort(
      Launcher launcher, ScratchArrays scratch, Lines lines, long kept, @Nullable View indices) {
    this.launcher = launcher;
    this.scratch = scratch;
    this.lines = lines;
    this.kept = kept;
    this.indices = indices;
    length = lines.length();
  }

  public static void run(Launcher launcher, SortKernel kernel) {
    View source = kernel.source();
    View indices = kernel.indices();
    if (indices.shape().size() == 0) {
      return;
    }
    int axis = kernel.axis();
    GpuLoopNest loops =
        GpuLoopNest.over(
                Shapes.withSize(source.shape(), axis, 1),
                List.of(source.strides(), indices.strides()))
            .orderedBy(0)
            .merged();
    boolean wide = source.dtype().bytes() == Long.BYTES || source.shape().size(axis) > NARROW_LIMIT;
    try (ScratchArrays scratch = new ScratchArrays(indices)) {
      Lines lines = new Lines(source, axis, loops, kernel.keys(), wide);
      GpuSort sort = new GpuSort(launcher, scratch, lines, indices.shape().size(axis), indices);
      sort.select();
      sort.sortInto(null);
    }
  }

  /** Returns the sorted lines, as dense arrays of the {@code Entry} of sort_entries.cuh. */
  static View entries(Launcher launcher, ScratchArrays scratch, Lines lines) {
    GpuSort sort = new GpuSort(launcher, scratch, lines, lines.length(), null);
    View sorted = sort.newEntries(lines.length());
    sort.sortInto(sorted);
    return sorted;
  }

  private void select() {
    while (isWorthSelecting()) {
      long newLength = length / CHUNK * kept + Math.min(kept, length % CHUNK);
      View selected = newEntries(newLength);
      new RowGrid(lines.loops.count() * Math.ceilDiv(length, CHUNK), Launcher.WARP)
          .launch(pass("select", "select_chunks", SELECTED_PER_THREAD, selected).with(newLength));
      entries = selected;
      length = newLength;
    }
  }

  private boolean isWorthSelecting() {
    // A warp takes as long for a short line as for a chunk, and a few tiles sort in one launch.
    boolean much = length > TILE || length * lines.loops.count() > TILE * Launcher.WARP;
    return much
        && length >= CHUNK / MIN_SHRINKAGE
        && kept <= Math.min(length, CHUNK) / MIN_SHRINKAGE;
  }

  /** Sorts into dense entries, or if there are none into the indices. */
  private void sortInto(@Nullable View sorted) {
    long tiles = Math.ceilDiv(length, TILE);
    int merges = Long.SIZE - Long.numberOfLeadingZeros(tiles - 1);
    // Passes alternate between two buffers, and end in the first.
    @Nullable View[] buffers = {
      sorted == null && merges > 1 ? newEntries(length) : sorted,
      merges > 0 ? newEntries(length) : null
    };
    long tasks = lines.loops.count() * tiles;
    for (int pass = 0; pass <= merges; pass++) {
      View target = pass == merges ? sorted : buffers[(merges - pass) % 2];
      if (pass == 0) {
        new RowGrid(tasks, Launcher.threadsFor(Math.ceilDiv(length, SORTED_PER_THREAD)))
            .launch(pass("sort", "sort_tiles", SORTED_PER_THREAD, target));
      } else {
        pass("sort", "merge_runs", SORTED_PER_THREAD, target)
            .with(TILE << (pass - 1))
            .inBlocks(tasks, Launcher.THREADS);
      }
      entries = target;
    }
  }

  private View newEntries(long inEachLine) {
    return scratch.dense(DType.INT64, lines.loops.count(), inEachLine, lines.wide ? 2 : 1);
  }

  /** Starts a launch with the {@code Pass} of sort.cuh. */
  private Launcher.Call pass(String file, String kernel, int items, @Nullable View target) {
    View source = lines.source;
    long sourceStride = source.strides()[lines.axis];
    long indexStride = indices == null ? 0 : indices.strides()[lines.axis];
    var along = new GpuLoopNest.Axis(lines.length(), new long[] {sourceStride, indexStride});
    KernelSource code =
        new KernelSource(file, kernel)
            .loops(lines.loops, new GpuLoopNest(List.of(along), 2))
            .type("Element", source.dtype())
            .function("key_of", lines.keys)
            .constant("WIDE_ENTRIES", lines.wide ? 1 : 0)
            .constant("ITEMS", items)
            .constant("THREADS", Launcher.THREADS);
    LongStream rest =
        LongStream.of(
            length,
            kept,
            source.address(),
            sourceStride,
            address(entries),
            address(indices),
            indexStride,
            address(target));
    return launcher
        .call(code)
        .with(LongStream.concat(LongStream.of(lines.loops.fields()), rest).toArray());
  }

  private static long address(@Nullable View view) {
    return view == null ? 0 : view.address();
  }
}
