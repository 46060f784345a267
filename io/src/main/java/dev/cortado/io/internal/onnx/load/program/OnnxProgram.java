package dev.cortado.io.internal.onnx.load.program;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.io.internal.imported.ImportedGraph;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.imported.LoadProblems;
import dev.cortado.io.internal.imported.LoadedGraph;
import dev.cortado.io.internal.imported.OperatorTable;
import dev.cortado.io.internal.onnx.load.ops.OnnxAttributes;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** An ONNX graph that is ready to run. Any number of threads may run it. */
public final class OnnxProgram {
  /** An initializer that the model keeps as a parameter, or as a buffer if it is not trained. */
  public record Weight(String name, NDArray array, boolean trained) {}

  private final LoadedGraph loaded;
  private final List<Weight> weights = new ArrayList<>();

  private OnnxProgram(
      ImportedGraph graph, OperatorTable<OnnxAttributes> table, LoadProblems problems) {
    loaded = LoadedGraph.of(graph, table, OnnxAttributes::new, problems);
    for (Node node : graph.nodes().values()) {
      if (node.isVariable()
          && node.attributes().get(ImportedGraph.VALUE) instanceof NDArray array) {
        weights.add(new Weight(node.name(), array, array.dtype().isFloat()));
      }
    }
  }

  public static OnnxProgram of(ImportedGraph graph, OperatorTable<OnnxAttributes> table) {
    return of(graph, table, new LoadProblems());
  }

  /** Prepares a graph, or throws one error with its problems and those found before. */
  public static OnnxProgram of(
      ImportedGraph graph, OperatorTable<OnnxAttributes> table, LoadProblems problems) {
    return new OnnxProgram(graph, table, problems);
  }

  public List<Weight> weights() {
    return List.copyOf(weights);
  }

  /** Returns the outputs for the inputs and the weights' current values, by name. */
  public List<Object> run(Map<String, ?> variables) {
    Map<String, NDArray> arrays = new LinkedHashMap<>();
    variables.forEach((name, value) -> arrays.put(name, (NDArray) value));
    return List.copyOf(loaded.run(arrays, null));
  }

  /** Like {@link #run(Map)}, with the type that stands for the file's float32. */
  public List<Object> run(Map<String, ?> variables, Device device, DType floatType) {
    return run(variables);
  }
}
