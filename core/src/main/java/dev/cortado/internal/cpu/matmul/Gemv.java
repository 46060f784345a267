package dev.cortado.internal.cpu.matmul;

import static dev.cortado.internal.cpu.loop.Alignment.LINE;
import static dev.cortado.internal.cpu.loop.Alignment.roundUp;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.emit.RowKernel;
import dev.cortado.internal.cpu.emit.RowReducer;
import dev.cortado.internal.cpu.emit.ShortFloats;
import dev.cortado.internal.cpu.loop.BumpAllocator;
import dev.cortado.internal.cpu.loop.FloatBufferView;
import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.cpu.loop.ParallelFor;
import dev.cortado.internal.cpu.loop.Workers;
import dev.cortado.internal.cpu.matmul.Gemm.Product;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.View;
import org.jspecify.annotations.Nullable;

/**
 * Matrix-vector products, as in a linear layer at batch size 1. Packing would cost several times
 * the product, so the matrix is read once in memory order: as dot products if it is dense along the
 * summed axis, and as {@link ScaledRows} if it is dense along the other. The summed axis is cut
 * into chunks that depend only on its length, and their sums are added in order.
 */
final class Gemv implements Runnable {
  /** If the dense axis is shorter than this, packing is faster. */
  private static final int MIN_LENGTH = 32;

  // The most results computed at a time.
  private static final int DOTS_BLOCK = 384;
  private static final int ROWS_BLOCK = 4096;

  /** Several chunks of scaled rows come in multiples of this, to share them evenly. */
  private static final int SHARED_CHUNKS = 4;

  /** Reading an element from memory takes as long as this many instructions. */
  private static final double COST = 2;

  private final MatmulBatch matrices;
  private final long count;
  private final long depth;
  private final DType type;
  private final boolean vectorFirst;
  private final boolean dots;
  private final long chunks;
  private final RowKernel add;

  private Gemv(MatmulBatch matrices, boolean vectorFirst, boolean dots) {
    this.matrices = matrices;
    this.vectorFirst = vectorFirst;
    this.dots = dots;
    count = vectorFirst ? matrices.columns : matrices.rows;
    depth = matrices.depth;
    type = Types.computed(matrices.type());
    long fewest = Math.ceilDiv(depth, dots ? RowReducer.maxLength(type) : Panels.MAX_CHUNK);
    chunks = dots || fewest <= 1 ? fewest : roundUp(fewest, SHARED_CHUNKS);
    add = RowKernel.dense(Program.add(type), 0);
  }

  /** Plans a batch of products, or returns null if they are not of this kind. */
  static @Nullable Gemv of(MatmulBatch matrices) {
    if (matrices.rows > 1 && matrices.columns > 1) {
      return null;
    }
    Product layout = matrices.get(0);
    boolean vectorFirst = matrices.rows == 1;
    Matrix rows = vectorFirst ? layout.b().transposed() : layout.a();
    boolean dots = rows.hasDenseRows() && matrices.depth >= MIN_LENGTH;
    boolean denseColumns = rows.transposed().hasDenseRows();
    return dots || (denseColumns && matrices.rows * matrices.columns >= MIN_LENGTH)
        ? new Gemv(matrices, vectorFirst, dots)
        : null;
  }

  @Override
  public void run() {
    double cost = COST * matrices.size() * count * depth;
    int threads = Workers.threadsFor(cost);
    long fewest = Math.ceilDiv(count, dots ? DOTS_BLOCK : ROWS_BLOCK);
    // Threads that shared a narrow matrix by columns would each read it in short pieces.
    if (!dots && chunks > 1 && matrices.size() == 1 && fewest < threads) {
      shareChunks(threads);
      return;
    }
    try (ShortWeights kept = findShortWeights()) {
      shareResults(roundUp(fewest, Math.ceilDiv(threads, matrices.size())), cost, kept);
    }
  }

  private @Nullable ShortWeights findShortWeights() {
    if (!dots || matrices.size() > 1 || depth % (chunks * ShortFloats.STEP) != 0) {
      return null;
    }
    View view = vectorFirst ? matrices.right() : matrices.left();
    return ShortWeights.find(view, rowsOf(matrices.get(0)), count, depth);
  }

  private void shareResults(long wanted, double cost, @Nullable ShortWeights kept) {
    int multiple = dots ? RowReducer.streams(kept == null ? null : kept.format()) : LINE;
    int block = (int) roundUp(Math.ceilDiv(count, wanted), multiple);
    long blocks = Math.ceilDiv(count, block);
    BumpAllocator size = new BumpAllocator(0);
    var _ = new Worker(size, block, kept);
    ParallelFor.run(
        matrices.size() * blocks,
        cost,
        size.bytes(),
        (from, to, scratch) -> {
          Worker worker = new Worker(new BumpAllocator(scratch), block, kept);
          for (long item = from; item < to; item++) {
            long first = item % blocks * block;
            worker.multiply(
                matrices.get(item / blocks), first, (int) Math.min(block, count - first));
          }
        });
  }

