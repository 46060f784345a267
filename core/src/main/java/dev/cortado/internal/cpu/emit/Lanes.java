package dev.cortado.internal.cpu.emit;

import dev.cortado.DType;
import dev.cortado.internal.ir.Instruction;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.TypeKind;
import java.util.List;

/** Writes the bytecode for operations on a group of elements: one scalar, or one vector. */
sealed interface Lanes permits ScalarLanes, VectorLanes {
  /**
   * A value in a local variable.
   *
   * @param laneType the type itself, except for a vector of bools: the type that was compared
   */
  record Local(int slot, TypeKind kind, DType type, DType laneType) {
    /** Pops the top of the stack into a new local. */
    static Local pop(CodeBuilder code, TypeKind kind, DType type, DType laneType) {
      int slot = code.allocateLocal(kind);
      code.storeLocal(kind, slot);
      return new Local(slot, kind, type, laneType);
    }

    void push(CodeBuilder code) {
      code.loadLocal(kind, slot);
    }

    /** Overwrites this local with another of the same type. */
    void assign(CodeBuilder code, Local value) {
      value.push(code);
      code.storeLocal(kind, slot);
    }
  }

  /** Returns the number of elements in a group. */
  int count();

  /** Loads a group from the address that is pushed; types below four bytes give an int32. */
  Local load(DType stored, Runnable pushAddress);

  /** Stores a group at the address that is pushed; types below four bytes take an int32. */
  void store(Local value, DType stored, Runnable pushAddress);

  /** Repeats a scalar in every lane. */
  Local broadcast(Local scalar);

  /** Counts up from a scalar across the lanes. */
  Local ascending(Local scalar);

  /** Returns one element of a group as a scalar. */
  Local lane(Local group, int index);

  /** Applies an instruction of a lowered program. */
  Local apply(Instruction step, List<Local> operands);
}
