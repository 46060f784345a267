package dev.cortado.io.internal.imported;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.graph.Graph;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.imported.ImportedGraph.ValueRef;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The parts of the runtime that MXNet's tests do not reach, on a format made up for the test. */
class LoadedGraphTest {
  private final OperatorTable<Attributes> table = new OperatorTable<>();

  LoadedGraphTest() {
    table.add("Add", 1, _ -> Translation.of(2, call -> call.input(0).add(call.input(1))));
    table.add(
        "Identity",
        1,
        _ -> new Translation(Translation.data(1), 1, call -> List.of(call.value(0))));
    table.add("Repeat", 1, LoadedGraphTest::repeat);
    table.add("Shape", 1, _ -> new Translation(Translation.data(1), 1, LoadedGraphTest::shape));
    table.add("Reshape", 1, _ -> Translation.of(2, LoadedGraphTest::reshape));
  }

  /** Applies its body to a state several times. The second input is a value the body captures. */
  private static Translation repeat(Attributes attributes) {
    ImportedGraph body = attributes.get("body", ImportedGraph.class);
    int times = attributes.size("times", 1);
    return new Translation(
        Translation.data(2),
        1,
        call -> {
          Subgraph step = call.subgraph(body);
          List<Object> state = List.of(call.value(0));
          for (int i = 0; i < times; i++) {
            state = step.call(state);
          }
          return state;
        });
  }

  private static List<HostValue> shape(NodeCall call) {
    return List.of(HostValue.vector(call.shape(0).toArray()));
  }

  private static NDArray reshape(NodeCall call) {
    return call.input(0).reshape(call.longs(1));
  }

  @Test
  void aNodeGetsTheNewestDefinitionThatIsNoNewerThanItself() {
    table.add("Step", 7, _ -> Translation.unary(x -> x.add(7)));
    table.add("Step", 13, _ -> Translation.unary(x -> x.add(13)));
    Map.of(7, 7, 12, 7, 13, 13, 20, 13)
        .forEach(
            (version, sum) ->
                assertThat(run(step(version), Map.of("x", NDArray.zeros(1))).item())
                    .isEqualTo(sum.doubleValue()));
    assertThatThrownBy(() -> load(step(6)))
        .hasMessage("these operators are not supported: Step v6 (1 node)");
  }

  @Test
  void typedAttributesAreCheckedForTypeAndRange() {
    Map<String, ?> values =
        Map.of("on", 1L, "axis", -2L, "rate", 0.5, "mode", "b", "pads", new long[] {0, 99});
    Attributes attributes = new Attributes(node("y", "Any", values));
    assertThat(attributes.flag("on", false)).isTrue();
    assertThat(attributes.axis("axis")).isEqualTo(-2);
    assertThat(attributes.fraction("rate", 0)).isEqualTo(0.5);
    assertThat(attributes.integers("absent")).isEmpty();
    assertThat(attributes.unread()).containsExactlyInAnyOrder("mode", "pads");
    assertThat(attributes.choice("mode", "a", "b")).isEqualTo("b");
    assertThat(attributes.sizes("pads", 0)).containsExactly(0, 99);
    assertThatThrownBy(() -> attributes.axes("pads"))
        .hasMessage("'pads' is '[0, 99]'; expected -32 to 32");
    assertThatThrownBy(() -> attributes.flag("axis", false)).hasMessageEndingWith("0 to 1");
    assertThatThrownBy(() -> attributes.integer("rate"))
        .hasMessage("'rate' is '0.5'; expected a value of the type Long");
  }

  @Test
  void oneErrorListsEveryProblemOnceWithThoseOfSubgraphs() {
    ImportedGraph body = graph(node("inner", "Unheard", Map.of(), "state"));
    ImportedGraph graph =
        graph(
            node("a", "Unheard", Map.of(), "x"),
            node("b", "Identity", Map.of("color", "red"), "a"),
            node("c", "Identity", Map.of("color", "red"), "b"),
            node("d", "Repeat", Map.of("body", body, "times", 0L), "c", "c"));
    assertThatThrownBy(() -> load(graph))
        .hasMessage(
            "these operators are not supported: Unheard (2 nodes)"
                + ". Also node 'b' (Identity): the attribute 'color' is not supported"
                + ". Also node 'd' (Repeat): 'times' is '0'; expected 1 to 2147483647");
  }

