package dev.cortado.io.internal.onnx.load;

import static dev.cortado.io.internal.file.FileErrors.quote;

import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.io.internal.imported.ImportedGraph;
import dev.cortado.io.internal.imported.NameSet;
import dev.cortado.io.internal.onnx.proto.OnnxFile;
import dev.cortado.io.internal.onnx.proto.OnnxFile.Callee;
import dev.cortado.io.internal.onnx.proto.OnnxFile.Declaration;
import dev.cortado.io.internal.onnx.proto.OnnxFile.Function;
import dev.cortado.io.internal.onnx.proto.OnnxFile.Graph;
import dev.cortado.io.internal.onnx.proto.OnnxFile.Node;
import dev.cortado.io.internal.onnx.proto.StoredTensor;
import java.io.IOException;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Replaces each call of a local function with its body, and renames the values of functions and
 * subgraphs so that no two values of the model share a name. The main graph's keep theirs.
 */
final class FunctionInliner {
  /** A graph without calls of functions, whose initializers have moved to the model. */
  record FlatGraph(List<String> inputs, List<FlatNode> nodes, List<String> outputs) {}

  /** A call of an operator. The version is 0 if the model does not import its domain. */
  record FlatNode(
      String name,
      String operator,
      long version,
      List<String> inputs,
      List<String> outputs,
      Map<String, Object> attributes) {}

  /** One call of a function, or the model itself. */
  private record Frame(String prefix, Map<String, Long> opsets, Map<String, Object> arguments) {}

  /** The new names of the values that one graph or one call defines. */
  private record Names(Map<String, String> own, @Nullable Names outer, Frame frame) {}

  /** A graph that is an attribute, with the values that it sees where it is written. */
  private record Closure(Graph graph, Names names) {}

  /** Bounds the names and attributes of the expanded model, as the count of nodes does not. */
  private static final long MAX_BYTES = 1L << 33;

  /** The initializers of all graphs, by their new names. */
  final Map<String, StoredTensor> initializers = new LinkedHashMap<>();

  final NameSet taken = new NameSet();

  /** The highest opset of the default domain that an operator uses. */
  long newestOpset;

  private final OnnxFile file;
  private final Map<Callee, Function> functions = new HashMap<>();
  private final IdentityHashMap<StoredTensor, String> hoisted = new IdentityHashMap<>();
  private final Set<Callee> active = new HashSet<>();
  private int graphDepth;
  private long nodeCount;
  private long bytes;

  /** Leaves the calls of the functions that the user's operators replace. */
  FunctionInliner(OnnxFile file, Set<String> replaced) throws IOException {
    this.file = file;
    for (Function function : file.functions()) {
      if (functions.put(function.callee(), function) != null) {
        throw new IOException(
            "it defines the function " + quote(function.callee() + "") + " twice");
      }
    }
    functions.keySet().removeIf(callee -> replaced.contains(callee.toString()));
  }

  FlatGraph mainGraph() throws IOException {
    Frame model = new Frame("", file.opsets(), Map.of());
    return graph(file.graph(), new Names(Map.of(), null, model));
  }

  boolean expands(Node node) {
    return functions.containsKey(node.callee());
  }

  private FlatGraph graph(Graph graph, Names outer) throws IOException {
    FileErrors.checkLimit("the nesting of graphs", graphDepth++, OnnxFile.MAX_NESTING);
    Names names = new Names(new HashMap<>(), outer, outer.frame);
    // Some tools repeat an initializer. The last one holds, as in ONNX Runtime.
    Map<String, StoredTensor> stored = new LinkedHashMap<>();
    graph.initializers().forEach(tensor -> stored.put(tensor.name(), tensor));
    for (StoredTensor tensor : stored.values()) {
      // The calls of a function share the initializers of its subgraphs.
      String name = define(tensor.name(), hoisted.get(tensor), names);
      hoisted.put(tensor, name);
      initializers.put(name, tensor);
    }
    List<String> inputs = new ArrayList<>();
    for (Declaration input : graph.inputs()) {
      if (!stored.containsKey(input.name())) {
        inputs.add(define(input.name(), null, names));
      }
    }
    List<FlatNode> nodes = new ArrayList<>();
    expand(graph.nodes(), names, Map.of(), nodes);
    List<String> outputs = graph.outputs().stream().map(Declaration::name).toList();
    if (outputs.contains("")) {
      throw new IOException("an output of a graph has no name");
    }
    graphDepth--;
    return new FlatGraph(inputs, nodes, resolve(outputs, names, "a graph's output"));
  }

