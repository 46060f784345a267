package dev.cortado.internal.cpu.matmul;

import static dev.cortado.internal.cpu.emit.GemmTiles.MAX_ROWS;
import static dev.cortado.internal.cpu.loop.Alignment.roundUp;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.GemmTile;
import dev.cortado.internal.cpu.emit.GemmTiles;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.BumpAllocator;
import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.cpu.loop.Workers;
import dev.cortado.internal.cpu.matmul.Gemm.Product;
import dev.cortado.internal.ir.Types;
import org.jspecify.annotations.Nullable;

/**
 * The product of a few rows with a large matrix whose columns are dense, as a linear layer's
 * transposed weight is. Packing that matrix would cost as much as the arithmetic. So this computes
 * the transposed product: it packs the few rows, and reads the weight once, where it lies. It gives
 * the same bits as {@link Gemm}.
 *
 * <p>A tile takes rows of the weight that lie far apart, and the next tile the rows after those.
 * Memory is thus read in several long streams, which the prefetcher keeps up with.
 */
public final class StreamingGemm {
  /** A weight that is not stored as floats. */
  public interface Decoder {
    /** Writes the float32 values of one output, and up to {@link #DECODER_SLACK} more. */
    void decode(long output, long to);
  }

  public static final int DECODER_SLACK = 64;

  /** The columns of the result that a task computes at a time, at least and at most. */
  private static final int MIN_BLOCK = 8 * MAX_ROWS;

  private static final int MAX_BLOCK = 4 * MIN_BLOCK;

  /** With more rows, packing the weight costs little. */
  private static final long MAX_HEIGHT = 128;

  /** A smaller weight stays in the cache, where packing is quick. */
  private static final long MIN_ELEMENTS = 1 << 14;

  /** Packing fewer values than this takes less time than another thread needs to join in. */
  private static final long MIN_PACKED = 4096;

  private final long m;
  private final long n;
  private final long k;
  private final Product product;
  private final @Nullable Epilogue epilogue;
  private final @Nullable Decoder decoder;
  private final DType type;
  private final GemmTiles tiles;
  private final long chunk;

  StreamingGemm(long m, long n, long k, Product product, @Nullable Epilogue epilogue) {
    this(m, n, k, product, epilogue, null);
  }

  private StreamingGemm(
      long m,
      long n,
      long k,
      Product product,
      @Nullable Epilogue epilogue,
      @Nullable Decoder decoder) {
    this.decoder = decoder;
    this.m = m;
    this.n = n;
    this.k = k;
    this.product = product;
    this.epilogue = epilogue;
    type = product.c().type();
    tiles = GemmTiles.of(type);
    chunk = Panels.chunkLength(k);
  }

  /** Tells whether transposing the rows and the result costs less than packing the weight. */
  public static boolean suits(long m, long n, long k, DType type) {
    return !Types.isHalf(type)
        && m <= MAX_HEIGHT
        && n * k >= MIN_ELEMENTS
        && n * k >= 2 * m * (n + k);
  }

  /**
   * Like {@link Gemm#multiply}, for a float32 c. Each strip of b is decoded just before its use.
   */
  public static void multiply(
      long m, long n, long k, Matrix a, Decoder b, @Nullable Matrix bias, Matrix c) {
    Matrix nowhere = Matrix.rowMajor(0, c.type(), k).transposed();
    new StreamingGemm(m, n, k, new Product(a, nowhere, bias, c), null, b).run();
  }

