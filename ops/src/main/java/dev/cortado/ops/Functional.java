package dev.cortado.ops;

import static dev.cortado.internal.op.None.NONE;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.internal.check.Arguments;
import dev.cortado.ops.internal.layer.LayerOperators;
import dev.cortado.ops.internal.quantized.QuantizedLinear;
import dev.cortado.ops.internal.quantized.QuantizedWeight;
import dev.cortado.ops.internal.random.DropoutOperators;
import dev.cortado.ops.internal.softmax.SoftmaxOperators;

/** Basic layers as functions of their weights. Results have the float type of x or the weight. */
public final class Functional {
  private Functional() {}

  /** Returns x (..., I) times the transpose of a weight (O, I), as (..., O). */
  public static NDArray linear(NDArray x, NDArray weight) {
    return QuantizedWeight.of(weight) != null
        ? QuantizedLinear.apply(x, weight)
        : LayerOperators.LINEAR.apply(NONE, x, weight);
  }

  /** Returns x (..., I) times the transpose of a weight (O, I), plus a bias (O). */
  public static NDArray linear(NDArray x, NDArray weight, NDArray bias) {
    return QuantizedWeight.of(weight) != null
        ? QuantizedLinear.apply(x, weight, bias)
        : LayerOperators.LINEAR.apply(NONE, x, weight, bias);
  }

  /** Returns the rows of a weight (count, size) at int32 or int64 indices (...), as (..., size). */
  public static NDArray embedding(NDArray indices, NDArray weight) {
    QuantizedWeight quantized = QuantizedWeight.of(weight);
    return quantized != null
        ? quantized.lookUp(Arguments.notNull("embedding", "indices", indices), weight.dtype())
        : LayerOperators.EMBEDDING.apply(NONE, indices, weight);
  }

  /**
   * Returns the same rows as {@link #embedding(NDArray, NDArray)}, but the row at {@code
   * paddingIndex} gets no gradient. A negative index counts from the end.
   */
  public static NDArray embedding(NDArray indices, NDArray weight, long paddingIndex) {
    try (Scope scope = Scope.open()) {
      NDArray rows = embedding(indices, weight);
      long count = weight.size(0);
      boolean valid = -count <= paddingIndex && paddingIndex < count;
      Arguments.require(valid, "embedding", "paddingIndex", paddingIndex, "a row of the weight");
      if (!rows.requiresGrad()) {
        return scope.keep(rows);
      }
      NDArray padding = indices.to(rows.device()).eq(Math.floorMod(paddingIndex, count));
      return scope.keep(NDArray.where(padding.unsqueeze(-1), rows.detach(), rows));
    }
  }

  /**
   * In training mode, zeroes each value with this probability, and divides the rest by {@code 1 -
   * probability}. Otherwise returns x itself.
   */
  public static NDArray dropout(NDArray x, double probability) {
    return DropoutOperators.drop(DropoutOperators.DROPOUT, x, probability);
  }

  /** Like {@link #dropout}, but drops whole channels of each sample of x (N, C, ...). */
  public static NDArray channelDropout(NDArray x, double probability) {
    return DropoutOperators.drop(DropoutOperators.CHANNEL_DROPOUT, x, probability);
  }

  /** Returns exp(x), normalized to sum to 1 along an axis. */
  public static NDArray softmax(NDArray x, int axis) {
    return SoftmaxOperators.SOFTMAX.apply(axis, x);
  }

  /** Returns the log of {@link #softmax}, without overflow or underflow. */
  public static NDArray logSoftmax(NDArray x, int axis) {
    return SoftmaxOperators.LOG_SOFTMAX.apply(axis, x);
  }
}
