package dev.cortado.io.internal.imported;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.ThreadState;
import dev.cortado.internal.memory.ScopeFrame;
import dev.cortado.io.internal.imported.ImportedGraph.ValueRef;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One forward pass through a graph. A value is an array, a {@link HostValue}, an {@link
 * ArraySequence} or the empty {@code Optional}. The slot of each computed value has a reference of
 * its own, which ends after the last step that reads it. Variables belong to the caller.
 */
final class GraphRun {
  /**
   * What a run shares with those of its subgraphs.
   *
   * @param scope outlives all of them
   * @param initializer creates a missing variable
   */
  record Context(
      Placement placement,
      @Nullable ScopeFrame scope,
      @Nullable BiFunction<String, Optional<Shape>, NDArray> initializer) {}

  final Context context;
  private final LoadedGraph loaded;
  private final StepList schedule;
  private final @Nullable Object[] slots;
  private final boolean[] owned;

  GraphRun(LoadedGraph loaded, Context context, Function<String, @Nullable Object> variables) {
    this.loaded = loaded;
    this.context = context;
    schedule = loaded.schedule();
    slots = schedule.constants.clone();
    owned = new boolean[slots.length];
    schedule.variables.forEach((name, slot) -> slots[slot] = variables.apply(name));
  }

  /** Returns the outputs, as references that the caller should {@link #release}. */
  List<Object> outputs() {
    for (int index = 0; index < schedule.steps.size(); index++) {
      Step step = schedule.steps.get(index);
      compute(step);
      for (int slot : step.inputs()) {
        if (slot != Step.NONE && schedule.lastUse[slot] == index) {
          clear(slot);
        }
      }
    }
    List<Object> outputs = new ArrayList<>();
    for (int i = 0; i < schedule.outputs.length; i++) {
      int slot = schedule.outputs[i];
      Object value = require(slot, loaded.graph().outputs().get(i), Optional.empty());
      outputs.add(owned[slot] ? value : retain(value));
      owned[slot] = false;
    }
    return outputs;
  }

  List<Object> runSubgraph(ImportedGraph graph, Function<String, @Nullable Object> variables) {
    return new GraphRun(loaded.subgraph(graph), context, variables).outputs();
  }

  /** Returns a value. The shape is for a variable that the initializer has yet to create. */
  Object require(int slot, ValueRef value, Optional<Shape> shape) {
    if (slot == Step.NONE || (slots[slot] == null && context.initializer == null)) {
      throw new CortadoException("'" + value + "' has no value");
    } else if (slots[slot] == null) {
      slots[slot] = Objects.requireNonNull(context.initializer).apply(value.node(), shape);
    }
    return Objects.requireNonNull(slots[slot]);
  }

  static @Nullable Object[] gather(Step step, @Nullable Object[] slots) {
    @Nullable Object[] inputs = new Object[step.inputs().length];
    for (int i = 0; i < inputs.length; i++) {
      inputs[i] = step.inputs()[i] == Step.NONE ? null : slots[step.inputs()[i]];
    }
    return inputs;
  }

  /** Returns a new reference to a value, in the current scope. */
  static Object retain(Object value) {
    return switch (value) {
      case NDArray array -> Array.alias(array);
      case ArraySequence sequence -> sequence.retain();
      default -> value;
    };
  }

  static void release(@Nullable Object value) {
    if (value instanceof NDArray array) {
      array.release();
    } else if (value instanceof ArraySequence sequence) {
      sequence.release();
    }
  }

  private void compute(Step step) {
    @Nullable Object[] inputs = gather(step, slots);
    if (inputs.length == 1 && inputs[0] == null && loaded.isOptional(step.node())) {
      return;
    }
    List<HostValue> known = loaded.host.evaluate(step, inputs);
    if (!known.isEmpty() && known.size() >= step.outputs().length) {
      store(step, known);
      return;
    }
    ScopeFrame outer = ThreadState.current().scope();
    NodeCall call = new NodeCall(this, step, inputs);
    try (var _ = Scope.open()) {
      List<?> results = step.translation().body().apply(call);
      if (results.size() < step.outputs().length) {
        throw new CortadoException(
            "it gave %d outputs; expected %d".formatted(results.size(), step.outputs().length));
      }
      try (var _ = ThreadState.current().switchScope(outer)) {
        store(step, results);
      }
      results.forEach(GraphRun::releaseIfUnheld);
      call.finish();
    } catch (CortadoException | ArithmeticException e) {
      throw new CortadoException(step.node().label() + ": " + e.getMessage(), e);
    }
  }

  private void store(Step step, List<?> results) {
    for (int i = 0; i < step.outputs().length; i++) {
      int slot = step.outputs()[i];
      if (slot != Step.NONE) {
        Object result = results.get(i);
        slots[slot] =
            retain(result instanceof List<?> list ? ArraySequence.of(list, context.scope) : result);
        owned[slot] = true;
      }
    }
  }

  private static void releaseIfUnheld(Object result) {
    if (result instanceof ArraySequence sequence) {
      sequence.retain().release();
    }
  }

  private void clear(int slot) {
    if (owned[slot]) {
      owned[slot] = false;
      release(slots[slot]);
      slots[slot] = null;
    }
  }
}
