package dev.cortado.models.internal.pretrained;

import dev.cortado.NDArray;
import dev.cortado.models.internal.config.Config;
import dev.cortado.ops.Activations;
import java.util.List;
import java.util.function.UnaryOperator;

/** The activation functions, by the names that a config.json gives them. */
public final class ActivationNames {
  private static final List<String> NAMES =
      List.of(
          ("gelu gelu_python gelu_new gelu_fast gelu_accurate gelu_pytorch_tanh gelu_python_tanh"
                  + " quick_gelu relu relu2 relu6 leaky_relu silu swish hardswish mish sigmoid"
                  + " tanh linear")
              .split(" "));

  private ActivationNames() {}

  /** Returns the function that a key names, or that of {@code fallback} if the key is absent. */
  public static UnaryOperator<NDArray> of(Config config, String key, String fallback) {
    return switch (config.string(key, fallback)) {
      case "gelu", "gelu_python" -> Activations::gelu;
      case "gelu_new", "gelu_fast", "gelu_accurate", "gelu_pytorch_tanh", "gelu_python_tanh" ->
          Activations::geluTanh;
      case "quick_gelu" -> x -> x.mul(x.mul(1.702).sigmoid());
      case "relu" -> NDArray::relu;
      case "relu2" -> x -> x.relu().square();
      case "relu6" -> Activations::relu6;
      case "leaky_relu" -> Activations::leakyRelu;
      case "silu", "swish" -> Activations::silu;
      case "hardswish" -> Activations::hardSwish;
      case "mish" -> Activations::mish;
      case "sigmoid" -> NDArray::sigmoid;
      case "tanh" -> NDArray::tanh;
      case "linear" -> x -> x;
      default -> throw config.unsupported(key, NAMES);
    };
  }
}
