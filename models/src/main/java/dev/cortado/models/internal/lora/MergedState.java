package dev.cortado.models.internal.lora;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Linear;
import dev.cortado.nn.UnaryLayer;
import java.util.Map;
import java.util.Objects;

/** The state that a network would have if its adapters were merged into its weights. */
public final class MergedState {
  private MergedState() {}

  /** Returns copies, outside every scope, and leaves the network unchanged. */
  public static Map<String, NDArray> of(Layer network) {
    Map<String, NDArray> state = network.state();
    merge(network, "", state);
    return state;
  }

  private static void merge(Layer layer, String prefix, Map<String, NDArray> state) {
    UnaryLayer adapter = layer instanceof Linear linear ? linear.adapter() : null;
    if (adapter == null) {
      layer.namedChildren().forEach((name, child) -> merge(child, prefix + name + ".", state));
      return;
    }
    if (!(adapter instanceof LowRankAdapter lowRank)) {
      throw new CortadoException(
          "cannot merge %sadapter into the weights, as only LoRA's can be; remove it first"
              .formatted(prefix));
    }
    NDArray weight = Objects.requireNonNull(state.get(prefix + "weight"));
    state.put(prefix + "weight", lowRank.addTo(weight).leaveScopes());
    weight.release();
    for (String name : adapter.parameters().keySet()) {
      Objects.requireNonNull(state.remove(prefix + "adapter." + name)).release();
    }
  }
}
