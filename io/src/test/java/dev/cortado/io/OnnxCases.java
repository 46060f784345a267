package dev.cortado.io;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.NDArray;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** A folder of exported models and of our results, for ONNX Runtime to match. */
final class OnnxCases {
  private final Path folder;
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
    ArrayFiles.write(folder.resolve(name + "." + count++ + ".npz"), arrays);
  }

  private static void put(Map<String, NDArray> arrays, String prefix, List<NDArray> values) {
    for (int i = 0; i < values.size(); i++) {
      arrays.put(prefix + i, values.get(i));
    }
  }

  void assertAllMatch() throws IOException, InterruptedException {
    assertThat(Python.run("check_onnx.py", folder.toString()).strip())
        .isEqualTo(count + " matched");
  }
}
