package dev.cortado.internal.cpu.emit;

import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_long;
import static java.lang.constant.ConstantDescs.CD_void;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;

import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.function.Consumer;

/** Writes a kernel's class: its {@code run} method, and around that what {@link WarmUp} needs. */
final class KernelClass {
  private static final ClassDesc WARM_UP = ClassDesc.of(WarmUp.class.getName());
  private static final ClassDesc KERNEL = ClassDesc.of(WarmUp.Kernel.class.getName());
  private static final ClassDesc SYSTEM = ClassDesc.of(System.class.getName());
  private static final String MODE = "mode";
  private static final String WARM_UP_FIELD = "warmUp";

  /** Later versions need stack maps, and computing those occupies the JIT while kernels wait. */
  private static final int WITHOUT_STACK_MAPS = ClassFile.JAVA_5_VERSION;

  /** Also more than C2 inlines, so a kernel is compiled once, and not again into its callers. */
  static final int PADDING_BYTES = 400;

  // Not 0 and 1, which C2 would compute without a branch.
  private static final int OPEN = 2;
  private static final int SHUT = 5;

  private final ClassDesc self;
  private final ClassDesc parent;
  private final MethodTypeDesc run;
  private final Consumer<CodeBuilder> body;

  KernelClass(ClassDesc self, ClassDesc parent, MethodTypeDesc run, Consumer<CodeBuilder> body) {
    this.self = self;
    this.parent = parent;
    this.run = run;
    this.body = body;
  }

  byte[] bytes() {
    return ClassFile.of(ClassFile.StackMapsOption.DROP_STACK_MAPS).build(self, this::members);
  }

  private void members(ClassBuilder builder) {
    MethodTypeDesc ofInt = MethodTypeDesc.of(CD_void, CD_int);
    builder
        .withVersion(WITHOUT_STACK_MAPS, 0)
        .withFlags(ClassFile.ACC_FINAL)
        .withSuperclass(parent)
        .withInterfaceSymbols(KERNEL)
        .withField(MODE, CD_int, ClassFile.ACC_PRIVATE)
        .withField(WARM_UP_FIELD, WARM_UP, ClassFile.ACC_PRIVATE | ClassFile.ACC_FINAL)
        .withMethodBody(INIT_NAME, MethodTypeDesc.of(CD_void, WARM_UP), 0, this::constructor)
        .withMethodBody("run", run, ClassFile.ACC_PUBLIC, this::run)
        .withMethodBody(MODE, MethodTypeDesc.of(CD_int), ClassFile.ACC_PUBLIC, this::mode)
        .withMethodBody("setMode", ofInt, ClassFile.ACC_PUBLIC, this::setMode)
        .withMethodBody("repeat", ofInt, ClassFile.ACC_PUBLIC, this::repeat);
  }

  private void constructor(CodeBuilder code) {
    code.aload(0).invokespecial(parent, INIT_NAME, MTD_void);
    code.aload(0).aload(1).putfield(self, WARM_UP_FIELD, WARM_UP).return_();
  }

  private void mode(CodeBuilder code) {
    code.aload(0).getfield(self, MODE, CD_int).ireturn();
  }

  private void setMode(CodeBuilder code) {
    code.aload(0).iload(1).putfield(self, MODE, CD_int).return_();
  }

  /** Each mode returns by itself, since a value that outlived the body would cost it a register. */
  private void run(CodeBuilder code) {
    int mode = code.allocateLocal(TypeKind.INT);
    Label notBody = code.newLabel();
    Label notTimed = code.newLabel();
    Label end = code.newLabel();
    code.aload(0).getfield(self, MODE, CD_int).istore(mode).iload(mode);
    callGate(code).loadConstant(OPEN).if_icmpne(notBody);
    body.accept(code);
    code.return_();
    code.labelBinding(notBody).iload(mode).loadConstant(WarmUp.TIMED).if_icmpne(notTimed);
    timedCall(code);
    code.return_();
    code.labelBinding(notTimed).iload(mode).loadConstant(WarmUp.PADDING).if_icmpne(end);
    for (int i = 0; i < PADDING_BYTES; i++) {
      code.nop();
    }
    code.labelBinding(end).return_();
  }

  /**
   * Writes {@code warmUp.afterCall(this, start)}, with {@code warmUp.untimed.run(...)} before it.
   */
  private void timedCall(CodeBuilder code) {
    code.aload(0).getfield(self, WARM_UP_FIELD, WARM_UP).aload(0);
    code.invokestatic(SYSTEM, "nanoTime", MethodTypeDesc.of(CD_long));
    code.aload(0).getfield(self, WARM_UP_FIELD, WARM_UP);
    code.getfield(WARM_UP, "untimed", KERNEL).checkcast(self);
    for (int i = 0; i < run.parameterCount(); i++) {
      code.loadLocal(TypeKind.from(run.parameterType(i)), code.parameterSlot(i));
    }
    code.invokevirtual(self, "run", run);
    code.invokevirtual(WARM_UP, "afterCall", MethodTypeDesc.of(CD_void, KERNEL, CD_long));
  }

  /**
   * Decides whether the body runs. After the empty calls, a branch in the kernel would tell C2 that
   * the body is rare, and it would allocate the loops' registers with less care. C2 keeps this
   * branch in its place, and {@code repeat} takes it as often one way as the other.
   */
  static int gate(int mode) {
    return mode == WarmUp.BODY ? OPEN : SHUT;
  }

  private static CodeBuilder callGate(CodeBuilder code) {
    return code.invokestatic(
        ClassDesc.of(KernelClass.class.getName()), "gate", MethodTypeDesc.of(CD_int, CD_int));
  }

  private void repeat(CodeBuilder code) {
    Label next = code.newBoundLabel();
    callGate(code.loadConstant(WarmUp.BODY)).pop().aload(0);
    for (ClassDesc parameter : run.parameterList()) {
      switch (TypeKind.from(parameter).asLoadable()) {
        case REFERENCE -> code.aconst_null();
        case LONG -> code.lconst_0();
        case FLOAT -> code.fconst_0();
        case DOUBLE -> code.dconst_0();
        default -> code.iconst_0();
      }
    }
    code.invokevirtual(self, "run", run).iinc(1, -1).iload(1).ifgt(next).return_();
  }
}
