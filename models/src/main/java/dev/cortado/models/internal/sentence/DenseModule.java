package dev.cortado.models.internal.sentence;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.io.Weights;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.lora.Origins;
import dev.cortado.models.internal.pretrained.PretrainedLayer;
import dev.cortado.nn.Linear;
import dev.cortado.nn.internal.StateFit;
import java.nio.file.Path;
import java.util.List;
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
      throw config.error("it does not explain the weights " + StateFit.firstFew(w.unread()));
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
      DenseModule module = new DenseModule(config, weights.to(device).to(dtype), inputs);
      Origins.markLoaded(module);
      return module;
    }
  }

  int outputs() {
    return (int) linear.weight().data().size(0);
  }

  NDArray forward(NDArray x) {
    return activation.apply(linear.forward(x.to(linear.weight().data().dtype())));
  }
}
