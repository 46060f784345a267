package dev.cortado.internal.cpu.emit;

import static dev.cortado.DType.FLOAT32;
import static dev.cortado.DType.INT32;
import static dev.cortado.internal.kernel.CodeLayout.RUN;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.Lanes.Local;
import dev.cortado.internal.ir.Opcode;
import dev.cortado.internal.kernel.CodeLayout;
import java.lang.classfile.CodeBuilder;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** An emitted loop that turns a row of codes into float32. */
public abstract class Dequantizer {
  private static final Map<List<Object>, Dequantizer> CACHE = new ConcurrentHashMap<>();

  Dequantizer() {}

  public static Dequantizer of(CodeLayout layout) {
    int lanes = Math.max(1, VectorSupport.bits() / Float.SIZE);
    return CACHE.computeIfAbsent(
        List.of(layout, lanes),
        _ ->
            Bytecode.implement(
                Dequantizer.class,
                "Dequantize_int" + layout.bits(),
                code -> new RowEmitter(code, lanes, layout).emit()));
  }

  /**
   * Writes whole runs.
   *
   * @param scales of the columns, like the offsets
   */
  public abstract void run(int runs, long codes, long groups, long scales, long offsets, long to);

  private static final class RowEmitter extends WordEmitter {
    // The parameters of run.
    private static final int RUNS = 0;
    private static final int CODES = 1;
    private static final int GROUPS = 2;
    private static final int SCALES = 3;
    private static final int OFFSETS = 4;
    private static final int TO = 5;

    /** The vectors of a step, of which a run may take several. */
    private static final int MAX_VECTORS = 8;

    private final CodeLayout layout;
    private final Local mask;

    /** There is no vector of four bytes, so four lanes each shift their copy of a word. */
    private final @Nullable Local shifts;

    RowEmitter(CodeBuilder code, int laneCount, CodeLayout layout) {
      super(code, laneCount);
      this.layout = layout;
      mask = integer((1 << layout.bits()) - 1);
      shifts =
          laneCount == Integer.BYTES
              ? shift(Opcode.SHIFT_LEFT, lanes.ascending(scalar.constant(INT32, 0)), 3)
              : null;
    }

    void emit() {
      int halves = Byte.SIZE / layout.bits();
      int bytes = Math.min(RUN, MAX_VECTORS * lanes.count()) / halves;
      int stepsPerRun = layout.runBytes() / bytes;
      code.iload(code.parameterSlot(RUNS)).loadConstant(stepsPerRun).imul();
      loop(
          scalar.pop(INT32).slot(),
          Integer.MAX_VALUE,
          1,
          step -> {
            int from = at(code.parameterSlot(CODES), step, bytes);
            int group = quotient(step, stepsPerRun * (layout.groupSize() / RUN));
            int pair = at(code.parameterSlot(GROUPS), group, 2 * Float.BYTES);
            Local scale = repeated(pair, 0);
            Local offset = repeated(pair, Float.BYTES);
            code.iload(quotient(step, stepsPerRun)).loadConstant(RUN).imul();
            code.iload(step).loadConstant(stepsPerRun - 1).iand().loadConstant(bytes).imul().iadd();
            int first = scalar.pop(INT32).slot();
            int scales = at(code.parameterSlot(SCALES), first, Float.BYTES);
            int offsets = at(code.parameterSlot(OFFSETS), first, Float.BYTES);
            int to = at(code.parameterSlot(TO), first, Float.BYTES);
            for (int i = 0; i < bytes; i += lanes.count()) {
              Local loaded = bytesAt(from, i);
              for (int half = 0; half < halves; half++) {
                Local bits = half == 0 ? loaded : shift(Opcode.SHIFT_RIGHT_UNSIGNED, loaded, 4);
                Local codes = lanes.apply(Opcode.CAST, FLOAT32, apply(Opcode.AND, bits, mask));
                int place = (i + half * RUN / 2) * Float.BYTES;
                Local weights =
                    apply(
                        Opcode.FMA,
                        apply(Opcode.FMA, codes, scale, offset),
                        load(lanes, FLOAT32, scales, place),
                        load(lanes, FLOAT32, offsets, place));
                lanes.store(
                    weights, FLOAT32, () -> code.lload(to).loadConstant((long) place).ladd());
              }
            }
          });
    }

    /** Returns a byte in the lowest bits of each lane. */
    private Local bytesAt(int address, int offset) {
      return shifts != null && lanes instanceof VectorLanes vectors
          ? vectors.lanewise(
              "LSHR", "Binary", lanes.broadcast(load(scalar, INT32, address, offset)), shifts)
          : load(lanes, DType.UINT8, address, offset);
    }
  }
}
