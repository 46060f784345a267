package dev.cortado.internal.cpu.emit;

import static dev.cortado.internal.cpu.emit.ScalarLanes.primitive;
import static java.lang.constant.ConstantDescs.CD_Class;
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_boolean;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_long;
import static java.lang.constant.ConstantDescs.CD_void;

import dev.cortado.DType;
import dev.cortado.internal.ir.Instruction;
import dev.cortado.internal.ir.Opcode;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Locale;

/**
 * Bytecode for the Vector API. Every type has the same number of lanes, so narrower types use
 * shorter vectors. A bool is a mask.
 */
record VectorLanes(CodeBuilder code, int count) implements Lanes {
  private static final String PACKAGE = "jdk.incubator.vector";
  private static final ClassDesc VECTOR = ClassDesc.of(PACKAGE, "Vector");
  private static final ClassDesc MASK = ClassDesc.of(PACKAGE, "VectorMask");
  private static final ClassDesc SPECIES = ClassDesc.of(PACKAGE, "VectorSpecies");
  private static final ClassDesc OPERATORS = ClassDesc.of(PACKAGE, "VectorOperators");
  private static final ClassDesc ORDER = ClassDesc.of("java.nio.ByteOrder");

  /** Tells whether an instruction compiles to vector instructions on every common processor. */
  static boolean supports(Instruction step, DType operandType) {
    if (step.opcode() == Opcode.CAST && step.type().isFloat() != operandType.isFloat()) {
      return operandType == DType.INT32;
    }
    return switch (step.opcode()) {
      case POW, REM -> false;
      case DIV -> operandType.isFloat();
      default -> true;
    };
  }

  @Override
  public Local load(DType stored, Runnable pushAddress) {
    pushSpecies(stored);
    pushLocation(stored, pushAddress);
    ClassDesc owner = vectorOf(stored);
    code.invokestatic(
        owner,
        "fromMemorySegment",
        MethodTypeDesc.of(owner, SPECIES, Bytecode.SEGMENT, CD_long, ORDER));
    if (stored.bytes() >= 4) {
      return pop(stored);
    }
    pinVector(stored);
    convert(stored, DType.INT32);
    return pop(DType.INT32);
  }

  @Override
  public void store(Local value, DType stored, Runnable pushAddress) {
    value.push(code);
    if (stored.bytes() < 4) {
      convert(DType.INT32, stored);
      pinVector(stored);
    }
    pushLocation(stored, pushAddress);
    call(vectorOf(stored), "intoMemorySegment", CD_void, Bytecode.SEGMENT, CD_long, ORDER);
  }

  private void pushLocation(DType stored, Runnable pushAddress) {
    Bytecode.pushSegment(code);
    pushAddress.run();
    Bytecode.checkAddress(code, (long) count * stored.bytes());
    code.getstatic(ORDER, ByteOrder.nativeOrder().toString(), ORDER);
  }

  @Override
  public Local broadcast(Local scalar) {
    DType type = scalar.type();
    pushSpecies(type == DType.BOOL ? DType.INT32 : type);
    scalar.push(code);
    if (type == DType.BOOL) {
      code.invokeinterface(SPECIES, "maskAll", MethodTypeDesc.of(MASK, CD_boolean));
      return popMask(DType.INT32);
    }
    ClassDesc owner = vectorOf(type);
    code.invokestatic(
        owner, "broadcast", MethodTypeDesc.of(owner, SPECIES, scalar.kind().upperBound()));
    return pop(type);
  }

  @Override
  public Local ascending(Local scalar) {
    broadcast(scalar).push(code);
    code.iconst_1();
    call(vectorOf(scalar.type()), "addIndex", vectorOf(scalar.type()), CD_int);
    return pop(scalar.type());
  }

  @Override
  public Local lane(Local group, int index) {
    TypeKind kind = primitive(group.type());
    group.push(code);
    code.loadConstant(index);
    call(vectorOf(group.type()), "lane", kind.upperBound(), CD_int);
    return Local.pop(code, kind, group.type(), group.type());
  }

  @Override
  public Local apply(Instruction step, List<Local> operands) {
    Opcode opcode = step.opcode();
    Local first = operands.getFirst();
    if (first.type() == DType.BOOL) {
      return applyToMask(step, operands);
    }
    ClassDesc owner = vectorOf(first.type());
    first.push(code);
    switch (opcode) {
      case CAST -> convert(first.type(), step.type());
      case BITCAST ->
          call(
              VECTOR,
              "reinterpretAs" + ScalarLanes.capitalized(primitive(step.type())) + "s",
              vectorOf(step.type()));
      case NEG, ABS, SQRT, NOT ->
          call(owner, "lanewise", owner, pushOperator(opcode.name(), "Unary"));
      case SHIFT_LEFT -> shift(first, "LSHL", step);
      case SHIFT_RIGHT -> shift(first, "ASHR", step);
      case SHIFT_RIGHT_UNSIGNED -> shift(first, "LSHR", step);
      case ROTATE_LEFT -> shift(first, "ROL", step);
      case SUB, DIV -> combine(owner, opcode.name(), "Binary", operands.get(1));
      case ADD, MUL, MIN, MAX, AND, OR, XOR ->
          combine(owner, opcode.name(), "Associative", operands.get(1));
      case FMA -> {
        ClassDesc operator = pushOperator("FMA", "Ternary");
        operands.get(1).push(code);
        operands.get(2).push(code);
        call(owner, "lanewise", owner, operator, VECTOR, VECTOR);
      }
      case EQ, NE, LT, LE -> {
        ClassDesc operator = pushOperator(opcode.name(), "Comparison");
        operands.get(1).push(code);
        call(owner, "compare", MASK, operator, VECTOR);
        return popMask(first.type());
      }
      default -> throw new IllegalArgumentException(opcode + " has no vector form");
    }
    return pop(step.type());
  }