  void run() {
    int threads =
        Workers.threadsFor(
            2.0 * (m + 16) * n * k / tiles.lanes() + (epilogue == null ? 0 : epilogue.cost()));
    long wanted = roundUp(Math.ceilDiv(n, MAX_BLOCK), threads);
    long block = roundUp(Math.ceilDiv(n, wanted), MIN_BLOCK);
    long blocks = Math.ceilDiv(n, block);
    int tasks = (int) Math.min(blocks, 64L * threads);
    BumpAllocator size = new BumpAllocator(0);
    var _ = new Worker(size);
    try (KernelWorkspace workspace = new KernelWorkspace()) {
      Panels rows = packRows(workspace, threads);
      Workers.run(
          tasks,
          threads,
          size.bytes(),
          (task, scratch) -> {
            Worker worker = new Worker(new BumpAllocator(scratch));
            for (long i = blocks * task / tasks; i < blocks * (task + 1) / tasks; i++) {
              worker.multiply(rows, i * block, (int) Math.min(block, n - i * block));
            }
          });
    }
  }

  /**
   * Threads share the depth, as they shared the columns of the product before, now in their caches.
   */
  private Panels packRows(KernelWorkspace workspace, int threads) {
    Panels rows = Panels.at(workspace.bytes(Panels.bytes(tiles, k, m)), tiles, k, m);
    int parts = Math.clamp(m * k / MIN_PACKED, 1, threads);
    long length = roundUp(Math.ceilDiv(k, parts), GemmTiles.MAX_LANES);
    Workers.run(
        (int) Math.ceilDiv(k, length),
        threads,
        0,
        (part, _) ->
            rows.rows(part * length, Math.min(k, (part + 1) * length))
                .pack(product.a().from(0, part * length).transposed()));
    return rows;
  }

  /** One thread's scratch memory. */
  private final class Worker {
    /** A block of the result, transposed. */
    private final Matrix sums;

    private final Matrix decoded;
    private final long spills;

    Worker(BumpAllocator memory) {
      sums = memory.matrix(type, MAX_BLOCK, m);
      decoded = memory.matrix(type, decoder == null ? 0 : MAX_ROWS, k + DECODER_SLACK);
      spills = memory.take(epilogue == null ? 0 : epilogue.scratchBytes());
    }

    void multiply(Panels rows, long column, int columns) {
      Matrix bias = product.addend();
      if (bias == null) {
        Raw.zero(sums.address(), columns * sums.rowStride());
      } else {
        bias.from(0, column).transposed().copyTo(sums, columns, roundUp(m, tiles.lanes()));
      }
      // An odd spacing keeps the streams from starting pages together, in the same cache sets.
      int spacing = columns < MAX_ROWS ? 0 : (columns / MAX_ROWS - 1) | 1;
      for (int row = 0; row < spacing; row++) {
        addStrip(rows, column, row, MAX_ROWS, spacing);
      }
      for (int row = spacing * MAX_ROWS; row < columns; row += MAX_ROWS) {
        addStrip(rows, column, row, Math.min(MAX_ROWS, columns - row), 1);
      }
      sums.copyTo(product.c().from(0, column).transposed(), columns, m);
      if (epilogue != null) {
        epilogue.run(0, column, m, columns, spills);
      }
    }

    /** Adds the products of some evenly spaced rows of the weight. */
    private void addStrip(Panels rows, long block, int row, int height, int spacing) {
      Matrix weight = decoder == null ? product.b().from(0, block + row).transposed() : decoded;
      for (int i = 0; decoder != null && i < height; i++) {
        decoder.decode(block + row + (long) i * spacing, decoded.at(i, 0));
      }
      int width = tiles.panelWidth();
      long padded = (m + tiles.lanes() - 1) & -tiles.lanes();
      long weightRow = (decoder == null ? spacing : 1) * weight.rowStride();
      long sumRow = spacing * sums.rowStride();
      long panel = rows.address();
      for (long column = 0; column < m; column += width, panel += rows.panelStride()) {
        GemmTile tile =
            tiles.get(height, (int) Math.min(width, padded - column), weight.columnStride());
        long sum = sums.at(row, column);
        for (long first = 0; first < k; first += chunk) {
          tile.run(
              (int) Math.min(chunk, k - first),
              weight.at(0, first),
              weightRow,
              weight.columnStride(),
              panel + first * rows.rowStride(),
              rows.rowStride(),
              sum,
              sumRow,
              sum,
              sumRow);
        }
      }
    }
  }
}
