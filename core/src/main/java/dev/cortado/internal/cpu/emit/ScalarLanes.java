package dev.cortado.internal.cpu.emit;

import static java.lang.constant.ConstantDescs.CD_Double;
import static java.lang.constant.ConstantDescs.CD_Float;
import static java.lang.constant.ConstantDescs.CD_VarHandle;
import static java.lang.constant.ConstantDescs.CD_double;
import static java.lang.constant.ConstantDescs.CD_long;
import static java.lang.constant.ConstantDescs.CD_void;

import dev.cortado.DType;
import dev.cortado.internal.ir.Instruction;
import dev.cortado.internal.ir.Interpreter;
import dev.cortado.internal.ir.Opcode;
import dev.cortado.internal.ir.Scalars;
import dev.cortado.internal.ir.Types;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.OperatorInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

/** Bytecode for one element at a time. A bool is an int that is 0 or 1. */
record ScalarLanes(CodeBuilder code) implements Lanes {
  private static final ClassDesc MATH = ClassDesc.of("java.lang.Math");
  private static final ClassDesc LAYOUT = ClassDesc.of("java.lang.foreign.ValueLayout");

  /**
   * Emitted code finds these by {@link TypeKind} name. C1 inlines an access through a constant
   * handle, which is four times as fast as a segment's own methods.
   */
  static final class Handles {
    static final VarHandle BYTE = ValueLayout.JAVA_BYTE.varHandle();
    static final VarHandle SHORT = ValueLayout.JAVA_SHORT_UNALIGNED.varHandle();
    static final VarHandle INT = ValueLayout.JAVA_INT_UNALIGNED.varHandle();
    static final VarHandle LONG = ValueLayout.JAVA_LONG_UNALIGNED.varHandle();
    static final VarHandle FLOAT = ValueLayout.JAVA_FLOAT_UNALIGNED.varHandle();
    static final VarHandle DOUBLE = ValueLayout.JAVA_DOUBLE_UNALIGNED.varHandle();

    private Handles() {}
  }

  /** Returns the primitive that holds a type's bits in memory. */
  static TypeKind primitive(DType stored) {
    return switch (stored.bytes()) {
      case 1 -> TypeKind.BYTE;
      case 2 -> TypeKind.SHORT;
      case 4 -> stored.isFloat() ? TypeKind.FLOAT : TypeKind.INT;
      default -> stored.isFloat() ? TypeKind.DOUBLE : TypeKind.LONG;
    };
  }

  /** Returns Int, Float and so on, as in the JDK's class names. */
  static String capitalized(TypeKind kind) {
    return kind.name().charAt(0) + kind.name().substring(1).toLowerCase(Locale.ROOT);
  }

  @Override
  public int count() {
    return 1;
  }

  @Override
  public Local load(DType stored, Runnable pushAddress) {
    ClassDesc second = pushLocation(stored, pushAddress);
    access("get", MethodTypeDesc.of(primitive(stored).upperBound(), second, CD_long));
    return pop(stored.bytes() < 4 ? DType.INT32 : stored);
  }

  @Override
  public void store(Local value, DType stored, Runnable pushAddress) {
    ClassDesc second = pushLocation(stored, pushAddress);
    TypeKind kind = primitive(stored);
    value.push(code);
    code.conversion(value.kind(), kind);
    access("set", MethodTypeDesc.of(CD_void, second, CD_long, kind.upperBound()));
  }

  /** Pushes a segment, a layout and an address, or for C1 a handle, a segment and an address. */
  private ClassDesc pushLocation(DType stored, Runnable pushAddress) {
    TypeKind kind = primitive(stored);
    ClassDesc second;
    if (JitFeatures.HAS_C2) {
      second = LAYOUT.nested("Of" + capitalized(kind));
      Bytecode.pushSegment(code);
      code.getstatic(LAYOUT, "JAVA_" + kind + (kind == TypeKind.BYTE ? "" : "_UNALIGNED"), second);
    } else {
      second = Bytecode.SEGMENT;
      code.getstatic(ClassDesc.of(Handles.class.getName()), kind.name(), CD_VarHandle);
      Bytecode.pushSegment(code);
    }
    pushAddress.run();
    Bytecode.checkAddress(code, stored.bytes());
    return second;
  }

  private void access(String method, MethodTypeDesc type) {
    if (JitFeatures.HAS_C2) {
      code.invokeinterface(Bytecode.SEGMENT, method, type);
    } else {
      code.invokevirtual(CD_VarHandle, method, type);
    }
  }

  @Override
  public Local broadcast(Local scalar) {
    return scalar;
  }

  @Override
  public Local ascending(Local scalar) {
    return scalar;
  }

  @Override
  public Local lane(Local group, int index) {
    return group;
  }

  Local pop(DType type) {
    return Local.pop(code, primitive(type).asLoadable(), type, type);
  }

