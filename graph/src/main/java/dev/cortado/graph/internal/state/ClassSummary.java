package dev.cortado.graph.internal.state;

import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeModel;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDesc;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.AccessFlag;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;

/**
 * What each method of a class refers to, read from its class file. It holds names and no classes,
 * so that the cache pins no class loader.
 *
 * @param methods by name and descriptor; abstract ones are left out
 */
record ClassSummary(
    Map<String, Set<Reference>> methods, Set<String> nativeMethods, List<LambdaSite> lambdas) {
  enum Kind {
    CLASS_LITERAL,
    FIELD,
    VIRTUAL_CALL,
    DIRECT_CALL
  }

  /** A class that is named, a field that is read or written, or code that is called. */
  record Reference(Kind kind, ClassDesc owner, String name, String descriptor) {}

  /** A lambda expression or method reference: from its captured values to its interface. */
  record LambdaSite(MethodTypeDesc factory, Reference body) {}

  private static final Map<Class<?>, Optional<ClassSummary>> KNOWN =
      Collections.synchronizedMap(new WeakHashMap<>());

  /** Returns a class's summary, or nothing if it has no class file, as a proxy has none. */
  static Optional<ClassSummary> of(Class<?> type) {
    return isRedefinable(type) ? read(type) : KNOWN.computeIfAbsent(type, ClassSummary::read);
  }

  /** JShell replaces the code of a loaded class when its snippet is entered again. */
  static boolean isRedefinable(Class<?> type) {
    return type.getName().startsWith("REPL.$JShell$");
  }

  /** Returns a class's present class file, which is empty if it cannot be read. */
  static byte[] classFile(Class<?> type) {
    try (InputStream in =
        type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
      return in == null ? new byte[0] : in.readAllBytes();
    } catch (IOException e) {
      return new byte[0];
    }
  }

  private static Optional<ClassSummary> read(Class<?> type) {
    try {
      ClassSummary summary = new ClassSummary(new HashMap<>(), new HashSet<>(), new ArrayList<>());
      ClassFile.of().parse(classFile(type)).methods().forEach(summary::add);
      return Optional.of(summary);
    } catch (IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  private void add(MethodModel method) {
    String key = method.methodName().stringValue() + method.methodType().stringValue();
    if (method.flags().has(AccessFlag.NATIVE)) {
      nativeMethods.add(key);
    }
    CodeModel code = method.code().orElse(null);
    if (code != null) {
      Set<Reference> references = new LinkedHashSet<>();
      code.forEach(element -> add(element, references));
      methods.put(key, references);
    }
  }

  private void add(CodeElement element, Set<Reference> references) {
    switch (element) {
      case FieldInstruction field ->
          references.add(
              new Reference(Kind.FIELD, field.owner().asSymbol(), field.name().stringValue(), ""));
      case InvokeInstruction call ->
          references.add(
              new Reference(
                  call.opcode() == Opcode.INVOKESTATIC || call.opcode() == Opcode.INVOKESPECIAL
                      ? Kind.DIRECT_CALL
                      : Kind.VIRTUAL_CALL,
                  call.owner().asSymbol(),
                  call.name().stringValue(),
                  call.type().stringValue()));
      case ConstantInstruction constant when constant.constantValue() instanceof ClassDesc type ->
          references.add(new Reference(Kind.CLASS_LITERAL, type, "", ""));
      case InvokeDynamicInstruction site -> add(site, references);
      default -> {}
    }
  }

  private void add(InvokeDynamicInstruction site, Set<Reference> references) {
    ClassDesc bootstrap = site.bootstrapMethod().owner();
    // The JDK's bootstraps (lambdas, records, switches, concatenation) use only their arguments.
    if (!bootstrap.packageName().startsWith("java.lang.")) {
      references.add(referenceTo(site.bootstrapMethod()));
    }
    for (ConstantDesc argument : site.bootstrapArgs()) {
      if (argument instanceof DirectMethodHandleDesc handle) {
        references.add(referenceTo(handle));
        if (bootstrap.displayName().equals("LambdaMetafactory")) {
          lambdas.add(new LambdaSite(site.typeSymbol(), referenceTo(handle)));
        }
      }
    }
  }

  private static Reference referenceTo(DirectMethodHandleDesc handle) {
    Kind kind =
        switch (handle.kind()) {
          case GETTER, SETTER, STATIC_GETTER, STATIC_SETTER -> Kind.FIELD;
          case VIRTUAL, INTERFACE_VIRTUAL -> Kind.VIRTUAL_CALL;
          default -> Kind.DIRECT_CALL;
        };
    return new Reference(kind, handle.owner(), handle.methodName(), handle.lookupDescriptor());
  }
}
