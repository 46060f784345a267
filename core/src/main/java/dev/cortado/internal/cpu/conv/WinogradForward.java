package dev.cortado.internal.cpu.conv;

import static dev.cortado.internal.cpu.conv.WinogradTiles.SIDE;

import dev.cortado.DType;
import dev.cortado.internal.cpu.conv.Chunks.Chunk;
import dev.cortado.internal.cpu.conv.ConvBlocks.Block;
import dev.cortado.internal.cpu.conv.IndirectGemm.Panel;
import dev.cortado.internal.cpu.emit.RowKernel;
import dev.cortado.internal.cpu.loop.BumpAllocator;
import dev.cortado.internal.cpu.loop.FiniteCheck;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.cpu.loop.StridedArray;
import dev.cortado.internal.cpu.loop.Workers;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Storage;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A 3 x 3 convolution or its input gradient, as 16 products of transformed tiles and weights. */
final class WinogradForward {
  /** Tiles per block: few enough that their transforms stay in the L2 cache. */
  private static final int BLOCK = 54;

  private final ConvColumns columns;
  private final WinogradTiles input;
  private final WinogradFilter filter;
  private final DType type;
  private final StridedArray result;
  private final @Nullable ConvEpilogue epilogue;
  private final Chunks chunks;
  private final long bias;
  private final long zeros;
  private final long[] finishStrides;
  private final RowKernel finish;
  private final AtomicBoolean finite = new AtomicBoolean(true);

  /**
   * Prepares a result (N, H, W, 1, K).
   *
   * @param bias the address of K values in the type of the sums, or 0 if there are none
   * @param epilogue for a row per pixel and a column per channel, or null
   */
  WinogradForward(
      ConvColumns columns,
      WinogradTiles input,
      WinogradFilter filter,
      long bias,
      StridedArray result,
      @Nullable ConvEpilogue epilogue) {
    this.columns = columns;
    this.input = input;
    this.filter = filter;
    this.result = result;
    this.epilogue = epilogue;
    type = columns.type();
    chunks = new Chunks(1, input.channels);
    zeros = input.workspace.zeros(type, columns.count()).address();
    this.bias = bias == 0 ? zeros : bias;
    long size = type.bytes();
    finishStrides = new long[] {size, size, size, size, size, result.stride(-1), result.stride(-1)};
    finish = RowKernel.of(WinogradPrograms.results(result.type()), finishStrides);
  }

  /** Returns false if the result is invalid because the transforms gave NaN or an infinity. */
  boolean run(View weight) {
    int threads = Workers.threadsFor(SIDE * SIDE * columns.cost(input.count(), input.channels));
    long panels = columns.panels();
    // Blocks side by side repeat a transform, so there is no more than one for each thread.
    ConvBlocks blocks =
        ConvBlocks.of(
            input.count(), BLOCK, panels, panels, threads, columns.count() > input.count());
    try (Storage factors = filter.load(weight)) {
      blocks.run(threads, memory -> new Worker(factors.address(), blocks, memory)::runBlock);
    }
    return finite.get();
  }

  private final class Worker {
    private final long factors;
    private final IndirectGemm product;
    private final Matrix[] transformed;
    private final Matrix[] products;

    /** One per row of the transform, with two rows per tile: the tile's two output columns. */
    private final Matrix[] halves;

    private final long spills;
    private final FiniteCheck check;

    Worker(long factors, ConvBlocks blocks, BumpAllocator memory) {
      this.factors = factors;
      int rows = blocks.maxRows();
      long width = (long) blocks.maxPanels() * columns.panelWidth();
      product = new IndirectGemm(columns, rows, chunks, memory);
      spills =
          memory.take(
              Math.max(finish.scratchBytes(), epilogue == null ? 0 : epilogue.scratchBytes()));
      check = new FiniteCheck(memory, type, width);
      transformed = WinogradTiles.entries(memory, type, rows, input.channels);
      products = WinogradTiles.entries(memory, type, rows, width);
      halves = WinogradTiles.entries(memory, type, 2L * rows, width);
    }

    void runBlock(Block block) {
      long column = columns.columnOf(block.panel());
      long width = Math.min((long) block.panels() * columns.panelWidth(), columns.count() - column);
      product.runs.listEvenly(0, transformed[0].rowStride(), block.rows());
      product.results.listEvenly(0, products[0].rowStride(), block.rows());
      for (int row = 0; row < SIDE; row++) {
        input.transform(row, block.row(), block.rows(), input.part(0, 1), transformed);
        for (int i = 0; i < SIDE; i++) {
          long entry = factors + (row * SIDE + i) * filter.entryBytes();
          multiply(block, transformed[i].address(), entry, products[i].address());
        }
        sumAcross(block.rows(), width, halves[row]);
        check.add(halves[row], 2L * block.rows(), width);
      }
      sumDown(block, column, width);
      if (!check.passed()) {
        finite.set(false);
      }
    }

    private void multiply(Block block, long a, long entry, long c) {
      long rowBytes = columns.panelRowBytes();
      long panelBytes = filter.panelBytes();
      Panel[] panels = new Panel[block.panels()];
      for (int i = 0; i < panels.length; i++) {
        long index = block.panel() + i;
        int width = columns.width(index * columns.panelWidth());
        panels[i] = new Panel(width, a, entry + index * panelBytes, zeros, c + i * rowBytes);
      }
      for (long index = 0; index < chunks.count(); index++) {
        Chunk chunk = chunks.get(index);
        product.multiply(
            block.rows(), panels, chunk, chunk.start() * type.bytes(), chunk.start(), null);
      }
    }

    private void sumAcross(int count, long width, Matrix to) {
      long[] addresses = {0, 0, 0, 0, to.at(0, 0), to.at(1, 0)};
      long[] rowStrides = {0, 0, 0, 0, 2 * to.rowStride(), 2 * to.rowStride()};
      for (int i = 0; i < SIDE; i++) {
        addresses[i] = products[i].address();
        rowStrides[i] = products[i].rowStride();
      }
      RowKernel.dense(WinogradPrograms.sums(type), 0).run(addresses, width, rowStrides, count, 0);
    }

    private void sumDown(Block block, long channel, long width) {
      long row = halves[0].rowStride();
      long[] rowStrides = {row, row, row, row, 0, result.stride(2), result.stride(2)};
      long[] addresses = {0, 0, 0, 0, bias + channel * type.bytes(), 0, 0};
      input.forEachSegment(
          block.row(),
          block.rows(),
          (image, line, column, length, offset) -> {
            for (int i = 0; i < SIDE; i++) {
              addresses[i] = halves[i].at(2L * offset, 0);
            }
            long upper =
                result.address()
                    + image * result.stride(0)
                    + 2 * (line * result.stride(1) + column * result.stride(2))
                    + channel * result.stride(-1);
            // If the image has no lower line, both go to the upper one, which is stored last.
            long lines = Math.min(2, result.size(1) - 2 * line);
            addresses[5] = upper + (lines - 1) * result.stride(1);
            addresses[6] = upper;
            long pixels = Math.min(2L * length, result.size(2) - 2 * column);
            finish.run(addresses, finishStrides, width, rowStrides, pixels, spills);
            for (long y = 2 * line; epilogue != null && y < 2 * line + lines; y++) {
              long pixel = (image * result.size(1) + y) * result.size(2) + 2 * column;
              epilogue.run(result.address(), pixel, channel, pixels, width, spills);
            }
          });
    }
  }
}
