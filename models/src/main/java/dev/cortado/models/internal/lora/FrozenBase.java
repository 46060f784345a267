package dev.cortado.models.internal.lora;

import dev.cortado.nn.BatchNorm;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Parameter;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Freezes all of a model but its heads, parameter by parameter so that dropout stays on. */
public final class FrozenBase {
  private final Map<Parameter, Boolean> wasFrozen = new LinkedHashMap<>();

  /** Their statistics would drift in training mode, and an adapter's file does not hold them. */
  private final List<Layer> norms;

  private final List<Layer> heads;

  public FrozenBase(Layer model, Collection<Layer> heads) {
    this.heads = List.copyOf(heads);
    Set<Layer> inHeads =
        heads.stream()
            .flatMap(head -> head.namedLayers().values().stream())
            .collect(Collectors.toSet());
    norms =
        model.namedLayers().values().stream()
            .filter(l -> l instanceof BatchNorm && !l.isFrozen() && !inHeads.contains(l))
            .toList();
    model.parameters().values().forEach(each -> wasFrozen.put(each, each.isFrozen()));
    wasFrozen.keySet().removeAll(Selection.parametersOf(heads));
    wasFrozen.keySet().forEach(Parameter::freeze);
    norms.forEach(Layer::freeze);
    heads.forEach(Layer::unfreeze);
    Origins.LORA_HEADS.addAll(heads);
  }

  /** Makes trainable again what was so before. */
  public void restore() {
    heads.forEach(Origins.LORA_HEADS::remove);
    norms.forEach(Layer::unfreeze);
    wasFrozen.forEach(
        (parameter, frozen) -> {
          if (frozen) {
            parameter.freeze();
          } else {
            parameter.unfreeze();
          }
        });
  }
}
