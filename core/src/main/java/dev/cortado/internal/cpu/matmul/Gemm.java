package dev.cortado.internal.cpu.matmul;

import static dev.cortado.internal.cpu.loop.Alignment.LINE;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.GemmTiles;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.BumpAllocator;
import dev.cortado.internal.cpu.loop.LiveRows;
import dev.cortado.internal.cpu.loop.LiveRows.Run;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.cpu.loop.Transposes;
import dev.cortado.internal.cpu.loop.Workers;
import dev.cortado.internal.ir.Types;
import java.util.List;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Blocked GEMM. Each task owns blocks of the result and does its own packing, so threads never wait
 * for each other. The packed right-hand side stays in the L2 cache while the left-hand side streams
 * past it. Operands are read in place if their type and layout allow; otherwise packing also widens
 * float16 and bfloat16.
 */
public final class Gemm {
  /** The operands of {@link #multiply}. */
  record Product(Matrix a, Matrix b, @Nullable Matrix addend, Matrix c) {}

  /** Rows of the left-hand side copied at a time: few, to stay in the L1 cache. */
  private static final int COPIED_ROWS = 12;

  /** Rows transposed at a time: many, so that each read covers several cache lines. */
  private static final int TRANSPOSED_ROWS = 96;

  /** Addresses that are a multiple of this apart compete for one set of the L1 cache. */
  private static final long CACHE_WAY = 4096;

  private final long m;
  private final long n;
  private final long k;
  private final GemmTiles tiles;
  private final DType type;
  private final long batches;
  private final int threads;
  private final GemmBlocks blocks;
  private final boolean transposed;
  private final boolean transposesLeft;
  private final boolean copiesLeft;
  private final boolean writesInPlace;
  private final @Nullable Epilogue epilogue;

  /** If set, m counts only these rows. */
  private @Nullable LiveRows liveRows;

  /** If set, the rest of the depth adds only zeros. */
  private @Nullable LiveRows liveDepth;

  private Gemm(long batches, long m, long n, long k, Product layout, @Nullable Epilogue epilogue) {
    this.epilogue = epilogue;
    this.batches = batches;
    this.m = m;
    this.n = n;
    this.k = k;
    type = Types.computed(layout.c.type());
    tiles = GemmTiles.of(type);
    threads =
        Workers.threadsFor(
            (double) batches * (m + 16) * n * k * 2 / tiles.lanes()
                + (epilogue == null ? 0 : epilogue.cost()));
    Matrix a = layout.a;
    transposed = !a.hasDenseRows() && a.columnStride() > a.rowStride();
    transposesLeft = Transposes.supports(a.type(), type);
    // A copy that only avoids cache set conflicts pays off if several tiles use it.
    boolean conflicts = a.rowStride() % CACHE_WAY == 0 && n > 2L * tiles.panelWidth();
    copiesLeft =
        a.type() != type
            || (transposed ? a.columnStride() > 2 * LINE : !a.hasDenseRows() || conflicts);
    writesInPlace = layout.c.type() == type && n % tiles.lanes() == 0;
    blocks = GemmBlocks.of(batches, m, n, copiesLeft, tiles, threads);
  }

  static Runnable prepare(MatmulBatch matrices, @Nullable Epilogue epilogue) {
    Product layout = matrices.get(0);
    return () -> {
      matrices.updateAddresses();
      // Blocks are planned at each run, since the number of free threads may have changed.
      new Gemm(matrices.size(), matrices.rows, matrices.columns, matrices.depth, layout, epilogue)
          .run(matrices::get);
    };
  }

  /** Runs one product on some of its rows, or on some of its depth. */
  static void runSkipping(
      MatmulBatch matrices, @Nullable Epilogue epilogue, LiveRows live, boolean inDepth) {
    matrices.updateAddresses();
    Product product = matrices.get(0);
    long m = inDepth ? matrices.rows : live.count();
    if (m > 0) {
      Gemm gemm = new Gemm(1, m, matrices.columns, matrices.depth, product, epilogue);
      gemm.liveRows = inDepth ? null : live;
      // The depth is compacted as both sides are copied. Widening has no room for that.
      gemm.liveDepth = inDepth && gemm.copiesLeft && product.b.type() == gemm.type ? live : null;
      gemm.run(_ -> product);
    }
  }

