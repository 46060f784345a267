package dev.cortado.io.internal.imported;

import dev.cortado.DType;
import dev.cortado.Device;

/**
 * Where a run computes, and how its model was converted since it was loaded.
 *
 * @param fileType the float type of the weights in the file
 * @param floatType the type that they have now
 */
public record Placement(Device device, DType fileType, DType floatType) {
  /** Returns a placement that keeps all types as they are in the file. */
  public static Placement on(Device device) {
    return new Placement(device, DType.FLOAT32, DType.FLOAT32);
  }

  DType convert(DType type) {
    return type.equals(fileType) ? floatType : type;
  }
}
