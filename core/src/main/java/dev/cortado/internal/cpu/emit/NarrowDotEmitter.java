package dev.cortado.internal.cpu.emit;

import static dev.cortado.DType.FLOAT32;
import static dev.cortado.DType.INT32;
import static dev.cortado.internal.cpu.emit.NarrowDot.PARTIALS;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.Lanes.Local;
import dev.cortado.internal.ir.Opcode;
import dev.cortado.internal.kernel.CodeLayout;
import java.lang.classfile.CodeBuilder;
import java.util.Arrays;

/** Emits a {@link NarrowDot}. */
final class NarrowDotEmitter extends WordEmitter {
  // The parameters of NarrowDot.run. A row stride follows its address.
  private static final int ROWS = 0;
  private static final int STEPS = 1;
  private static final int WEIGHTS = 2;
  private static final int GROUPS = 4;
  private static final int VECTOR = 6;
  private static final int SUMS = 7;

  /** The bytes of a word for each partial sum. */
  private static final int SLICE = PARTIALS * Integer.BYTES;

  /** Adds the products of one step of a row to its sums. */
  private interface Step {
    void emit(Local[] sums, int step, int weights, int groups, int vector);
  }

  NarrowDotEmitter(CodeBuilder code) {
    super(code, NarrowDot.lanes());
  }

  void emit(CodeLayout layout) {
    int perWord = layout.codesPerWord();
    int slices = CodeLayout.RUN / PARTIALS;
    Local[] masks = new Local[perWord - 1];
    Arrays.setAll(masks, i -> integer(((1 << layout.bits()) - 1) << (i * layout.bits())));
    emitRows(
        2,
        1,
        (sums, step, weights, groups, vector) -> {
          int from = at(weights, step, layout.runBytes());
          int values = at(vector, step, (slices + 1) * SLICE);
          Local[] chains = new Local[2];
          for (int slice = 0; slice < slices / perWord; slice++) {
            Local words = load(lanes, INT32, from, slice * SLICE);
            for (int i = 0; i < perWord; i++) {
              // The highest code is shifted, since a mask would leave it signed.
              Local codes =
                  i < masks.length
                      ? apply(Opcode.AND, words, masks[i])
                      : shift(Opcode.SHIFT_RIGHT_UNSIGNED, words, i * layout.bits());
              Local weight = lanes.apply(Opcode.CAST, FLOAT32, codes);
              Local x = load(lanes, FLOAT32, values, (slice * perWord + i) * SLICE);
              chains[i % 2] =
                  slice == 0 && i < 2
                      ? apply(Opcode.MUL, weight, x)
                      : apply(Opcode.FMA, weight, x, chains[i % 2]);
            }
          }
          int pair =
              at(groups, quotient(step, layout.groupSize() / CodeLayout.RUN), 2 * Float.BYTES);
          addProduct(sums[0], apply(Opcode.ADD, chains), repeated(pair, 0));
          Local total = load(lanes, FLOAT32, values, slices * SLICE);
          addProduct(sums[1], total, repeated(pair, Float.BYTES));
        });
  }

  void emit(DType half) {
    int slices = NarrowDot.HALF_STEP / PARTIALS;
    boolean brain = half == DType.BFLOAT16;
    Local high = integer(0xFFFF_0000);
    Float16Decoder decoder = new Float16Decoder();
    emitRows(
        slices,
        brain ? 1 : 1 / (Float16Decoder.EXCESS * NarrowDot.FLOAT16_FACTOR),
        (sums, step, weights, _, vector) -> {
          int from = at(weights, step, NarrowDot.HALF_STEP * Short.BYTES);
          int values = at(vector, step, slices * SLICE);
          for (int slice = 0; slice < slices; slice += 2) {
            Local words = load(lanes, INT32, from, slice / 2 * SLICE);
            Local even = shift(Opcode.SHIFT_LEFT, words, Short.SIZE);
            addProduct(
                sums[slice],
                brain ? asFloat(even) : decoder.ofHighHalves(even, false),
                load(lanes, FLOAT32, values, slice * SLICE));
            addProduct(
                sums[slice + 1],
                brain ? asFloat(apply(Opcode.AND, words, high)) : decoder.ofHighHalves(words, true),
                load(lanes, FLOAT32, values, (slice + 1) * SLICE));
          }
        });
  }

  /**
   * Widens float16 exactly, in half the operations of {@link NarrowTypes}. Setting the exponent's
   * three new bits turns infinity and NaN into those of float32, and makes all else too large by a
   * constant factor. No float32 subnormal arises, which would be slow.
   */
  private final class Float16Decoder {
    static final float EXCESS = 0x1p112f;

    private final Local ownBits = integer(-1 << 13);
    private final Local newBits = integer(0x7000_0000);
    private final Local leadingOne = integer(0xF000_0000);

    /** The low halves of the words must be 0, unless they are to be cleared. */
    Local ofHighHalves(Local words, boolean clear) {
      Local shifted = shift(Opcode.SHIFT_RIGHT, words, 3);
      Local normal =
          apply(Opcode.OR, clear ? apply(Opcode.AND, shifted, ownBits) : shifted, newBits);
      // A subnormal has no leading 1, and twice the scale. Only for one is this the smaller.
      Local fraction =
          apply(Opcode.SUB, asFloat(normal), asFloat(apply(Opcode.AND, normal, leadingOne)));
      Local subnormal = lanes.apply(Opcode.BITCAST, INT32, apply(Opcode.ADD, fraction, fraction));
      return asFloat(unsignedMin(normal, subnormal));
    }

    private Local unsignedMin(Local a, Local b) {
      if (lanes instanceof VectorLanes vectors) {
        return vectors.lanewise("UMIN", "Associative", a, b);
      }
      Local sign = integer(Integer.MIN_VALUE);
      return apply(
          Opcode.XOR,
          apply(Opcode.MIN, apply(Opcode.XOR, a, sign), apply(Opcode.XOR, b, sign)),
          sign);
    }
  }

  private void emitRows(int accumulators, float factor, Step body) {
    int vector = maskedParameter(VECTOR, Raw.ADDRESS_MASK);
    Local zero = real(0);
    Local scale = real(factor);
    loop(
        code.parameterSlot(ROWS),
        NarrowDot.MAX_ROWS,
        1,
        row -> {
          int weights = rowAddress(WEIGHTS, row);
          int groups = rowAddress(GROUPS, row);
          Local[] sums = accumulators(zero, accumulators);
          loop(
              code.parameterSlot(STEPS),
              Integer.MAX_VALUE,
              1,
              step -> body.emit(sums, step, weights, groups, vector));
          Local sum = Arrays.stream(sums).reduce((a, b) -> apply(Opcode.ADD, a, b)).orElseThrow();
          int to = rowAddress(SUMS, row);
          lanes.store(apply(Opcode.MUL, sum, scale), FLOAT32, () -> code.lload(to));
        });
  }

  private void addProduct(Local sum, Local a, Local b) {
    sum.assign(code, apply(Opcode.FMA, a, b, sum));
  }

  private Local asFloat(Local bits) {
    return lanes.apply(Opcode.BITCAST, FLOAT32, bits);
  }
}
