package dev.cortado.spark;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Parameter;
import dev.cortado.spark.Parcel.Part;
import java.util.Map;
import java.util.Objects;

/**
 * Returns a model's floats to the driver as differences from the round's start. These lose little
 * in bfloat16, and averaging them leaves what no worker changed exactly as it was.
 */
final class ModelChanges {
  private ModelChanges() {}

  static void pack(
      Part kind, Map<String, Parameter> parts, Parcel start, Packer packer, Parcel reply) {
    parts.forEach(
        (name, part) -> {
          try (var _ = Scope.open()) {
            NDArray now = part.data();
            PackedArray before = Objects.requireNonNull(start.packed(Part.MODEL).get(name));
            NDArray sent = now.dtype().isFloat() ? difference(now, before.unpack()) : now;
            reply.put(kind, name, packer.pack(sent));
          }
        });
  }

  static void apply(Layer model, Map<String, NDArray> changes) {
    Map<String, Parameter> parts = Models.parts(model);
    changes.forEach(
        (name, received) -> {
          NDArray data = Objects.requireNonNull(parts.get(name)).data();
          if (data.dtype().isFloat()) {
            data.addInPlace(received.to(data.device()));
          } else {
            data.assign(received.to(data.device()));
          }
        });
  }

  /** An infinity that stayed as it was, as in a mask, has changed by 0 and not by NaN. */
  private static NDArray difference(NDArray now, NDArray before) {
    NDArray after = Models.widened(now);
    NDArray start = before.to(after.device()).to(after.dtype());
    return after.sub(start).maskedFill(after.eq(start), 0);
  }
}
