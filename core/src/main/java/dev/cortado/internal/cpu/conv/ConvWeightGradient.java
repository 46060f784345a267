package dev.cortado.internal.cpu.conv;

import dev.cortado.internal.cpu.conv.Chunks.Chunk;
import dev.cortado.internal.cpu.conv.ConvBlocks.Block;
import dev.cortado.internal.cpu.conv.IndirectGemm.Panel;
import dev.cortado.internal.cpu.conv.Patches.SlidingWindow;
import dev.cortado.internal.cpu.emit.GemmTiles;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.BumpAllocator;
import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.cpu.loop.LoopNest;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.cpu.loop.StridedArray;
import dev.cortado.internal.cpu.loop.Workers;
import dev.cortado.internal.cpu.matmul.Panels;
import dev.cortado.internal.kernel.Shapes;
import java.util.ArrayList;
import java.util.List;

/**
 * A convolution's weight gradient: the transposed im2col matrix times the output's gradient. The
 * result is small and the sum over pixels long, so threads split the sum (split-K). The slices
 * depend only on the sizes.
 */
final class ConvWeightGradient {
  private static final long MAX_SLICES = 64;
  private static final long MIN_SLICE_PIXELS = 1024;

  /** Bounds the memory of the slices' sums, and the work of adding them up. */
  private static final long MAX_PARTIAL_SUMS = 1 << 19;

  /** Rows that are further apart than this fall in too few cache sets to be read in place. */
  private static final long MAX_ROW_BYTES = 512;

  private final ConvColumns columns;
  private final GemmTiles tiles;
  private final Matrix gradient;
  private final boolean readsInPlace;

  /** The offset of each element of a patch: (taps..., channels). */
  private final StridedArray taps;

  /** The address of the first patch of each line of pixels. A line is a run of the sum. */
  private final StridedArray lines;

  private final StridedArray.Axis line;
  private final long groupStride;
  private final Chunks chunks;
  private final long slices;
  private final long zeros;

  /** (slices, taps..., parts, padded columns). */
  private final StridedArray sums;

  private final StridedArray sumRows;

  /**
   * Takes images (N, ..., groups, channels) that are padded for the windows, and a gradient (N,
   * ..., parts, columns) that is not empty.
   */
  ConvWeightGradient(
      ConvColumns columns,
      StridedArray images,
      List<SlidingWindow> windows,
      StridedArray gradient,
      KernelWorkspace workspace) {
    this.columns = columns;
    tiles = columns.tiles();
    StridedArray dense = gradient.dense(workspace);
    this.gradient =
        Matrix.rowMajor(dense.address(), dense.type(), columns.parts() * columns.count());
    readsInPlace =
        columns.fitsInPlace(dense)
            && (columns.lanewise() || this.gradient.rowStride() <= MAX_ROW_BYTES);
    StridedArray pixels = images.select(-1, 0).select(-1, 0);
    List<StridedArray.Axis> patch = new ArrayList<>();
    for (int i = 0; i < windows.size(); i++) {
      SlidingWindow window = windows.get(i);
      pixels = pixels.slice(1 + i, window.start(), window.patches(), window.stride());
      patch.add(new StridedArray.Axis(window.taps(), window.dilation() * images.stride(1 + i)));
    }
    patch.add(images.axes().getLast());
    taps = new StridedArray(0, images.type(), patch);
    line = pixels.axes().getLast();
    lines = pixels.select(-1, 0);
    groupStride = images.stride(-2);
    chunks = new Chunks(lines.count(), line.size());
    long weights = taps.count() * columns.parts() * columns.count();
    long wanted = Math.min(pixels.count() / MIN_SLICE_PIXELS, MAX_PARTIAL_SUMS / weights);
    slices = Math.clamp(wanted, 1, MAX_SLICES);
    sums = allocateSums(workspace);
    sumRows = sums.select(-1, 0).select(-1, 0);
    zeros = workspace.zeros(tiles.type(), tiles.panelWidth()).address();
  }

