package dev.cortado.internal.cpu.emit;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.Lanes.Local;
import dev.cortado.internal.ir.Opcode;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.TypeKind;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntConsumer;

/** Emits the {@link IndirectTile}s. */
public final class IndirectTileEmitter extends Emitter {
  private record Key(DType type, int lanes, int rows, int vectors, boolean lanewise) {
    String name() {
      return (lanewise ? "DepthwiseTile_" : "IndirectTile_") + type + "_" + rows + "x" + width();
    }

    int width() {
      return vectors * lanes;
    }
  }

  private static final Map<Key, IndirectTile> CACHE = new ConcurrentHashMap<>();
  private static final long STRIDE_MASK = (1L << 44) - 1;

  // The parameters of IndirectTile.run.
  private static final int COUNT = 0;
  private static final int LENGTH = 1;
  private static final int RUNS = 2;
  private static final int PITCH = 3;
  private static final int A = 4;
  private static final int A_COLUMN = 5;
  private static final int B = 6;
  private static final int B_ROW = 7;
  private static final int ADDEND = 8;
  private static final int ROWS = 9;
  private static final int C = 10;

  private final Key key;
  private final int aColumn;
  private final int bRow;
  private final Local[][] sums;

  private IndirectTileEmitter(CodeBuilder code, Key key) {
    super(code, key.lanes);
    this.key = key;
    skipFirstCompiler();
    aColumn = maskedParameter(A_COLUMN, STRIDE_MASK);
    bRow = maskedParameter(B_ROW, STRIDE_MASK);
    sums = new Local[key.rows][];
  }

  /**
   * Returns the tile for this many columns, at most a panel's, rounded up to whole vectors.
   *
   * @param lanewise whether each column reads its own left-hand side, as in a depthwise
   *     convolution. Those of adjacent columns are adjacent in memory.
   */
  public static IndirectTile of(GemmTiles tiles, int rows, int columns, boolean lanewise) {
    return CACHE.computeIfAbsent(
        new Key(tiles.type(), tiles.lanes(), rows, Math.ceilDiv(columns, tiles.lanes()), lanewise),
        key ->
            Bytecode.implement(
                IndirectTile.class, key.name(), code -> new IndirectTileEmitter(code, key).emit()));
  }

  private void emit() {
    Local zero = lanes.broadcast(scalar.constant(key.type, 0));
    for (int row = 0; row < key.rows; row++) {
      sums[row] = accumulators(zero, key.vectors);
    }
    int runs = maskedParameter(RUNS, Raw.ADDRESS_MASK);
    int pitch = maskedParameter(PITCH, STRIDE_MASK);
    repeat(COUNT, run -> addRun(run, runs, pitch));
    store();
  }

  /**
   * Writes a loop that runs at least once. A test before the first pass would keep a second copy of
   * each sum alive, and the sums would no longer fit in the registers.
   */
  private void repeat(int parameter, IntConsumer body) {
    int index = code.allocateLocal(TypeKind.INT);
    code.iconst_0().istore(index);
    Label start = code.newBoundLabel();
    body.accept(index);
    code.iinc(index, 1).iload(index).iload(code.parameterSlot(parameter));
    code.loadConstant(IndirectTile.MAX_LENGTH).iand().if_icmplt(start);
  }

  private void addRun(int run, int runs, int pitch) {
    code.iload(run).i2l().lload(pitch).lmul().lload(runs).ladd();
    int entries = popMasked(Raw.ADDRESS_MASK);
    int[] starts = new int[key.rows];
    for (int row = 0; row < key.rows; row++) {
      starts[row] = entry(entries, row, A);
    }
    code.iload(run).iload(code.parameterSlot(LENGTH)).imul().i2l().lload(bRow).lmul();
    code.lload(code.parameterSlot(B)).ladd();
    int b = popMasked(Raw.ADDRESS_MASK);
    repeat(LENGTH, k -> accumulate(starts, b, () -> code.iload(k).i2l()));
  }

  private void accumulate(int[] starts, int b, Runnable pushIndex) {
    Local[] panel = new Local[key.vectors];
    for (int v = 0; v < key.vectors; v++) {
      panel[v] = loadVector(key.type, element(b, pushIndex, bRow), v);
    }
    for (int row = 0; row < key.rows; row++) {
      Runnable address = element(starts[row], pushIndex, aColumn);
      if ((key.lanewise || JitFeatures.HOISTS_LOADS) && row > 0 && row % 2 == 0) {
        pushIndex.run();
        code.lload(aColumn).lmul().lload(starts[row]);
        keepOrder();
      }
      Local shared = key.lanewise ? null : lanes.broadcast(scalar.load(key.type, address));
      for (int v = 0; v < key.vectors; v++) {
        Local factor = shared != null ? shared : loadVector(key.type, address, v);
        sums[row][v].assign(
            code, lanes.apply(Opcode.FMA, key.type, factor, panel[v], sums[row][v]));
      }
    }
  }

  private Runnable element(int start, Runnable pushIndex, int stride) {
    return () -> {
      pushIndex.run();
      code.lload(stride).lmul().lload(start).ladd();
    };
  }

  /** Loads every addend before the first store, so that a repeated row is added to only once. */
  private void store() {
    int[] cRows = new int[key.rows];
    int rows = maskedParameter(ROWS, Raw.ADDRESS_MASK);
    int shared = code.parameterSlot(ADDEND);
    for (int row = 0; row < key.rows; row++) {
      int c = entry(rows, row, C);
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

  /** Returns the slot of a table's entry plus a parameter. */
  private int entry(int table, long index, int parameter) {
    Runnable address = () -> code.lload(table).loadConstant(index * Long.BYTES).ladd();
    scalar.load(DType.INT64, address).push(code);
    code.lload(code.parameterSlot(parameter)).ladd();
    return popMasked(Raw.ADDRESS_MASK);
  }
}
