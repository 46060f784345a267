package dev.cortado.internal.cpu.emit;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.ConvTile.Left;
import dev.cortado.internal.cpu.emit.Lanes.Local;
import dev.cortado.internal.ir.Opcode;
import java.lang.classfile.CodeBuilder;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Emits the {@link ConvTile}s. */
public final class ConvTileEmitter extends Emitter {
  private record Key(DType type, int lanes, int rows, int vectors, Left left) {
    String name() {
      return "ConvTile_" + left + "_" + type + "_" + rows + "x" + vectors * lanes;
    }
  }

  private static final Map<Key, ConvTile> CACHE = new ConcurrentHashMap<>();
  private static final long STRIDE_MASK = (1L << 44) - 1;

  /** A NaN with a payload that no computation gives. */
  private static final long UNLIKELY_BITS = 0x7FA5_A5A5;

  // The parameters of ConvTile.run.
  private static final int DEPTH = 0;
  private static final int A = 1;
  private static final int A_COLUMN = 2;
  private static final int OFFSET = 3;
  private static final int B = 4;
  private static final int B_ROW = 5;
  private static final int ADDEND = 6;
  private static final int ROWS = 7;
  private static final int C = 8;

  private final Key key;
  private final Local[][] sums;

  private ConvTileEmitter(CodeBuilder code, Key key) {
    super(code, key.lanes);
    this.key = key;
    sums = new Local[key.rows][];
  }

  /** Returns the tile for this many columns, at most a panel's, rounded up to whole vectors. */
  public static ConvTile of(GemmTiles tiles, int rows, int columns, Left left) {
    return CACHE.computeIfAbsent(
        new Key(tiles.type(), tiles.lanes(), rows, Math.ceilDiv(columns, tiles.lanes()), left),
        key ->
            Bytecode.implement(
                ConvTile.class, key.name(), code -> new ConvTileEmitter(code, key).emit()));
  }

  private void emit() {
    skipFirstCompiler();
    Local zero = lanes.broadcast(scalar.constant(key.type, 0));
    for (int row = 0; row < key.rows; row++) {
      sums[row] = accumulators(zero, key.vectors);
    }
    int a = maskedParameter(A, Raw.ADDRESS_MASK);
    int aColumn = maskedParameter(A_COLUMN, STRIDE_MASK);
    int b = maskedParameter(B, Raw.ADDRESS_MASK);
    int bRow = maskedParameter(B_ROW, STRIDE_MASK);
    loop(
        code.parameterSlot(DEPTH),
        GemmTile.MAX_DEPTH,
        1,
        k -> accumulate(element(a, k, aColumn), element(b, k, bRow), prefetched(k, bRow)));
    store();
  }

  private Runnable element(int start, int index, int stride) {
    return () -> code.iload(index).i2l().lload(stride).lmul().lload(start).ladd();
  }

  private Runnable prefetched(int index, int bRow) {
    int start = code.parameterSlot(OFFSET);
    return () -> {
      code.iload(index).i2l().lload(bRow).lmul();
      code.loadConstant(Integer.numberOfTrailingZeros(ConvTile.PREFETCH_CALLS)).lshr();
      code.lload(start).loadConstant(Raw.ADDRESS_MASK).land().ladd();
    };
  }

  private void accumulate(Runnable column, Runnable panelRow, Runnable ahead) {
    boolean lanewise = key.left == Left.LANEWISE;
    long rowBytes = (long) key.type.bytes() * (key.left == Left.PATCHES ? ConvTile.PITCH : 1);
    Local[] panel = new Local[key.vectors];
    for (int v = 0; v < key.vectors; v++) {
      panel[v] = loadVector(key.type, panelRow, v);
    }
    for (int row = 0; row < key.rows; row++) {
      if (row == 2 && key.left == Left.PATCHES) {
        // Java has no prefetch instruction. The barrier's comparison keeps this load alive.
        scalar.load(DType.INT32, ahead).push(code);
        code.i2l().loadConstant(UNLIKELY_BITS);
        keepOrder();
      } else if (row > 0 && row % 2 == 0) {
        // Loads from one address are hoisted under every collector.
        column.run();
        code.loadConstant((long) row);
        keepOrder();
      }
      Local[] factors = new Local[key.vectors];
      if (lanewise) {
        int address = tableEntry(column, row, OFFSET);
        Arrays.setAll(factors, v -> loadVector(key.type, () -> code.lload(address), v));
      } else {
        Arrays.fill(factors, lanes.broadcast(scalar.load(key.type, plus(column, row * rowBytes))));
      }
      for (int v = 0; v < key.vectors; v++) {
        sums[row][v].assign(
            code, lanes.apply(Opcode.FMA, key.type, factors[v], panel[v], sums[row][v]));
      }
    }
  }

  /** Loads every addend before the first store, so that a repeated row is added to only once. */
  private void store() {
    int[] cRows = new int[key.rows];
    int rows = maskedParameter(ROWS, Raw.ADDRESS_MASK);
    int shared = code.parameterSlot(ADDEND);
    for (int row = 0; row < key.rows; row++) {
      int c = tableEntry(() -> code.lload(rows), row, C);
      cRows[row] = c;
      // The sign of addend - 1 selects c. The JIT would first compile a branch as dead code.
      code.lload(shared).lconst_1().lsub().loadConstant(Long.SIZE - 1).lshr().lload(c).land();
      code.lload(shared).lor();
      int addend = popMasked(Raw.ADDRESS_MASK);
      for (int v = 0; v < key.vectors; v++) {
        Local before = loadVector(key.type, () -> code.lload(addend), v);
        sums[row][v] = lanes.apply(Opcode.ADD, key.type, before, sums[row][v]);
      }
    }
    for (int row = 0; row < key.rows; row++) {
      int c = cRows[row];
      for (int v = 0; v < key.vectors; v++) {
        lanes.store(sums[row][v], key.type, vectorAt(key.type, () -> code.lload(c), v));
      }
    }
  }
}
