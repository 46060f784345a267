package dev.cortado.io.internal.onnx.load.patterns;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.io.internal.imported.HostValue;
import dev.cortado.io.internal.imported.ImportedGraph;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.imported.ImportedGraph.ValueRef;
import dev.cortado.io.internal.imported.LoadedGraph;
import dev.cortado.io.internal.imported.NameSet;
import dev.cortado.io.internal.imported.Translation;
import dev.cortado.io.internal.onnx.proto.OnnxSchema;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Answers a pattern's questions about a graph. It sees through {@code Identity} nodes. */
final class GraphIndex {
  private final LoadedGraph loaded;
  private final Map<ValueRef, ValueRef> identities = new HashMap<>();
  private final Map<String, Integer> readers = new HashMap<>();

  /** The nodes that depend only on constants and sizes, and those that may also read weights. */
  private final Set<String> fromSizes = new HashSet<>();

  private final Set<String> fromWeights;

  private final NameSet names = new NameSet();
  private final Map<List<Object>, String> derivedNames = new HashMap<>();
  private final Map<String, Node> derived = new HashMap<>();

  GraphIndex(LoadedGraph loaded, Set<String> weights) {
    this.loaded = loaded;
    fromWeights = new HashSet<>(weights);
    ImportedGraph graph = loaded.graph();
    for (Node node : graph.nodes().values()) {
      names.reserve(node.name());
      ValueRef own = new ValueRef(node.name(), 0);
      List<ValueRef> inputs = inputs(node);
      if (is(own, "Identity")) {
        identities.put(own, inputs.getFirst());
        continue;
      }
      inputs.forEach(input -> readers.merge(input.node(), 1, Integer::sum));
      boolean pure = !node.isVariable() && loaded.translation(node).pure();
      if (constant(own) != null
          || is(own, "Shape")
          || is(own, "Size")
          || (pure && inputs.stream().allMatch(this::isFromSizes))) {
        fromSizes.add(node.name());
      } else if (pure && inputs.stream().allMatch(this::isFromWeights)) {
        fromWeights.add(node.name());
      }
    }
    graph.outputs().forEach(output -> readers.merge(resolve(output).node(), 1, Integer::sum));
  }

  ValueRef resolve(ValueRef value) {
    return identities.getOrDefault(value, value);
  }

  List<ValueRef> inputs(Node node) {
    return node.inputs().stream().map(this::resolve).toList();
  }

  Node node(ValueRef value) {
    return loaded.graph().producer(value);
  }

  /** Returns an input of the node that computes a value. */
  ValueRef input(ValueRef value, int index) {
    return resolve(node(value).inputs().get(index));
  }

  /** Returns the two inputs of a commutative operator in both orders, or none for another. */
  List<List<ValueRef>> orders(ValueRef value, String operator) {
    List<ValueRef> inputs = is(value, operator) ? inputs(node(value)) : List.of();
    return inputs.size() == 2 ? List.of(inputs, inputs.reversed()) : List.of();
  }

  /** Returns whether the standard's operator computes a value, and no replacement of a user's. */
  boolean is(ValueRef value, String operator) {
    if (value.output() != 0 || !node(value).operator().equals(operator)) {
      return false;
    }
    // Before opset 7, an attribute could align the operands of arithmetic in another way.
    return loaded.translation(node(value)).pure()
        && !node(value).attributes().containsKey("broadcast");
  }

  long attribute(ValueRef value, String name, long fallback) {
    return node(value).attributes().get(name) instanceof Long given ? given : fallback;
  }

  /** Returns the value of a new node, which all who ask for the same of the same input share. */
  ValueRef derive(String operator, ValueRef input, UnaryOperator<NDArray> body) {
    String name =
        derivedNames.computeIfAbsent(List.of(operator, input), _ -> names.unique(operator));
    Map<String, ?> attributes = Map.of(ImportedGraph.TRANSLATION, Translation.unary(body));
    derived.putIfAbsent(name, new Node(name, operator, 0, attributes, List.of(input)));
    return new ValueRef(name, 0);
  }

  /** Returns the nodes from {@link #derive} that a node reads. */
  List<Node> derivedInputs(Node node) {
    return node.inputs().stream()
        .map(input -> derived.get(input.node()))
        .filter(Objects::nonNull)
        .toList();
  }

  /** Returns how many inputs of nodes and outputs of the graph are values of a node. */
  int readers(String node) {
    return readers.getOrDefault(node, 0);
  }

  boolean isFromSizes(ValueRef value) {
    return value.isOmitted() || fromSizes.contains(value.node());
  }

  boolean isFromWeights(ValueRef value) {
    return isFromSizes(value) || fromWeights.contains(value.node());
  }

  @Nullable HostValue constant(ValueRef value) {
    return loaded.constant(value);
  }

  /** Returns the value of a constant that has one element, or else NaN. */
  double number(ValueRef value) {
    HostValue constant = constant(value);
    return constant != null && constant.shape().size() == 1 ? constant.doubles()[0] : Double.NaN;
  }

  /** Returns the input of a cast, whose type it adds to a list, or any other value itself. */
  ValueRef beforeCast(ValueRef value, List<DType> casts) {
    if (!is(value, "Cast")) {
      return value;
    }
    return OnnxSchema.dtype(attribute(value, "to", 0))
        .map(
            type -> {
              casts.add(type);
              return input(value, 0);
            })
        .orElse(value);
  }
}
