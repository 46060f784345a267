package dev.cortado.internal.cpu.norm;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.CpuReduction;
import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.cpu.loop.LiveRows;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.cpu.loop.ParallelFor;
import dev.cortado.internal.kernel.NormKernel;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Layer and RMS norm, which finish each row while it is in the cache. */
final class CpuRowNorm {
  private static final int MIN_CHUNK_ROWS = 4;
  private static final int MAX_CHUNK_ROWS = 64;
  private static final int WANTED_CHUNKS = 16;

  private final long rows;
  private final long length;
  private final long rowBytes;
  private final long x;
  private final long weight;
  private final NormStatistics statistics;
  private final NormLoops loops;
  private final NormBlock whole;
  private final NormBlock[] pieces;
  private final @Nullable LiveRows live;

  CpuRowNorm(NormKernel.Norm norm, @Nullable LiveRows live) {
    this.live = live;
    rows = norm.x().shape().size(0);
    length = norm.x().shape().size(1);
    rowBytes = length * norm.x().dtype().bytes();
    x = norm.x().address();
    weight = norm.weight().address();
    statistics = new NormStatistics(norm);
    loops = NormLoops.ofRuns(norm.x().dtype());
    whole = NormBlock.ofRun(0, length);
    pieces =
        LongStream.iterate(0, start -> start < length, start -> start + NormBlock.MAX_RUN)
            .mapToObj(start -> NormBlock.ofRun(start, Math.min(NormBlock.MAX_RUN, length - start)))
            .toArray(NormBlock[]::new);
  }

  void forward(NormKernel.Forward kernel) {
    long bias = kernel.bias().address();
    long y = kernel.output().address();
    ParallelFor.run(
        rows,
        cost(),
        loops.scratchBytes() + BlockMoments.scratchBytes(loops),
        (from, to, scratch) -> {
          BlockLoop normalize = loops.normalizeRow(scratch);
          BlockMoments moments =
              new BlockMoments(loops, statistics.centered, scratch + loops.scratchBytes());
          for (long row = from; row < to; row++) {
            if (isLive(row)) {
              normalizeRow(row, moments, normalize, bias, y);
            }
          }
        });
  }

  private void normalizeRow(
      long row, BlockMoments moments, BlockLoop normalize, long bias, long y) {
    long start = row * rowBytes;
    Moments all = Moments.NONE;
    for (NormBlock piece : pieces) {
      moments.measure(piece, x + start);
      all = all.plus(moments.of(piece, 0));
    }
    statistics.put(row, all);
    normalize.set(0, whole, 0, statistics.mean(row));
    normalize.set(1, whole, 0, statistics.scale(row));
    normalize.run(whole, x + start, weight, bias, y + start);
  }

  /** Sums the parameter gradients over chunks of rows that depend only on the shape. */
  void backward(NormKernel.Backward kernel) {
    DType type = kernel.parameterGradients().dtype();
    long height = Math.clamp(rows / WANTED_CHUNKS, MIN_CHUNK_ROWS, MAX_CHUNK_ROWS);
    long chunks = Math.ceilDiv(rows, height);
    long g = kernel.outputGradient().address();
    long dx = kernel.inputGradient().address();
    try (KernelWorkspace workspace = new KernelWorkspace()) {
      Matrix partial = workspace.matrix(type, chunks, 2 * length);
      ParallelFor.run(
          chunks,
          2 * cost(),
          2 * loops.scratchBytes(),
          (from, to, scratch) -> {
            BlockLoop sums = loops.rowGradientSums(scratch);
            BlockLoop gradient = loops.rowGradient(scratch + loops.scratchBytes());
            Raw.zero(partial.at(from, 0), (to - from) * partial.rowStride());
            for (long row = from * height; row < Math.min(rows, to * height); row++) {
              if (!isLive(row)) {
                continue;
              }
              long start = row * rowBytes;
              prepareGradient(row, g + start, sums, gradient);
              long dw = partial.at(row / height, 0);
              long db = partial.at(row / height, length);
              gradient.run(whole, x + start, g + start, weight, dw, db, dx + start, dw, db);
            }
          });
      CpuReduction.sumRows(partial, chunks, 2 * length, kernel.parameterGradients());
    }
  }

  private void prepareGradient(long row, long g, BlockLoop sums, BlockLoop gradient) {
    double mean = statistics.mean(row);
    double scale = statistics.scale(row);
    double sum = 0;
    double products = 0;
    sums.set(0, whole, 0, mean);
    for (NormBlock piece : pieces) {
      sums.run(piece, x + row * rowBytes, g, weight);
      sum += sums.sum(0, piece, 0);
      products += sums.sum(1, piece, 0);
    }
    gradient.set(0, whole, 0, mean);
    gradient.set(1, whole, 0, statistics.throughVariance(scale, products));
    gradient.set(2, whole, 0, statistics.throughMean(scale, sum));
    gradient.set(3, whole, 0, scale);
  }

  private boolean isLive(long row) {
    return live == null || live.isLive(row);
  }

  private double cost() {
    return rows * (200.0 + length);
  }
}