  @Test
  void aSubgraphReadsCapturedValuesAndPassesGradients() {
    ImportedGraph body = graph(node("next", "Add", Map.of(), "state", "outer"));
    ImportedGraph graph =
        graph(
            node("twice", "Add", Map.of(), "x", "x"),
            node(
                "y",
                "Repeat",
                Map.of("body", body, "times", 3L, ImportedGraph.CAPTURES, new String[] {"outer"}),
                "x",
                "twice"));
    NDArray x = NDArray.ones(1).requireGrad();
    try (var _ = Autograd.record()) {
      NDArray y = run(graph, Map.of("x", x));
      assertThat(y.item()).isEqualTo(7);
      y.sum().backward();
    }
    assertThat(x.grad().item()).isEqualTo(7);
  }

  @Test
  void aValueIsReleasedAfterItsLastUseButAVariableIsNot() {
    List<NDArray> seen = new ArrayList<>();
    List<Long> live = new ArrayList<>();
    table.add(
        "Watch",
        1,
        _ ->
            Translation.unary(
                x -> {
                  seen.add(x);
                  live.add(seen.stream().filter(array -> !array.isReleased()).count());
                  return x.neg();
                }));
    ImportedGraph graph =
        graph(
            node("a", "Watch", Map.of(), "x"),
            node("b", "Watch", Map.of(), "a"),
            node("c", "Watch", Map.of(), "b"));
    assertThat(run(graph, Map.of("x", NDArray.ones(1))).item()).isEqualTo(-1);
    assertThat(live).containsExactly(1L, 2L, 2L);
    assertThatThrownBy(() -> run(graph, Map.of())).hasMessage("node 'a' (Watch): 'x' has no value");
  }

  @Test
  void aShapeKnownOnTheHostReachesASubgraphWithoutBeingRead() {
    ImportedGraph body = graph(node("next", "Reshape", Map.of(), "state", "outer"));
    LoadedGraph loaded =
        load(
            graph(
                node("shape", "Shape", Map.of(), "like"),
                node("same", "Identity", Map.of(), "shape"),
                node(
                    "y",
                    "Repeat",
                    Map.of("body", body, ImportedGraph.CAPTURES, new String[] {"outer"}),
                    "x",
                    "same")));
    // A capture throws if an array's values are read.
    Graph compiled =
        Graph.compile(in -> loaded.run(Map.of("x", in.get(0), "like", in.get(1)), null))
            .assumingConstantState();
    for (int pass = 0; pass < 2; pass++) {
      NDArray y = compiled.call(NDArray.ones(6), NDArray.ones(3, 2)).getFirst();
      assertThat(y.shape()).isEqualTo(Shape.of(3, 2));
    }
    assertThat(compiled.captureCount()).isOne();
    NDArray sizes = NDArray.of(new long[] {2, 3});
    assertThat(run(body, Map.of("state", NDArray.ones(6), "outer", sizes)).shape())
        .isEqualTo(Shape.of(2, 3));
  }

  private LoadedGraph load(ImportedGraph graph) {
    return LoadedGraph.of(graph, table, Attributes::new);
  }

  private NDArray run(ImportedGraph graph, Map<String, NDArray> variables) {
    return load(graph).run(variables, null).getFirst();
  }

  private static ImportedGraph step(int version) {
    return graph(new Node("y", "Step", version, Map.of(), List.of(new ValueRef("x", 0))));
  }

  private static Node node(String name, String operator, Map<String, ?> values, String... inputs) {
    List<ValueRef> refs = Stream.of(inputs).map(input -> new ValueRef(input, 0)).toList();
    return new Node(name, operator, 1, values, refs);
  }

  /** The last node is the output, and an input that is not a node becomes a variable. */
  private static ImportedGraph graph(Node... calls) {
    SequencedMap<String, Node> nodes = new LinkedHashMap<>();
    for (Node call : calls) {
      for (ValueRef input : call.inputs()) {
        nodes.putIfAbsent(input.node(), node(input.node(), ImportedGraph.VARIABLE, Map.of()));
      }
      nodes.put(call.name(), call);
    }
    return new ImportedGraph(
        nodes, List.of(new ValueRef(nodes.lastEntry().getKey(), 0)), List.of("state"));
  }
}
