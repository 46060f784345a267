package dev.cortado.io.internal.onnx.load.patterns;

import dev.cortado.NDArray;
import dev.cortado.io.internal.imported.ImportedGraph;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.imported.ImportedGraph.ValueRef;
import dev.cortado.io.internal.imported.InputRole;
import dev.cortado.io.internal.imported.LoadedGraph;
import dev.cortado.io.internal.imported.NameSet;
import dev.cortado.io.internal.imported.NodeCall;
import dev.cortado.io.internal.imported.Translation;
import dev.cortado.ops.Functional;
import dev.cortado.ops.internal.quantized.QuantizedWeight;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Replaces the nodes of each layer that it recognizes with one node. */
public final class Patterns {
  private static final List<BiFunction<GraphIndex, ValueRef, @Nullable Match>> ALL =
      List.of(
          AttentionPattern::match, NormPattern::match, ActivationPattern::match, Patterns::linear);

  private final LoadedGraph loaded;
  private final GraphIndex index;
  private final Set<String> replaced = new HashSet<>();

  private Patterns(LoadedGraph loaded, Set<String> weights) {
    this.loaded = loaded;
    index = new GraphIndex(loaded, weights);
  }

  /** Returns a graph with the same inputs and results, given the names of its weights. */
  public static ImportedGraph apply(LoadedGraph loaded, Set<String> weights) {
    return new Patterns(loaded, weights).rewrite();
  }

  private ImportedGraph rewrite() {
    ImportedGraph graph = loaded.graph();
    SequencedMap<String, Node> nodes = new LinkedHashMap<>();
    // From the end, a whole layer is found before any of its parts.
    for (Node node : graph.nodes().reversed().values()) {
      if (!replaced.contains(node.name()) && !index.is(new ValueRef(node.name(), 0), "Identity")) {
        Node rewritten = rewrite(node);
        nodes.putFirst(node.name(), rewritten);
        index.derivedInputs(rewritten).forEach(input -> nodes.putFirst(input.name(), input));
      }
    }
    return new ImportedGraph(
        nodes, graph.outputs().stream().map(index::resolve).toList(), graph.inputs());
  }

  private Node rewrite(Node node) {
    ValueRef root = new ValueRef(node.name(), 0);
    for (int i = 0; i < ALL.size() && !index.isFromSizes(root); i++) {
      Match match = ALL.get(i).apply(index, root);
      Node fused = match == null ? null : fuse(root, match);
      if (fused != null) {
        return fused;
      }
    }
    Set<String> weights = new HashSet<>();
    node.captured()
        .forEach(
            (name, value) -> {
              if (index.isFromWeights(index.resolve(value))) {
                weights.add(name);
              }
            });
    Map<String, Object> attributes = new LinkedHashMap<>(node.attributes());
    attributes.replaceAll(
        (_, value) ->
            value instanceof ImportedGraph inner ? apply(loaded.subgraph(inner), weights) : value);
    return node.withAttributes(attributes).withInputs(index.inputs(node));
  }

  /** Returns the node for a match, or null if something else reads one of its inner values. */
  private @Nullable Node fuse(ValueRef root, Match match) {
    SequencedMap<String, Node> inner = new LinkedHashMap<>();
    List<ValueRef> inputs = new ArrayList<>(match.operands());
    Map<String, Integer> reads = new HashMap<>();
    collect(root, inputs, inner, reads);
    if (reads.entrySet().stream()
        .anyMatch(read -> index.readers(read.getKey()) != read.getValue())) {
      return null;
    }
    replaced.addAll(inner.keySet());
    NameSet names = new NameSet();
    inner.keySet().forEach(names::reserve);
    String[] captures =
        inputs.stream().map(input -> names.unique(input.toString())).toArray(String[]::new);
    SequencedMap<String, Node> nodes = new LinkedHashMap<>();
    List.of(captures).forEach(name -> nodes.put(name, Node.variable(name, Map.of())));
    for (Node node : inner.values()) {
      List<ValueRef> local = new ArrayList<>(index.inputs(node));
      local.replaceAll(
          in -> inputs.contains(in) ? new ValueRef(captures[inputs.indexOf(in)], 0) : in);
      nodes.put(node.name(), node.withInputs(local));
    }
    ImportedGraph original = new ImportedGraph(nodes, List.of(root));
    // A constant with axes would add them to a result of lower rank.
    int rank =
        inputs.stream()
            .skip(match.operands().size())
            .map(index::constant)
            .mapToInt(constant -> constant == null ? 0 : constant.shape().rank())
            .max()
            .orElse(0);
    List<InputRole> roles = Translation.data(inputs.size());
    Translation translation = new Translation(roles, 1, c -> run(c, match, rank, original));
    Map<String, ?> attributes =
        Map.of(
            ImportedGraph.TRANSLATION,
            translation,
            "nodes",
            original,
            ImportedGraph.CAPTURES,
            captures);
    return new Node(root.node(), match.layer(), 0, attributes, inputs, index.node(root).outputs());
  }

  private static List<?> run(NodeCall c, Match match, int rank, ImportedGraph original) {
    NDArray result = c.shape(0).rank() < rank ? null : match.body().apply(c);
    return result != null ? List.of(result) : c.subgraph(original).call(List.of());
  }

  /** Adds the nodes between the inputs and a value in order, and the constants that they read. */
  private void collect(
      ValueRef value, List<ValueRef> inputs, Map<String, Node> inner, Map<String, Integer> reads) {
    for (ValueRef input : index.inputs(index.node(value))) {
      if (input.isOmitted() || inputs.contains(input)) {
        continue;
      }
      if (index.constant(input) != null) {
        inputs.add(input);
      } else if (reads.merge(input.node(), 1, Integer::sum) == 1) {
        collect(input, inputs, inner, reads);
      }
    }
    inner.put(value.node(), index.node(value));
  }

  private static @Nullable Match linear(GraphIndex g, ValueRef root) {
    for (List<ValueRef> terms : g.orders(root, "Add")) {
      ValueRef product = terms.get(0);
      if (g.is(product, "MatMul")
          && g.isFromWeights(terms.get(1))
          && g.isFromWeights(g.input(product, 1))) {
        return new Match(
            "linear layer",
            List.of(g.input(product, 0), g.input(product, 1), terms.get(1)),
            Patterns::linear);
      }
    }
    return null;
  }

  private static @Nullable NDArray linear(NodeCall c) {
    NDArray x = c.input(0);
    NDArray weight = c.input(1);
    NDArray bias = c.input(2);
    // A quantized weight is (outputs, inputs) already.
    boolean quantized = QuantizedWeight.of(weight) != null;
    boolean fits =
        weight.rank() == 2
            && x.rank() > 0
            && x.size(-1) == weight.size(quantized ? 1 : 0)
            && bias.rank() == 1
            && bias.size() == weight.size(quantized ? 0 : 1);
    return fits && Match.haveOneFloatType(x, weight, bias)
        ? Functional.linear(x, quantized ? weight : weight.transpose(), bias)
        : null;
  }
}
