package dev.cortado.internal.cpu.emit;

import static java.lang.constant.ConstantDescs.CD_long;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.lang.classfile.CodeBuilder;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** Defines the emitted classes, and writes their references to {@link Raw} memory. */
final class Bytecode {
  static final ClassDesc SEGMENT = ClassDesc.of("java.lang.foreign.MemorySegment");

  private static final ClassDesc RAW = ClassDesc.of(Raw.class.getName());

  /** JIT flags in the launcher and in the docs match kernels by this prefix. */
  private static final String PREFIX = "Kernel_";

  /**
   * Kernels by their class files. The threads of a job often emit one at the same time, and
   * programs have stages in common, but each copy would be compiled separately.
   */
  private static final Map<String, WarmUp.Kernel> DEFINED = new ConcurrentHashMap<>();

  private Bytecode() {}

  /**
   * Defines a subclass that implements a class's one abstract method, {@code void run(...)}, and
   * returns an instance. An interface would work too, but interface calls are slower.
   */
  static <T> T implement(Class<T> type, String name, Consumer<CodeBuilder> body) {
    ClassDesc self = ClassDesc.of(Bytecode.class.getPackageName(), PREFIX + name);
    byte[] bytes =
        new KernelClass(self, ClassDesc.of(type.getName()), abstractMethodOf(type), body).bytes();
    return type.cast(
        DEFINED.computeIfAbsent(new String(bytes, ISO_8859_1), _ -> define(name, bytes)));
  }

  private static WarmUp.Kernel define(String name, byte[] bytes) {
    try {
      Constructor<? extends WarmUp.Kernel> constructor =
          MethodHandles.lookup()
              .defineHiddenClass(bytes, true)
              .lookupClass()
              .asSubclass(WarmUp.Kernel.class)
              .getDeclaredConstructor(WarmUp.class);
      Object[] none = {null};
      WarmUp.Kernel kernel =
          constructor.newInstance(
              new WarmUp(constructor.newInstance(none), constructor.newInstance(none)));
      kernel.setMode(JitFeatures.HAS_C2 ? WarmUp.TIMED : WarmUp.BODY);
      return kernel;
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("cannot load the emitted kernel " + name, e);
    }
  }

  private static MethodTypeDesc abstractMethodOf(Class<?> type) {
    Method run =
        Arrays.stream(type.getDeclaredMethods())
            .filter(method -> Modifier.isAbstract(method.getModifiers()))
            .findAny()
            .orElseThrow();
    return MethodType.methodType(void.class, run.getParameterTypes())
        .describeConstable()
        .orElseThrow();
  }

  static void pushSegment(CodeBuilder code) {
    code.getstatic(RAW, "ALL", SEGMENT);
  }

  /** Checks the address on top of the stack, if access checks are on. */
  static void checkAddress(CodeBuilder code, long bytes) {
    if (Raw.CHECKED) {
      code.loadConstant(bytes)
          .invokestatic(RAW, "check", MethodTypeDesc.of(CD_long, CD_long, CD_long));
    }
  }
}
