package dev.cortado.io.internal.imported;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.Set;

/**
 * A graph as parsed from a file. The parser puts each node after its inputs, and limits nesting.
 *
 * <p>A subgraph is an attribute of this type, and sees only its own variables. If it reads values
 * of the enclosing graph, the parser makes them further inputs of the node that holds it, and names
 * them in its attribute {@link #CAPTURES}.
 *
 * @param inputs the names of the variables that are passed by position, as those of a subgraph are
 */
public record ImportedGraph(
    SequencedMap<String, Node> nodes, List<ValueRef> outputs, List<String> inputs) {
  /** The reserved operator name that marks an input or a parameter, which nothing computes. */
  public static final String VARIABLE = "null";

  /** The attribute that holds the array of a variable, if the file gives it one. */
  public static final String VALUE = "value";

  /** The attribute that names, for each of a node's last inputs, a variable of its subgraphs. */
  public static final String CAPTURES = "(captures)";

  /** The attribute with what a file notes about a node, besides its own attributes. */
  public static final String METADATA = "(metadata)";

  /** The attribute of a node that stands for several, and has a translation of its own. */
  public static final String TRANSLATION = "(translation)";

  public ImportedGraph(SequencedMap<String, Node> nodes, List<ValueRef> outputs) {
    this(nodes, outputs, List.of());
  }

  /** One output of a node. */
  public record ValueRef(String node, int output) {
    /** Stands for an optional input that a node leaves out. */
    public static final ValueRef OMITTED = new ValueRef("", -1);

    public boolean isOmitted() {
      return output < 0;
    }

    @Override
    public String toString() {
      return output == 0 ? node : node + ":" + output;
    }
  }

  /**
   * A variable, or a call of an operator as one version of the format defines it.
   *
   * @param outputs the names of its values, if the format has them; "" for one that is left out
   */
  public record Node(
      String name,
      String operator,
      int version,
      Map<String, ?> attributes,
      List<ValueRef> inputs,
      List<String> outputs) {
    public Node(
        String name,
        String operator,
        int version,
        Map<String, ?> attributes,
        List<ValueRef> inputs) {
      this(name, operator, version, attributes, inputs, List.of());
    }

    public static Node variable(String name, Map<String, ?> attributes) {
      return new Node(name, VARIABLE, 0, attributes, List.of(), List.of(name));
    }

    public Node withAttributes(Map<String, ?> others) {
      return new Node(name, operator, version, others, inputs, outputs);
    }

    /** Returns the names under which the node's subgraphs see its last inputs. */
    public List<String> captures() {
      return attributes.get(CAPTURES) instanceof String[] names ? List.of(names) : List.of();
    }

    /** Returns the values that the node's subgraphs capture, by their names there. */
    public SequencedMap<String, ValueRef> captured() {
      SequencedMap<String, ValueRef> captured = new LinkedHashMap<>();
      List<String> names = captures();
      for (int i = 0; i < names.size(); i++) {
        captured.put(names.get(i), inputs.get(inputs.size() - names.size() + i));
      }
      return captured;
    }

    public List<ImportedGraph> subgraphs() {
      return attributes.values().stream()
          .filter(ImportedGraph.class::isInstance)
          .map(ImportedGraph.class::cast)
          .toList();
    }

    public Node withInputs(List<ValueRef> values) {
      return new Node(name, operator, version, attributes, values, outputs);
    }

    public boolean isVariable() {
      return operator.equals(VARIABLE);
    }

    /** Names the node for an error message. */
    public String label() {
      return "node '" + name + "'" + (isVariable() ? "" : " (" + operator + ")");
    }
  }

  public Node producer(ValueRef value) {
    return Objects.requireNonNull(nodes.get(value.node));
  }

  /** Returns the graph with these outputs, without the nodes that they do not need. */
  public ImportedGraph withOutputs(List<ValueRef> values) {
    Set<String> needed = new HashSet<>(values.stream().map(ValueRef::node).toList());
    for (Node node : nodes.reversed().values()) {
      if (needed.contains(node.name)) {
        node.inputs.forEach(input -> needed.add(input.node));
      }
    }
    SequencedMap<String, Node> kept = new LinkedHashMap<>(nodes);
    kept.keySet().retainAll(needed);
    return new ImportedGraph(kept, values, inputs);
  }
}
