package dev.cortado.checks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.checks.Dependencies.Use;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Packages form no cycles, but for the one exception that docs/architecture.md explains. */
class PackageCyclesTest {
  private static final List<Use> USES = Dependencies.of(MainClasses.ALL);

  /** These count as a package of their own, so they can use nothing that uses them. */
  private static final Set<String> VALUES =
      Set.of(
          "dev.cortado.CortadoException",
          "dev.cortado.DType",
          "dev.cortado.Device",
          "dev.cortado.Shape");

  /** The packages that implement the sealed NDArray, and so are both named by it and name it. */
  private static final Set<String> IMPLEMENTATION =
      Set.of(
          "dev.cortado.internal.array",
          "dev.cortado.internal.op",
          "dev.cortado.internal.operators",
          "dev.cortado.internal.profile");

  private static final Set<String> FACADE = Set.of("dev.cortado.NDArray", "dev.cortado.Scope");

  @Test
  void thereAreNone() {
    List<Use> checked = USES.stream().filter(use -> !isExcepted(use)).toList();
    assertThat(Dependencies.cycles(checked, PackageCyclesTest::groupOf)).isEmpty();
  }

  @Test
  void theExceptionIsNoWiderThanItMustBe() {
    List<Use> excepted = USES.stream().filter(PackageCyclesTest::isExcepted).toList();
    assertThat(excepted.stream().map(use -> Dependencies.packageOf(use.from())))
        .containsAll(IMPLEMENTATION);
    assertThat(excepted.stream().map(Use::to)).containsAll(FACADE);
  }

  @Test
  void everyModuleIsRead() {
    assertThat(USES.stream().map(use -> use.from().split("\\.", -1)[2]).distinct())
        .contains("internal", "autograd", "ops", "graph", "gpu", "nn", "io")
        .contains("train", "spark", "tools", "examples");
  }

  private static boolean isExcepted(Use use) {
    return IMPLEMENTATION.contains(Dependencies.packageOf(use.from())) && FACADE.contains(use.to());
  }

  private static String groupOf(String className) {
    return VALUES.contains(className) ? "values" : Dependencies.packageOf(className);
  }
}
