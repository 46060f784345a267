package dev.cortado.io.internal.onnx.load.program;

import dev.cortado.NDArray;
import dev.cortado.io.internal.imported.ImportedGraph;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.imported.ImportedGraph.ValueRef;
import dev.cortado.io.internal.imported.InputRole;
import dev.cortado.io.internal.imported.LoadedGraph;
import dev.cortado.io.internal.imported.NameSet;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Gives each weight a variable of its own. Exporters store equal arrays once, such as the ones and
 * zeros of new norms, and training must not tie what was apart. Some also store weights as {@code
 * Constant} nodes. Every node keeps its name, and the new variables share the old arrays.
 */
final class MergedWeights {
  /** Marks a variable that was a {@code Constant} node. */
  static final String WAS_CONSTANT = "(constant)";

  private record Owner(String variable, String name) {}

  private final LoadedGraph loaded;
  private final TorchNotes notes;
  private final NameSet names = new NameSet();
  private final SequencedMap<String, Node> nodes = new LinkedHashMap<>();

  /** For each initializer, whose weight its first reader takes it for. */
  private final Map<String, String> firstOwners = new HashMap<>();

  private final Map<Owner, ValueRef> copies = new HashMap<>();

  private MergedWeights(LoadedGraph loaded, TorchNotes notes) {
    this.loaded = loaded;
    this.notes = notes;
    loaded.graph().nodes().keySet().forEach(names::reserve);
  }

  /** Returns the new graph. An initializer that a call may override stays whole. */
  static ImportedGraph separate(LoadedGraph loaded, TorchNotes notes, Predicate<String> isInput) {
    MergedWeights merged = new MergedWeights(loaded, notes);
    ImportedGraph graph = loaded.graph();
    for (Node node : graph.nodes().values()) {
      merged.nodes.put(node.name(), merged.separate(node, isInput));
    }
    return new ImportedGraph(merged.nodes, graph.outputs(), graph.inputs());
  }

  /** Returns the array of an initializer, or null for any other node. */
  static @Nullable NDArray arrayOf(Node node) {
    return node.isVariable() && node.attributes().get(ImportedGraph.VALUE) instanceof NDArray array
        ? array
        : null;
  }

  private Node separate(Node node, Predicate<String> isInput) {
    if (node.operator().equals("Constant")
        && loaded.translation(node).pure()
        && node.attributes().get("value") instanceof NDArray array
        && array.size() > 1) {
      ValueRef variable =
          add(node.outputs().getFirst(), Map.of(ImportedGraph.VALUE, array, WAS_CONSTANT, true));
      return new Node(
          node.name(), "Identity", node.version(), Map.of(), List.of(variable), node.outputs());
    }
    List<ValueRef> inputs = new ArrayList<>(node.inputs());
    List<Integer> stored = new ArrayList<>();
    for (int i = 0; i < inputs.size() - node.captures().size(); i++) {
      NDArray array =
          inputs.get(i).isOmitted() ? null : arrayOf(loaded.graph().producer(inputs.get(i)));
      if (array != null && array.dtype().isFloat()) {
        stored.add(i);
      }
    }
    List<String> arguments = stored.isEmpty() ? List.of() : notes.arguments(node);
    for (int k = 0; k < stored.size(); k++) {
      int index = stored.get(k);
      Node variable = loaded.graph().producer(inputs.get(index));
      String owner =
          arguments.size() == stored.size()
              ? arguments.get(k)
              : owner(node, index, variable.name(), arguments);
      boolean named = notes.knows(variable.name());
      // PyTorch's older exporter names the output of such a node after the weight that it replaces.
      boolean renamed = node.operator().equals("Identity") && node.name().matches("Identity_\\d+");
      owner = renamed ? node.outputs().getFirst() : owner;
      firstOwners.putIfAbsent(variable.name(), named || renamed ? variable.name() : owner);
      boolean own = owner.equals(firstOwners.get(variable.name()));
      if (!own && !isInput.test(variable.name())) {
        String label = renamed || (named && notes.knows(owner)) ? owner : variable.name();
        inputs.set(
            index,
            copies.computeIfAbsent(
                new Owner(variable.name(), owner), _ -> add(label, variable.attributes())));
      }
    }
    return new Node(
        node.name(), node.operator(), node.version(), node.attributes(), inputs, node.outputs());
  }

  /** Returns a name for the weight that an input stands for, if the notes do not simply list it. */
  private String owner(Node node, int index, String variable, List<String> arguments) {
    if (arguments.contains(variable)) {
      return variable;
    } else if (arguments.isEmpty()) {
      boolean fixed = loaded.translation(node).inputs().get(index) != InputRole.DATA;
      return fixed && !notes.knows(variable) ? variable + " (fixed)" : variable;
    }
    // A linear layer becomes two nodes, of which each reads one of its arguments.
    return switch (node.operator()) {
      case "MatMul" -> arguments.getFirst();
      case "Add" -> arguments.getLast();
      default -> index + " of " + arguments;
    };
  }

  private ValueRef add(String wanted, Map<String, ?> attributes) {
    String name = names.unique(wanted);
    nodes.put(name, Node.variable(name, attributes));
    return new ValueRef(name, 0);
  }
}