  /** Sets {@code c = addend + a b}, for a (m, k) and b (k, n). The rows of c are dense. */
  public static void multiply(
      long m, long n, long k, Matrix a, Matrix b, @Nullable Matrix addend, Matrix c) {
    if (m == 0 || n == 0) {
      return;
    }
    Product product = new Product(a, b, addend, c);
    if (StreamingGemm.suits(m, n, k, c.type())
        && b.type() == c.type()
        && b.transposed().hasDenseRows()
        && (addend == null || addend.rowStride() == 0)) {
      new StreamingGemm(m, n, k, product, null).run();
    } else {
      new Gemm(1, m, n, k, product, null).run(_ -> product);
    }
  }

  private void run(LongFunction<Product> products) {
    long across = Math.ceilDiv(n, blocks.columns());
    long down = Math.ceilDiv(m, blocks.rows());
    long count = batches * down * across;
    int tasks = (int) Math.min(count, 16L * threads);
    BumpAllocator size = new BumpAllocator(0);
    var _ = new Worker(size);
    Workers.run(
        tasks,
        threads,
        size.bytes(),
        (task, scratch) -> {
          Worker worker = new Worker(new BumpAllocator(scratch));
          for (long block = count * task / tasks; block < count * (task + 1) / tasks; block++) {
            worker.multiplyBlock(
                products.apply(block / across / down),
                block / across % down * blocks.rows(),
                block % across * blocks.columns());
          }
        });
  }

  /** One thread's scratch memory, and the loops over a block. */
  private final class Worker {
    private final long panels;
    private final long spills;
    private final Matrix left;
    private final Matrix bias;
    private final Matrix spare;

    /** Whether all rows of the left-hand side are copied at once, for several slices. */
    private final boolean keepsLeft = copiesLeft && blocks.sliceColumns() < blocks.columns();

    Worker(BumpAllocator memory) {
      long depth = Math.min(k, Panels.MAX_CHUNK);
      panels = memory.take(Panels.bytes(tiles, depth, blocks.sliceColumns()));
      spills = memory.take(epilogue == null ? 0 : epilogue.scratchBytes());
      long rows = keepsLeft ? blocks.rows() : copiesLeft ? TRANSPOSED_ROWS : 0;
      // Tiles read either orientation, so only a vectorized transpose is worth doing.
      left =
          transposed && !transposesLeft
              ? memory.matrix(type, depth, rows).transposed()
              : memory.matrix(type, rows, depth);
      bias = new Matrix(memory.vector(type, blocks.columns()).address(), type, 0, type.bytes());
      spare = memory.matrix(type, writesInPlace ? 0 : blocks.rows(), blocks.columns());
    }

    void multiplyBlock(Product product, long row, long column) {
      long rows = Math.min(blocks.rows(), m - row);
      long columns = Math.min(blocks.columns(), n - column);
      List<Run> runs =
          liveRows == null ? List.of(new Run(row, 0, rows)) : liveRows.numbered(row, rows);
      Matrix c = product.c.from(0, column);
      boolean direct = c.type() == type && columns % tiles.lanes() == 0;
      Matrix addend =
          initialAddend(
              product.addend, row, column, rows, columns, direct ? c.from(row, 0) : spare);
      int chunk = Panels.chunkLength(k);
      long first = 0;
      do {
        long depth = Math.min(chunk, k - first);
        List<Run> terms =
            liveDepth == null ? List.of(new Run(first, 0, depth)) : liveDepth.within(first, depth);
        for (int i = 0; keepsLeft && i < runs.size(); i++) {
          Run run = runs.get(i);
          copyLeft(product.a.from(run.row(), 0), left.from(run.offset(), 0), run.count(), terms);
        }
        for (long start = 0; start < columns; start += blocks.sliceColumns()) {
          long width = Math.min(blocks.sliceColumns(), columns - start);
          Panels b = panelsOf(product.b.from(0, column + start), rows, terms, width);
          for (Run run : runs) {
            Matrix sums = direct ? c.from(run.row(), start) : spare.from(run.offset(), start);
            multiplyChunk(
                run, product.a, terms, b, first == 0 ? addend.from(0, start) : sums, sums);
          }
        }
        first += chunk;
      } while (first < k);
      for (Run run : runs) {
        if (!direct) {
          spare.from(run.offset(), 0).copyTo(c.from(run.row(), 0), run.count(), columns);
        }
        if (epilogue != null) {
          epilogue.run(run.row(), column, run.count(), columns, spills);
        }
      }
    }

