package dev.cortado.models.internal.sentence;

import dev.cortado.NDArray;
import dev.cortado.models.internal.config.Config;
import dev.cortado.ops.Activations;
import java.util.List;
import java.util.function.UnaryOperator;

/** Activation functions by their classes in PyTorch, such as {@code torch.nn.Tanh}. */
final class TorchActivations {
  private static final List<String> NAMES =
      List.of("Identity", "Tanh", "Sigmoid", "ReLU", "GELU", "SiLU");

  private TorchActivations() {}

  static UnaryOperator<NDArray> of(Config config, String key, String fallback) {
    String name = config.string(key, "torch.nn." + fallback);
    return switch (name.startsWith("torch.") ? name.substring(name.lastIndexOf('.') + 1) : "") {
      case "Identity" -> x -> x;
      case "Tanh" -> NDArray::tanh;
      case "Sigmoid" -> NDArray::sigmoid;
      case "ReLU" -> NDArray::relu;
      case "GELU" -> Activations::gelu;
      case "SiLU" -> Activations::silu;
      default -> throw config.unsupported(key, NAMES.stream().map(n -> "torch.nn." + n).toList());
    };
  }
}
