package dev.cortado.internal.cpu.emit;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.Lanes.Local;
import java.lang.classfile.CodeBuilder;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Copies the patches of one {@link ConvTile} to rows that are {@link ConvTile#PITCH} elements
 * apart. A patch is a series of dense runs of one length, whose addresses are in a table.
 */
public abstract class RunCopier {
  private record Key(DType type, int lanes) {}

  private static final Map<Key, RunCopier> CACHE = new ConcurrentHashMap<>();

  /** Returns the copier with the widest vectors that fit in a run. */
  public static RunCopier of(DType type, int length) {
    GemmTiles fitting = GemmTiles.dividing(type, Integer.highestOneBit(length));
    return CACHE.computeIfAbsent(
        new Key(type, fitting.lanes()),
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

    CopyEmitter(CodeBuilder code, Key key) {
      super(code, key.lanes);
      type = key.type;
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
      int[] from = new int[GemmTiles.MAX_ROWS];
      Arrays.setAll(from, row -> tableEntry(() -> code.lload(entries), row, OFFSET));
      code.iload(run).iload(code.parameterSlot(LENGTH)).imul().i2l().loadConstant(size).lmul();
      code.lload(code.parameterSlot(TO)).ladd();
      int to = popMasked(Raw.ADDRESS_MASK);
      loop(
          code.parameterSlot(LENGTH),
          GemmTile.MAX_DEPTH,
          lanes.count(),
          index -> copyVectors(index, from, to));
    }

    private void copyVectors(int index, int[] from, int to) {
      int at = overlappingOffset(index, code.parameterSlot(LENGTH), type);
      for (int row = 0; row < from.length; row++) {
        int source = from[row];
        Local value = lanes.load(type, () -> code.lload(source).lload(at).ladd());
        Runnable first = () -> code.lload(to).lload(at).ladd();
        lanes.store(value, type, plus(first, row * size * ConvTile.PITCH));
      }
    }
  }
}
