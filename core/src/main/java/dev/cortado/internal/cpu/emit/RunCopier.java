package dev.cortado.internal.cpu.emit;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.Lanes.Local;
import dev.cortado.internal.ir.Opcode;
import java.lang.classfile.CodeBuilder;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Copies the patches of one {@link ConvTile} to rows that are {@link ConvTile#PITCH} elements
 * apart. A patch is a series of dense runs of one length, whose addresses are in a table.
 */
public abstract class RunCopier {
  private record Key(DType type, int lanes, boolean subtracts) {}

  private static final Map<Key, RunCopier> CACHE = new ConcurrentHashMap<>();

  /** Returns the copier with the widest vectors that fit in a run. */
  public static RunCopier of(DType type, int length) {
    return of(type, length, false);
  }

  /** Returns a copier that subtracts from each run the next one in the table. */
  public static RunCopier subtracting(DType type, int length) {
    return of(type, length, true);
  }

  private static RunCopier of(DType type, int length, boolean subtracts) {
    GemmTiles fitting = GemmTiles.dividing(type, Integer.highestOneBit(length));
    return CACHE.computeIfAbsent(
        new Key(type, fitting.lanes(), subtracts),
        key ->
            Bytecode.implement(
                RunCopier.class,
                "RunCopier_" + type + "_" + key.lanes,
                code -> new CopyEmitter(code, key).emit()));
  }

  /**
   * Copies {@link GemmTiles#MAX_ROWS} patches of {@code count} runs.
   *
   * @param table the address of a long for each patch, which points to its first run
   * @param pitch the distance in bytes to the longs for the next run
   * @param offset what is added to each long
   */
  public abstract void run(int count, int length, long table, long pitch, long offset, long to);

  private static final class CopyEmitter extends Emitter {
    // The parameters of run.
    private static final int COUNT = 0;
    private static final int LENGTH = 1;
    private static final int TABLE = 2;
    private static final int PITCH = 3;
    private static final int OFFSET = 4;
    private static final int TO = 5;

    private final DType type;
    private final long size;
    private final boolean subtracts;

    CopyEmitter(CodeBuilder code, Key key) {
      super(code, key.lanes);
      type = key.type;
      subtracts = key.subtracts;
      size = type.bytes();
    }

    void emit() {
      skipFirstCompiler();
      loop(code.parameterSlot(COUNT), GemmTile.MAX_DEPTH, 1, this::copyRun);
    }

    private void copyRun(int run) {
      code.iload(run).i2l().lload(code.parameterSlot(PITCH)).lmul();
      code.lload(code.parameterSlot(TABLE)).ladd();
      int entries = popMasked(Raw.ADDRESS_MASK);
      code.lload(entries).lload(code.parameterSlot(PITCH)).ladd();
      int next = popMasked(Raw.ADDRESS_MASK);
      int[] from = starts(entries);
      int[] subtracted = subtracts ? starts(next) : from;
      code.iload(run).iload(code.parameterSlot(LENGTH)).imul().i2l().loadConstant(size).lmul();
      code.lload(code.parameterSlot(TO)).ladd();
      int to = popMasked(Raw.ADDRESS_MASK);
      loop(
          code.parameterSlot(LENGTH),
          GemmTile.MAX_DEPTH,
          lanes.count(),
          index -> copyVectors(index, from, subtracted, to));
    }

    private int[] starts(int entries) {
      int[] slots = new int[GemmTiles.MAX_ROWS];
      Arrays.setAll(slots, row -> tableEntry(() -> code.lload(entries), row, OFFSET));
      return slots;
    }

    private Local load(int start, int offset) {
      return lanes.load(type, () -> code.lload(start).lload(offset).ladd());
    }

    private void copyVectors(int index, int[] from, int[] subtracted, int to) {
      int at = overlappingOffset(index, code.parameterSlot(LENGTH), type);
      for (int row = 0; row < from.length; row++) {
        Local value = load(from[row], at);
        if (subtracts) {
          value = lanes.apply(Opcode.SUB, type, value, load(subtracted[row], at));
        }
        Runnable first = () -> code.lload(to).lload(at).ladd();
        lanes.store(value, type, plus(first, row * size * ConvTile.PITCH));
      }
    }
  }
}
