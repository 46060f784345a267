package dev.cortado.models.internal.quantization;

import dev.cortado.CortadoException;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.io.Weights;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.internal.BookkeepingScope;
import dev.cortado.nn.internal.QuantizedParameters;
import dev.cortado.nn.internal.QuantizedParameters.Role;
import dev.cortado.ops.internal.quantized.QuantizedWeight;
import dev.cortado.ops.internal.quantized.Quantizer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;

/** New data for some parameters, all of it made before any is changed. */
public final class Swap {
  private record Change(Parameter parameter, NDArray before, NDArray after) {}

  private final List<Change> changes = new ArrayList<>();

  private Swap() {}

  /** Rounds the weights to codes. */
  public static Swap quantizing(
      String call, Map<String, Parameter> weights, int bits, int groupSize) {
    return of(
        call,
        weights,
        (_, weight) ->
            Quantizer.quantize(oriented(weight, weight.data()), bits, groupSize)
                .standIn(weight.data().dtype()));
  }

  /** Turns a model's quantized weights into floats. */
  public static Swap dequantizing(String call, Layer model) {
    Map<String, Parameter> weights = new LinkedHashMap<>(model.parameters());
    weights.values().removeIf(weight -> !weight.isQuantized());
    return of(
        call,
        weights,
        (_, weight) -> {
          QuantizedWeight codes = Objects.requireNonNull(QuantizedWeight.of(weight.data()));
          return oriented(weight, codes.values(weight.data().dtype())).contiguous();
        });
  }

  /** Converts between the axes of a weight's floats and those of its codes. */
  private static NDArray oriented(Parameter weight, NDArray values) {
    return QuantizedParameters.roleOf(weight) == Role.TRANSPOSED ? values.transpose() : values;
  }

  /** The function gives a named parameter's new floats or stand-in. */
  private static Swap of(
      String call, Map<String, Parameter> weights, BiFunction<String, Parameter, NDArray> convert) {
    Swap swap = new Swap();
    weights.forEach(
        (name, weight) -> {
          try (var _ = BookkeepingScope.open()) {
            NDArray after = convert.apply(name, weight);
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
    return of(call, weights, (name, weight) -> read(stored, name, weight));
  }

  private static NDArray read(Weights stored, String name, Parameter weight) {
    Role role = QuantizedParameters.roleOf(weight);
    if (role == Role.FLOATS) {
      throw new CortadoException("the model needs it as floats, and the file has it quantized");
    }
    NDArray old = weight.data();
    long[] sizes = old.shape().toArray();
    if (role == Role.TRANSPOSED
        && sizes.length == 2
        && stored.isQuantized(name) != weight.isQuantized()) {
      sizes = new long[] {sizes[1], sizes[0]};
    }
    return stored.to(old.device()).to(old.dtype()).parameter(name, sizes).data();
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
