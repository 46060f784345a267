package dev.cortado.models.internal.pretrained;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.io.Weights;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.config.ModelTypes;
import dev.cortado.models.internal.hub.ModelFolder;
import dev.cortado.models.internal.lora.Origins;
import dev.cortado.nn.Layer;
import dev.cortado.nn.internal.BookkeepingScope;
import dev.cortado.nn.internal.QuantizedParameters;
import dev.cortado.nn.internal.StateFit;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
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

  /**
   * Runs a task's load, so that all of its files are of one model even if the folder is being saved
   * to. The function may run more than once.
   */
  public static <T> T whole(ModelFiles files, Supplier<T> load) {
    return files.commit().isPresent()
        ? load.get()
        : ModelFolder.readWhole(files.toString(), () -> files.find("config.json"), load);
  }

  /** Reads config.json, and refuses the options that no architecture supports. */
  public static Config config(ModelFiles files) {
    refuseAdapter(files);
    Config config = ModelTypes.completed(Config.read(files.get("config.json")));
    if (config.value(ModelSaver.QUANTIZATION) instanceof Map<?, ?> method
        && method.equals(ModelSaver.OWN_METHOD)) {
      // The arrays describe themselves, and a save sets the key again if it still holds.
      return checked(config.with(ModelSaver.QUANTIZATION, null));
    }
    return checked(config);
  }

  private static Config checked(Config config) {
    for (String key : List.of(ModelSaver.QUANTIZATION, "compression_config", "quantization")) {
      if (config.has(key)) {
        throw config.error(
            "it has a "
                + key
                + ", and only weights that Cortado quantized are supported; use the original model, with Quantization if you wish");
      }
    }
    if (config.object("pruned_heads").keys().stream()
        .anyMatch(layer -> !config.object("pruned_heads").list(layer).isEmpty())) {
      throw config.unsupported("pruned_heads", List.of());
    }
    // The model_type of such a model may be a known one, although its code computes something else.
    for (String key : config.object("auto_map").keys()) {
      if (key.startsWith("AutoModel") || key.equals("AutoConfig")) {
        throw config.error(
            "its auto_map says that the model needs Python code of its own, which is never run; use a model of a standard architecture");
      }
    }
    config.require("transformers_weights", WEIGHT_FILES.getFirst());
    return config;
  }

  /**
   * Builds a network from a model's weights. The function runs outside the caller's scopes, so the
   * network outlives them, and with recording and autocast off.
   *
   * @param unused matches the whole names that the network may leave unread, such as other heads
   */
  public static <L extends Layer> L load(
      ModelFiles files, Device device, DType dtype, Pattern unused, Function<Weights, L> build) {
    try (Weights stored = Weights.open(weightFile(files), files::get)) {
      Weights weights = stored.renamed(ModelLoader::modernName).to(device).to(dtype);
      try {
        return BookkeepingScope.outsideScopes(() -> buildWhole(files, weights, unused, build));
      } catch (RuntimeException e) {
        // Parameters belong to no scope, so only a collection finds those of a half-built network.
        if (weights.unread().size() < weights.names().size()) {
          Memory.of(device).trim();
        }
        throw e;
      }
    }
  }

  private static <L extends Layer> L buildWhole(
      ModelFiles files, Weights weights, Pattern unused, Function<Weights, L> build) {
    L network = build.apply(weights);
    List<String> left =
        weights.unread().stream()
            .map(QuantizedParameters::weightOf)
            .distinct()
            .filter(unused.asMatchPredicate().negate())
            .toList();
    if (!left.isEmpty()) {
      throw error(
          "%s has weights that its config.json does not explain: %s. The two may be of different models"
              .formatted(files, StateFit.firstFew(left)));
    }
    Origins.markLoaded(network);
    return network;
  }

  /** Returns the weights under a backbone's name, or all if they were saved without a head. */
  public static Weights backbone(Weights weights, String name) {
    Weights inner = weights.under(name);
    return inner.names().isEmpty() ? weights : inner;
  }

  /** Where there is a whole model beside an adapter, transformers applies the adapter too. */
  private static void refuseAdapter(ModelFiles files) {
    Optional<Path> adapter = files.find("adapter_config.json");
    if (adapter.isPresent()) {
      String base = Config.read(adapter.get()).string("base_model_name_or_path", "");
      throw error(
          "%s holds a PEFT adapter; load its base model%s from a folder without one, and apply it with Lora.load(task.network(), adapterFiles)"
              .formatted(files, base.isEmpty() ? "" : " " + FileErrors.quote(base)));
    }
  }

  private static Path weightFile(ModelFiles files) {
    for (String name : WEIGHT_FILES) {
      Optional<Path> file = files.find(name);
      if (file.isPresent()) {
        return file.get();
      }
    }
    throw error(
        files
            + " has no model.safetensors or pytorch_model.bin, whole or in shards; weights for ONNX, GGUF, TensorFlow and Flax are not read");
  }

  private static CortadoException error(String message) {
    return new CortadoException(FileErrors.printable(message));
  }

  /** Weights converted from TensorFlow call a norm's parameters gamma and beta. */
  private static String modernName(String name) {
    return name.replace("LayerNorm.gamma", "LayerNorm.weight")
        .replace("LayerNorm.beta", "LayerNorm.bias");
  }
}
