package dev.cortado.models.internal.wav2vec2;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.io.Weights;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.pretrained.ActivationNames;
import dev.cortado.models.internal.pretrained.PretrainedLayer;
import dev.cortado.nn.Dropout;
import dev.cortado.nn.LayerNorm;
import dev.cortado.nn.Linear;
import dev.cortado.ops.Attention;
import dev.cortado.ops.AttentionMask;
import java.util.function.UnaryOperator;

/** Self-attention and an MLP, with a norm after each, or before each in the "stable" models. */
final class ContextBlock extends PretrainedLayer {
  private final boolean normFirst;
  private final int heads;
  private final double attentionDropout;
  private final Linear query;
  private final Linear key;
  private final Linear value;
  private final Linear output;
  private final LayerNorm attentionNorm;
  private final Linear up;
  private final UnaryOperator<NDArray> activation;
  private final Dropout activationDropout;
  private final Linear down;
  private final LayerNorm mlpNorm;
  private final Dropout dropout;
  private final UnaryOperator<NDArray> adapter;

  ContextBlock(Config config, Weights w, int width, boolean normFirst) {
    this.normFirst = normFirst;
    heads = config.size("num_attention_heads", 12);
    if (width % heads != 0) {
      throw config.invalid("num_attention_heads", "a divisor of hidden_size");
    }
    int hidden = config.size("intermediate_size", 3072);
    attentionDropout = Wav2Vec2.probability(config, "attention_dropout", 0.1);
    query = linear(w, "attention.q_proj", width, width);
    key = linear(w, "attention.k_proj", width, width);
    value = linear(w, "attention.v_proj", width, width);
    output = linear(w, "attention.out_proj", width, width);
    attentionNorm = layerNorm(w, "layer_norm", width, Wav2Vec2.epsilon(config));
    up = linear(w, "feed_forward.intermediate_dense", width, hidden);
    activation = ActivationNames.of(config, "hidden_act", "gelu");
    activationDropout =
        nested("feed_forward.dropout", Wav2Vec2.dropout(config, "activation_dropout", 0.1));
    down = linear(w, "feed_forward.output_dense", hidden, width);
    mlpNorm = layerNorm(w, "final_layer_norm", width, Wav2Vec2.epsilon(config));
    dropout = child("dropout", Wav2Vec2.dropout(config, "hidden_dropout", 0.1));
    adapter =
        normFirst && config.has("adapter_attn_dim")
            ? adapter(w, width, config.size("adapter_attn_dim", 1))
            : UnaryOperator.identity();
  }

  /** The bottleneck that suits MMS to one language. */
  private UnaryOperator<NDArray> adapter(Weights w, int width, int inner) {
    LayerNorm norm = layerNorm(w, "adapter_layer.norm", width, 1e-5);
    Linear first = linear(w, "adapter_layer.linear_1", width, inner);
    Linear second = linear(w, "adapter_layer.linear_2", inner, width);
    return x -> x.add(second.forward(first.forward(norm.forward(x)).relu()));
  }

  /** Maps (N, frames, width) to the same shape. */
  NDArray forward(NDArray x, AttentionMask mask) {
    try (Scope scope = Scope.open()) {
      if (normFirst) {
        NDArray y = x.add(attend(attentionNorm.forward(x), mask));
        return scope.keep(adapter.apply(y.add(mlp(mlpNorm.forward(y)))));
      }
      NDArray y = attentionNorm.forward(x.add(attend(x, mask)));
      return scope.keep(mlpNorm.forward(y.add(mlp(y))));
    }
  }

  private NDArray attend(NDArray x, AttentionMask mask) {
    NDArray attended =
        Attention.scaledDotProduct(
            splitHeads(query.forward(x)),
            splitHeads(key.forward(x)),
            splitHeads(value.forward(x)),
            mask,
            isTraining() ? attentionDropout : 0);
    return dropout.forward(output.forward(attended.transpose(1, 2).flatten(2)));
  }

  private NDArray mlp(NDArray x) {
    return dropout.forward(
        down.forward(activationDropout.forward(activation.apply(up.forward(x)))));
  }

  private NDArray splitHeads(NDArray x) {
    return x.unflatten(2, heads, x.size(2) / heads).transpose(1, 2);
  }
}
