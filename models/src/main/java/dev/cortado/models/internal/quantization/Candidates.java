package dev.cortado.models.internal.quantization;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.models.internal.lora.Origins;
import dev.cortado.nn.Embedding;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Linear;
import dev.cortado.nn.MultiHeadAttention;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.internal.QuantizedParameters;
import dev.cortado.nn.internal.QuantizedParameters.Role;
import dev.cortado.nn.internal.StateFit;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Chooses the weights of a model to quantize. */
public final class Candidates {
  /**
   * A thinner weight, such as a classifier's last, would lose accuracy and save next to nothing.
   */
  private static final int MIN_SIDE = 16;

  /** Every parameter under each of its names, tied ones included. */
  private final Map<String, Parameter> named = new LinkedHashMap<>();

  /** Those that some layer may need as floats, or that are meant to be trained. */
  private final Set<Parameter> unsuited = new HashSet<>();

  private Candidates() {}

  /** Returns the weights by their first names, or throws if there are none. */
  public static Map<String, Parameter> of(
      Layer model, List<String> included, List<String> excluded) {
    Candidates all = new Candidates();
    all.add("", model);
    Set<Parameter> wanted = all.matching(included);
    Set<Parameter> unwanted = all.matching(excluded);
    Map<String, Parameter> chosen = new LinkedHashMap<>(model.parameters());
    boolean repeated = chosen.values().removeIf(Parameter::isQuantized);
    chosen
        .values()
        .removeIf(
            weight ->
                !isMatrix(weight.data(), 1)
                    || QuantizedParameters.roleOf(weight) == Role.FLOATS
                    || unwanted.contains(weight)
                    || (all.unsuited.contains(weight) && !wanted.contains(weight)));
    if (chosen.isEmpty()) {
      throw error(
          repeated
              ? "the model is quantized already; start from its float weights"
              : "the model has no weight of a linear layer or an embedding with at least %s rows and columns; name others with including(...)"
                  .formatted(MIN_SIDE));
    }
    return chosen;
  }

  /** Returns a model's parameters under all their names. */
  static Map<String, Parameter> named(Layer model) {
    Candidates all = new Candidates();
    all.add("", model);
    return all.named;
  }

  private void add(String prefix, Layer layer) {
    boolean known =
        layer instanceof Linear
            || layer instanceof Embedding
            || layer instanceof MultiHeadAttention;
    Map<String, Parameter> parameters = layer.parameters();
    parameters.forEach(
        (name, parameter) -> {
          if (!name.contains(".")) {
            named.put(prefix + name, parameter);
            if (!(known || QuantizedParameters.roleOf(parameter) != null)
                || !isMatrix(parameter.data(), MIN_SIDE)) {
              unsuited.add(parameter);
            }
          }
        });
    if (Origins.isHeadToTrain(layer)) {
      unsuited.addAll(parameters.values());
    }
    if (layer instanceof Linear linear && linear.adapter() != null) {
      unsuited.addAll(linear.adapter().parameters().values());
    }
    layer.namedChildren().forEach((name, child) -> add(prefix + name + ".", child));
  }

  private static boolean isMatrix(NDArray array, int minSide) {
    return array.rank() == 2 && Math.min(array.size(0), array.size(1)) >= minSide;
  }

  private Set<Parameter> matching(List<String> patterns) {
    Set<Parameter> matches = new HashSet<>();
    for (String pattern : patterns) {
      List<String> names =
          named.keySet().stream()
              .filter(name -> ("." + name + ".").contains("." + pattern + "."))
              .toList();
      if (names.isEmpty()) {
        throw error(
            "no layer or weight is named \"%s\"; the model has %s"
                .formatted(pattern, StateFit.firstFew(named.keySet())));
      }
      names.forEach(name -> matches.add(named.get(name)));
    }
    return matches;
  }

  private static CortadoException error(String problem) {
    return new CortadoException("Quantization: " + problem);
  }
}
