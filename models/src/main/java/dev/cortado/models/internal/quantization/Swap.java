package dev.cortado.models.internal.quantization;

import dev.cortado.CortadoException;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.io.Weights;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.internal.BookkeepingScope;
import dev.cortado.nn.internal.QuantizedParameters;
import dev.cortado.ops.internal.quantized.QuantizedWeight;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;

/** New data for some parameters, all of it made before any is changed. */
public final class Swap {
  private record Change(Parameter parameter, NDArray before, NDArray after) {}

  private final List<Change> changes = new ArrayList<>();

  private Swap() {}

  /** Converts the data of each named parameter to floats or a stand-in. */
  public static Swap of(
      String call, Map<String, Parameter> weights, BiFunction<String, NDArray, NDArray> convert) {
    Swap swap = new Swap();
    weights.forEach(
        (name, weight) -> {
          try (var _ = BookkeepingScope.open()) {
            NDArray after = convert.apply(name, weight.data());
            arraysOf(after).forEach(NDArray::leaveScopes);
            swap.changes.add(new Change(weight, weight.data(), after));
          } catch (CortadoException e) {
            swap.changes.forEach(change -> arraysOf(change.after).forEach(NDArray::release));
            throw new CortadoException(
                call + ": cannot convert " + name + ": " + e.getMessage(), e);
          }
        });
    return swap;
  }

  /** Reads the weights that a file or the model has quantized, in the file's form. */
  public static Swap toMatch(String call, Layer model, Weights stored) {
    Map<String, Parameter> weights = new LinkedHashMap<>(Candidates.named(model));
    Set<Parameter> seen = new HashSet<>();
    weights
        .entrySet()
        .removeIf(
            named ->
                !stored.has(named.getKey())
                    || !(stored.isQuantized(named.getKey()) || named.getValue().isQuantized())
                    || !seen.add(named.getValue()));
    return of(
        call,
        weights,
        (name, old) ->
            stored.to(old.device()).to(old.dtype()).parameter(name, old.shape().toArray()).data());
  }

  /** Changes the parameters, and gives their old memory back to the device. */
  public void commit() {
    commitIf(() -> {});
  }

  /** Like {@link #commit}, but undoes it if an action on the changed model then fails. */
  public void commitIf(Runnable action) {
    boolean done = false;
    try {
      changes.forEach(change -> QuantizedParameters.replace(change.parameter, change.after));
      action.run();
      done = true;
    } finally {
      for (Change change : changes) {
        if (!done) {
          QuantizedParameters.replace(change.parameter, change.before);
        }
        arraysOf(done ? change.before : change.after).forEach(NDArray::release);
      }
    }
    changes.stream()
        .map(change -> change.before.device())
        .distinct()
        .forEach(device -> Memory.of(device).trim());
  }

  private static List<NDArray> arraysOf(NDArray data) {
    QuantizedWeight weight = QuantizedWeight.of(data);
    return weight == null ? List.of(data) : weight.arrays();
  }
}
