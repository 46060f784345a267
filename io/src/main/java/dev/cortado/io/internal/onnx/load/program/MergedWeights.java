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
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Gives each weight a variable of its own. Exporters store equal arrays once, such as the ones and
 * zeros of new norms, and training must not tie what was apart. Some also store weights as {@code
 * Constant} nodes. Every node keeps its name, and the new variables share the old arrays.
 */
public final class MergedWeights {
  /** Marks a variable that was a {@code Constant} node. */
  static final String WAS_CONSTANT = "(constant)";

  private record Owner(String variable, String name) {}

  private final LoadedGraph loaded;
  private final TorchNotes notes;
  private final NameSet names = new NameSet();
  private final SequencedMap<String, Node> nodes = new LinkedHashMap<>();

  /** For each initializer, the owner that keeps it: the one of its name, or the first without. */
  private final Map<String, String> keepers = new HashMap<>();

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
    graph.nodes().values().stream()
        .flatMap(node -> merged.owners(node).values().stream())
        .filter(owner -> owner.name.equals(owner.variable))
        .forEach(owner -> merged.keepers.put(owner.variable, owner.name));
    for (Node node : graph.nodes().values()) {
      merged.nodes.put(node.name(), merged.separate(node, isInput));
    }
    // The owner of an initializer may lie in a part of the file that is not loaded.
    return new ImportedGraph(merged.nodes, graph.outputs(), graph.inputs())
        .withOutputs(graph.outputs());
  }

  /**
   * Returns a test of whether a node takes an initializer for some other weight, of equal values.
   */
  public static BiPredicate<Node, String> standsIn(Map<String, String> graphMetadata) {
    TorchNotes notes = new TorchNotes(graphMetadata);
    return (node, initializer) -> {
      List<String> arguments = notes.arguments(node);
      return isRenaming(node)
          || (notes.knows(initializer) && !arguments.isEmpty() && !arguments.contains(initializer));
    };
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
    owners(node)
        .forEach(
            (index, owner) -> {
              // A written copy of the file numbers the initializers that it splits off.
              String stem = owner.variable.replaceFirst("#\\d+$", "");
              boolean named = isRenaming(node) || (notes.knows(stem) && notes.knows(owner.name));
              if (!named) {
                keepers.putIfAbsent(owner.variable, owner.name);
              }
              if (!owner.name.equals(keepers.get(owner.variable))
                  && !isInput.test(owner.variable)) {
                Map<String, ?> attributes = loaded.graph().producer(inputs.get(index)).attributes();
                inputs.set(
                    index,
                    copies.computeIfAbsent(
                        owner, _ -> add(named ? owner.name : owner.variable, attributes)));
              }
            });
    return node.withInputs(inputs);
  }

  /** Returns, for each input that is a float initializer, whose weight the node takes it for. */
  private Map<Integer, Owner> owners(Node node) {
    List<Integer> stored = new ArrayList<>();
    for (int i = 0; i < node.inputs().size() - node.captures().size(); i++) {
      ValueRef input = node.inputs().get(i);
      NDArray array = input.isOmitted() ? null : arrayOf(loaded.graph().producer(input));
      if (array != null && array.dtype().isFloat()) {
        stored.add(i);
      }
    }
    List<String> arguments = stored.isEmpty() ? List.of() : notes.arguments(node);
    Map<Integer, Owner> owners = new LinkedHashMap<>();
    for (int index : stored) {
      String variable = node.inputs().get(index).node();
      String name =
          arguments.size() == stored.size()
              ? arguments.get(owners.size())
              : owner(node, index, variable, arguments);
      owners.put(index, new Owner(variable, name));
    }
    return owners;
  }

  /** PyTorch's older exporter names the output of such a node after the weight that it replaces. */
  private static boolean isRenaming(Node node) {
    return node.operator().equals("Identity") && node.name().matches("Identity_\\d+");
  }

  /** Returns a name for the weight that an input stands for, if the notes do not simply list it. */
  private String owner(Node node, int index, String variable, List<String> arguments) {
    if (isRenaming(node)) {
      return node.outputs().getFirst();
    } else if (arguments.contains(variable)) {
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
