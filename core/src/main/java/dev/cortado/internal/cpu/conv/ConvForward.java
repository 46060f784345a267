package dev.cortado.internal.cpu.conv;

import static dev.cortado.internal.cpu.loop.Alignment.roundUp;

import dev.cortado.internal.cpu.conv.Chunks.Chunk;
import dev.cortado.internal.cpu.conv.ConvBlocks.Block;
import dev.cortado.internal.cpu.conv.IndirectGemm.Panel;
import dev.cortado.internal.cpu.emit.GemmTiles;
import dev.cortado.internal.cpu.emit.RowKernel;
import dev.cortado.internal.cpu.loop.BumpAllocator;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.cpu.loop.StridedArray;
import dev.cortado.internal.cpu.loop.Workers;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Storage;
import org.jspecify.annotations.Nullable;

/** Multiplies {@link Patches} by a weight: a forward pass, or one phase of an input gradient. */
final class ConvForward implements LineConvolution {
  /** A thread with fewer pixels than this spends too much of its time reading the weight. */
  private static final long FEW_PIXELS = 96;

  private final Patches patches;
  private final ConvColumns columns;
  private final StridedArray result;
  private final StridedArray resultRows;
  private final @Nullable ConvEpilogue epilogue;
  private final PackedFilter filter;
  private final long panelBytes;
  private final long zeros;
  private final Chunks chunks;
  private final long rows;
  private final int maxRows;
  private final long maxPanels;
  private final boolean inPlace;
  private final double cost;

  /**
   * Plans a result (N, ..., parts, columns).
   *
   * @param weight (taps..., channels, parts, columns)
   * @param epilogue for a row per pixel and a column per channel, or null. The panels must then be
   *     in the order of the channels.
   */
  ConvForward(
      ConvColumns columns,
      Patches patches,
      StridedArray weight,
      StridedArray result,
      @Nullable ConvEpilogue epilogue) {
    this.columns = columns;
    this.patches = patches;
    this.result = result;
    this.epilogue = epilogue;
    resultRows = result.select(-1, 0).select(-1, 0).merged();
    rows = resultRows.count();
    inPlace = columns.fitsInPlace(result);
    long zeroBytes = patches.zerosNeeded * columns.type().bytes();
    filter = new PackedFilter(weight, columns.type(), columns.panelWidth(), zeroBytes);
    panelBytes = filter.panelBytes();
    zeros = filter.zeros();
    // An empty sum runs as one product of zeros.
    chunks = panelBytes == 0 ? new Chunks(1, 1) : new Chunks(patches.runs, patches.length);
    maxRows =
        (int) Math.min(IndirectGemm.maxRows(chunks, columns), roundUp(rows, GemmTiles.MAX_ROWS));
    maxPanels =
        Math.min(IndirectGemm.maxPanels(chunks, columns), columns.parts() * columns.panels());
    cost = columns.cost(rows, filter.depth()) + (epilogue == null ? 0 : epilogue.cost());
  }

  @Override
  public ConvImages images() {
    return patches.images;
  }

  @Override
  public double cost() {
    return cost;
  }

  @Override
  public Storage loadFilter(View weight) {
    return filter.load(weight, zeros);
  }

  @Override
  public void run(View weight, long bias, long x, long y) {
    int threads = Workers.threadsFor(cost);
    ConvBlocks blocks = blocks(rows, threads, splitsColumns(threads));
    try (Storage packed = loadFilter(weight)) {
      blocks.run(
          threads,
          memory -> {
            Worker worker = new Worker(packed.address(), bias, memory);
            return block -> worker.multiply(block, x, y);
          });
    }
  }

  @Override
  public Lines lines(long packed, long bias, BumpAllocator memory) {
    Worker worker = new Worker(packed, bias, memory);
    long width = result.size(-3);
    return (first, end, x, y) -> {
      ConvBlocks blocks = blocks((end - first) * width, 1, false);
      for (long block = 0; block < blocks.count(); block++) {
        worker.multiply(blocks.get(block).movedDown(first * width), x, y);
      }
    };
  }

  private ConvBlocks blocks(long count, int threads, boolean byColumns) {
    long panels = columns.parts() * columns.panels();
    return ConvBlocks.of(count, maxRows, panels, maxPanels, threads, byColumns);
  }

  /**
   * Threads that keep their pixels from layer to layer find them in their own caches. That saves
   * less than dividing a large weight does, or the groups, which share no input.
   */
  private boolean splitsColumns(int threads) {
    boolean largeWeight = columns.count() > rows && rows < FEW_PIXELS * threads;
    return !columns.lanewise() && (columns.parts() > 1 || largeWeight);
  }