  private void shareChunks(int threads) {
    Product product = matrices.get(0);
    long wanted = Math.max(Math.ceilDiv(count, ROWS_BLOCK), Math.ceilDiv(threads, chunks));
    long block = roundUp(Math.ceilDiv(count, wanted), LINE);
    long blocks = Math.ceilDiv(count, block);
    try (KernelWorkspace workspace = new KernelWorkspace()) {
      Matrix partial = workspace.matrix(type, chunks + 1, count);
      ParallelFor.run(
          chunks * blocks,
          COST * count * depth,
          0,
          (from, to, _) -> {
            for (long item = from; item < to; item++) {
              long chunk = item / blocks;
              long first = item % blocks * block;
              int results = (int) Math.min(block, count - first);
              sumScaledRows(product, chunk, first, results, partial.at(chunk, first));
            }
          });
      Matrix sums = partial.from(chunks, 0);
      loadAddend(product, 0, count, sums);
      long[] addresses = {sums.address(), partial.address(), sums.address()};
      add.run(addresses, count, new long[] {0, partial.rowStride(), 0}, chunks, 0);
      sums.copyTo(asRow(product.c()), 1, count);
    }
  }

  private Matrix vectorOf(Product product) {
    return vectorFirst ? product.a() : product.b().transposed();
  }

  /** Returns the matrix with a row for each result. */
  private Matrix rowsOf(Product product) {
    return vectorFirst ? product.b().transposed() : product.a();
  }

  private Matrix asRow(Matrix result) {
    return vectorFirst ? result : result.transposed();
  }

  private long start(long chunk) {
    return depth * chunk / chunks;
  }

  private int length(long chunk) {
    return (int) (start(chunk + 1) - start(chunk));
  }

  private void loadAddend(Product product, long first, long results, Matrix sums) {
    Matrix addend = product.addend();
    if (addend == null) {
      Raw.zero(sums.address(), results * type.bytes());
    } else {
      asRow(addend).from(0, first).copyTo(sums, 1, results);
    }
  }

  private void sumScaledRows(Product product, long chunk, long first, int results, long to) {
    Raw.zero(to, (long) results * type.bytes());
    Matrix rows = rowsOf(product).from(first, start(chunk)).transposed();
    ScaledRows.add(vectorOf(product).from(0, start(chunk)), rows, length(chunk), results, to);
  }

  /** One thread's scratch memory. Each matrix is a single row. */
  private final class Worker {
    private final @Nullable ShortWeights kept;
    private final @Nullable ShortFloats format;
    private final Matrix sums;
    private final FloatBufferView chunkSums;
    private final Matrix denseVector;
    private final Matrix widened;

    Worker(BumpAllocator memory, int block, @Nullable ShortWeights kept) {
      this.kept = kept;
      format = kept == null ? null : kept.format();
      sums = memory.matrix(type, 1, block);
      chunkSums = memory.vector(type, block);
      long longestChunk = dots ? Math.ceilDiv(depth, chunks) : 0;
      denseVector = memory.matrix(type, 1, longestChunk);
      widened = memory.matrix(type, 1, longestChunk);
    }

    void multiply(Product product, long first, int results) {
      Matrix vector = vectorOf(product);
      Matrix rows = (kept == null ? rowsOf(product) : kept.rows()).from(first, 0);
      loadAddend(product, first, results, sums);
      if (dots && chunks > 1 && vector.type() == type && vector.hasDenseRows()) {
        addLongDots(vector, rows, results);
      } else {
        for (long chunk = 0; chunk < chunks; chunk++) {
          if (dots) {
            long start = start(chunk);
            sumDots(vector.from(0, start), rows.from(0, start), results, length(chunk));
          } else {
            sumScaledRows(product, chunk, first, results, chunkSums.address());
          }
          add.run(new long[] {sums.address(), chunkSums.address(), sums.address()}, results, 0);
        }
      }
      sums.copyTo(asRow(product.c()).from(0, first), 1, results);
    }

    /** Finishes a few distant rows before it starts the next, so that each is read in order. */
    private void addLongDots(Matrix vector, Matrix rows, int results) {
      FloatBufferView totals = new FloatBufferView(sums.address(), type);
      int spacing = Math.ceilDiv(results, RowReducer.streams(format));
      long stride = spacing * rows.rowStride();
      for (int row = 0; row < spacing; row++) {
        int streams = Math.ceilDiv(results - row, spacing);
        for (long chunk = 0; chunk < chunks; chunk++) {
          long from = rows.at(row, start(chunk));
          long weights = vector.at(0, start(chunk));
          RowReducer.dots(
              type, format, streams, length(chunk), from, stride, weights, chunkSums.address());
          for (int i = 0; i < streams; i++) {
            totals.set(row + i * spacing, totals.get(row + i * spacing) + chunkSums.get(i));
          }
        }
      }
    }

    private void sumDots(Matrix vector, Matrix rows, int results, int length) {
      long weights = vector.address();
      if (vector.type() != type || !vector.hasDenseRows()) {
        vector.copyTo(denseVector, 1, length);
        weights = denseVector.address();
      }
      long to = chunkSums.address();
      if (format != null || rows.type() == type) {
        RowReducer.dots(
            type, format, results, length, rows.address(), rows.rowStride(), weights, to);
        return;
      }
      for (int i = 0; i < results; i++, to += type.bytes()) {
        rows.from(i, 0).copyTo(widened, 1, length);
        RowReducer.dots(type, null, 1, length, widened.address(), 0, weights, to);
      }
    }
  }
}
