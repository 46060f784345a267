package dev.cortado.models.internal.lora;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.UnaryLayer;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * The state that a network would have if its adapters were merged into its weights. Each merged
 * weight is computed on demand, so that saving needs no second copy of the network.
 */
public final class MergedState {
  private final Map<String, NDArray> unmerged = new LinkedHashMap<>();
  private final Map<String, LowRankAdapter> adapters = new LinkedHashMap<>();

  private MergedState() {}

  /** Takes views of the network's arrays in the current scope, and leaves it unchanged. */
  public static MergedState of(Layer network) {
    MergedState state = new MergedState();
    // A quantized weight's codes are a buffer of the same name.
    Map<String, Parameter> stored = new LinkedHashMap<>(network.parameters());
    stored.putAll(network.buffers());
    stored.forEach((name, part) -> state.unmerged.put(name, part.data().detach()));
    network.namedLayers().forEach(state::takeAdapter);
    return state;
  }

  /** Returns all the arrays but the adapters', with a tied one under its first name. */
  public Map<String, NDArray> unmerged() {
    return Collections.unmodifiableMap(unmerged);
  }

  /** Returns the names of the weights that have an adapter. */
  public Set<String> adapted() {
    return Collections.unmodifiableSet(adapters.keySet());
  }

  /** Returns one of those weights plus its adapter's product, as a new array. */
  public NDArray merge(String name) {
    return Objects.requireNonNull(adapters.get(name))
        .addTo(Objects.requireNonNull(unmerged.get(name)));
  }

  private void takeAdapter(String name, Layer layer) {
    UnaryLayer adapter = layer instanceof Linear linear ? linear.adapter() : null;
    if (adapter == null) {
      return;
    }
    String prefix = name.isEmpty() ? "" : name + ".";
    if (!(adapter instanceof LowRankAdapter lowRank)) {
      throw new CortadoException(
          "cannot merge %sadapter into the weights, as only LoRA's can be; remove it first"
              .formatted(prefix));
    }
    if (((Linear) layer).weight().isQuantized()) {
      throw new CortadoException(
          "cannot merge %sadapter into a quantized weight; save the adapter on its own, or call Quantization.dequantize(model) first"
              .formatted(prefix));
    }
    if (!unmerged.containsKey(prefix + "weight")) {
      throw new CortadoException(
          "cannot merge %sadapter into a weight that is tied to another; save the adapter on its own"
              .formatted(prefix));
    }
    adapters.put(prefix + "weight", lowRank);
    adapter.parameters().keySet().forEach(part -> unmerged.remove(prefix + "adapter." + part));
  }
}
