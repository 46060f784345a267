package dev.cortado.io;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.Scope;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs small models of our own, whose expected outputs onnx_cases.py took from ONNX Runtime. */
class ImportedOnnxCasesTest {
  static List<Path> families() throws IOException {
    try (Stream<Path> files = Files.list(Path.of("src/test/resources/dev/cortado/io/onnx"))) {
      return files.filter(file -> file.toString().endsWith(".cases.gz")).sorted().toList();
    }
  }

  @ParameterizedTest
  @MethodSource("families")
  void storedCasesMatch(Path family) throws IOException {
    assertAllMatch(family);
  }

  /** -Dcortado.onnx.family and -Dcortado.onnx.seeds choose one family, and how many draws. */
  @Test
  void casesOfOtherSeedsMatch(@TempDir Path folder) throws Exception {
    Path file = folder.resolve("drawn.cases.gz");
    String family = System.getProperty("cortado.onnx.family", "all");
    Python.run(
        "onnx_cases.py", family, System.getProperty("cortado.onnx.seeds", "5"), file.toString());
    assertAllMatch(file);
  }

  private static void assertAllMatch(Path file) throws IOException {
    try (var _ = Scope.open()) {
      List<OnnxCase> cases = OnnxCase.read(file);
      assertThat(cases.isEmpty() && OnnxCase.filter().isEmpty()).as("no cases").isFalse();
      Stream<String> faults = cases.stream().map(OnnxCase::fault).filter(f -> !f.isEmpty());
      assertThat(faults.collect(Collectors.joining("\n"))).isEmpty();
    }
  }
}
