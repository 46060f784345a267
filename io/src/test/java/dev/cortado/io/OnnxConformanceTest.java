package dev.cortado.io;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.CortadoException;
import dev.cortado.Scope;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the tests of the onnx package. Each passes, or is refused at loading by an error that names
 * what is missing, or is one of the errata that onnx_conformance.py corrects. -Dcortado.onnx=REGEX
 * picks tests by name, and also prints their refusals.
 */
class OnnxConformanceTest {
  /** The names that a refusal may give: of types that Cortado lacks, and of other domains. */
  private static final String MISSING =
      "(?s).*(string|float8|float4|u?int(2|4|16)|uint(32|64)|complex|ai\\.onnx\\.(ml|preview)"
          + "|ImageDecoder).*";

  @Test
  void everyTestPassesOrIsRefusedByName(@TempDir Path folder) throws Exception {
    Path file = folder.resolve("package.cases.gz");
    Map<String, Integer> runtime = new HashMap<>();
    Python.run("onnx_conformance.py", file.toString(), OnnxCase.filter())
        .lines()
        .filter(line -> line.matches("[a-z-]+ \\d+"))
        .map(line -> line.split(" ", -1))
        .forEach(words -> runtime.put(words[0], Integer.parseInt(words[1])));

    Map<String, Integer> tests = new TreeMap<>();
    Map<String, Integer> passed = new HashMap<>();
    Map<String, Integer> refused = new HashMap<>();
    Map<String, Integer> errata = new HashMap<>();
    List<String> wrong = new ArrayList<>();
    try (var _ = Scope.open()) {
      for (OnnxCase test : OnnxCase.read(file)) {
        tests.merge(test.group, 1, Integer::sum);
        try {
          String fault = test.fault(test.load());
          if (fault.isEmpty()) {
            (test.name.endsWith("_erratum") ? errata : passed).merge(test.group, 1, Integer::sum);
          } else {
            wrong.add(fault);
          }
        } catch (CortadoException e) {
          String refusal = test.name + " is refused: " + e.getMessage();
          // A plain test has only types that Cortado has.
          String reasons = test.group.equals("plain") ? "(?s).*ImageDecoder.*" : MISSING;
          if (String.valueOf(e.getMessage()).matches(reasons)) {
            refused.merge(test.group, 1, Integer::sum);
            if (!OnnxCase.filter().isEmpty()) {
              System.out.println(refusal);
            }
          } else {
            wrong.add(refusal);
          }
        } catch (RuntimeException e) {
          wrong.add(test.name + " crashes at loading: " + e);
        }
      }
    }

    // The plain tests are node tests too.
    List<Map<String, Integer>> columns = List.of(tests, passed, refused, errata, runtime);
    columns.forEach(counts -> counts.merge("node", counts.getOrDefault("plain", 0), Integer::sum));
    System.out.printf(
        "%-18s%8s%8s%8s%8s%14s%n", "", "tests", "passed", "refused", "errata", "ONNX Runtime");
    for (String group : tests.keySet()) {
      Stream<Integer> counts = columns.stream().map(column -> column.getOrDefault(group, 0));
      System.out.printf(
          "%-18s%8d%8d%8d%8d%14d%n", Stream.concat(Stream.of(group), counts).toArray());
    }
    wrong.forEach(System.out::println);
    assertThat(tests.values()).as("tests that were found").anyMatch(count -> count > 0);
    assertThat(wrong.size()).as("wrong tests, which are listed above").isZero();
  }
}
