package dev.cortado.internal.cpu.conv;

import static dev.cortado.internal.cpu.emit.GemmTiles.MAX_ROWS;

import dev.cortado.internal.cpu.conv.Chunks.Chunk;
import dev.cortado.internal.cpu.emit.ConvTile;
import dev.cortado.internal.cpu.emit.ConvTile.Left;
import dev.cortado.internal.cpu.emit.RunCopier;
import dev.cortado.internal.cpu.loop.BumpAllocator;
import dev.cortado.internal.cpu.loop.FloatBufferView;
import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.cpu.loop.LoopNest;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.cpu.loop.StridedArray;
import dev.cortado.internal.cpu.loop.Workers;
import dev.cortado.internal.cpu.matmul.Panels;
import dev.cortado.internal.kernel.Shapes;
import java.util.Arrays;

/**
 * A convolution's weight gradient: the transposed {@link Patches} times the output's gradient. The
 * result is small and the sum over pixels long, so threads split the sum (split-K). The slices
 * depend only on the sizes. A work item sums one slice, for one chunk of a patch and some panels.
 */
final class ConvWeightGradient {
  /** Some columns of the gradient, as the arguments of {@link ConvTile#run}. */
  private record Panel(int width, long a, long b, long bRow, long addend, long c) {}

  private static final long MAX_SLICES = 64;
  private static final long MIN_SLICE_PIXELS = 1024;

  /** Bounds the memory of the slices' sums, and the work of adding them up. */
  private static final long MAX_PARTIAL_SUMS = 1 << 19;

  /** The pixels whose patches are copied at a time, to stay in the L2 cache. */
  private static final int BAND = 24 * MAX_ROWS;

  /** The gradient's rows of a band, in the panels of one item, stay there too. */
  private static final long MAX_ROW_BYTES = 1024;

  /** Rows that are further apart than this fall in too few cache sets to be read in place. */
  private static final long MAX_STRIDE_IN_PLACE = 512;

  private final ConvColumns columns;
  private final Patches patches;
  private final long images;
  private final Matrix gradient;
  private final boolean readsInPlace;
  private final Chunks chunks;
  private final long pixels;
  private final long slices;
  private final long zeros;
  private final long size;

  /** (slices, taps..., channels, parts, padded columns). */
  private final StridedArray sums;

  /**
   * Takes a gradient (N, ..., parts, columns) that is not empty.
   *
   * @param images what {@link ConvImages#load} returned
   * @param patch the sizes (taps..., channels)
   */
  ConvWeightGradient(
      ConvColumns columns,
      Patches patches,
      long images,
      long[] patch,
      StridedArray gradient,
      KernelWorkspace workspace) {
    this.columns = columns;
    this.patches = patches;
    this.images = images;
    size = columns.type().bytes();
    long channels = columns.parts() * columns.count();
    StridedArray dense = gradient.dense(workspace);
    this.gradient = Matrix.rowMajor(dense.address(), dense.type(), channels);
    readsInPlace =
        columns.fitsInPlace(dense)
            && (columns.lanewise() || channels * size <= MAX_STRIDE_IN_PLACE);
    chunks = new Chunks(patches.runs, patches.length);
    pixels = gradient.count() / channels;
    long weights = patches.runs * patches.length * channels;
    slices =
        Math.clamp(Math.min(pixels / MIN_SLICE_PIXELS, MAX_PARTIAL_SUMS / weights), 1, MAX_SLICES);
    zeros = workspace.zeros(columns.type(), patches.zerosNeeded).address();
    // Rows are in the order of the weight's elements and an odd number of cache lines apart, so
    // that the copy to the result is a plain transpose.
    long[] taps = Arrays.copyOf(patch, patch.length - 1);
    long[] sizes = Shapes.splice(taps, 0, 0, slices, columns.parts(), patch[taps.length]);
    sums =
        StridedArray.allocateRows(
                workspace, columns.type(), LoopNest.append(sizes, columns.count()))
            .slice(-1, 0, columns.padded(), 1)
            .move(2, -2)
            .move(1, -2);
  }

  /** Computes a result (taps..., channels, parts, columns). */
  void run(StridedArray result) {
    int threads = Workers.threadsFor(columns.cost(patches.runs * patches.length, pixels));
    long panels = columns.parts() * columns.panels();
    long wanted = threads == 1 ? 1 : Math.ceilDiv(4L * threads, slices * chunks.count());
    long fewest = Math.ceilDiv(panels, Math.max(1, MAX_ROW_BYTES / columns.panelRowBytes()));
    long across = Math.clamp(wanted, fewest, panels);
    long items = slices * chunks.count() * across;
    int tasks = (int) Math.min(items, threads == 1 ? 1 : 16L * threads);
    int maxPanels = (int) Math.ceilDiv(panels, across);
    BumpAllocator scratchSize = new BumpAllocator(0);
    var _ = new Worker(maxPanels, scratchSize);
    Workers.run(
        tasks,
        threads,
        scratchSize.bytes(),
        (task, scratch) -> {
          Worker worker = new Worker(maxPanels, new BumpAllocator(scratch));
          for (long item = items * task / tasks; item < items * (task + 1) / tasks; item++) {
            long first = Chunks.share(panels, item % across, across);
            int count = (int) (Chunks.share(panels, item % across + 1, across) - first);
            long rest = item / across;
            worker.sum(rest / chunks.count(), chunks.get(rest % chunks.count()), first, count);
          }
        });
    sums.addToFirst().slice(-1, 0, columns.count(), 1).copyTo(result);
  }

