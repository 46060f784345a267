package dev.cortado.io;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;

/** A folder of exported models and of our results, which ONNX Runtime and OnnxModel must match. */
final class OnnxCases {
  private final Path folder;
  private final Map<String, List<Path>> files = new LinkedHashMap<>();
  private int count;

  OnnxCases(Path folder) {
    this.folder = folder;
  }

  /**
   * Exports a function on the first list of inputs, and notes its results for all of them.
   *
   * @param axes the dynamic axes of the first inputs
   */
  void add(
      String name,
      UnaryOperator<List<NDArray>> function,
      List<Map<Integer, String>> axes,
      List<List<NDArray>> calls) {
    OnnxExport export = OnnxExport.of(function);
    for (int i = 0; i < calls.getFirst().size(); i++) {
      export.input("input" + i, calls.getFirst().get(i), i < axes.size() ? axes.get(i) : Map.of());
    }
    export.write(folder.resolve(name + ".onnx"));
    calls.forEach(inputs -> expect(name, inputs, function.apply(inputs)));
  }

  /** Notes inputs on which a model that has been added must fail. */
  void expectFailure(String name, NDArray... inputs) {
    expect(name, List.of(inputs), List.of());
  }

  private void expect(String name, List<NDArray> inputs, List<NDArray> outputs) {
    Map<String, NDArray> arrays = new HashMap<>();
    put(arrays, "input", inputs);
    put(arrays, "output", outputs);
    Path file = folder.resolve(name + "." + count++ + ".npz");
    ArrayFiles.write(file, arrays);
    files.computeIfAbsent(name, _ -> new ArrayList<>()).add(file);
  }

  private static void put(Map<String, NDArray> arrays, String prefix, List<NDArray> values) {
    for (int i = 0; i < values.size(); i++) {
      arrays.put(prefix + i, values.get(i));
    }
  }

  void assertAllMatch() throws IOException, InterruptedException {
    assertThat(Python.run("check_onnx.py", folder.toString()).strip())
        .isEqualTo(count + " matched");
    List<String> faults = new ArrayList<>();
    files.forEach(
        (name, calls) -> {
          try (var _ = Scope.open()) {
            OnnxModel model = OnnxModel.load(folder.resolve(name + ".onnx"));
            for (Path call : calls) {
              String fault = importFault(model, ArrayFiles.read(call));
              if (!fault.isEmpty()) {
                faults.add(call.getFileName() + " " + fault);
              }
            }
          } catch (CortadoException e) {
            faults.add(name + ": " + e.getMessage());
          }
        });
    assertThat(String.join("\n", faults)).as("faults of the imported models").isEmpty();
  }

  /** Holds a model that was loaded again to the tolerances of check_onnx.py. */
  private static String importFault(OnnxModel model, Map<String, NDArray> arrays) {
    Map<String, NDArray> inputs = new HashMap<>(arrays);
    inputs.keySet().retainAll(model.inputs());
    if (!arrays.containsKey("output0")) {
      try {
        return "did not fail, but gave " + model.forward(inputs);
      } catch (CortadoException _) {
        return "";
      }
    }
    List<NDArray> results = model.forward(inputs);
    // An imported Resize does not read a neighbor of weight 0, so fewer of its results are NaN.
    boolean resizes = model.nodes().stream().anyMatch(node -> node.operator().equals("Resize"));
    StringBuilder faults = new StringBuilder();
    for (int i = 0; i < results.size(); i++) {
      NDArray expected = Objects.requireNonNull(arrays.get("output" + i));
      double tolerance =
          expected.dtype() == DType.FLOAT64 ? 1e-9 : expected.dtype().bytes() == 4 ? 1e-4 : 1e-3;
      NDArray result = results.get(i);
      if (resizes && result.dtype().isFloat() && result.shape().equals(expected.shape())) {
        result = result.maskedFill(expected.isNaN(), Double.NaN);
      }
      faults.append(OnnxCase.difference(result, expected, tolerance, tolerance));
    }
    return faults.toString();
  }
}
