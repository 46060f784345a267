package dev.cortado.io.internal.imported;

import dev.cortado.CortadoException;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.imported.ImportedGraph.ValueRef;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A graph whose nodes are all translated and checked. Any number of threads may run it. */
public final class LoadedGraph {
  final ImportedGraph graph;

  /** How many node inputs and graph outputs read each value. */
  final Map<ValueRef, Integer> uses = new HashMap<>();

  final IdentityHashMap<ImportedGraph, LoadedGraph> subgraphs = new IdentityHashMap<>();

  private final Map<String, Translation> translations = new HashMap<>();
  private final Map<String, InputRole> roles = new HashMap<>();

  private LoadedGraph(
      ImportedGraph graph,
      Function<Node, Optional<Translation>> translator,
      LoadProblems problems) {
    this.graph = graph;
    for (Node node : graph.nodes().values()) {
      if (!node.isVariable()) {
        problems.check(node, () -> translator.apply(node).ifPresent(found -> add(node, found)));
      }
      for (Object attribute : node.attributes().values()) {
        if (attribute instanceof ImportedGraph inner) {
          LoadedGraph loaded = new LoadedGraph(inner, translator, problems);
          problems.check(node, loaded::useOutputs);
          subgraphs.put(inner, loaded);
        }
      }
    }
  }

  /** Translates a graph and its subgraphs, or throws one error that lists all their problems. */
  public static <A extends Attributes> LoadedGraph of(
      ImportedGraph graph, OperatorTable<A> table, Function<Node, A> attributes) {
    return of(graph, table, attributes, new LoadProblems());
  }

  /** Like the other {@code of}, for a parser that may have found problems of its own. */
  public static <A extends Attributes> LoadedGraph of(
      ImportedGraph graph,
      OperatorTable<A> table,
      Function<Node, A> attributes,
      LoadProblems problems) {
    LoadedGraph loaded =
        new LoadedGraph(graph, node -> table.translate(attributes.apply(node), problems), problems);
    problems.throwIfAny();
    loaded.useOutputs();
    return loaded;
  }

  public Translation translation(Node node) {
    return Objects.requireNonNull(translations.get(node.name()));
  }

  public int outputCount(Node node) {
    return node.isVariable() ? 1 : translation(node).outputs();
  }

  public InputRole role(Node variable) {
    return roles.getOrDefault(variable.name(), InputRole.OPTIONAL);
  }

  /**
   * Returns the outputs as new arrays. Constants are made on the device of the first variable.
   *
   * @param initializer creates a missing variable when it is first read, from its name and the
   *     shape that the operator needs, if known. It is added to the map, outside all scopes.
   */
  public List<NDArray> run(
      Map<String, NDArray> variables,
      @Nullable BiFunction<String, Optional<Shape>, NDArray> initializer) {
    Device device =
        variables.values().stream().map(NDArray::device).findFirst().orElse(Device.cpu());
    return new GraphRun(this, variables, initializer, device, new IdentityHashMap<>()).outputs();
  }

  private void add(Node node, Translation translation) {
    translations.put(node.name(), translation);
    List<InputRole> expected = translation.inputs();
    if (node.inputs().size() != expected.size()) {
      throw new CortadoException(
          "it has %d inputs; expected %d".formatted(node.inputs().size(), expected.size()));
    }
    for (int i = 0; i < expected.size(); i++) {
      use(node.inputs().get(i), expected.get(i));
    }
  }

  private void useOutputs() {
    graph.outputs().forEach(output -> use(output, InputRole.DATA));
  }

  private void use(ValueRef value, InputRole role) {
    if (value.isOmitted()) {
      return;
    }
    Node producer = graph.producer(value);
    boolean translated = producer.isVariable() || translations.containsKey(value.node());
    if (translated && value.output() >= outputCount(producer)) {
      throw new CortadoException(
          "output %d of %s is used; expected 0 to %d"
              .formatted(value.output(), producer.label(), outputCount(producer) - 1));
    }
    if (role == InputRole.STATE && !producer.isVariable()) {
      throw new CortadoException("its statistics come from an operator; expected variables");
    }
    roles.merge(value.node(), role, (a, b) -> a.compareTo(b) > 0 ? a : b);
    uses.merge(value, 1, Integer::sum);
  }
}
