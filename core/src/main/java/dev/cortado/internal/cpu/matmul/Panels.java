package dev.cortado.internal.cpu.matmul;

import static dev.cortado.internal.cpu.loop.Alignment.LINE;
import static dev.cortado.internal.cpu.loop.Alignment.roundUp;

import dev.cortado.internal.cpu.emit.ColumnKernel;
import dev.cortado.internal.cpu.emit.GemmTile;
import dev.cortado.internal.cpu.emit.GemmTiles;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.BlockCopies;
import dev.cortado.internal.cpu.loop.Matrix;

/**
 * The packed right-hand side of a GEMM: converted to the compute type, and split into contiguous
 * panels that are one {@link GemmTile} wide. Strides are in bytes.
 */
public record Panels(
    GemmTiles tiles, long address, long depth, long columns, long rowStride, long panelStride) {
  /**
   * The depth (k) is summed in chunks of at most this length, which are added in order. Chunks
   * depend only on the depth, so tile shapes and thread counts cannot change a result.
   */
  static final int MAX_CHUNK = 256;

  /** A chunk of rows this wide fits in the L2 cache. */
  public static final long BLOCK_ROW_BYTES = 1024;

  /** Few enough rows that cache lines prefetched for one panel are still there for the next. */
  private static final int BAND = 16;

  /** Returns the bytes needed for the panels, plus a spare one for widening 16-bit floats. */
  public static long bytes(GemmTiles tiles, long depth, long columns) {
    return (Math.ceilDiv(columns, tiles.panelWidth()) + 1) * panelStride(tiles, depth);
  }

  /** Returns a length that splits the depth evenly, since a short last chunk is slow. */
  static int chunkLength(long depth) {
    return depth <= MAX_CHUNK
        ? MAX_CHUNK
        : (int) roundUp(Math.ceilDiv(depth, Math.ceilDiv(depth, MAX_CHUNK)), 16);
  }

  private static long rowBytes(GemmTiles tiles) {
    return (long) tiles.panelWidth() * tiles.type().bytes();
  }

  /** One more line puts the same row of each panel in another cache set. */
  private static long panelStride(GemmTiles tiles, long depth) {
    return roundUp(depth * rowBytes(tiles), LINE) + LINE;
  }

  /** Returns empty panels at an address, for {@link #pack} to fill. */
  public static Panels at(long address, GemmTiles tiles, long depth, long columns) {
    return new Panels(tiles, address, depth, columns, rowBytes(tiles), panelStride(tiles, depth));
  }

  /** Wraps a matrix without packing. It must have the tiles' type and rows of whole vectors. */
  public static Panels inPlace(Matrix b, GemmTiles tiles, long depth, long columns) {
    return new Panels(tiles, b.address(), depth, columns, b.rowStride(), rowBytes(tiles));
  }

  /**
   * Sets {@code c = addend + a b} on one thread, without packing. The operands, a (m, k) and b (k,
   * n), must suit {@link #inPlace} and {@link #multiply}.
   */
  public static void multiplyInPlace(
      GemmTiles tiles, long m, long n, long k, Matrix a, Matrix b, Matrix addend, Matrix c) {
    long width = BLOCK_ROW_BYTES / tiles.type().bytes();
    for (long column = 0; column < n; column += width) {
      inPlace(b.from(0, column), tiles, k, Math.min(width, n - column))
          .multiply(m, a, addend.from(0, column), c.from(0, column));
    }
  }

  /** Returns a range of the depth, which one thread can pack while others pack the rest. */
  Panels rows(long from, long to) {
    return new Panels(
        tiles, address + from * rowStride, to - from, columns, rowStride, panelStride);
  }

  public Panels pack(Matrix b) {
    int width = tiles.panelWidth();
    long column = b.hasDenseRows() ? packWholePanels(b) : 0;
    for (; column < columns; column += width) {
      long count = Math.min(width, columns - column);
      Matrix panel = Matrix.rowMajor(address + column / width * panelStride, tiles.type(), width);
      if (count % tiles.lanes() != 0) {
        // The padding lanes are computed and discarded, but leftover subnormals would be slow.
        Raw.zero(panel.address(), depth * rowStride);
      }
      if (b.hasDenseRows() || b.columnStride() <= b.rowStride()) {
        b.from(0, column).copyTo(panel, depth, count);
      } else {
        widened(b.from(0, column).transposed(), count).copyTo(panel.transposed(), count, depth);
      }
    }
    return this;
  }

  /** Returns the first column that remains to be packed. */
  private long packWholePanels(Matrix b) {
    int width = tiles.panelWidth();
    long panels = columns / width;
    if (panels == 0) {
      return 0;
    }
    ColumnKernel copy = BlockCopies.converting(b.type(), tiles.type());
    long[] addresses = new long[2];
    for (long row = 0; row < depth; row += BAND) {
      for (long panel = 0; panel < panels; panel++) {
        addresses[0] = b.at(row, panel * width);
        addresses[1] = address + panel * panelStride + row * rowStride;
        long rows = Math.min(BAND, depth - row);
        copy.run(addresses, width, rows, b.rowStride() / b.type().bytes(), width);
      }
    }
    return panels * width;
  }

  /** Converts columns, given as rows, to the tiles' type, which has a vectorized transpose. */
  private Matrix widened(Matrix given, long count) {
    if (given.type() == tiles.type()) {
      return given;
    }
    long spare = address + Math.ceilDiv(columns, tiles.panelWidth()) * panelStride;
    Matrix wide = Matrix.rowMajor(spare, tiles.type(), depth);
    given.copyTo(wide, count, depth);
    return wide;
  }

  /**
   * Sets {@code c = addend + a * this}, all in the tiles' type. The rows of the addend and of c are
   * dense, and padded to a whole number of vectors.
   */
  public void multiply(long rows, Matrix a, Matrix addend, Matrix c) {
    int chunk = chunkLength(depth);
    long first = 0;
    do {
      int count = (int) Math.min(chunk, depth - first);
      for (long row = 0; row < rows; ) {
        int height = nextHeight(rows - row);
        multiplyStrip(row, height, first, count, a, first == 0 ? addend : c, c);
        row += height;
      }
      first += chunk;
    } while (first < depth);
  }

  /** Splits rows evenly among the fewest tiles, since tiles with few rows are slow. */
  private int nextHeight(long rowsLeft) {
    long most = GemmTiles.MAX_ROWS;
    return rowsLeft > most * most
        ? (int) most
        : (int) Math.ceilDiv(rowsLeft, Math.ceilDiv(rowsLeft, most));
  }

  private void multiplyStrip(
      long row, int height, long first, int count, Matrix a, Matrix addend, Matrix c) {
    long width = tiles.panelWidth();
    long size = tiles.type().bytes();
    long left = a.at(row, first);
    long right = address + first * rowStride;
    long from = addend.at(row, 0);
    long to = c.at(row, 0);
    for (long column = 0; column < columns; ) {
      // The widest tile that fits, as often as it fits.
      long remaining = (columns - column + tiles.lanes() - 1) & -tiles.lanes();
      boolean longRow = height == 1 && remaining >= width * tiles.panelsOfLongRow();
      long panels = longRow ? tiles.panelsOfLongRow() : 1;
      long span = Math.min(remaining, panels * width);
      GemmTile tile = longRow ? tiles.longRow() : tiles.get(height, (int) span, a.columnStride());
      long rightStep = panels * panelStride;
      long aRow = longRow ? panelStride : a.rowStride();
      for (; remaining >= span; remaining -= span, column += span, right += rightStep) {
        tile.run(
            count,
            left,
            aRow,
            a.columnStride(),
            right,
            rowStride,
            from + column * size,
            addend.rowStride(),
            to + column * size,
            c.rowStride());
      }
    }
  }
}
