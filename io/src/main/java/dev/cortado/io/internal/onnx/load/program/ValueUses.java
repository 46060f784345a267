package dev.cortado.io.internal.onnx.load.program;

import dev.cortado.io.internal.imported.ImportedGraph;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.imported.ImportedGraph.ValueRef;
import dev.cortado.io.internal.imported.InputRole;
import dev.cortado.io.internal.imported.LoadedGraph;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Follows each value of a graph to what it is used as, which tells weights from constants. */
final class ValueUses {
  /** A value with several uses counts as the one that is declared last. */
  enum Use {
    NONE,
    /** A divisor, a bound, a threshold or the like. */
    SETTING,
    /** An operand that could be a weight or not. */
    OPERAND,
    /** Added to a product or a convolution. */
    BIAS,
    WEIGHT,
    /** An input that the operator never trains. */
    FIXED,
    STATISTIC,
    /** Read on the host, or a part of something that is. */
    HOST
  }

  private static final Set<String> SIZES = Set.of("Shape", "Size");

  /** The operators that only rearrange or convert their first input, or for Concat all. */
  private static final Set<String> LAYOUTS =
      Set.of(
          "Identity",
          "Cast",
          "CastLike",
          "Transpose",
          "Reshape",
          "Flatten",
          "Squeeze",
          "Unsqueeze",
          "Slice",
          "Split",
          "Concat",
          "Expand",
          "Tile",
          "Gather",
          "Pad");

  private static final Set<String> PRODUCTS = Set.of("MatMul", "Gemm", "Conv", "ConvTranspose");

  private final LoadedGraph loaded;
  private final ImportedGraph graph;

  /** The nodes that depend on no input's values, only on initializers and sizes. */
  private final Set<String> independent;

  private final Map<String, Use> uses = new HashMap<>();

  /** Analyzes a graph whose nodes, apart from any new identities, are those of a loaded one. */
  ValueUses(ImportedGraph graph, LoadedGraph loaded) {
    this(graph, loaded, Set.of());
  }

  private ValueUses(ImportedGraph graph, LoadedGraph loaded, Set<String> independentVariables) {
    this.graph = graph;
    this.loaded = loaded;
    independent = new HashSet<>(independentVariables);
    for (Node node : graph.nodes().values()) {
      if (node.isVariable()
          ? node.attributes().containsKey(ImportedGraph.VALUE)
          : SIZES.contains(node.operator())
              || node.inputs().stream().allMatch(this::isIndependent)) {
        independent.add(node.name());
      }
    }
    graph.outputs().forEach(output -> add(output, Use.OPERAND));
    for (Node node : graph.nodes().reversed().values()) {
      for (int i = 0; i < node.inputs().size() - node.captures().size(); i++) {
        add(node.inputs().get(i), use(node, i));
      }
      node.subgraphs().forEach(inner -> addCaptured(node, inner));
    }
  }

  Use of(String node) {
    return uses.getOrDefault(node, Use.NONE);
  }

  private boolean isIndependent(ValueRef value) {
    return value.isOmitted() || independent.contains(value.node());
  }

  private void addCaptured(Node node, ImportedGraph inner) {
    Map<String, ValueRef> captured = node.captured();
    Set<String> known = new HashSet<>(captured.keySet());
    known.removeIf(name -> !isIndependent(captured.getOrDefault(name, ValueRef.OMITTED)));
    ValueUses inside = new ValueUses(inner, loaded.subgraph(inner), known);
    captured.forEach((name, value) -> add(value, inside.of(name)));
  }

  private void add(ValueRef value, Use use) {
    uses.merge(value.node(), use, (a, b) -> a.compareTo(b) > 0 ? a : b);
  }

  private Use use(Node node, int index) {
    List<InputRole> roles = loaded.translation(node).inputs();
    InputRole role = index < roles.size() ? roles.get(index) : InputRole.DATA;
    String operator = node.operator();
    if (role == InputRole.HOST) {
      return Use.HOST;
    } else if (role == InputRole.FIXED) {
      return operator.equals("BatchNormalization") ? Use.STATISTIC : Use.FIXED;
    } else if (SIZES.contains(operator) || (operator.equals("CastLike") && index == 1)) {
      return Use.NONE;
    } else if (!independent.contains(node.name())) {
      return directUse(node, index);
    }
    Use result = of(node.name());
    if (result == Use.HOST
        || (LAYOUTS.contains(operator) && (index == 0 || operator.equals("Concat")))) {
      return result;
    }
    return switch (result) {
      case OPERAND, BIAS, WEIGHT -> directUse(node, index);
      default -> Use.SETTING;
    };
  }

  private Use directUse(Node node, int index) {
    return switch (node.operator()) {
      case "MatMul",
          "Gemm",
          "Conv",
          "ConvTranspose",
          "DeformConv",
          "PRelu",
          "BatchNormalization",
          "InstanceNormalization",
          "LayerNormalization",
          "GroupNormalization",
          "RMSNormalization" ->
          index > 0 ? Use.WEIGHT : Use.OPERAND;
      case "Einsum", "Gather" -> Use.WEIGHT;
      case "RNN", "GRU", "LSTM" ->
          (index >= 1 && index <= 3) || index == 7 ? Use.WEIGHT : Use.OPERAND;
      case "Add" -> PRODUCTS.contains(partner(node, index).operator()) ? Use.BIAS : Use.OPERAND;
      case "Mul" -> isQuantized(partner(node, index)) ? Use.FIXED : Use.OPERAND;
      case "Sub", "Div", "Pow", "Mod" -> index == 0 ? Use.OPERAND : Use.SETTING;
      case "Min", "Max", "Clip", "Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual" ->
          Use.SETTING;
      default -> Use.OPERAND;
    };
  }

  private Node partner(Node node, int index) {
    return source(node, node.inputs().size() - 1 - index);
  }

  /** Returns the producer of an input, or the node itself if a user's operator lacks that input. */
  private Node source(Node node, int index) {
    boolean present = index < node.inputs().size() && !node.inputs().get(index).isOmitted();
    return present ? graph.producer(node.inputs().get(index)) : node;
  }

  /** Returns whether a factor of this node's result can only be a quantization scale. */
  private boolean isQuantized(Node node) {
    Node source = node.operator().equals("Cast") ? source(node, 0) : node;
    return List.of("DynamicQuantizeLinear", "MatMulInteger", "ConvInteger")
        .contains(source.operator());
  }
}
