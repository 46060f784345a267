package dev.cortado.nn;

import dev.cortado.NDArray;
import dev.cortado.internal.array.Scopes;
import dev.cortado.internal.check.Arguments;
import dev.cortado.ops.Functional;
import java.util.function.UnaryOperator;

/**
 * The base of a transformer's encoder and decoder layers: residual blocks with dropout and a layer
 * norm. Sequences and masks are those of {@link MultiHeadAttention}, and parameters have PyTorch's
 * names.
 */
public abstract sealed class TransformerLayer extends Layer
    permits TransformerEncoderLayer, TransformerDecoderLayer {
  private final boolean normFirst;
  private final double dropout;
  private final UnaryOperator<NDArray> activation;

  TransformerLayer(Builder<?> builder) {
    normFirst = builder.normFirst;
    dropout = builder.dropout;
    activation = builder.activation;
  }

  final NDArray residual(NDArray x, LayerNorm norm, UnaryOperator<NDArray> block) {
    return Scopes.keeping(
        () ->
            normFirst
                ? x.add(drop(block.apply(norm.forward(x))))
                : norm.forward(x.add(drop(block.apply(x)))));
  }

  final NDArray feedForward(NDArray x, Linear expand, Linear contract) {
    return contract.forward(drop(activation.apply(expand.forward(x))));
  }

  /** Returns a stack's next result, and releases the last unless that is the caller's input. */
  @SuppressWarnings("ReferenceEquality")
  static NDArray replacing(NDArray last, NDArray next, NDArray input) {
    if (last != input) {
      last.release();
    }
    return next;
  }

  private NDArray drop(NDArray x) {
    return isTraining() ? Functional.dropout(x, dropout) : x;
  }

  /**
   * The settings of both kinds of layer, whose defaults are PyTorch's.
   *
   * @param <B> the concrete builder
   */
  public abstract static sealed class Builder<B extends Builder<B>>
      permits TransformerEncoderLayer.Builder, TransformerDecoderLayer.Builder {
    private final String owner;
    private final long width;
    private final MultiHeadAttention.Builder attention;
    private long feedForwardWidth = 2048;
    private double dropout = 0.1;
    private double epsilon = 1e-5;
    private UnaryOperator<NDArray> activation = NDArray::relu;
    private boolean normFirst;
    private boolean bias = true;

    Builder(String owner, long width, long heads) {
      this.owner = owner;
      this.width = width;
      attention = new MultiHeadAttention.Builder(owner, width, heads);
    }

    @SuppressWarnings("unchecked") // Every permitted subclass passes itself as B.
    final B self() {
      return (B) this;
    }

    /** Sets the width inside the feed-forward block; 2048 by default. */
    public B feedForward(long width) {
      feedForwardWidth = Arguments.atLeast(owner, "feedForward", width, 1);
      return self();
    }

    /** Sets the dropout probability in training mode; 0.1 by default. */
    public B dropout(double probability) {
      dropout = Arguments.probability(owner, "dropout", probability);
      return self();
    }

    /** Sets the feed-forward block's activation, such as {@code Activations::gelu}; else ReLU. */
    public B activation(UnaryOperator<NDArray> activation) {
      this.activation = Arguments.notNull(owner, "activation", activation);
      return self();
    }

    /** Sets whether each norm comes before its block, not after the sum; false by default. */
    public B normFirst(boolean normFirst) {
      this.normFirst = normFirst;
      return self();
    }

    /** Sets the epsilon of the norms; 1e-5 by default. */
    public B epsilon(double epsilon) {
      this.epsilon = Arguments.nonNegative(owner, "epsilon", epsilon);
      return self();
    }

    /** Sets whether the projections and the norms have biases; true by default. */
    public B bias(boolean bias) {
      this.bias = bias;
      return self();
    }

    /** Sets whether sequences are (N, length, width), not (length, N, width); false by default. */
    public B batchMajor(boolean batchMajor) {
      attention.batchMajor(batchMajor);
      return self();
    }

    final MultiHeadAttention newAttention() {
      return attention.dropout(dropout).bias(bias).build();
    }

    final Linear newExpansion() {
      return new Linear(width, feedForwardWidth, bias);
    }

    final Linear newContraction() {
      return new Linear(feedForwardWidth, width, bias);
    }

    final LayerNorm newNorm() {
      return LayerNorm.builder(width).epsilon(epsilon).bias(bias).build();
    }
  }
}
