package dev.cortado.models.internal.lora;

import dev.cortado.CortadoException;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Parameter;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The layers of a model that get an adapter, and those that train in full, by dotted name. */
public record Selection(Map<String, Linear> targets, Map<String, Layer> heads) {
  /** A language model's output layer has a row for each token, and is seldom worth adapting. */
  private static final String LANGUAGE_HEAD = "lm_head";

  private static final int MAX_LISTED = 20;

  /**
   * Selects layers by the last parts of their names.
   *
   * @param targets null for every Linear outside the heads that can be merged
   * @param heads null if the user has not said, which only a pretrained network allows
   */
  public static Selection matching(
      Layer model, @Nullable List<String> targets, @Nullable List<String> heads) {
    Map<String, Layer> layers = layersOf(model);
    if (heads == null && !isAllLoaded(model)) {
      throw error(
          "name the new layers, which must not be frozen, with heads(...), or call heads() if there"
              + " are none; the model's children are "
              + listed(model.namedChildren().keySet()));
    }
    Map<String, Layer> chosen = newHeads(model);
    if (heads != null) {
      chosen.putAll(matches(layers, heads, "layer"));
    }
    Set<Parameter> inHeads = parametersOf(chosen.values());
    Map<String, Linear> linears = new LinkedHashMap<>();
    layers.forEach(
        (name, layer) -> {
          if (layer instanceof Linear linear && !inHeads.contains(linear.weight())) {
            linears.put(name, linear);
          }
        });
    if (targets != null) {
      return of(model, matches(linears, targets, "Linear outside the heads"), chosen);
    }
    Set<Parameter> tied = tiedParameters(layers.values());
    linears.values().removeIf(linear -> tied.contains(linear.weight()));
    linears.keySet().removeIf(name -> matches(name, LANGUAGE_HEAD));
    return of(model, linears, chosen);
  }

  /** Checks a choice of layers. */
  static Selection of(Layer model, Map<String, Linear> targets, Map<String, Layer> heads) {
    if (targets.isEmpty()) {
      throw error("the model has no Linear to adapt, outside its heads and with its own weight");
    }
    Set<Parameter> tied = tiedParameters(layersOf(model).values());
    targets.forEach(
        (name, linear) -> {
          if (tied.contains(linear.weight())) {
            throw error(name + " shares its weight, so its adapter could not be merged");
          }
        });
    heads.forEach(
        (name, head) -> {
          if (head.parameters().values().stream().anyMatch(Parameter::isQuantized)) {
            throw error(name + " is quantized, so it cannot train in full; quantize excluding it");
          }
        });
    // PEFT refuses a head within a head.
    Map<String, Layer> outermost = new LinkedHashMap<>(heads);
    outermost.keySet().removeIf(n -> heads.keySet().stream().anyMatch(o -> n.startsWith(o + ".")));
    return new Selection(targets, outermost);
  }

  /** Returns a model's descendants, or throws if it has adapters already. */
  static Map<String, Layer> layersOf(Layer model) {
    Map<String, Layer> layers = new LinkedHashMap<>(model.namedLayers());
    layers.forEach(
        (name, layer) -> {
          if (layer instanceof Linear linear && linear.adapter() != null) {
            throw error(name + " has an adapter already; merge or detach that one first");
          }
        });
    return layers;
  }

  /** Returns the randomly initialized layers of every pretrained network within a model. */
  static Map<String, Layer> newHeads(Layer model) {
    Map<String, Layer> layers = new LinkedHashMap<>(model.namedLayers());
    layers.values().removeIf(layer -> !Origins.isNewHead(layer));
    return layers;
  }

  private static boolean isAllLoaded(Layer model) {
    List<Layer> loaded = model.namedLayers().values().stream().filter(Origins::isLoaded).toList();
    return parametersOf(loaded).containsAll(model.parameters().values());
  }

  /** Returns the parameters of some layers. */
  static Set<Parameter> parametersOf(Collection<? extends Layer> layers) {
    return layers.stream()
        .flatMap(layer -> layer.parameters().values().stream())
        .collect(Collectors.toSet());
  }

  private static <L extends Layer> Map<String, L> matches(
      Map<String, L> layers, List<String> patterns, String kind) {
    for (String pattern : patterns) {
      if (layers.keySet().stream().noneMatch(name -> matches(name, pattern))) {
        List<String> ends =
            layers.keySet().stream()
                .map(name -> name.substring(name.lastIndexOf('.') + 1))
                .distinct()
                .toList();
        throw error("no " + kind + " is named \"" + pattern + "\"; names end in " + listed(ends));
      }
    }
    Map<String, L> matches = new LinkedHashMap<>(layers);
    matches.keySet().removeIf(name -> patterns.stream().noneMatch(end -> matches(name, end)));
    return matches;
  }

  private static boolean matches(String name, String pattern) {
    return name.equals(pattern) || name.endsWith("." + pattern);
  }

  /** The parameters that more than one layer has registered. */
  private static Set<Parameter> tiedParameters(Collection<Layer> layers) {
    Set<Parameter> seen = new HashSet<>();
    Set<Parameter> tied = new HashSet<>();
    for (Layer layer : layers) {
      for (Map.Entry<String, Parameter> part : layer.parameters().entrySet()) {
        if (!part.getKey().contains(".") && !seen.add(part.getValue())) {
          tied.add(part.getValue());
        }
      }
    }
    return tied;
  }

  private static String listed(Collection<String> names) {
    List<String> first = names.stream().filter(n -> !n.isEmpty()).limit(MAX_LISTED).toList();
    return first + (names.size() > MAX_LISTED ? " and more" : "");
  }

  private static CortadoException error(String problem) {
    return new CortadoException("Lora: " + problem);
  }
}
