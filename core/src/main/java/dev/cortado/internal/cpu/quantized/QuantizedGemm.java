package dev.cortado.internal.cpu.quantized;

import static dev.cortado.DType.FLOAT32;
import static dev.cortado.internal.cpu.loop.Alignment.roundUp;
import static dev.cortado.internal.kernel.CodeLayout.RUN;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.Dequantizer;
import dev.cortado.internal.cpu.emit.GemmTiles;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.BumpAllocator;
import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.cpu.loop.ParallelFor;
import dev.cortado.internal.cpu.loop.Workers;
import dev.cortado.internal.cpu.matmul.Panels;
import dev.cortado.internal.kernel.QuantizedMatmul;
import dev.cortado.internal.kernel.View;

/**
 * A quantized product with many rows. Decoding takes the place of a float product's packing: each
 * task decodes a block of weights into panels that stay in its cache, and multiplies its rows.
 */
final class QuantizedGemm {
  /** The inputs that are decoded at a time. The chunks' sums are added in order. */
  private static final int CHUNK = 4 * RUN;

  private static final long MAX_ROWS = 768;

  /** With fewer rows than this, x stays in the cache, and narrow blocks of weights do too. */
  private static final long FEW_ROWS = 48;

  private final GemmTiles tiles = GemmTiles.of(FLOAT32);
  private final CpuQuantizedMatmul product;
  private final Dequantizer dequantizer;
  private final Matrix x;
  private final Matrix bias;
  private final Matrix output;
  private final double cost;
  private final long blockRows;
  private final long blockColumns;

  QuantizedGemm(CpuQuantizedMatmul product, QuantizedMatmul kernel, KernelWorkspace space) {
    this.product = product;
    dequantizer = Dequantizer.of(product.layout, tiles);
    x = Matrix.rowsOf(kernel.x());
    output = Matrix.rowsOf(kernel.output());
    bias = space.zeros(FLOAT32, product.outputs);
    View given = kernel.bias();
    if (given != null) {
      Matrix.repeating(given).copyTo(bias, 1, product.outputs);
    }
    cost = 2.0 * (product.rows + 8) * product.outputs * product.depth / tiles.lanes();
    long down = Math.ceilDiv(product.rows, MAX_ROWS);
    long widest = product.rows < FEW_ROWS ? 64 : Panels.BLOCK_ROW_BYTES / Float.BYTES;
    // Blocks are equal, so a multiple of the thread count balances the load.
    int threads = Workers.threadsFor(cost);
    long across = Math.ceilDiv(product.outputs, widest);
    if (down > 1) {
      down = roundUp(down, Math.ceilDiv(threads, across));
    }
    if (down * across < 8L * threads && down * across % threads != 0) {
      across = roundUp(across, threads);
    }
    blockRows = Math.ceilDiv(product.rows, down);
    blockColumns = roundUp(Math.ceilDiv(product.outputs, across), tiles.panelWidth());
  }

  void run() {
    long across = Math.ceilDiv(product.outputs, blockColumns);
    BumpAllocator size = new BumpAllocator(0);
    var _ = new Worker(size);
    ParallelFor.run(
        Math.ceilDiv(product.rows, blockRows) * across,
        cost,
        size.bytes(),
        (from, to, scratch) -> {
          Worker worker = new Worker(new BumpAllocator(scratch));
          for (long block = from; block < to; block++) {
            worker.multiplyBlock(block / across * blockRows, block % across * blockColumns);
          }
        });
  }

  /** One thread's scratch memory, and the loops over a block. */
  private final class Worker {
    /** The rows of x that are widened at a time: few, to stay in the L1 cache. */
    private static final int COPIED_ROWS = 12;

    private final long panels;
    private final Matrix words;
    private final Matrix groups;
    private final Matrix left;
    private final Matrix spare;

    Worker(BumpAllocator memory) {
      panels = memory.take(Panels.bytes(tiles, CHUNK, blockColumns));
      words = memory.matrix(DType.INT32, CHUNK / product.layout.codesPerWord(), tiles.panelWidth());
      groups = memory.matrix(FLOAT32, product.groups.rowStride() / Float.BYTES, blockColumns);
      left = memory.matrix(FLOAT32, COPIED_ROWS, CHUNK);
      boolean inPlace = output.type() == FLOAT32 && product.outputs % tiles.lanes() == 0;
      spare = memory.matrix(FLOAT32, inPlace ? 0 : blockRows, blockColumns);
    }

    void multiplyBlock(long row, long column) {
      long rows = Math.min(blockRows, product.rows - row);
      long columns = Math.min(blockColumns, product.outputs - column);
      boolean whole = columns % tiles.lanes() == 0;
      Matrix sums = whole && output.type() == FLOAT32 ? output.from(row, column) : spare;
      long pairs = product.groups.rowStride() / Float.BYTES;
      if (!whole) {
        // The padding lanes are computed and discarded, but leftover subnormals would be slow.
        Raw.zero(groups.address(), pairs * groups.rowStride());
      }
      product.groups.from(column, 0).copyTo(groups.transposed(), columns, pairs);
      for (long first = 0; first < product.depth; first += CHUNK) {
        long depth = Math.min(CHUNK, product.depth - first);
        Panels b = decode(first, depth, column, columns);
        Matrix addend = first == 0 ? bias.from(0, column) : sums;
        // Rows that are a multiple of 4 KiB apart compete for one set of the L1 cache.
        if (x.type() == FLOAT32 && x.rowStride() % 4096 != 0) {
          b.multiply(rows, x.from(row, first), addend, sums);
          continue;
        }
        for (long i = 0; i < rows; i += COPIED_ROWS) {
          long count = Math.min(COPIED_ROWS, rows - i);
          x.from(row + i, first).copyTo(left, count, depth);
          b.multiply(count, left, addend.from(i, 0), sums.from(i, 0));
        }
      }
      if (sums.equals(spare)) {
        sums.copyTo(output.from(row, column), rows, columns);
      }
    }

    private Panels decode(long first, long depth, long column, long columns) {
      Panels whole = Panels.at(panels, tiles, roundUp(depth, RUN), columns);
      int perWord = product.layout.codesPerWord();
      int width = tiles.panelWidth();
      for (long start = 0; start < columns; start += width) {
        long count = Math.min(width, columns - start);
        product
            .words
            .from(column + start, first / perWord)
            .copyTo(words.transposed(), count, whole.depth() / perWord);
        long panel = panels + start / width * whole.panelStride();
        for (long k = 0; k < depth; k += RUN) {
          long pair = 2 * ((first + k) / product.layout.groupSize());
          for (long lane = 0; lane < count; lane += tiles.lanes()) {
            dequantizer.run(
                RUN / perWord,
                words.at(k / perWord, lane),
                words.rowStride(),
                groups.at(pair, start + lane),
                groups.at(pair + 1, start + lane),
                product.columns + (first + k) * 2 * Float.BYTES,
                panel + k * whole.rowStride() + lane * Float.BYTES);
          }
        }
      }
      return new Panels(tiles, panels, depth, columns, whole.rowStride(), whole.panelStride());
    }
  }
}
