package dev.cortado.checks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.checks.Dependencies.Use;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.spi.ToolProvider;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DependenciesTest {
  private static final List<String> WAYS_TO_USE =
      List.of(
          "Target field;",
          "java.util.List<Target> onlyInASignature;",
          "void parameter(Target[] targets) {}",
          "void declared() throws Target {}",
          "Object call() { return new Target(); }",
          "boolean test(Object o) { return o instanceof Target; }",
          "int inlined() { return Target.CONSTANT; }",
          "Runnable reference = Target::new;",
          "class Inner extends Target {}",
          "Target.Nested nested;");

  @Test
  void findsEveryKindOfUse(@TempDir Path folder) throws IOException {
    List<String> arguments = new ArrayList<>(List.of("-proc:none", "-d", folder.toString()));
    String target =
        "package dev.cortado.b; public class Target extends Error {"
            + " public static final int CONSTANT = 1; public interface Nested {} }";
    arguments.add(Files.writeString(folder.resolve("Target.java"), target).toString());
    StringBuilder users =
        new StringBuilder("package dev.cortado.a; import dev.cortado.b.Target; class Idle {}");
    List<Use> expected = new ArrayList<>();
    for (String way : WAYS_TO_USE) {
      String name = "User" + expected.size();
      users.append("class %s { %s }".formatted(name, way));
      expected.add(new Use("dev.cortado.a." + name, "dev.cortado.b.Target"));
    }
    arguments.add(Files.writeString(folder.resolve("Users.java"), users).toString());
    ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
    assertThat(javac.run(System.out, System.err, arguments.toArray(String[]::new))).isZero();

    assertThat(Dependencies.of(MainClasses.in(folder)))
        .filteredOn(use -> !use.from().equals(use.to()))
        .hasSameElementsAs(expected);
  }

  @Test
  void showsTheStepsOfACycleThatNoClassesForm() {
    Use there = new Use("a.One", "b.Two");
    Use back = new Use("b.Three", "a.Four");
    List<Use> uses = List.of(there, back, new Use("c.Five", "a.One"), new Use("a.One", "a.Four"));
    assertThat(Dependencies.cycles(uses, Dependencies::packageOf))
        .containsExactly(List.of(there, back), List.of(back, there));
  }

  @Property(tries = 200, seed = "1")
  void agreesWithTheTransitiveClosure(@ForAll Random random) {
    int count = 7;
    boolean[][] reaches = new boolean[count][count];
    List<Use> uses = new ArrayList<>();
    for (int left = random.nextInt(12); left > 0; left--) {
      int from = random.nextInt(count);
      int to = random.nextInt(count);
      reaches[from][to] = from != to;
      uses.add(new Use(from + ".A", to + ".B"));
    }
    for (int via = 0; via < count; via++) {
      for (int from = 0; from < count; from++) {
        for (int to = 0; to < count; to++) {
          reaches[from][to] |= reaches[from][via] && reaches[via][to];
        }
      }
    }
    assertThat(Dependencies.cycles(uses, Dependencies::packageOf))
        .extracting(cycle -> cycle.getFirst().from())
        .isEqualTo(
            IntStream.range(0, count).filter(i -> reaches[i][i]).mapToObj(i -> i + ".A").toList());
  }
}
