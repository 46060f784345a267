package dev.cortado.internal.cpu.emit;

import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.MTD_void;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.Lanes.Local;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.function.IntConsumer;

/** Writes the body of one emitted method. A slot is the number of a local variable. */
abstract class Emitter {
  final CodeBuilder code;
  final ScalarLanes scalar;

  /** Vector operations, or scalar ones if there is one lane. */
  final Lanes lanes;

  Emitter(CodeBuilder code, int laneCount) {
    this.code = code;
    scalar = new ScalarLanes(code);
    lanes = laneCount == 1 ? scalar : new VectorLanes(code, laneCount);
  }

  /**
   * Makes a method go from the interpreter straight to C2, if there is one.
   *
   * <p>C1 inlines the whole Vector API without removing its cost. That takes a third of a second,
   * and C1 can run out of registers between its two tiers, which leaves the method slow for good.
   * C1 bails out at once on an exception handler that normal flow also reaches, while C2 removes
   * the handler as dead code.
   */
  void skipFirstCompiler() {
    if (!JitFeatures.HAS_C2) {
      return;
    }
    Label start = code.newBoundLabel();
    code.aconst_null();
    Label handler = code.newBoundLabel();
    code.pop().exceptionCatchAll(start, handler, handler);
  }

  /** Writes {@code for (i = 0; i < (count & mask); i += step)}; the body is given i's slot. */
  void loop(int countSlot, int mask, int step, IntConsumer body) {
    int index = code.allocateLocal(TypeKind.INT);
    Label start = code.newLabel();
    Label end = code.newLabel();
    code.iload(countSlot).loadConstant(mask).iand().istore(countSlot).iconst_0().istore(index);
    code.labelBinding(start).iload(index).iload(countSlot).if_icmpge(end);
    body.accept(index);
    code.iinc(index, step).goto_(start).labelBinding(end);
  }

  /** Pops a long, masks it so that the JIT knows its range, and returns its new slot. */
  int popMasked(long mask) {
    int slot = code.allocateLocal(TypeKind.LONG);
    code.loadConstant(mask).land().lstore(slot);
    return slot;
  }

  /** Copies a long parameter to a new slot, as {@link #popMasked} does. */
  int maskedParameter(int parameter, long mask) {
    code.lload(code.parameterSlot(parameter));
    return popMasked(mask);
  }

  /** Returns the slot of a row's address. The row stride is the parameter after the given one. */
  int rowAddress(int parameter, int row) {
    code.lload(code.parameterSlot(parameter + 1)).iload(row).i2l().lmul();
    code.lload(code.parameterSlot(parameter)).ladd();
    return popMasked(Raw.ADDRESS_MASK);
  }

  /**
   * Emits a barrier that C2 cannot move loads across. Pops two longs that are almost never equal.
   *
   * <p>A branch that is never taken becomes an uncommon trap, where every variable must be up to
   * date. It costs a tight loop a few percent.
   */
  void keepOrder() {
    Label usual = code.newLabel();
    code.lcmp().ifne(usual);
    code.invokestatic(ClassDesc.of(Thread.class.getName()), "onSpinWait", MTD_void);
    code.labelBinding(usual);
  }

  /** Returns new locals that all start with one value. */
  Local[] accumulators(Local initial, int count) {
    Local[] locals = new Local[count];
    for (int i = 0; i < count; i++) {
      initial.push(code);
      locals[i] = Local.pop(code, initial.kind(), initial.type(), initial.type());
    }
    return locals;
  }

  /**
   * Returns the slot of the byte offset of the vector that starts at an index in a short row. The
   * last vector overlaps the one before, so that nothing past the row is touched.
   */
  int overlappingOffset(int indexSlot, int lengthSlot, DType type) {
    code.iload(indexSlot).iload(lengthSlot).loadConstant(lanes.count()).isub();
    code.invokestatic(
        ClassDesc.of(Math.class.getName()), "min", MethodTypeDesc.of(CD_int, CD_int, CD_int));
    code.i2l().loadConstant((long) type.bytes()).lmul();
    return popMasked(Integer.MAX_VALUE);
  }

  /** Returns the slot of an address in a table of longs, plus a parameter. */
  int tableEntry(Runnable pushTable, long index, int parameter) {
    scalar.load(DType.INT64, plus(pushTable, index * Long.BYTES)).push(code);
    code.lload(code.parameterSlot(parameter)).ladd();
    return popMasked(Raw.ADDRESS_MASK);
  }

  /** Returns an action that pushes an address some bytes further on. */
  Runnable plus(Runnable pushAddress, long bytes) {
    return () -> {
      pushAddress.run();
      code.loadConstant(bytes).ladd();
    };
  }

  /** Returns an action that pushes the address of a row's n-th vector. */
  Runnable vectorAt(DType type, Runnable pushRow, long vector) {
    return plus(pushRow, vector * lanes.count() * type.bytes());
  }

  Local loadVector(DType type, Runnable pushRow, int vector) {
    return lanes.load(type, vectorAt(type, pushRow, vector));
  }
}
