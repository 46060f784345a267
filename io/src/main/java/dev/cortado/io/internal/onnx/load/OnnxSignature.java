package dev.cortado.io.internal.onnx.load;

import dev.cortado.CortadoException;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.io.internal.imported.ImportedGraph;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.imported.ImportedGraph.ValueRef;
import dev.cortado.io.internal.onnx.proto.OnnxFile;
import dev.cortado.io.internal.onnx.proto.OnnxFile.Declaration;
import dev.cortado.io.internal.onnx.proto.OnnxFile.ValueType;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What a file declares of its inputs and outputs, and the outputs that are wanted of it. */
public final class OnnxSignature {
  private final Map<String, ValueType> types;
  private final Set<String> declaredInputs;
  private final List<String> declaredOutputs;
  private final List<String> outputs;

  OnnxSignature(OnnxFile file, List<String> outputs) {
    types = new HashMap<>();
    file.graph().outputs().forEach(output -> types.put(output.name(), output.type()));
    file.graph().inputs().forEach(input -> types.put(input.name(), input.type()));
    declaredInputs = new HashSet<>(file.graph().inputs().stream().map(Declaration::name).toList());
    declaredOutputs = file.graph().outputs().stream().map(Declaration::name).toList();
    this.outputs = List.copyOf(outputs);
  }

  OnnxSignature(OnnxSignature other, List<String> outputs) {
    types = other.types;
    declaredInputs = other.declaredInputs;
    declaredOutputs = other.declaredOutputs;
    this.outputs = List.copyOf(outputs);
  }

  public List<String> outputs() {
    return outputs;
  }

  /** Returns the declared type of one of the file's inputs or outputs. */
  public ValueType type(String value) {
    return types.getOrDefault(value, ValueType.UNKNOWN);
  }

  /** Returns whether a call may give a value, which includes an initializer listed as an input. */
  public boolean isInput(String value) {
    return declaredInputs.contains(value);
  }

  boolean hasDeclaredOutputs() {
    return outputs.equals(declaredOutputs);
  }

  /**
   * Returns the inputs that have no initializer: all of the file's, or those that a graph reads.
   */
  List<String> inputs(ImportedGraph graph, boolean all) {
    return graph.inputs().stream().filter(name -> all || graph.nodes().containsKey(name)).toList();
  }

  /**
   * Returns the part of a graph that the outputs need. A node's name stands for its first value.
   */
  ImportedGraph cut(ImportedGraph graph) {
    Map<String, ValueRef> values = new HashMap<>();
    for (Node node : graph.nodes().values()) {
      for (int i = node.outputs().size() - 1; i >= 0; i--) {
        if (!node.outputs().get(i).isEmpty()) {
          values.put(node.outputs().get(i), new ValueRef(node.name(), i));
        }
      }
    }
    return graph.withOutputs(outputs.stream().map(name -> find(name, values, graph)).toList());
  }

  private static ValueRef find(String name, Map<String, ValueRef> values, ImportedGraph graph) {
    ValueRef value = values.get(name);
    Node node = graph.nodes().get(name);
    if (value == null && node != null) {
      value =
          node.outputs().stream()
              .filter(values::containsKey)
              .findFirst()
              .map(values::get)
              .orElse(null);
    }
    if (value == null) {
      throw new CortadoException(
          "no value or node is named %s; expected one of the outputs of nodes()"
              .formatted(FileErrors.quote(name)));
    }
    return value;
  }
}
