package dev.cortado.io.internal.mxnet;

import dev.cortado.CortadoException;
import dev.cortado.io.internal.imported.ImportedGraph;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.imported.ImportedGraph.ValueRef;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** Presents nodes to a user's operators, with what a symbol file leaves to the operator. */
final class UserNodes {
  private static final int MAX_OUTPUTS = 1024;

  private final Set<String> supplied;

  /** A file does not count a node's outputs, so the last that is used stands for that. */
  private final Map<String, Integer> lastOutputs = new HashMap<>();

  UserNodes(ImportedGraph graph, Set<String> supplied) {
    this.supplied = supplied;
    graph.nodes().values().forEach(node -> node.inputs().forEach(this::use));
    graph.outputs().forEach(this::use);
  }

  /** Names a Custom node's operator "Custom.OP_TYPE", unless the user supplies all of Custom. */
  Node adapt(Node node) {
    String operator = node.operator();
    Map<String, ?> attributes = node.attributes();
    if (operator.equals("Custom")
        && attributes.containsKey("op_type")
        && !supplied.contains(operator)) {
      attributes = new LinkedHashMap<>(attributes);
      operator += "." + attributes.remove("op_type");
    }
    int last = supplied.contains(operator) ? lastOutputs.getOrDefault(node.name(), 0) : -1;
    if (last >= MAX_OUTPUTS) {
      throw new CortadoException(
          "its output %d is used; expected %d outputs at most".formatted(last, MAX_OUTPUTS));
    }
    List<String> outputs =
        IntStream.rangeClosed(0, last)
            .mapToObj(i -> new ValueRef(node.name(), i).toString())
            .toList();
    return new Node(node.name(), operator, node.version(), attributes, node.inputs(), outputs);
  }

  private void use(ValueRef value) {
    lastOutputs.merge(value.node(), value.output(), Math::max);
  }
}
