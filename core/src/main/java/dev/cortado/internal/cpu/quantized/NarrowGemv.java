package dev.cortado.internal.cpu.quantized;

import static dev.cortado.DType.FLOAT32;
import static dev.cortado.internal.cpu.emit.NarrowDot.PARTIALS;
import static dev.cortado.internal.cpu.loop.Alignment.roundUp;

import dev.cortado.internal.cpu.emit.NarrowDot;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.emit.RowKernel;
import dev.cortado.internal.cpu.emit.RowReducer;
import dev.cortado.internal.cpu.loop.BumpAllocator;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.cpu.loop.ParallelFor;
import dev.cortado.internal.cpu.loop.Workers;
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
  /** One stream keeps too few loads in flight to use the memory's bandwidth. */
  private static final int STREAMS = 3;

  private static final int MAX_BLOCK = 1536;
  private static final int PARTIALS_BYTES = PARTIALS * Float.BYTES;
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
    double cost = (double) count * outputs * weights.rowStride();
    long wanted = roundUp(Math.ceilDiv(outputs, MAX_BLOCK), Workers.threadsFor(cost));
    long block = Math.ceilDiv(outputs, wanted);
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
    var _ = Scratch.take(size, count, finish);
    ParallelFor.run(
        Math.ceilDiv(outputs, block),
        cost,
        size.bytes(),
        (from, to, memory) -> {
          Scratch own = Scratch.take(new BumpAllocator(memory), count, finish);
          Raw.zero(own.zero, Float.BYTES);
          for (long first = from * block; first < Math.min(to * block, outputs); first += block) {
            int rows = (int) Math.min(block, outputs - first);
            // An odd spacing keeps the streams from starting pages together.
            int spacing = Math.ceilDiv(rows, STREAMS) | 1;
            for (int row = 0; row < Math.min(spacing, rows); row++) {
              for (long i = 0; i < count; i++) {
                long partials = own.partials.at(i, (long) row * PARTIALS);
                sumPartials(
                    first + row,
                    Math.ceilDiv(rows - row, spacing),
                    spacing,
                    vectors.at(i, 0),
                    partials);
              }
            }
            for (long i = 0; i < count; i++) {
              join.run(
                  rows, PARTIALS, own.partials.at(i, 0), PARTIALS_BYTES, 0, own.sums, Float.BYTES);
              long[] addresses = {
                own.sums,
                addends == 0 ? own.zero : addends + i * Float.BYTES,
                bias == null ? own.zero : bias.address() + first * results.columnStride(),
                results.at(i, first)
              };
              finish.run(addresses, rows, own.spills);
            }
          }
        });
  }

  /** Multiplies some evenly spaced rows of the weights. */
  private void sumPartials(long first, int rows, long spacing, long vector, long partials) {
    for (int lane = 0; lane < PARTIALS; lane += NarrowDot.lanes()) {
      long skip = (long) lane * Float.BYTES;
      dot.run(
          rows,
          steps,
          weights.at(first, 0) + skip,
          spacing * weights.rowStride(),
          groups.at(first, 0),
          spacing * groups.rowStride(),
          vector + skip,
          partials + skip,
          spacing * PARTIALS_BYTES);
    }
  }

  /** One thread's scratch memory. */
  private record Scratch(Matrix partials, long sums, long zero, long spills) {
    static Scratch take(BumpAllocator memory, long vectors, RowKernel finish) {
      return new Scratch(
          memory.matrix(FLOAT32, vectors, MAX_BLOCK * PARTIALS),
          memory.take(MAX_BLOCK * Float.BYTES),
          memory.take(Float.BYTES),
          memory.take(finish.scratchBytes()));
    }
  }
}