  /** Puts a value in the encoding of {@link Scalars} into a new local. */
  Local constant(DType type, long value) {
    switch (primitive(type)) {
      case FLOAT -> code.loadConstant((float) Scalars.toDouble(value));
      case DOUBLE -> code.loadConstant(Scalars.toDouble(value));
      case LONG -> code.loadConstant(value);
      default -> code.loadConstant((int) value);
    }
    return pop(type);
  }

  @Override
  public Local apply(Instruction step, List<Local> operands) {
    Opcode opcode = step.opcode();
    if (opcode == Opcode.CONSTANT) {
      return constant(step.type(), step.immediate());
    }
    Local first = operands.getFirst();
    switch (opcode) {
      case SELECT -> {
        first.push(code);
        code.ifThenElse(operands.get(1)::push, operands.get(2)::push);
      }
      case ROTATE_LEFT -> {
        // C2 would not inline rotateLeft outside a hot loop.
        first.push(code);
        shift(first.kind(), "SHL", (int) step.immediate());
        first.push(code);
        shift(first.kind(), "USHR", (int) -step.immediate());
        typed(first.kind(), "OR");
      }
      case SQRT -> callOnDoubles(MATH, "sqrt", operands);
      case POW -> callOnDoubles(ClassDesc.of(Interpreter.class.getName()), "pow", operands);
      default -> {
        operands.forEach(operand -> operand.push(code));
        operate(step, first.type(), first.kind());
      }
    }
    return pop(step.type());
  }

  private void operate(Instruction step, DType type, TypeKind kind) {
    Opcode opcode = step.opcode();
    int count = (int) step.immediate();
    switch (opcode) {
      case CAST -> code.conversion(kind, primitive(step.type()));
      case BITCAST -> bitcast(type);
      case NEG, ADD, SUB, MUL, DIV, REM, AND, OR, XOR -> typed(kind, opcode.name());
      case ABS, MIN, MAX, FMA ->
          code.invokestatic(
              MATH,
              opcode.name().toLowerCase(Locale.ROOT),
              uniform(kind.upperBound(), opcode.arity()));
      case NOT -> {
        code.loadConstant(type == DType.BOOL ? 1 : -1).conversion(TypeKind.INT, kind);
        typed(kind, "XOR");
      }
      case SHIFT_LEFT -> shift(kind, "SHL", count);
      case SHIFT_RIGHT -> shift(kind, "SHR", count);
      case SHIFT_RIGHT_UNSIGNED -> shift(kind, "USHR", count);
      case EQ, NE, LT, LE -> compare(opcode, kind);
      default -> throw new IllegalArgumentException(opcode + " should have been lowered");
    }
  }

  private void shift(TypeKind kind, String name, int count) {
    code.loadConstant(count);
    typed(kind, name);
  }

  /** Emits a typed JVM instruction, such as FADD for float and "ADD". */
  private void typed(TypeKind kind, String name) {
    code.with(
        OperatorInstruction.of(java.lang.classfile.Opcode.valueOf(kind.name().charAt(0) + name)));
  }

  private void bitcast(DType from) {
    TypeKind source = primitive(from);
    TypeKind target = primitive(Types.sameWidth(from));
    String sourceName = source.name().toLowerCase(Locale.ROOT);
    code.invokestatic(
        from.bytes() == 4 ? CD_Float : CD_Double,
        from.isFloat()
            ? sourceName + "ToRaw" + capitalized(target) + "Bits"
            : sourceName + "BitsTo" + capitalized(target),
        MethodTypeDesc.of(target.upperBound(), source.upperBound()));
  }

  private void compare(Opcode opcode, TypeKind kind) {
    if (kind != TypeKind.INT) {
      // CMPG gives 1 for NaN, which makes every comparison but NE false.
      typed(kind, kind == TypeKind.LONG ? "CMP" : "CMPG");
    }
    Label holds = code.newLabel();
    Label end = code.newLabel();
    String branch = (kind == TypeKind.INT ? "IF_ICMP" : "IF") + opcode.name();
    code.branch(java.lang.classfile.Opcode.valueOf(branch), holds).iconst_0().goto_(end);
    code.labelBinding(holds).iconst_1().labelBinding(end);
  }

  private void callOnDoubles(ClassDesc owner, String name, List<Local> operands) {
    for (Local operand : operands) {
      operand.push(code);
      code.conversion(operand.kind(), TypeKind.DOUBLE);
    }
    code.invokestatic(owner, name, uniform(CD_double, operands.size()));
    code.conversion(TypeKind.DOUBLE, operands.getFirst().kind());
  }

  private static MethodTypeDesc uniform(ClassDesc type, int arity) {
    return MethodTypeDesc.of(type, Collections.nCopies(arity, type));
  }
}
