package dev.cortado.io.internal.onnx.load;

import dev.cortado.NDArray;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.io.internal.imported.ImportedGraph;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.imported.ImportedGraph.ValueRef;
import dev.cortado.io.internal.imported.LoadProblems;
import dev.cortado.io.internal.onnx.proto.OnnxFile.ValueType;
import dev.cortado.io.internal.onnx.proto.OnnxSchema;
import dev.cortado.io.internal.onnx.proto.StoredTensor;
import dev.cortado.io.internal.onnx.proto.TensorValues;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;

/**
 * Finds the inputs, outputs and tensors whose types Cortado lacks.
 *
 * <p>An integer tensor of such a type, such as a 4-bit weight, is read as a wider one. That is safe
 * only where its values matter and its type does not, so other uses are refused.
 */
final class TypeSupport {
  private static final Set<String> READ_ONLY_VALUES = Set.of("DequantizeLinear", "Cast");
  private static final Set<String> CONTAINERS = Set.of("sequence", "optional");

  private final Map<String, StoredTensor> initializers;
  private final LoadProblems problems;

  TypeSupport(Map<String, StoredTensor> initializers, LoadProblems problems) {
    this.initializers = initializers;
    this.problems = problems;
  }

  /** Reports the types, and returns the graph with a stand-in for each unreadable attribute. */
  ImportedGraph check(ImportedGraph graph, OnnxSignature signature) {
    signature.inputs(graph, false).forEach(name -> check("the input ", name, signature.type(name)));
    signature.outputs().forEach(name -> check("the output ", name, signature.type(name)));
    return check(graph);
  }

  private void check(String kind, String name, ValueType type) {
    boolean known = type.element() == 0 || OnnxSchema.dtype(type.element()).isPresent();
    if (!known || !CONTAINERS.containsAll(type.containers())) {
      problems.addType(type.label(), kind + FileErrors.quote(name));
    }
  }

  private ImportedGraph check(ImportedGraph graph) {
    Map<String, StoredTensor> widened = new HashMap<>();
    SequencedMap<String, Node> nodes = new LinkedHashMap<>();
    for (Node node : graph.nodes().values()) {
      StoredTensor initializer = node.isVariable() ? initializers.get(node.name()) : null;
      if (initializer != null && !isReadable(initializer, node, widened)) {
        problems.addType(initializer.typeName(), initializer.toString());
      }
      if (!READ_ONLY_VALUES.contains(node.operator())) {
        // A subgraph checks its own uses of the initializers that it captures.
        List<String> captures = node.captures();
        int own = node.inputs().size() - captures.size();
        for (int i = 0; i < node.inputs().size(); i++) {
          ValueRef input = node.inputs().get(i);
          if (i < own || !initializers.containsKey(captures.get(i - own))) {
            refuseWidened(input, node.label(), widened);
          }
        }
      }
      Map<String, Object> attributes = new LinkedHashMap<>(node.attributes());
      for (var attribute : attributes.entrySet()) {
        if (attribute.getValue() instanceof ImportedGraph inner) {
          attribute.setValue(check(inner));
        } else if (attribute.getValue() instanceof StoredTensor tensor
            && tensor.dtype().isEmpty()
            && !(node.operator().equals("Constant") && isReadable(tensor, node, widened))) {
          problems.addType(tensor.typeName(), node.label());
          attribute.setValue(NDArray.zeros(1));
        }
      }
      nodes.put(node.name(), node.withAttributes(attributes));
    }
    graph.outputs().forEach(output -> refuseWidened(output, "an output", widened));
    return new ImportedGraph(nodes, graph.outputs(), graph.inputs());
  }

  /** Notes a tensor that is widened under the name of the node that gives it. */
  private static boolean isReadable(
      StoredTensor tensor, Node node, Map<String, StoredTensor> widened) {
    boolean readable = TensorValues.storedType(tensor).isPresent();
    if (readable && tensor.dtype().isEmpty()) {
      widened.put(node.name(), tensor);
    }
    return readable;
  }

  private void refuseWidened(ValueRef value, String reader, Map<String, StoredTensor> widened) {
    StoredTensor tensor = value.isOmitted() ? null : widened.get(value.node());
    if (tensor != null) {
      problems.addType(tensor.typeName(), tensor + " in " + reader);
    }
  }
}
