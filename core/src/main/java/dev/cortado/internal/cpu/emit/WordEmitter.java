package dev.cortado.internal.cpu.emit;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.Lanes.Local;
import dev.cortado.internal.ir.Instruction;
import dev.cortado.internal.ir.Opcode;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.TypeKind;
import java.util.List;

/** The shorthand of the loops that take words of narrow weights apart. */
abstract class WordEmitter extends Emitter {
  WordEmitter(CodeBuilder code, int laneCount) {
    super(code, laneCount);
  }

  Local integer(int value) {
    return lanes.broadcast(scalar.constant(DType.INT32, value));
  }

  Local real(float value) {
    code.loadConstant(value);
    return lanes.broadcast(scalar.pop(DType.FLOAT32));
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

  /** Loads one float into every lane. */
  Local repeated(int address, int offset) {
    return lanes.broadcast(load(scalar, DType.FLOAT32, address, offset));
  }

  /** Returns the slot of {@code start + index * stride}, given the slots of the first two. */
  int at(int start, int index, int stride) {
    int slot = code.allocateLocal(TypeKind.LONG);
    code.iload(index).i2l().loadConstant((long) stride).lmul().lload(start).ladd().lstore(slot);
    return slot;
  }
}
