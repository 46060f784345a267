package dev.cortado.models.internal.config;

import java.util.List;

/** Translates between the names of modules in transformers 5 and those in the hub's files. */
public final class HubNames {
  private record Renamed(String module, String stored) {}

  private static final List<Renamed> VIT =
      List.of(
          new Renamed("attention.q_proj", "attention.attention.query"),
          new Renamed("attention.k_proj", "attention.attention.key"),
          new Renamed("attention.v_proj", "attention.attention.value"),
          new Renamed("attention.o_proj", "attention.output.dense"),
          new Renamed("mlp.fc1", "intermediate.dense"),
          new Renamed("mlp.fc2", "output.dense"));

  private HubNames() {}

  /** Returns the stored form of a name within a ViT's backbone. */
  public static String vit(String name) {
    String result = name.replaceFirst("^layers\\.", "encoder.layer.");
    for (Renamed part : VIT) {
      result = result.replace(part.module, part.stored);
    }
    return result;
  }

  /** The inverse of {@link #vit}. */
  public static String vitModule(String name) {
    String result = name.replaceFirst("^encoder\\.layer\\.", "layers.");
    for (Renamed part : VIT) {
      result = result.replace(part.stored, part.module);
    }
    return result;
  }
}
