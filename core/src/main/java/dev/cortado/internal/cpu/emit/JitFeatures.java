package dev.cortado.internal.cpu.emit;

import dev.cortado.internal.memory.JvmOptions;

/** The properties of this JVM's JIT compiler that change what is emitted. */
final class JitFeatures {
  /** Whether hot code reaches C2, the only compiler that turns the Vector API into vectors. */
  static final boolean HAS_C2 = hasC2();

  private JitFeatures() {}

  private static boolean hasC2() {
    // Unlike JVM options, this property is readable without the management module.
    String mode = System.getProperty("java.vm.info", "");
    return !mode.contains("interpreted mode")
        && !mode.contains("emulated-client")
        && !JvmOptions.value("UseCompiler").orElse("").equals("false")
        && JvmOptions.value("TieredStopAtLevel").map(Integer::parseInt).orElse(4) >= 4;
  }
}
