package dev.cortado.io;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.GradientCheck;
import dev.cortado.graph.Graph;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs small models of our own, whose expected outputs onnx_cases.py took from ONNX Runtime. */
class ImportedOnnxCasesTest {
  private static final Path FOLDER = Path.of("src/test/resources/dev/cortado/io/onnx");

  /** The cases of these have ties, or read their inputs on the host. */
  private static final String WITHOUT_DERIVATIVES = "(TopK|Unique|Range)-.*";

  /** -Dcortado.onnx.folder names other cases, such as those of compare_onnx_transformers.py. */
  static List<Path> families() throws IOException {
    Path folder = Path.of(System.getProperty("cortado.onnx.folder", FOLDER.toString()));
    try (Stream<Path> files = Files.list(folder)) {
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

  /** The capture sees other floats than the replay, so that none can be taken for a constant. */
  @ParameterizedTest
  @MethodSource("families")
  @Tag("slow")
  void storedCasesMatchWhenCompiled(Path family) throws IOException {
    List<String> faults = new ArrayList<>();
    try (var _ = Scope.open()) {
      for (OnnxCase test : OnnxCase.read(family)) {
        if (test.isDeterministic()
            && Stream.concat(test.inputs.values().stream(), test.outputs.stream())
                .allMatch(NDArray.class::isInstance)) {
          try {
            String fault = test.difference(replay(test), test.outputs);
            if (!fault.isEmpty()) {
              faults.add(test.name + " " + fault);
            }
          } catch (CortadoException e) {
            faults.add(test.name + " fails: " + e.getMessage());
          }
        }
      }
    }
    assertThat(String.join("\n", faults)).isEmpty();
  }

  private static List<NDArray> replay(OnnxCase test) {
    OnnxModel model = test.load();
    List<String> names = List.copyOf(test.inputs.keySet());
    Graph graph =
        Graph.compile(
            arrays ->
                model.forward(
                    names.stream()
                        .collect(Collectors.toMap(n -> n, n -> arrays.get(names.indexOf(n))))));
    List<NDArray> inputs = test.inputs.values().stream().map(NDArray.class::cast).toList();
    var _ = graph.call(inputs.stream().map(x -> x.dtype().isFloat() ? x.mul(1.25) : x).toList());
    return graph.call(inputs);
  }

  /** Differentiates each float32 case in float64. */
  @Test
  @Tag("slow")
  void gradientsMatchFiniteDifferences() throws IOException {
    List<String> faults = new ArrayList<>();
    int checked = 0;
    try (var _ = Scope.open()) {
      for (OnnxCase test : OnnxCase.read(FOLDER.resolve("tensors.cases.gz"))) {
        List<String> names =
            test.inputs.keySet().stream().filter(name -> isSmooth(test.inputs.get(name))).toList();
        if (test.isDeterministic()
            && !names.isEmpty()
            && isSmooth(test.outputs.getFirst())
            && !test.name.matches(WITHOUT_DERIVATIVES)) {
          GradientCheck.Report report = gradientCheck(test, names).run();
          checked++;
          if (!report.passed()) {
            faults.add(test.name + " " + report);
          }
        }
      }
    }
    assertThat(String.join("\n", faults)).isEmpty();
    assertThat(checked).isGreaterThan(50);
  }

  private static boolean isSmooth(Object value) {
    return value instanceof NDArray x
        && x.dtype() == DType.FLOAT32
        && x.size() > 0
        && x.isFinite().all().item() == 1;
  }

  private static GradientCheck gradientCheck(OnnxCase test, List<String> names) {
    OnnxModel model = test.load();
    model.to(DType.FLOAT64);
    return GradientCheck.of(
        arrays -> {
          Map<String, Object> inputs = new HashMap<>(test.inputs);
          names.forEach(name -> inputs.put(name, arrays.get(names.indexOf(name))));
          return (NDArray) model.run(inputs).getFirst();
        },
        names.stream()
            .map(
                name -> ((NDArray) Objects.requireNonNull(test.inputs.get(name))).to(DType.FLOAT64))
            .toArray(NDArray[]::new));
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
