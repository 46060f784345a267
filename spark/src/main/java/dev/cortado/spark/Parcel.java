package dev.cortado.spark;

import dev.cortado.NDArray;
import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.Map;

/** Named arrays on their way between the driver and the executors. */
final class Parcel implements Serializable {
  /** Whose arrays they are. */
  enum Part {
    MODEL,
    /** In a reply, the model's buffers, which are averaged by other weights than its parameters. */
    BUFFERS,
    GRADIENTS,
    OPTIMIZER,
    SCALER
  }

  private final Map<Part, Map<String, PackedArray>> parts = new LinkedHashMap<>();

  void put(Part part, String name, PackedArray array) {
    parts.computeIfAbsent(part, _ -> new LinkedHashMap<>()).put(name, array);
  }

  /** Packs a state at its full precision. */
  void putAll(Part part, Map<String, NDArray> state) {
    state.forEach((name, array) -> put(part, name, PackedArray.of(array)));
  }

  Map<String, PackedArray> packed(Part part) {
    return parts.getOrDefault(part, Map.of());
  }

  /** Returns new arrays on the CPU. */
  Map<String, NDArray> unpack(Part part) {
    Map<String, NDArray> arrays = new LinkedHashMap<>();
    packed(part).forEach((name, array) -> arrays.put(name, array.unpack()));
    return arrays;
  }
}
