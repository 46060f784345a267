package dev.cortado.io.internal.onnx.load;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.io.internal.imported.ImportedGraph;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.imported.ImportedGraph.ValueRef;
import dev.cortado.io.internal.onnx.load.program.MergedWeights;
import dev.cortado.io.internal.onnx.proto.ModelRewriter;
import dev.cortado.io.internal.onnx.proto.OnnxFile;
import dev.cortado.io.internal.onnx.proto.StoredTensor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Puts each weight of a model in its place in a file: an initializer, a {@code Constant} node, or a
 * new initializer if loading separated the weight from others that the file stores as one.
 */
final class WeightPlaces {
  /** An input of the node that has an output. */
  private record Reader(List<String> outputs, int input) {}

  private final FunctionInliner inliner;
  private final ModelRewriter rewriter;
  private final BiPredicate<Node, String> standsIn;

  /** The file's nodes with its functions expanded, and those of its main graph, by outputs. */
  private final Map<List<String>, Node> linked = new LinkedHashMap<>();

  private final Map<List<String>, OnnxFile.Node> written = new HashMap<>();
  private final Map<String, Integer> reads = new HashMap<>();
  private final Map<StoredTensor, NDArray> placed = new HashMap<>();

  WeightPlaces(OnnxFile file, Set<String> replaced, ModelRewriter rewriter) throws IOException {
    this.rewriter = rewriter;
    standsIn = MergedWeights.standsIn(file.graph().metadata());
    inliner = new FunctionInliner(file, replaced);
    ImportedGraph graph = GraphLinker.link(inliner.mainGraph(), inliner.initializers.keySet());
    for (Node node : graph.nodes().values()) {
      linked.put(node.outputs(), node);
      node.inputs().forEach(input -> reads.merge(input.node(), 1, Integer::sum));
    }
    graph.outputs().forEach(output -> reads.merge(output.node(), 1, Integer::sum));
    file.graph().nodes().forEach(node -> written.put(node.outputs(), node));
  }

  /** Takes the graph whose variables the weights are. */
  void put(ImportedGraph graph, Map<String, NDArray> weights) throws IOException {
    Map<String, List<Reader>> readers = new LinkedHashMap<>();
    weights.keySet().forEach(name -> readers.put(name, new ArrayList<>()));
    for (Node node : graph.nodes().values()) {
      for (int i = 0; i < node.inputs().size(); i++) {
        List<Reader> ofWeight = readers.get(node.inputs().get(i).node());
        if (ofWeight != null) {
          ofWeight.add(new Reader(node.outputs(), i));
        }
      }
    }
    for (var weight : weights.entrySet()) {
      put(weight.getKey(), weight.getValue(), readers.getOrDefault(weight.getKey(), List.of()));
    }
    Map<List<String>, Node> loaded = new HashMap<>();
    graph.nodes().values().forEach(node -> loaded.put(node.outputs(), node));
    for (Node node : linked.values()) {
      Node own = loaded.get(node.outputs());
      for (int i = 0; i < node.inputs().size() - node.captures().size(); i++) {
        String source = node.inputs().get(i).node();
        if (own == null ? standsIn.test(node, source) : readsConstant(graph, own, i)) {
          preserve(source, new Reader(node.outputs(), i));
        }
      }
    }
  }

  private static boolean readsConstant(ImportedGraph graph, Node node, int input) {
    Node source =
        input < node.inputs().size() ? graph.nodes().get(node.inputs().get(input).node()) : null;
    return source != null && source.isVariable() && !source.attributes().isEmpty();
  }

  /**
   * Leaves the old values to a constant, or a weight that is not loaded, that was merged with one.
   */
  private void preserve(String source, Reader reader) throws IOException {
    StoredTensor tensor = inliner.initializers.get(source);
    OnnxFile.Node node = written.get(reader.outputs);
    if (placed.containsKey(tensor) && node != null && !inliner.expands(node)) {
      String added = inliner.taken.unique(source);
      rewriter.addCopy(added, Objects.requireNonNull(tensor));
      rewriter.setInput(node, reader.input, added);
    }
  }

  private void put(String name, NDArray array, List<Reader> readers) throws IOException {
    String source = readers.isEmpty() ? name : variable(readers.getFirst());
    StoredTensor tensor =
        source != null ? inliner.initializers.get(source) : constant(readers.getFirst());
    if (tensor == null || !tensor.shape().equals(array.shape()) || !canHold(tensor, array)) {
      throw new IOException(
          "it has no place for the weight %s, which is %s %s; expected the file that the model was loaded from"
              .formatted(FileErrors.quote(name), array.dtype(), array.shape()));
    } else if (tensor.dtype().isEmpty()) {
      // Widened integers are never trained, and keep their stored values.
      return;
    }
    boolean own =
        source == null || source.equals(name) || reads.getOrDefault(source, 0) == readers.size();
    Map<Reader, OnnxFile.Node> nodes = new LinkedHashMap<>();
    for (Reader reader : own ? List.<Reader>of() : readers) {
      OnnxFile.Node node = written.get(reader.outputs);
      if (node != null && !inliner.expands(node) && reader.input < node.inputs().size()) {
        nodes.put(reader, node);
      }
    }
    if (own || nodes.size() < readers.size()) {
      replace(name, tensor, array);
    } else if (readers.equals(List.of(new Reader(List.of(name), 0)))
        && nodes.values().iterator().next().callee().toString().equals("Identity")) {
      // The node only gave a merged weight its own name.
      rewriter.replace(nodes.values().iterator().next(), tensor, array);
    } else {
      String added = inliner.taken.unique(name);
      rewriter.addInitializer(added, tensor, array);
      nodes.forEach((reader, node) -> rewriter.setInput(node, reader.input, added));
    }
  }

  private static boolean canHold(StoredTensor tensor, NDArray array) {
    return array.dtype().isFloat()
        ? tensor.dtype().filter(DType::isFloat).isPresent()
        : tensor.dtype().orElse(array.dtype()).equals(array.dtype());
  }

  private void replace(String name, StoredTensor tensor, NDArray array) throws IOException {
    NDArray other = placed.putIfAbsent(tensor, array);
    try (var _ = Scope.open()) {
      if (other == null) {
        rewriter.replace(tensor, array);
      } else if (other.eq(array).all().item() == 0) {
        throw new IOException(
            "a local function has one tensor for the weight %s and another that now differs from it; save a checkpoint, or inline the file's functions"
                .formatted(FileErrors.quote(name)));
      }
    }
  }

  private @Nullable String variable(Reader reader) {
    Node node = linked.get(reader.outputs);
    if (node != null && node.isVariable()) {
      // An earlier copy has an initializer in the place of the node.
      return node.name();
    }
    List<ValueRef> inputs = node == null ? List.of() : node.inputs();
    return reader.input < inputs.size() ? inputs.get(reader.input).node() : null;
  }

  private @Nullable StoredTensor constant(Reader reader) {
    Node node = linked.get(reader.outputs);
    return node != null && node.attributes().get("value") instanceof StoredTensor tensor
        ? tensor
        : null;
  }
}
