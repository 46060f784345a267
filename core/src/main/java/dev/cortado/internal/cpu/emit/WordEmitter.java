package dev.cortado.internal.cpu.emit;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.Lanes.Local;
import dev.cortado.internal.ir.Instruction;
import dev.cortado.internal.ir.Opcode;
import java.lang.classfile.CodeBuilder;
import java.util.List;

/** The shorthand of the loops that take words of narrow weights apart. */
abstract class WordEmitter extends Emitter {
  /** The slot of a 0 that the JIT cannot know. */
  private final int zero;

  /** The method's first parameter must be a count. */
  WordEmitter(CodeBuilder code, int laneCount) {
    super(code, laneCount);
    skipFirstCompiler();
    code.iload(code.parameterSlot(0)).loadConstant(Integer.SIZE - 1).iushr();
    zero = scalar.pop(DType.INT32).slot();
  }

  /** Returns a value that stays in a register. C2 would load a constant again at each use. */
  Local integer(int value) {
    code.iload(zero).loadConstant(value).ixor();
    return lanes.broadcast(scalar.pop(DType.INT32));
  }

  Local real(float value) {
    return lanes.apply(Opcode.BITCAST, DType.FLOAT32, integer(Float.floatToRawIntBits(value)));
  }

  /** Applies an operation whose result has the type of its operands. */
  Local apply(Opcode opcode, Local... operands) {
    return lanes.apply(opcode, operands[0].type(), operands);
  }

  Local shift(Opcode opcode, Local words, int count) {
    return lanes.apply(new Instruction(opcode, DType.INT32, List.of(), count), List.of(words));
  }

  /** Loads from some bytes past the address in a slot. */
  Local load(Lanes group, DType type, int address, int offset) {
    return group.load(type, () -> code.lload(address).loadConstant((long) offset).ladd());
  }

  /** Returns the slot of an index divided by a power of two. */
  int quotient(int index, int divisor) {
    code.iload(index).loadConstant(Integer.numberOfTrailingZeros(divisor)).ishr();
    return scalar.pop(DType.INT32).slot();
  }

  /** Loads one float into every lane. */
  Local repeated(int address, int offset) {
    return lanes.broadcast(load(scalar, DType.FLOAT32, address, offset));
  }

  /**
   * Returns the slot of {@code start + index * stride}, given the slots of the first two. Without
   * the mask, C2 splits the loop to remove its bounds checks, which costs as much as a short row.
   */
  int at(int start, int index, int stride) {
    code.iload(index).i2l().loadConstant((long) stride).lmul().lload(start).ladd();
    return popMasked(Raw.ADDRESS_MASK);
  }
}
