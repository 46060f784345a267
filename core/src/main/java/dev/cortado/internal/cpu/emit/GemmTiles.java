package dev.cortado.internal.cpu.emit;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.Lanes.Local;
import dev.cortado.internal.ir.Opcode;
import java.lang.classfile.CodeBuilder;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Emits the {@link GemmTile}s for one element type. They are four vectors wide on a processor with
 * 32 vector registers, and two on one with 16.
 */
public final class GemmTiles {
  /** The most lanes in a vector on any processor. */
  public static final int MAX_LANES = 16;

  public static final int MAX_ROWS = 6;

  private static final int MAX_VECTORS = 4;

  private record Key(DType type, int vectorBits) {}

  private static final Map<Key, GemmTiles> CACHE = new ConcurrentHashMap<>();
  private static final long STRIDE_MASK = (1L << 48) - 1;

  /** Every multiple of such a stride in a tile fits an int, which C2 folds into each row's load. */
  private static final long SHORT_STRIDE_MASK = (1L << 21) - 1;

  /** With fewer accumulators than this, each FMA stalls on the previous one. */
  private static final int LONG_ROW_VECTORS = 8;

  private final DType type;
  private final int laneCount;
  private final int vectors;

  /** Emitted on first use. Races are benign. */
  private final @Nullable GemmTile[] tiles = new GemmTile[2 * MAX_VECTORS * MAX_ROWS + 1];

  private GemmTiles(Key key) {
    type = key.type;
    laneCount = Math.max(1, key.vectorBits / 8 / type.bytes());
    // The accumulators, one row of the panel and one broadcast must fit in 32 registers or in 16.
    boolean manyRegisters =
        key.vectorBits == 512 || System.getProperty("os.arch").equals("aarch64");
    vectors = manyRegisters ? MAX_VECTORS : 2;
  }

  /** Returns the tiles for float32 or float64. */
  public static GemmTiles of(DType type) {
    return CACHE.computeIfAbsent(new Key(type, VectorSupport.bits()), GemmTiles::new);
  }

  /** Returns the tiles with the widest vectors that fill a number of columns exactly. */
  public static GemmTiles dividing(DType type, long columns) {
    long bits = Math.min(VectorSupport.bits(), 8L * type.bytes() * Long.lowestOneBit(columns));
    return CACHE.computeIfAbsent(new Key(type, bits < 128 ? 0 : (int) bits), GemmTiles::new);
  }

  public DType type() {
    return type;
  }

  /** Returns the width of the narrowest tile. */
  public int lanes() {
    return laneCount;
  }

  /** Returns the width of the widest tile, and of every packed panel. */
  public int panelWidth() {
    return laneCount * vectors;
  }

  /**
   * Returns the tile of this many rows and columns, which are whole vectors within a panel, for
   * calls with this {@code aColumn}.
   */
  public GemmTile get(int rows, int columns, long aColumn) {
    int width = columns >> Integer.numberOfTrailingZeros(laneCount);
    int index = 2 * (MAX_VECTORS * (rows - 1) + width - 1);
    return aColumn <= SHORT_STRIDE_MASK
        ? get(index, rows, width, SHORT_STRIDE_MASK)
        : get(index + 1, rows, width, STRIDE_MASK);
  }

  /** Returns how many panels {@link #longRow} spans. */
  public int panelsOfLongRow() {
    return LONG_ROW_VECTORS / vectors;
  }

  /** Returns a tile of one row and several panels. It takes the panel stride in place of aRow. */
  public GemmTile longRow() {
    return get(tiles.length - 1, 1, LONG_ROW_VECTORS, STRIDE_MASK);
  }

  private GemmTile get(int index, int rows, int width, long aColumnMask) {
    GemmTile tile = tiles[index];
    if (tile == null) {
      String name = "Tile_" + type + "_" + rows + "x" + width * laneCount;
      tile =
          Bytecode.implement(
              GemmTile.class, name, code -> new TileEmitter(code).emit(rows, width, aColumnMask));
      tiles[index] = tile;
    }
    return tile;
  }

  private final class TileEmitter extends Emitter {
    // The parameters of GemmTile.run. The row stride of each matrix follows its address.
    private static final int DEPTH = 0;
    private static final int A = 1;
    private static final int A_COLUMN = 3;
    private static final int B = 4;
    private static final int ADDEND = 6;
    private static final int C = 8;

    TileEmitter(CodeBuilder code) {
      super(code, laneCount);
    }

    void emit(int rows, int width, long aColumnMask) {
      skipFirstCompiler();
      int[] aRows = new int[rows];
      Local[][] sums = new Local[rows][];
      Local zero = lanes.broadcast(scalar.constant(type, 0));
      for (int row = 0; row < rows; row++) {
        aRows[row] = advanced(code.parameterSlot(A), A + 1, row);
        sums[row] = accumulators(zero, width);
      }
      int aColumn = maskedParameter(A_COLUMN, aColumnMask);
      int b = maskedParameter(B, Raw.ADDRESS_MASK);
      int bRow = maskedParameter(B + 1, STRIDE_MASK);
      int[] panels = new int[Math.ceilDiv(width, vectors)];
      Arrays.setAll(panels, i -> i == 0 ? b : advanced(b, A + 1, i));
      loop(
          code.parameterSlot(DEPTH),
          GemmTile.MAX_DEPTH,
          1,
          k -> {
            Local[] panel = new Local[width];
            for (int v = 0; v < width; v++) {
              int start = panels[v / vectors];
              Runnable address = () -> code.iload(k).i2l().lload(bRow).lmul().lload(start).ladd();
              panel[v] = loadVector(type, address, v % vectors);
            }
            for (int row = 0; row < rows; row++) {
              int start = aRows[row];
              Runnable address =
                  () -> code.iload(k).i2l().lload(aColumn).lmul().lload(start).ladd();
              // Otherwise C2 hoists all the loads and spills accumulators, which halves the speed.
              if (JitFeatures.HAS_C2 && row > 0 && row % 2 == 0) {
                code.iload(k).i2l().lload(aColumn).lmul().lload(start);
                keepOrder();
              }
              Local factor = lanes.broadcast(scalar.load(type, address));
              for (int v = 0; v < width; v++) {
                sums[row][v].assign(
                    code, lanes.apply(Opcode.FMA, type, factor, panel[v], sums[row][v]));
              }
            }
          });
      for (int row = 0; row < rows; row++) {
        int addend = advanced(code.parameterSlot(ADDEND), ADDEND + 1, row);
        int c = advanced(code.parameterSlot(C), C + 1, row);
        for (int v = 0; v < width; v++) {
          Local before = loadVector(type, () -> code.lload(addend), v);
          Local after = lanes.apply(Opcode.ADD, type, before, sums[row][v]);
          lanes.store(after, type, vectorAt(type, () -> code.lload(c), v));
        }
      }
    }

    /** Returns the slot of the address that is some strides past the one in a slot. */
    private int advanced(int start, int strideParameter, long strides) {
      code.lload(code.parameterSlot(strideParameter)).loadConstant(strides).lmul();
      code.lload(start).ladd();
      return popMasked(Raw.ADDRESS_MASK);
    }
  }
}
