package dev.cortado.internal.cpu.emit;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;

/** What the emitters need to know of how this JVM compiles loops. */
final class JitHabits {
  /**
   * Whether C2 hoists all of a tile's loads and then spills its sums, which halves the speed. It
   * does so in loops without safepoints, which the serial and parallel collectors have.
   */
  static final boolean HOISTS_LOADS =
      ModuleLayer.boot().findModule("jdk.management").isEmpty() || !Flags.loopsHaveSafepoints();

  private JitHabits() {}

  /** A class of its own, so that a runtime without the management module never loads it. */
  private static final class Flags {
    static boolean loopsHaveSafepoints() {
      try {
        HotSpotDiagnosticMXBean vm =
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        return vm != null && vm.getVMOption("UseCountedLoopSafepoints").getValue().equals("true");
      } catch (IllegalArgumentException _) {
        // Another kind of JVM, for which the cautious loop is the better guess.
        return false;
      }
    }
  }
}