  private final class Worker {
    private final AddressTable runs;
    private final AddressTable results;
    private final long copies;
    private final long packed;
    private final long panelBytes = Panels.bytes(columns.tiles(), BAND, 1);

    Worker(int maxPanels, BumpAllocator memory) {
      runs =
          columns.lanewise()
              ? AddressTable.allocate(memory, BAND, chunks.maxRuns())
              : AddressTable.allocate(memory, chunks.maxRuns(), BAND);
      results = AddressTable.allocate(memory, 1, chunks.maxTerms());
      copies = memory.take(columns.lanewise() ? 0 : BAND * size * ConvTile.PITCH);
      packed = memory.take(readsInPlace ? 0 : maxPanels * panelBytes);
    }

    void sum(long slice, Chunk chunk, long firstPanel, int count) {
      long[] rows = new long[chunk.terms()];
      long firstRow = (slice * patches.runs + chunk.firstRun()) * patches.length + chunk.start();
      sums.select(-1, 0).select(-1, 0).listAddresses(firstRow, rows.length, rows);
      long start = Chunks.share(pixels, slice, slices);
      long end = Chunks.share(pixels, slice + 1, slices);
      long band = Math.ceilDiv(end - start, Math.ceilDiv(end - start, BAND));
      Panel[] panels = new Panel[count];
      for (long first = start; first < end; first += band) {
        int depth = (int) Math.min(band, end - first);
        for (int i = 0; i < count; i++) {
          panels[i] = panel(firstPanel + i, first, depth, first == start, packed + i * panelBytes);
        }
        if (columns.lanewise()) {
          addLanewise(first, depth, chunk, panels, rows);
        } else {
          addCopies(first, depth, chunk, panels, rows);
        }
      }
    }

    /** Reads the pixels in place, through a table with a line for each patch. */
    private void addLanewise(long first, int depth, Chunk chunk, Panel[] panels, long[] rows) {
      patches.list(images, zeros, first, depth, chunk, runs.address(), runs.pitch(), Long.BYTES);
      runs.fillLastTile(depth, chunk.runs());
      long[] taps = new long[chunk.runs()];
      for (int channel = 0; channel < chunk.length(); channel++) {
        for (int tap = 0; tap < taps.length; tap++) {
          taps[tap] = rows[tap * chunk.length() + channel];
        }
        results.list(taps);
        long offset = (chunk.start() + channel) * patches.channelStride;
        for (Panel panel : panels) {
          for (int row = 0; row < taps.length; row += MAX_ROWS) {
            runTile(MAX_ROWS, depth, runs.at(0, row), runs.pitch(), offset, panel, row);
          }
        }
      }
    }

    private void addCopies(long first, int depth, Chunk chunk, Panel[] panels, long[] rows) {
      patches.list(images, zeros, first, depth, chunk, runs.address(), Long.BYTES, runs.pitch());
      runs.fillLastTile(chunk.runs(), depth);
      results.list(rows);
      long pitch = size * ConvTile.PITCH;
      RunCopier copier = RunCopier.of(columns.type(), chunk.length());
      for (int from = 0, to = 1; from < panels.length; from = to++) {
        // The panels of one group share a copy.
        while (to < panels.length && panels[to].a() == panels[from].a()) {
          to++;
        }
        long offset = panels[from].a() + chunk.start() * size;
        for (int pixel = 0; pixel < depth; pixel += MAX_ROWS) {
          long table = runs.at(0, pixel);
          copier.run(
              chunk.runs(), chunk.length(), table, runs.pitch(), offset, copies + pixel * pitch);
        }
        for (int row = 0, height; row < rows.length; row += height) {
          height = IndirectGemm.height(rows.length - row);
          repeatLastElement(depth, rows.length, row + height);
          for (int i = from; i < to; i++) {
            runTile(height, depth, copies + row * size, pitch, 0, panels[i], row);
          }
        }
      }
    }

    /** Fills the last tile, whose rows are elements of the copied patches. */
    private void repeatLastElement(int depth, int length, int end) {
      FloatBufferView elements = new FloatBufferView(copies, columns.type());
      for (int i = length; i < end; i++) {
        for (long start = 0; start < (long) depth * ConvTile.PITCH; start += ConvTile.PITCH) {
          elements.set(start + i, elements.get(start + length - 1));
        }
      }
    }

    private void runTile(int height, int depth, long a, long step, long offset, Panel p, int row) {
      long rows = results.at(0, row);
      columns
          .tile(height, p.width(), columns.lanewise() ? Left.LANEWISE : Left.TRANSPOSED)
          .run(depth, a, step, p.a() + offset, p.b(), p.bRow(), p.addend(), rows, p.c());
    }

    private Panel panel(long index, long pixel, int depth, boolean starts, long scratch) {
      long part = columns.partOf(index);
      long column = columns.columnOf(index);
      int width = columns.width(column);
      Matrix rows = gradient.from(pixel, part * columns.count() + column);
      Panels b =
          readsInPlace
              ? Panels.inPlace(rows, columns.tiles(), depth, width)
              : Panels.at(scratch, columns.tiles(), depth, width).pack(rows);
      long a = columns.offset(patches.groupStride, part, column);
      long c = part * sums.stride(-2) + column * sums.stride(-1);
      return new Panel(width, a, b.address(), b.rowStride(), starts ? zeros : 0, c);
    }
  }
}
