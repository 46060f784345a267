package dev.cortado.models.internal.pretrained;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.io.Weights;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.lora.Origins;
import dev.cortado.nn.Layer;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Opens a model's config and weights, and refuses what a network would have to ignore. */
public final class ModelLoader {
  private static final List<String> WEIGHT_FILES =
      List.of(
          "model.safetensors",
          "model.safetensors.index.json",
          "pytorch_model.bin",
          "pytorch_model.bin.index.json");

  private ModelLoader() {}

  /** Reads config.json, and refuses the options that no architecture supports. */
  public static Config config(ModelFiles files) {
    Config config = Config.read(files.get("config.json"));
    config.require("quantization_config");
    return config;
  }

  /**
   * Builds a network from a model's weights.
   *
   * @param unused matches the whole names that the network may leave unread, such as other heads
   */
  public static <L extends Layer> L load(
      ModelFiles files, Device device, DType dtype, Pattern unused, Function<Weights, L> build) {
    try (Weights stored = Weights.open(weightFile(files))) {
      Weights weights = stored.renamed(ModelLoader::modernName).to(device).to(dtype);
      L network = build.apply(weights);
      List<String> left =
          weights.unread().stream().filter(unused.asMatchPredicate().negate()).toList();
      if (!left.isEmpty()) {
        throw new CortadoException(
            files + " has weights that its config.json does not explain: " + left);
      }
      Origins.markLoaded(network);
      return network;
    }
  }

  /** Returns the weights under a backbone's name, or all if they were saved without a head. */
  public static Weights backbone(Weights weights, String name) {
    Weights inner = weights.under(name);
    return inner.names().isEmpty() ? weights : inner;
  }

  private static Path weightFile(ModelFiles files) {
    for (String name : WEIGHT_FILES) {
      Optional<Path> file = files.find(name);
      if (file.isPresent()) {
        return file.get();
      }
    }
    throw new CortadoException(files + " has no weights; expected one of " + WEIGHT_FILES);
  }

  /** Weights converted from TensorFlow call a norm's parameters gamma and beta. */
  private static String modernName(String name) {
    return name.replace("LayerNorm.gamma", "LayerNorm.weight")
        .replace("LayerNorm.beta", "LayerNorm.bias");
  }
}
