package dev.cortado.io.internal.imported;

import dev.cortado.DType;
import dev.cortado.Device;
import java.util.Map;

/**
 * Where a run computes, and how its model was converted since it was loaded.
 *
 * @param types for the types that the weights have in the file, those that they have now
 */
public record Placement(Device device, Map<DType, DType> types) {
  /** Returns a placement that keeps all types as they are in the file. */
  static Placement on(Device device) {
    return new Placement(device, Map.of());
  }

  DType convert(DType type) {
    return types.getOrDefault(type, type);
  }
}