    /** Returns what the first chunk adds to, in the tiles' type and padded to whole vectors. */
    private Matrix initialAddend(
        @Nullable Matrix given, long row, long column, long rows, long columns, Matrix sums) {
      if (given != null && given.rowStride() != 0) {
        if (given.at(row, column) != sums.address()) {
          given.from(row, column).copyTo(sums, rows, columns);
        }
        return sums;
      }
      Raw.zero(bias.address(), blocks.columns() * type.bytes());
      if (given != null) {
        given.from(0, column).copyTo(bias, 1, columns);
      }
      return bias;
    }

    /** Packs b, unless it is dense enough already or too few rows would reuse the copy. */
    private Panels panelsOf(Matrix whole, long rows, List<Run> terms, long columns) {
      if (terms.size() != 1) {
        return packTerms(whole, terms, columns);
      }
      Matrix b = whole.from(terms.getFirst().row(), 0);
      long depth = terms.getFirst().count();
      long stride = b.rowStride();
      boolean spread = stride <= 16 * LINE || (stride < 128 * LINE && stride % (4 * LINE) != 0);
      boolean usable =
          b.type() == type
              && b.hasDenseRows()
              && columns % tiles.lanes() == 0
              && (b.address() | stride) % LINE == 0;
      return usable && (stride <= 4 * LINE || (spread && rows < GemmBlocks.MIN_ROWS))
          ? Panels.inPlace(b, tiles, depth, columns)
          : Panels.at(panels, tiles, depth, columns).pack(b);
    }

    private Panels packTerms(Matrix b, List<Run> terms, long columns) {
      long depth = terms.isEmpty() ? 0 : terms.getLast().offset() + terms.getLast().count();
      Panels all = Panels.at(panels, tiles, depth, columns);
      for (Run term : terms) {
        all.rows(term.offset(), term.offset() + term.count()).pack(b.from(term.row(), 0));
      }
      return all;
    }

    private void multiplyChunk(
        Run run, Matrix a, List<Run> terms, Panels b, Matrix addend, Matrix sums) {
      long rows = run.count();
      if (keepsLeft || !copiesLeft) {
        Matrix own =
            keepsLeft ? left.from(run.offset(), 0) : a.from(run.row(), terms.getFirst().row());
        b.multiply(rows, own, addend, sums);
        return;
      }
      int step = transposed ? TRANSPOSED_ROWS : COPIED_ROWS;
      for (long row = 0; row < rows; row += step) {
        long count = Math.min(step, rows - row);
        copyLeft(a.from(run.row() + row, 0), left, count, terms);
        b.multiply(count, left, addend.from(row, 0), sums.from(row, 0));
      }
    }

    private void copyLeft(Matrix a, Matrix copy, long rows, List<Run> terms) {
      for (Run term : terms) {
        Matrix from = a.from(0, term.row());
        Matrix to = copy.from(0, term.offset());
        if (transposed) {
          from.transposed().copyTo(to.transposed(), term.count(), rows);
        } else {
          from.copyTo(to, rows, term.count());
        }
      }
    }
  }
}
