package dev.cortado.io.internal.onnx.load.ops;

import dev.cortado.NDArray;
import dev.cortado.ops.Activations;
import java.util.function.BiFunction;

/** Activation functions. Their default attributes are float32 numbers, like those in a file. */
final class OnnxActivationOps extends OnnxFamily {
  OnnxActivationOps() {
    startFamily("Activations");
    unary("Relu", 1, NDArray::relu);
    unary("Sigmoid", 1, NDArray::sigmoid);
    unary("Softplus", 1, Activations::softplus);
    unary("Softsign", 1, Activations::softsign);
    unary("HardSwish", 14, Activations::hardSwish);
    unary("Mish", 18, Activations::mish);
    withAlpha("LeakyRelu", 1, 0.01f, Activations::leakyRelu);
    withAlpha("Elu", 1, 1, Activations::elu);
    withAlpha("Celu", 12, 1, Activations::celu);
    withAlpha("ThresholdedRelu", 10, 1, (x, alpha) -> x.maskedFill(x.gt(alpha).not(), 0));
    withAlpha(
        "Swish",
        24,
        1,
        (x, alpha) -> alpha == 1 ? Activations.silu(x) : x.mul(x.mul(alpha).sigmoid()));
    add("Selu", 1, "X", a -> selu(a.number("alpha", 1.6732f), a.number("gamma", 1.0507f)));
    add("Selu", 6, "X", a -> selu(a.number("alpha", 1.6732632f), a.number("gamma", 1.050701f)));
    add("HardSigmoid", 1, "X", a -> hardSigmoid(a.number("alpha", 0.2f), a.number("beta", 0.5)));
    add("Gelu", 20, "X", a -> gelu(a.choice("approximate", "none", "tanh").equals("tanh")));
    add("Shrink", 9, "input", a -> shrink(a.number("lambd", 0.5), a.number("bias", 0)));
    binary(
        "PRelu",
        1,
        (x, slope) -> slope.rank() == 1 ? Activations.prelu(x, slope) : prelu(x, slope));
    binary("PRelu", 7, OnnxActivationOps::prelu);
  }

  private void withAlpha(
      String name, int since, double fallback, BiFunction<NDArray, Double, NDArray> f) {
    add(
        name,
        since,
        "X",
        a -> {
          double alpha = a.number("alpha", fallback);
          return c -> f.apply(c.input(0), alpha);
        });
  }

  private static Body selu(double alpha, double gamma) {
    return c -> Activations.elu(c.input(0), alpha).mul(gamma);
  }

  private static Body hardSigmoid(double alpha, double beta) {
    return (float) alpha == 1f / 6 && beta == 0.5
        ? c -> Activations.hardSigmoid(c.input(0))
        : c -> Activations.hardTanh(c.input(0).mul(alpha).add(beta), 0, 1);
  }

  private static Body gelu(boolean tanh) {
    return c -> tanh ? Activations.geluTanh(c.input(0)) : Activations.gelu(c.input(0));
  }

  private static Body shrink(double limit, double bias) {
    return c -> {
      NDArray x = c.input(0);
      NDArray upper = x.sub(bias).maskedFill(x.gt(limit).not(), 0);
      return NDArray.where(x.lt(-limit), x.add(bias), upper).to(x.dtype());
    };
  }

  /** From opset 7 the slope broadcasts from the last axis, and not along the channels. */
  private static NDArray prelu(NDArray x, NDArray slope) {
    int channels = slope.rank() - x.rank() + 1;
    boolean perChannel = x.rank() > 1 && channels >= 0 && slope.size(channels) == slope.size();
    return x.dtype().isFloat() && slope.rank() <= x.rank() && (perChannel || slope.size() == 1)
        ? Activations.prelu(x, slope.reshape(slope.size()))
        : NDArray.where(x.gt(0), x, x.mul(slope));
  }
}
