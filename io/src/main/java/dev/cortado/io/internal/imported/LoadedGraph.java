package dev.cortado.io.internal.imported;

import dev.cortado.CortadoException;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.ThreadState;
import dev.cortado.internal.memory.ScopeFrame;
import dev.cortado.internal.memory.Storage;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.imported.ImportedGraph.ValueRef;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A graph whose nodes are all translated and checked. Any number of threads may run it. */
public final class LoadedGraph {
  final HostEvaluator host;
  private final ImportedGraph graph;
  private final Set<ValueRef> used = new HashSet<>();
  private final Map<String, Integer> usedOutputs = new HashMap<>();
  private final IdentityHashMap<ImportedGraph, LoadedGraph> subgraphs = new IdentityHashMap<>();
  private final Map<String, Translation> translations = new HashMap<>();
  private final Map<String, InputRole> roles = new HashMap<>();
  private final Set<String> optionalNodes = new HashSet<>();
  private @Nullable StepList schedule;

  private LoadedGraph(
      ImportedGraph graph,
      Function<Node, Optional<Translation>> translator,
      LoadProblems problems,
      HostEvaluator host) {
    this.graph = graph;
    this.host = host;
    for (Node node : graph.nodes().values()) {
      if (!node.isVariable()) {
        problems.check(node, () -> translator.apply(node).ifPresent(found -> add(node, found)));
      }
      for (ImportedGraph inner : node.subgraphs()) {
        LoadedGraph loaded = new LoadedGraph(inner, translator, problems, host);
        problems.check(node, loaded::useOutputs);
        subgraphs.put(inner, loaded);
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
        new LoadedGraph(
            graph,
            node -> table.translate(attributes.apply(node), problems),
            problems,
            new HostEvaluator());
    problems.throwIfAny();
    loaded.useOutputs();
    loaded.findOptionalNodes();
    loaded.fold(Map.of());
    return loaded;
  }

  public ImportedGraph graph() {
    return graph;
  }

  public LoadedGraph subgraph(ImportedGraph inner) {
    return Objects.requireNonNull(subgraphs.get(inner));
  }

  /** Returns a value that depends on constants alone and is small, or else null. */
  public @Nullable HostValue constant(ValueRef value) {
    return schedule().constant(value);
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
    BiFunction<String, Optional<Shape>, NDArray> create =
        initializer == null
            ? null
            : (name, shape) ->
                variables.computeIfAbsent(
                    name, _ -> initializer.apply(name, shape).to(device).leaveScopes());
    return run(variables, Placement.on(device), create).stream().map(NDArray.class::cast).toList();
  }

  /** Runs on values that are arrays, lists of arrays or the empty optional, and returns such. */
  public List<Object> runValues(Map<String, ?> variables, Placement placement) {
    return run(variables, placement, null);
  }

  private List<Object> run(
      Map<String, ?> variables,
      Placement placement,
      @Nullable BiFunction<String, Optional<Shape>, NDArray> initializer) {
    try (Scope scope = Scope.open()) {
      ScopeFrame frame = ThreadState.current().scope();
      Function<String, @Nullable Object> lookup =
          name -> {
            Object value = variables.get(name);
            return value instanceof List<?> list ? ArraySequence.of(list, frame).retain() : value;
          };
      List<Object> outputs =
          new GraphRun(this, new GraphRun.Context(placement, frame, initializer), lookup).outputs();
      Set<Storage> given = new HashSet<>();
      for (Object value : variables.values()) {
        for (Object each : value instanceof List<?> list ? list : List.of(value)) {
          if (each instanceof NDArray array) {
            given.add(Array.of(array).hold().storage());
          }
        }
      }
      // A write to an output must not reach an input, a parameter or another output.
      UnaryOperator<NDArray> own =
          x -> scope.keep(given.add(Array.of(x).hold().storage()) ? x : x.copy());
      return outputs.stream().map(value -> export(value, placement, own)).toList();
    }
  }

  private static Object export(Object value, Placement placement, UnaryOperator<NDArray> own) {
    return switch (value) {
      case ArraySequence sequence ->
          IntStream.range(0, sequence.size()).mapToObj(sequence::get).map(own).toList();
      case Optional<?> _ -> value;
      default -> own.apply(NodeCall.toArray(value, placement));
    };
  }

  StepList schedule() {
    return Objects.requireNonNull(schedule);
  }

  /** Returns the number of a node's outputs up to the last that is read. */
  int usedOutputs(Node node) {
    return usedOutputs.getOrDefault(node.name(), 0);
  }

  /** Schedules this graph and its subgraphs, to which it passes the constants that they capture. */
  private void fold(Map<String, HostValue> known) {
    schedule = new StepList(this, used, known);
    for (Node node : graph.nodes().values()) {
      Map<String, HostValue> captured = new HashMap<>();
      node.captured()
          .forEach(
              (name, value) ->
                  Optional.ofNullable(constant(value)).ifPresent(c -> captured.put(name, c)));
      node.subgraphs().forEach(inner -> subgraph(inner).fold(captured));
    }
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

  /** Returns whether a node only prepares an optional input, so that it is skipped without one. */
  boolean isOptional(Node node) {
    return optionalNodes.contains(node.name());
  }

  /** A label stays optional behind operators of one input, such as a reshape and a cast. */
  private void findOptionalNodes() {
    roles.clear();
    useOutputs();
    for (Node node : List.copyOf(graph.nodes().values()).reversed()) {
      List<InputRole> expected = node.isVariable() ? List.of() : translation(node).inputs();
      if (roles.get(node.name()) == InputRole.OPTIONAL
          && expected.equals(List.of(InputRole.DATA))) {
        optionalNodes.add(node.name());
      }
      for (int i = 0; i < expected.size(); i++) {
        use(node.inputs().get(i), isOptional(node) ? InputRole.OPTIONAL : expected.get(i));
      }
    }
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
    used.add(value);
    usedOutputs.merge(value.node(), value.output() + 1, Math::max);
  }
}