  /** Appends nodes to a list. The results are the names that some of their outputs must get. */
  private void expand(
      List<Node> nodes, Names names, Map<String, String> results, List<FlatNode> all)
      throws IOException {
    // All names come first, because a node may read the output of a later one.
    for (Node node : nodes) {
      for (String output : node.outputs()) {
        if (!output.isEmpty()) {
          define(output, results.get(output), names);
        }
      }
    }
    for (Node node : nodes) {
      FileErrors.checkLimit(
          "the number of nodes, with functions expanded,", ++nodeCount, OnnxFile.MAX_NODES);
      count(node.name(), 8 + node.attributes().size());
      String name = node.name().isEmpty() ? "" : names.frame.prefix + node.name();
      String label = "an input of the node " + quote(name.isEmpty() ? node.callee() + "" : name);
      List<String> inputs = resolve(node.inputs(), names, label);
      List<String> outputs = resolve(node.outputs(), names, label);
      Map<String, Object> attributes = attributes(node.attributes(), names);
      Function function = functions.get(node.callee());
      if (function != null) {
        String own = name.isEmpty() ? names.frame.prefix + node.callee().name() : name;
        Frame frame = new Frame(FileErrors.shorten(own) + "/", function.opsets(), attributes);
        call(function, frame, inputs, outputs, all);
        continue;
      }
      for (var attribute : attributes.entrySet()) {
        // An operator copies the lists that it reads, for each call of the function that holds it.
        Object value = attribute.getValue();
        count("", value.getClass().isArray() ? Array.getLength(value) / 32 : 0);
        if (value instanceof Closure closure) {
          attribute.setValue(graph(closure.graph, closure.names));
        }
      }
      long version = version(node.callee().domain(), names.frame);
      // From opset 19, align_corners has two readings. PyTorch means that of opset 18.
      if (file.producer().equals("pytorch")
          && node.callee().toString().equals("Resize")
          && "align_corners".equals(attributes.get("coordinate_transformation_mode"))) {
        version = Math.min(version, 18);
      }
      all.add(new FlatNode(name, node.callee().toString(), version, inputs, outputs, attributes));
    }
  }

  private void call(
      Function function, Frame frame, List<String> inputs, List<String> outputs, List<FlatNode> all)
      throws IOException {
    String label = "the function " + quote(function.callee().toString());
    if (!active.add(function.callee())) {
      throw new IOException(label + " calls itself; expected no recursion");
    }
    FileErrors.checkLimit("the nesting of functions", active.size(), OnnxFile.MAX_NESTING);
    FileErrors.checkLimit(
        "the number of inputs of " + label, inputs.size(), function.inputs().size());
    FileErrors.checkLimit(
        "the number of outputs of " + label, outputs.size(), function.outputs().size());
    count("", function.attributes().size() + function.defaults().size());
    Set<String> declared = new HashSet<>(function.attributes());
    for (String attribute : frame.arguments.keySet()) {
      if (!declared.contains(attribute)
          && !attribute.equals(ImportedGraph.METADATA)
          && !function.defaults().containsKey(attribute)) {
        throw new IOException(
            label + " is given the attribute " + quote(attribute) + ", which it lacks");
      }
    }
    Names names = new Names(new HashMap<>(), null, frame);
    attributes(function.defaults(), names).forEach(frame.arguments::putIfAbsent);
    for (int i = 0; i < function.inputs().size(); i++) {
      define(function.inputs().get(i), i < inputs.size() ? inputs.get(i) : "", names);
    }
    Map<String, String> results = new HashMap<>();
    for (int i = 0; i < outputs.size(); i++) {
      if (!outputs.get(i).isEmpty()) {
        results.putIfAbsent(function.outputs().get(i), outputs.get(i));
      }
    }
    expand(function.nodes(), names, results, all);
    List<String> returned = resolve(function.outputs(), names, "an output of " + label);
    for (int i = 0; i < outputs.size(); i++) {
      // A function may return one of its inputs, or one value twice.
      if (!outputs.get(i).isEmpty() && !outputs.get(i).equals(returned.get(i))) {
        List<String> from = List.of(returned.get(i));
        all.add(new FlatNode("", "Identity", 1, from, List.of(outputs.get(i)), Map.of()));
      }
    }
    active.remove(function.callee());
  }

  /** Replaces references with the call's attributes, and drops those that the call lacks. */
  private static Map<String, Object> attributes(Map<String, Object> written, Names names) {
    Map<String, Object> attributes = new LinkedHashMap<>();
    written.forEach(
        (name, value) -> {
          Object bound =
              switch (value) {
                case OnnxFile.Reference reference when !names.frame.prefix.isEmpty() ->
                    names.frame.arguments.get(reference.attribute());
                case Graph graph -> new Closure(graph, names);
                default -> value;
              };
          if (bound != null) {
            attributes.put(name, bound);
          }
        });
    return attributes;
  }

  private long version(String domain, Frame frame) {
    long version = frame.opsets.getOrDefault(domain, file.opsets().getOrDefault(domain, 0L));
    newestOpset = Math.max(newestOpset, domain.isEmpty() ? version : 0);
    return version;
  }

  /** Gives a value its new name, which is made up unless it is given. */
  private String define(String name, @Nullable String given, Names names) throws IOException {
    count(name, 2);
    if (name.isEmpty()) {
      throw new IOException("an input or an initializer has no name");
    }
    String unique = given != null ? given : taken.unique(names.frame.prefix + name);
    if (names.own.put(name, unique) != null) {
      throw new IOException("it defines the value " + quote(name) + " twice");
    }
    return unique;
  }

  private List<String> resolve(List<String> values, Names names, String reader) throws IOException {
    count("", values.size());
    List<String> resolved = new ArrayList<>();
    for (String value : values) {
      String found = value.isEmpty() ? "" : null;
      for (Names level = names; found == null && level != null; level = level.outer) {
        found = level.own.get(value);
      }
      if (found == null) {
        throw new IOException(reader + " is " + quote(value) + ", which nothing defines");
      }
      resolved.add(found);
    }
    return resolved;
  }

  private void count(String name, long items) throws IOException {
    bytes += 2L * name.length() + 256 * items;
    FileErrors.checkHeap("nodes and values", bytes >> 10);
    FileErrors.checkLimit("the graph's size in bytes, with functions expanded,", bytes, MAX_BYTES);
  }
}
