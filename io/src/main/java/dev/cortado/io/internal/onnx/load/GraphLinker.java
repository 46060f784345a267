package dev.cortado.io.internal.onnx.load;

import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.io.internal.imported.ImportedGraph;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.imported.ImportedGraph.ValueRef;
import dev.cortado.io.internal.imported.NameSet;
import dev.cortado.io.internal.onnx.load.FunctionInliner.FlatGraph;
import dev.cortado.io.internal.onnx.load.FunctionInliner.FlatNode;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.Set;

/**
 * Joins the nodes of one graph by the names of their values, and puts each after its inputs. A
 * value that no node of the graph computes becomes a variable.
 */
final class GraphLinker {
  /** A node with its subgraphs linked, and what they capture appended to its inputs. */
  private static final class Pending {
    final FlatNode node;
    final Map<String, Object> attributes;
    final List<String> inputs;
    final Iterator<String> unvisited;
    boolean started;

    Pending(FlatNode node) throws IOException {
      this.node = node;
      attributes = new LinkedHashMap<>(node.attributes());
      inputs = withoutOmittedEnd(node.inputs());
      Set<String> captures = new LinkedHashSet<>();
      for (var attribute : attributes.entrySet()) {
        if (attribute.getKey().equals(ImportedGraph.CAPTURES)) {
          throw new IOException("the attribute '" + ImportedGraph.CAPTURES + "' is not supported");
        } else if (attribute.getValue() instanceof FlatGraph flat) {
          attribute.setValue(subgraph(flat, captures));
        }
      }
      if (!captures.isEmpty()) {
        attributes.put(ImportedGraph.CAPTURES, captures.toArray(String[]::new));
        inputs.addAll(captures);
      }
      unvisited = inputs.iterator();
    }
  }

  private final SequencedMap<String, Node> nodes = new LinkedHashMap<>();
  private final Map<String, Pending> producers = new HashMap<>();
  private final Map<String, ValueRef> values = new HashMap<>(Map.of("", ValueRef.OMITTED));
  private final NameSet names = new NameSet();

  private GraphLinker() {}

  /** Returns all of a graph's nodes, also those that its outputs do not need. */
  static ImportedGraph link(FlatGraph graph, Iterable<String> variables) throws IOException {
    GraphLinker linker = new GraphLinker();
    List<Pending> all = new ArrayList<>();
    for (FlatNode node : graph.nodes()) {
      Pending pending = new Pending(node);
      all.add(pending);
      node.outputs().forEach(output -> linker.producers.put(output, pending));
    }
    graph.inputs().forEach(linker::addIfVariable);
    variables.forEach(linker::addIfVariable);
    all.forEach(pending -> pending.inputs.forEach(linker::addIfVariable));
    graph.outputs().forEach(linker::addIfVariable);
    for (Pending pending : all) {
      linker.visit(pending);
    }
    return new ImportedGraph(linker.nodes, linker.refs(graph.outputs()), graph.inputs());
  }

  /** Links a subgraph without its dead nodes, and adds the outer values that it reads to a set. */
  private static ImportedGraph subgraph(FlatGraph flat, Set<String> captures) throws IOException {
    if (flat.outputs().contains("")) {
      throw new IOException("a subgraph returns an input that the call of its function omits");
    }
    ImportedGraph whole = link(flat, List.of());
    List<ValueRef> kept = new ArrayList<>(whole.outputs());
    flat.inputs().forEach(input -> kept.add(new ValueRef(input, 0)));
    SequencedMap<String, Node> nodes = whole.withOutputs(kept).nodes();
    Set<String> formal = new HashSet<>(flat.inputs());
    nodes.values().stream()
        .filter(node -> node.isVariable() && !formal.contains(node.name()))
        .forEach(node -> captures.add(node.name()));
    return new ImportedGraph(nodes, whole.outputs(), flat.inputs());
  }

  private void addIfVariable(String value) {
    if (!producers.containsKey(value) && !values.containsKey(value)) {
      nodes.put(names.unique(value), Node.variable(value, Map.of()));
      values.put(value, new ValueRef(value, 0));
    }
  }

  /** A depth-first search with a stack of its own, which keeps a valid order as it is. */
  private void visit(Pending root) throws IOException {
    Deque<Pending> stack = new ArrayDeque<>();
    if (!root.started) {
      stack.push(root);
    }
    while (!stack.isEmpty()) {
      Pending top = stack.element();
      top.started = true;
      if (!top.unvisited.hasNext()) {
        add(stack.pop());
        continue;
      }
      String input = top.unvisited.next();
      if (!values.containsKey(input)) {
        Pending producer = Objects.requireNonNull(producers.get(input));
        if (producer.started) {
          throw new IOException(
              "its graph has a cycle: the value " + FileErrors.quote(input) + " depends on itself");
        }
        stack.push(producer);
      }
    }
  }

  private void add(Pending pending) {
    FlatNode node = pending.node;
    // Some operators, such as Split, count their omitted outputs too.
    List<String> outputs = node.outputs();
    String fallback = outputs.stream().filter(s -> !s.isEmpty()).findFirst().orElse("unnamed");
    String name = names.unique(node.name().isEmpty() ? fallback : node.name());
    // The name of variables is reserved, and no operator's.
    String operator = node.operator().equals(ImportedGraph.VARIABLE) ? "'null'" : node.operator();
    int version = Math.clamp(node.version(), 0, Integer.MAX_VALUE);
    nodes.put(
        name, new Node(name, operator, version, pending.attributes, refs(pending.inputs), outputs));
    for (int i = 0; i < outputs.size(); i++) {
      values.putIfAbsent(outputs.get(i), new ValueRef(name, i));
    }
  }

  private List<ValueRef> refs(List<String> named) {
    return named.stream().map(name -> Objects.requireNonNull(values.get(name))).toList();
  }

  private static List<String> withoutOmittedEnd(List<String> names) {
    List<String> kept = new ArrayList<>(names);
    while (!kept.isEmpty() && kept.getLast().isEmpty()) {
      kept.removeLast();
    }
    return kept;
  }
}
