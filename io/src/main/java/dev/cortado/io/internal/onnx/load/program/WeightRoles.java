package dev.cortado.io.internal.onnx.load.program;

import dev.cortado.io.internal.imported.ImportedGraph;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.nn.internal.QuantizedParameters.Role;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** Finds which of a graph's variables could be quantized, from the nodes that read them. */
public final class WeightRoles {
  private WeightRoles() {}

  /**
   * Returns the role of each value that a node reads or that is an output.
   *
   * @param replaced the names of the user's operators, which may need floats
   */
  public static Map<String, Role> of(ImportedGraph graph, Set<String> replaced) {
    Map<String, Role> roles = new HashMap<>();
    for (Node node : graph.nodes().values()) {
      for (int i = 0; i < node.inputs().size(); i++) {
        Role role = replaced.contains(node.operator()) ? Role.FLOATS : roleIn(node, i);
        roles.merge(node.inputs().get(i).node(), role, (a, b) -> a == b ? a : Role.FLOATS);
      }
    }
    graph.outputs().forEach(output -> roles.put(output.node(), Role.FLOATS));
    return roles;
  }

  private static Role roleIn(Node node, int input) {
    return switch (node.operator()) {
      case "MatMul" -> input == 1 ? Role.TRANSPOSED : Role.FLOATS;
      case "Gemm" ->
          input != 1 ? Role.FLOATS : isZero(node, "transB") ? Role.TRANSPOSED : Role.ROWS;
      case "Gather" -> input == 0 && isZero(node, "axis") ? Role.ROWS : Role.FLOATS;
      default -> Role.FLOATS;
    };
  }

  private static boolean isZero(Node node, String attribute) {
    return !(node.attributes().get(attribute) instanceof Number number) || number.longValue() == 0;
  }
}
