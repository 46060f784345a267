package dev.cortado.models.internal.sentence;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.io.ArrayFiles;
import dev.cortado.io.Weights;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.pretrained.PretrainedLayer;
import dev.cortado.nn.Linear;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** A linear layer and an activation on the pooled vector, with a folder of its own. */
final class DenseModule extends PretrainedLayer {
  private static final String WEIGHTS = "/model.safetensors";

  private final Linear linear;
  private final UnaryOperator<NDArray> activation;

  private DenseModule(Config config, Weights w, int inputs) {
    if (config.integer("in_features") != inputs) {
      throw config.invalid("in_features", inputs + ", the width that the module before it gives");
    }
    activation = TorchActivations.of(config, "activation_function", "Tanh");
    linear = linear(w, "linear", inputs, config.integer("out_features"), config.flag("bias", true));
    if (!w.unread().isEmpty()) {
      throw config.error("it does not explain the weights " + w.unread());
    }
  }

  static DenseModule load(
      ModelFiles files, String folder, Config config, int inputs, Device device, DType dtype) {
    SentenceConfig.refuseOthers(
        config, List.of("in_features", "out_features", "bias", "activation_function"));
    Path file =
        files
            .find(folder + WEIGHTS)
            .or(() -> files.find(folder + "/pytorch_model.bin"))
            .orElseGet(() -> files.get(folder + WEIGHTS));
    try (Weights weights = Weights.open(file)) {
      return new DenseModule(config, weights.to(device).to(dtype), inputs);
    }
  }

  /** Moves the arrays under {@code name} from a network's state to the folder of that name. */
  static void save(Path model, String name, Map<String, NDArray> state) {
    Map<String, NDArray> own = new LinkedHashMap<>();
    for (String key : List.copyOf(state.keySet())) {
      if (key.startsWith(name + ".")) {
        own.put(key.substring(name.length() + 1), state.remove(key));
      }
    }
    try {
      Files.createDirectories(model.resolve(name));
    } catch (IOException e) {
      throw FileErrors.cannot("save the model to " + model, e);
    }
    ArrayFiles.write(model.resolve(name + WEIGHTS), own, Map.of("format", "pt"));
  }

  int outputs() {
    return (int) linear.weight().data().size(0);
  }

  NDArray forward(NDArray x) {
    return activation.apply(linear.forward(x.to(linear.weight().data().dtype())));
  }
}
