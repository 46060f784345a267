package dev.cortado.internal.cpu.emit;

import static dev.cortado.DType.FLOAT32;
import static dev.cortado.DType.INT32;

import dev.cortado.internal.cpu.emit.Lanes.Local;
import dev.cortado.internal.ir.Opcode;
import dev.cortado.internal.kernel.CodeLayout;
import java.lang.classfile.CodeBuilder;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * An emitted loop that turns one run of codes into rows of a float32 GEMM panel. Each lane is an
 * output, so the words and the groups must have been transposed.
 */
public abstract class Dequantizer {
  private static final Map<List<Integer>, Dequantizer> CACHE = new ConcurrentHashMap<>();

  Dequantizer() {}

  /** Returns the loop that writes one vector of each row of the tiles' panels. */
  public static Dequantizer of(CodeLayout layout, GemmTiles tiles) {
    return CACHE.computeIfAbsent(
        List.of(layout.bits(), tiles.lanes(), tiles.panelWidth()),
        _ ->
            Bytecode.implement(
                Dequantizer.class,
                "Dequantize_int" + layout.bits(),
                code -> new RunEmitter(code, tiles.lanes()).emit(layout, tiles.panelWidth())));
  }

  /**
   * Writes {@link CodeLayout#RUN} rows. Strides are in bytes.
   *
   * @param count the words of a run. As a constant, it would make the JIT unroll the whole loop.
   * @param columns the scale and offset of each of the run's inputs
   */
  public abstract void run(
      int count, long words, long wordRow, long scales, long offsets, long columns, long panel);

  private static final class RunEmitter extends WordEmitter {
    // The parameters of run.
    private static final int COUNT = 0;
    private static final int WORDS = 1;
    private static final int SCALES = 3;
    private static final int OFFSETS = 4;
    private static final int COLUMNS = 5;
    private static final int PANEL = 6;

    private static final int PAIR = 2 * Float.BYTES;

    RunEmitter(CodeBuilder code, int laneCount) {
      super(code, laneCount);
    }

    void emit(CodeLayout layout, int panelWidth) {
      skipFirstCompiler();
      int rowBytes = panelWidth * Float.BYTES;
      Local mask = integer((1 << layout.bits()) - 1);
      Local scale = load(lanes, FLOAT32, maskedParameter(SCALES, Raw.ADDRESS_MASK), 0);
      Local offset = load(lanes, FLOAT32, maskedParameter(OFFSETS, Raw.ADDRESS_MASK), 0);
      int columns = maskedParameter(COLUMNS, Raw.ADDRESS_MASK);
      int panel = maskedParameter(PANEL, Raw.ADDRESS_MASK);
      loop(
          code.parameterSlot(COUNT),
          CodeLayout.RUN - 1,
          1,
          word -> {
            Local words = load(lanes, INT32, rowAddress(WORDS, word), 0);
            int pairs = at(columns, word, layout.place(1, 0) * PAIR);
            int rows = at(panel, word, layout.place(1, 0) * rowBytes);
            for (int i = 0; i < layout.codesPerWord(); i++) {
              int place = layout.place(0, i);
              Local shifted = shift(Opcode.SHIFT_RIGHT_UNSIGNED, words, i * layout.bits());
              Local codes = lanes.apply(Opcode.CAST, FLOAT32, apply(Opcode.AND, shifted, mask));
              Local weights =
                  apply(
                      Opcode.FMA,
                      apply(Opcode.FMA, codes, scale, offset),
                      repeated(pairs, place * PAIR),
                      repeated(pairs, place * PAIR + Float.BYTES));
              lanes.store(
                  weights,
                  FLOAT32,
                  () -> code.lload(rows).loadConstant((long) place * rowBytes).ladd());
            }
          });
    }
  }
}
