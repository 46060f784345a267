package dev.cortado.internal.cpu.emit;

import static dev.cortado.DType.FLOAT32;
import static dev.cortado.DType.INT32;

import dev.cortado.internal.cpu.emit.ColumnKernel.Role;
import dev.cortado.internal.cpu.emit.Lanes.Local;
import dev.cortado.internal.ir.Expr;
import dev.cortado.internal.ir.Opcode;
import java.util.function.BiFunction;

/**
 * Ways to hold some float32 values exactly in 16 bits, which are quick to undo. Each step of {@link
 * #STEP} values is half as many words: its first half in their high bits, and its second in their
 * low bits.
 */
public enum ShortFloats {
  /** The values of bfloat16. */
  WIDE_RANGE(0, 0),

  /** The values of float16 below 128, scaled so that none is subnormal, which would be slow. */
  PRECISE(3, 102);

  public static final int STEP = 32;

  private static final int SIGN = 0x8000_0000;
  private static final int FRACTION_BITS = 23;

  /** How many high bits of the exponent are left out, once the excess is subtracted from it. */
  private final int dropped;

  private final int excess;
  private final int mask;

  ShortFloats(int dropped, int excess) {
    this.dropped = dropped;
    this.excess = excess;
    mask = SIGN | 0x7FFF_0000 >> dropped;
  }

  /**
   * Returns the loop over steps from (first halves, second halves, faults) to (words, faults). A
   * fault is a set bit, which means that some value does not fit.
   */
  public ColumnKernel encoder() {
    return ColumnKernel.of(
        this,
        d -> {
          Expr first = d.input(Role.ELEMENT, INT32);
          Expr second = d.input(Role.ELEMENT, INT32);
          d.store(encode(first).or(encode(second).shiftRightUnsigned(Short.SIZE)), INT32);
          d.carry(d.input(Role.CARRIED, INT32).or(faults(first)).or(faults(second)));
        });
  }

  private Expr scaledSize(Expr bits) {
    Expr size = bits.and(bits.constant(~SIGN));
    return size.eq(0).select(size, size.sub(excess << FRACTION_BITS));
  }

  private Expr encode(Expr bits) {
    return scaledSize(bits).shiftLeft(dropped).or(bits.and(bits.constant(SIGN)));
  }

  private Expr faults(Expr bits) {
    Expr size = bits.and(bits.constant(~SIGN));
    Expr tiny = size.ne(0).and(size.lt((excess + 1) << FRACTION_BITS));
    return tiny.select(size, scaledSize(bits).and(bits.constant(~mask)));
  }

  /** Emits the constants, and returns what decodes the high or else the low halves of words. */
  BiFunction<Local, Boolean, Local> decoder(WordEmitter out) {
    Local bits = out.integer(mask);
    Local factor = out.real(Math.scalb(1f, excess));
    return (words, high) -> {
      Local top = high ? words : out.shift(Opcode.SHIFT_LEFT, words, Short.SIZE);
      if (dropped == 0) {
        return out.lanes.apply(
            Opcode.BITCAST, FLOAT32, high ? out.apply(Opcode.AND, top, bits) : top);
      }
      Local placed = out.apply(Opcode.AND, out.shift(Opcode.SHIFT_RIGHT, top, dropped), bits);
      return out.apply(Opcode.MUL, out.lanes.apply(Opcode.BITCAST, FLOAT32, placed), factor);
    };
  }
}
