package dev.cortado;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.internal.array.Array;
import dev.cortado.internal.cpu.emit.VectorSupport;
import dev.cortado.internal.kernel.View;
import dev.cortado.testing.ChildJvm;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The same bits for every thread count, JIT tier and vector width. */
@Tag("slow")
class RepeatabilityTest {
  private static String expected;
  private static String large;

  @BeforeAll
  static void hashWithCompiledKernels() {
    expected = Workload.hash(7, 37);
    // Long rows take the same kernels past the optimising compiler's thresholds.
    large = hashLarge(1);
    for (int i = 0; i < 5; i++) {
      assertThat(Workload.hash(7, 37)).isEqualTo(expected);
    }
  }

  private static String hashLarge(int threads) {
    int before = Cpu.threads();
    Cpu.setThreads(threads);
    try {
      return Workload.hash(197, 533, List.of(DType.FLOAT32, DType.BFLOAT16));
    } finally {
      Cpu.setThreads(before);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3, 16})
  void theThreadCountChangesNothing(int threads) {
    assertThat(hashLarge(threads)).isEqualTo(large);
  }

  @Test
  void noKernelLeavesItsAllocations() throws Exception {
    assertThat(ChildJvm.run(Checked.class, ChildJvm.VECTORS, "-Dcortado.checkAccess=true"))
        .endsWith(expected, Checked.blocked(), "a stray access was caught");
  }

  static final class Checked {
    private Checked() {}

    /** Large enough for a product to be cut into blocks and runs. */
    static String blocked() {
      return Workload.hash(29, 263, List.of(DType.FLOAT32, DType.FLOAT16));
    }

    static void main() {
      Workload.main();
      System.out.println(blocked());
      View three = Array.viewOf(NDArray.ones(3));
      try {
        Array.sharing(three.restride(Shape.of(4), new long[] {1}, 0)).neg();
      } catch (IndexOutOfBoundsException _) {
        System.out.println("a stray access was caught");
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"-Xint", "-XX:TieredStopAtLevel=1", "-XX:TieredStopAtLevel=3"})
  void withoutC2ScalarKernelsPrintTheSameHash(String flag) throws Exception {
    assertThat(ChildJvm.run(Workload.class, ChildJvm.VECTORS, flag))
        .endsWith("0 bits", expected)
        .anyMatch(line -> line.contains("TieredStopAtLevel"));
  }

  @Test
  void anotherCollectorPrintsTheSameHash() throws Exception {
    assertThat(ChildJvm.run(Workload.class, ChildJvm.VECTORS, "-XX:+UseSerialGC"))
        .endsWith(Cpu.vectorBits() + " bits", expected)
        .noneMatch(line -> line.contains("scalar kernels"));
  }

  @ParameterizedTest
  @ValueSource(ints = {16, 32})
  void narrowerVectorsGiveTheSameHash(int bytes) throws Exception {
    assertThat(ChildJvm.run(Workload.class, ChildJvm.VECTORS, "-XX:MaxVectorSize=" + bytes))
        .endsWith(Math.min(Cpu.vectorBits(), 8 * bytes) + " bits", expected);
  }

  @Test
  void theWidestVectorsGiveTheSameHashEvenWhereTheyAreEmulated() {
    VectorSupport.setBits(512);
    try {
      assertThat(Workload.hash(7, 37)).isEqualTo(expected);
    } finally {
      VectorSupport.setEnabled(true);
    }
  }

  @Test
  void withoutTheVectorApiOneLineSaysHowToGetTheSpeed() throws Exception {
    List<String> lines = ChildJvm.run(Workload.class);
    assertThat(lines).hasSize(3).endsWith("0 bits", expected);
    assertThat(lines.getFirst()).contains("--add-modules jdk.incubator.vector");
  }
}
