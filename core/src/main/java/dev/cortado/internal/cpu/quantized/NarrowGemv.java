package dev.cortado.internal.cpu.quantized;

import static dev.cortado.DType.FLOAT32;
import static dev.cortado.internal.cpu.emit.NarrowDot.PARTIALS;

import dev.cortado.internal.cpu.emit.NarrowDot;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.emit.RowKernel;
import dev.cortado.internal.cpu.emit.RowReducer;
import dev.cortado.internal.cpu.loop.BumpAllocator;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.cpu.loop.ParallelFor;
import dev.cortado.internal.ir.ProgramCache;
import dev.cortado.internal.kernel.Reduction;
import dev.cortado.internal.kernel.View;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link NarrowDot} for a few vectors, block by block, so that only the first reads the
 * weights from memory.
 *
 * @param steps of the loop, in each row of the weights
 * @param groups the scales and offsets of each row, if it has any
 */
record NarrowGemv(NarrowDot dot, int steps, Matrix weights, Matrix groups) {
  /** With more vectors than this, decoding the weights only once is faster. */
  static final int MAX_VECTORS = 5;

  /** A block of weights stays in the L2 cache of any processor. */
  private static final long BLOCK_BYTES = 64 << 10;

  private static final int MAX_BLOCK = 128;
  private static final ProgramCache FINISHES = new ProgramCache();

  /**
   * Sets each row of a contiguous output to the products with one vector, plus that vector's
   * addend, plus a dense bias of the output's type.
   *
   * @param vectors rows that are arranged as the loop needs them
   * @param addends a float32 for each vector, or 0 for none
   */
  void multiply(Matrix vectors, long addends, @Nullable View bias, View output) {
    long outputs = output.shape().size(-1);
    long count = output.shape().size() / outputs;
    int block = Math.clamp(BLOCK_BYTES / weights.rowStride() & -16, 16, MAX_BLOCK);
    Matrix results = Matrix.rowsOf(output);
    RowReducer join = RowReducer.of(Reduction.SUM, FLOAT32, PARTIALS);
    RowKernel finish =
        RowKernel.dense(
            FINISHES.get(
                results.type(),
                b ->
                    b.output(
                        b.input(FLOAT32).add(b.input(FLOAT32)).add(b.input(results.type())),
                        results.type())),
            bias == null ? 0b110 : 0b010);
    BumpAllocator size = new BumpAllocator(0);
    var _ = Scratch.take(size, finish);
    ParallelFor.run(
        Math.ceilDiv(outputs, block),
        (double) count * outputs * weights.rowStride(),
        size.bytes(),
        (from, to, memory) -> {
          Scratch own = Scratch.take(new BumpAllocator(memory), finish);
          Raw.zero(own.zero, Float.BYTES);
          for (long first = from * block; first < Math.min(to * block, outputs); first += block) {
            int rows = (int) Math.min(block, outputs - first);
            for (long row = 0; row < count; row++) {
              sumPartials(first, rows, vectors.at(row, 0), own.partials);
              join.run(
                  rows, PARTIALS, own.partials, PARTIALS * Float.BYTES, 0, own.sums, Float.BYTES);
              long[] addresses = {
                own.sums,
                addends == 0 ? own.zero : addends + row * Float.BYTES,
                bias == null ? own.zero : bias.address() + first * results.columnStride(),
                results.at(row, first)
              };
              finish.run(addresses, rows, own.spills);
            }
          }
        });
  }

  private void sumPartials(long first, int rows, long vector, long partials) {
    for (int lane = 0; lane < PARTIALS; lane += NarrowDot.lanes()) {
      long skip = (long) lane * Float.BYTES;
      dot.run(
          rows,
          steps,
          weights.at(first, 0) + skip,
          weights.rowStride(),
          groups.at(first, 0),
          groups.rowStride(),
          vector + skip,
          partials + skip);
    }
  }

  /** The addresses of one thread's scratch memory. */
  private record Scratch(long partials, long sums, long zero, long spills) {
    static Scratch take(BumpAllocator memory, RowKernel finish) {
      return new Scratch(
          memory.take(MAX_BLOCK * PARTIALS * Float.BYTES),
          memory.take(MAX_BLOCK * Float.BYTES),
          memory.take(Float.BYTES),
          memory.take(finish.scratchBytes()));
    }
  }
}