  private final class Worker {
    private final long packed;
    private final long bias;
    private final IndirectGemm product;
    private final long spills;

    /** Where the sums go if the result has another type, or no whole vectors. */
    private final Matrix spare;

    Worker(long packed, long bias, BumpAllocator memory) {
      this.packed = packed;
      this.bias = bias;
      product = new IndirectGemm(columns, maxRows, chunks, memory);
      spills = memory.take(epilogue == null ? 0 : epilogue.scratchBytes());
      long width = maxPanels * columns.panelWidth();
      spare = memory.matrix(columns.type(), inPlace ? 0 : maxRows, width);
    }

    void multiply(Block block, long x, long y) {
      Panel[] panels = new Panel[block.panels()];
      for (int i = 0; i < panels.length; i++) {
        panels[i] = panel(block.panel() + i, i, y);
      }
      if (inPlace && resultRows.axes().size() > 1) {
        long[] addresses = new long[block.rows()];
        resultRows.listAddresses(block.row(), addresses.length, addresses);
        product.results.list(addresses);
      } else {
        long stride = inPlace ? resultRows.stride(0) : spare.rowStride();
        long first = inPlace ? resultRows.address() + block.row() * stride : spare.address();
        product.results.listEvenly(first, stride, block.rows());
      }
      IndirectGemm.Finisher finisher =
          inPlace && epilogue == null ? null : (row, count) -> finish(block, row, count, y);
      for (long index = 0; index < chunks.count(); index++) {
        Chunk chunk = chunks.get(index);
        listRuns(block, chunk, x);
        product.multiply(
            block.rows(),
            panels,
            chunk,
            chunk.start() * patches.channelStride,
            chunk.firstRun() * patches.length + chunk.start(),
            index == chunks.count() - 1 ? finisher : null);
      }
    }

    private void listRuns(Block block, Chunk chunk, long x) {
      AddressTable runs = product.runs;
      if (panelBytes == 0) {
        runs.listEvenly(packed + zeros, 0, block.rows());
      } else if (chunk.start() == 0 || columns.lanewise()) {
        patches.list(
            x,
            packed + zeros,
            block.row(),
            block.rows(),
            chunk,
            runs.address(),
            Long.BYTES,
            runs.pitch());
        runs.fillLastTile(chunk.runs(), block.rows());
        if (columns.lanewise()) {
          runs.expand(chunk.runs(), block.rows(), chunk.length(), patches.channelStride);
        }
      }
    }

    private Panel panel(long index, int inBlock, long y) {
      long part = columns.partOf(index);
      long column = columns.columnOf(index);
      long addend = bias + (part * columns.padded() + column) * columns.type().bytes();
      return new Panel(
          columns.width(column),
          panelBytes == 0 ? 0 : columns.offset(patches.groupStride, part, column),
          packed + index * panelBytes,
          bias == 0 ? packed + zeros : addend,
          inPlace ? y + resultOffset(index) : inBlock * columns.panelRowBytes());
    }

    private long resultOffset(long panel) {
      return columns.partOf(panel) * result.stride(-2)
          + columns.columnOf(panel) * result.stride(-1);
    }

    private void finish(Block block, int row, int count, long y) {
      if (!inPlace) {
        copyOut(block, row, count, y);
      }
      if (epilogue != null) {
        long first = channelOf(block.panel());
        long width = channelOf(block.panel() + block.panels()) - first;
        epilogue.run(y, block.row() + row, first, count, width, spills);
      }
    }

    private long channelOf(long panel) {
      return columns.partOf(panel) * columns.count() + columns.columnOf(panel);
    }

    /** Copies sums to the result, with one call for each run of evenly spaced pixels. */
    private void copyOut(Block block, int row, int count, long y) {
      long[] targets = new long[count];
      resultRows.listAddresses(block.row() + row, count, targets);
      long[] strides = {spare.columnStride(), result.stride(-1)};
      long[] rowStrides = {spare.rowStride(), resultRows.stride(-1)};
      RowKernel copy = RowKernel.of(Program.cast(spare.type(), result.type()), strides);
      for (int start = 0, end = 1; start < count; start = end++) {
        while (end < count && targets[end] == targets[end - 1] + rowStrides[1]) {
          end++;
        }
        for (int i = 0; i < block.panels(); i++) {
          long panel = block.panel() + i;
          long[] addresses = {
            spare.at(row + start, (long) i * columns.panelWidth()),
            targets[start] + y + resultOffset(panel)
          };
          int width = columns.width(columns.columnOf(panel));
          copy.run(addresses, strides, width, rowStrides, end - start, 0);
        }
      }
    }
  }
}
