package dev.cortado.io.internal.imported;

import dev.cortado.CortadoException;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.internal.array.Leaf;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.imported.ImportedGraph.ValueRef;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** One forward pass through a graph. It releases each value after the last node that reads it. */
final class GraphRun {
  final Device device;

  /** Shared with the runs of subgraphs. See {@link NodeCall#withHostValues}. */
  final IdentityHashMap<NDArray, long[]> hostValues;

  private final LoadedGraph loaded;
  private final Map<String, NDArray> variables;
  private final @Nullable BiFunction<String, Optional<Shape>, NDArray> initializer;
  private final Map<ValueRef, NDArray> values = new HashMap<>();

  /** Counted by array and not by value, because an operator may return its own input. */
  private final IdentityHashMap<NDArray, Integer> readsLeft = new IdentityHashMap<>();

  GraphRun(
      LoadedGraph loaded,
      Map<String, NDArray> variables,
      @Nullable BiFunction<String, Optional<Shape>, NDArray> initializer,
      Device device,
      IdentityHashMap<NDArray, long[]> hostValues) {
    this.loaded = loaded;
    this.variables = variables;
    this.initializer = initializer;
    this.device = device;
    this.hostValues = hostValues;
  }

  List<NDArray> outputs() {
    try (Scope scope = Scope.open()) {
      for (Node node : loaded.graph.nodes().values()) {
        if (!node.isVariable()) {
          compute(node);
          node.inputs().forEach(this::releaseIfLastUse);
        }
      }
      List<NDArray> outputs = new ArrayList<>();
      for (ValueRef output : loaded.graph.outputs()) {
        NDArray array = read(output, Optional.empty());
        // The caller may release an output, which must not release an input or a parameter too.
        // A no-op may also return an alias of one, from which no backward pass could start.
        boolean variable = readsLeft.remove(array) == null || Leaf.of(array) != null;
        outputs.add(scope.keep(variable ? array.copy() : array));
      }
      return List.copyOf(outputs);
    }
  }

  List<NDArray> runSubgraph(ImportedGraph graph, Map<String, NDArray> arguments) {
    LoadedGraph inner = Objects.requireNonNull(loaded.subgraphs.get(graph));
    return new GraphRun(inner, arguments, null, device, hostValues).outputs();
  }

  @Nullable NDArray find(ValueRef value) {
    NDArray computed = values.get(value);
    return computed != null ? computed : variables.get(value.node());
  }

  /** Returns a value. The shape is for a variable that the initializer has yet to create. */
  NDArray read(ValueRef value, Optional<Shape> shape) {
    NDArray array = find(value);
    if (array == null) {
      if (initializer == null) {
        throw new CortadoException("'" + value + "' has no value");
      }
      array = initializer.apply(value.node(), shape).to(device).leaveScopes();
      variables.put(value.node(), array);
    }
    return array;
  }

  private void compute(Node node) {
    try (Scope scope = Scope.open()) {
      List<?> outputs = loaded.translation(node).body().apply(new NodeCall(this, node));
      for (int i = 0; i < outputs.size(); i++) {
        ValueRef value = new ValueRef(node.name(), i);
        Integer uses = loaded.uses.get(value);
        if (uses != null) {
          NDArray array = scope.keep((NDArray) outputs.get(i));
          values.put(value, array);
          // An input that has no count is a variable, which the caller owns.
          if (readsLeft.containsKey(array)
              || node.inputs().stream().noneMatch(input -> array.equals(find(input)))) {
            readsLeft.merge(array, uses, Integer::sum);
          }
        }
      }
    } catch (CortadoException | ArithmeticException e) {
      throw new CortadoException(node.label() + ": " + e.getMessage(), e);
    }
  }

  private void releaseIfLastUse(ValueRef value) {
    NDArray array = values.get(value);
    if (array != null && Objects.equals(readsLeft.computeIfPresent(array, (_, n) -> n - 1), 0)) {
      readsLeft.remove(array);
      hostValues.remove(array);
      array.release();
    }
  }
}