  /** Returns {@code values[indices[i]]} in lane i. */
  Local permute(Local values, Local indices) {
    indices.push(code);
    values.push(code);
    call(vectorOf(values.type()), "selectFrom", vectorOf(values.type()), VECTOR);
    return pop(values.type());
  }

  /** Applies an operator of {@code VectorOperators} that the IR lacks, by its name and type. */
  Local lanewise(String name, String kind, Local a, Local b) {
    a.push(code);
    combine(vectorOf(a.type()), name, kind, b);
    return pop(a.type());
  }

  private Local applyToMask(Instruction step, List<Local> operands) {
    Local mask = operands.getFirst();
    if (step.opcode() == Opcode.SELECT) {
      operands.get(2).push(code);
      operands.get(1).push(code);
      pushMask(mask, step.type());
      call(vectorOf(step.type()), "blend", vectorOf(step.type()), VECTOR, MASK);
      return pop(step.type());
    }
    mask.push(code);
    if (step.opcode() == Opcode.NOT) {
      call(MASK, "not", MASK);
    } else {
      pushMask(operands.get(1), mask.laneType());
      call(MASK, step.opcode().name().toLowerCase(Locale.ROOT), MASK, MASK);
    }
    return popMask(mask.laneType());
  }

  private void pushMask(Local mask, DType laneType) {
    mask.push(code);
    if (mask.laneType() != laneType) {
      pushSpecies(laneType);
      call(MASK, "cast", MASK, SPECIES);
      pinClass(laneType, "maskType", MASK);
    }
  }

  private void combine(ClassDesc owner, String name, String kind, Local second) {
    pushOperator(name, kind);
    second.push(code);
    call(owner, "lanewise", owner, OPERATORS.nested("Binary"), VECTOR);
  }

  private void shift(Local value, String name, Instruction step) {
    ClassDesc owner = vectorOf(value.type());
    ClassDesc operator = pushOperator(name, "Binary");
    TypeKind kind = primitive(value.type());
    code.loadConstant((int) step.immediate()).conversion(TypeKind.INT, kind);
    call(owner, "lanewise", owner, operator, kind.upperBound());
  }

  private void convert(DType from, DType to) {
    String name = primitive(from).name().charAt(0) + "2" + primitive(to).name().charAt(0);
    ClassDesc operator = pushOperator(name, "Conversion");
    pushSpecies(to);
    code.iconst_0();
    call(VECTOR, "convertShape", VECTOR, operator, SPECIES, CD_int);
  }

  private ClassDesc pushOperator(String name, String kind) {
    ClassDesc type = OPERATORS.nested(kind);
    code.getstatic(OPERATORS, name, type);
    return type;
  }

  private void pushSpecies(DType stored) {
    code.getstatic(vectorOf(stored), "SPECIES_" + count * stored.bytes() * 8, SPECIES);
  }

  private void call(ClassDesc owner, String name, ClassDesc result, ClassDesc... parameters) {
    code.invokevirtual(owner, name, MethodTypeDesc.of(result, parameters));
  }

  /**
   * Casts the value on the stack to its exact class. The JIT would otherwise rely on type profiles
   * that all kernels share, and box vectors once two vector lengths are in use.
   */
  private void pinClass(DType stored, String classGetter, ClassDesc declared) {
    pushSpecies(stored);
    code.invokeinterface(SPECIES, classGetter, MethodTypeDesc.of(CD_Class)).swap();
    call(CD_Class, "cast", CD_Object, CD_Object);
    code.checkcast(declared);
  }

  private void pinVector(DType stored) {
    pinClass(stored, "vectorType", vectorOf(stored));
  }

  private Local pop(DType type) {
    pinVector(type);
    return Local.pop(code, TypeKind.REFERENCE, type, type);
  }

  private Local popMask(DType laneType) {
    pinClass(laneType, "maskType", MASK);
    return Local.pop(code, TypeKind.REFERENCE, DType.BOOL, laneType);
  }

  private static ClassDesc vectorOf(DType stored) {
    return ClassDesc.of(PACKAGE, ScalarLanes.capitalized(primitive(stored)) + "Vector");
  }
}