  /**
   * Rows are in the order of the weight's elements and an odd number of cache lines apart, so that
   * the copy to the result is a plain transpose.
   */
  private StridedArray allocateSums(KernelWorkspace workspace) {
    long[] sizes = Shapes.splice(taps.move(-1, 0).sizes(), 0, 0, slices, columns.parts());
    return StridedArray.allocateRows(
            workspace, tiles.type(), LoopNest.append(sizes, columns.count()))
        .slice(-1, 0, columns.padded(), 1)
        .move(2, -2)
        .move(1, -2);
  }

  /** Computes a result (taps..., parts, columns). */
  void run(StridedArray result) {
    int threads = Workers.threadsFor(columns.cost(taps.count(), lines.count() * line.size()));
    ConvBlocks blocks =
        ConvBlocks.of(
            taps.count(),
            IndirectGemm.maxRows(chunks),
            columns.parts() * columns.panels(),
            IndirectGemm.maxPanels(chunks, columns) / 2 + 1,
            threads == 1 || slices >= 4L * threads ? 1 : 2L * threads,
            true);
    long items = slices * blocks.count();
    int tasks = (int) Math.min(items, threads == 1 ? 1 : 16L * threads);
    BumpAllocator size = new BumpAllocator(0);
    var _ = new Worker(blocks, size);
    Workers.run(
        tasks,
        threads,
        size.bytes(),
        (task, scratch) -> {
          Worker worker = new Worker(blocks, new BumpAllocator(scratch));
          for (long item = items * task / tasks; item < items * (task + 1) / tasks; item++) {
            worker.sum(item / blocks.count(), blocks.get(item % blocks.count()));
          }
        });
    sums.addToFirst().slice(-1, 0, columns.count(), 1).copyTo(result);
  }

  private final class Worker {
    private final IndirectGemm product;
    private final long panelBytes = Panels.bytes(tiles, chunks.maxTerms(), 1);
    private final long packed;

    Worker(ConvBlocks blocks, BumpAllocator memory) {
      product = new IndirectGemm(columns, blocks.maxRows(), chunks.maxRuns(), memory);
      packed = memory.take(readsInPlace ? 0 : blocks.maxPanels() * panelBytes);
    }

    void sum(long slice, Block block) {
      product.selectRows(sumRows, slice * taps.count() + block.row(), block.rows());
      long[] offsets = new long[block.rows()];
      taps.listAddresses(block.row(), offsets.length, offsets);
      long[] starts = new long[chunks.maxRuns()];
      Panel[] panels = new Panel[block.panels()];
      long first = Chunks.share(chunks.count(), slice, slices);
      long end = Chunks.share(chunks.count(), slice + 1, slices);
      for (long index = first; index < end; index++) {
        Chunk chunk = chunks.get(index);
        lines.listAddresses(chunk.firstRun(), chunk.runs(), starts);
        for (int run = 0; run < chunk.runs(); run++) {
          long entries = product.entries(run);
          for (int row = 0; row < offsets.length; row++) {
            Raw.setLong(entries + (long) row * Long.BYTES, starts[run] + offsets[row]);
          }
        }
        product.complete(chunk.runs());
        for (int i = 0; i < panels.length; i++) {
          panels[i] = panel(block.panel() + i, chunk, packed + i * panelBytes);
        }
        product.multiply(panels, chunk, line.stride(), 0, index == first, null);
      }
    }

    private Panel panel(long index, Chunk chunk, long scratch) {
      long part = columns.partOf(index);
      long column = columns.columnOf(index);
      int width = columns.width(column);
      int depth = chunk.runs() * chunk.length();
      long pixel = chunk.firstRun() * line.size() + chunk.start();
      Matrix rows = gradient.from(pixel, part * columns.count() + column);
      Panels b =
          readsInPlace
              ? Panels.inPlace(rows, tiles, depth, width)
              : Panels.at(scratch, tiles, depth, width).pack(rows);
      long a = columns.offset(groupStride, part, column);
      long c = part * sums.stride(-2) + column * sums.stride(-1);
      return new Panel(width, a, b.address(), b.rowStride(), zeros, c);
    }
  }
}
