package dev.cortado.io.internal.imported;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.internal.array.ThreadState;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Computes the nodes whose inputs are all {@link HostValue}s. It runs their ordinary bodies on the
 * CPU, hidden from capture, the tape and autocast, and caches the results.
 */
final class HostEvaluator {
  /** Folding stops, and the cache is emptied, at about this many longs. */
  private static final long MAX_HELD = 1 << 19;

  private static final int ENTRY_OVERHEAD = 32;

  private record Key(int kind, List<@Nullable Object> inputs) {}

  private final Map<List<Object>, Integer> kinds = new HashMap<>();
  private final Map<Key, List<HostValue>> cache = new ConcurrentHashMap<>();
  private final AtomicLong cached = new AtomicLong();
  private long folded;

  /** Returns a number that nodes share if they compute the same function, as layers' nodes do. */
  int kindOf(Node node) {
    Map<String, Object> attributes = new HashMap<>();
    node.attributes()
        .forEach(
            (name, value) ->
                attributes.put(
                    name,
                    switch (value) {
                      case long[] list -> Arrays.stream(list).boxed().toList();
                      // Hashing a graph would take time in proportion to its size.
                      case ImportedGraph _ -> new Object();
                      default -> value;
                    }));
    attributes.remove(ImportedGraph.METADATA);
    List<Boolean> omitted = node.outputs().stream().map(String::isEmpty).toList();
    return kinds.computeIfAbsent(
        List.of(node.operator(), node.version(), attributes, omitted), _ -> kinds.size());
  }

  /**
   * Like {@link #evaluate}, for results that a {@link StepList} keeps. Past a limit, it gives none.
   */
  List<HostValue> fold(Step step, @Nullable Object[] inputs) {
    List<HostValue> outputs = folded < MAX_HELD ? evaluate(step, inputs) : List.of();
    folded += outputs.stream().mapToInt(HostValue::size).sum();
    return outputs;
  }

  /** Returns a step's outputs, or none if it has to run on the device. */
  List<HostValue> evaluate(Step step, @Nullable Object[] inputs) {
    if (!step.translation().pure()) {
      return List.of();
    }
    for (int i = 0; i < inputs.length; i++) {
      if (!(inputs[i] instanceof HostValue) && step.inputs()[i] != Step.NONE) {
        return List.of();
      }
    }
    Key key = new Key(step.kind(), Arrays.asList(inputs));
    List<HostValue> outputs = cache.get(key);
    if (outputs == null) {
      outputs = compute(step, inputs);
      if (cached.addAndGet(sizeOf(key.inputs) + sizeOf(outputs)) > MAX_HELD) {
        cached.set(0);
        cache.clear();
      }
      cache.put(key, outputs);
    }
    return outputs;
  }

  private static List<HostValue> compute(Step step, @Nullable Object[] inputs) {
    ThreadState state = ThreadState.current();
    try (var _ = Scope.open();
        var _ = state.saveModes().inference().insideOperator(false).tracer(new SizeLimit())) {
      List<HostValue> outputs = new ArrayList<>();
      for (Object output : step.translation().body().apply(new NodeCall(null, step, inputs))) {
        switch (output) {
          case HostValue value -> outputs.add(value);
          case NDArray array when array.size() <= HostValue.MAX_SIZE ->
              outputs.add(HostValue.of(array));
          default -> {
            return List.of();
          }
        }
      }
      return List.copyOf(outputs);
    } catch (CortadoException | ArithmeticException e) {
      // If the node is ever reached, its run on the device reports the error.
      return List.of();
    }
  }

  private static long sizeOf(List<?> values) {
    return values.stream()
        .mapToLong(value -> ENTRY_OVERHEAD + (value instanceof HostValue host ? host.size() : 0))
        .sum();
  }
}
