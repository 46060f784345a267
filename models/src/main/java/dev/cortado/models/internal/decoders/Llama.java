package dev.cortado.models.internal.decoders;

import static dev.cortado.models.internal.decoders.CausalContext.heads;

import dev.cortado.NDArray;
import dev.cortado.io.Weights;
import dev.cortado.nn.Embedding;
import dev.cortado.nn.LayerList;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.RmsNorm;
import org.jspecify.annotations.Nullable;

/**
 * Llama (Touvron et al., 2023): rotary positions, grouped-query attention, RMS norms and a gated
 * feed-forward network. Mistral adds a sliding window, Qwen2 biases on the attention's inputs, and
 * Qwen3 norms on each head's query and key.
 */
final class Llama extends Decoder {
  private final Sizes sizes;
  private final Embedding tokens;
  private final LayerList<LlamaBlock> blocks;
  private final RmsNorm norm;

  Llama(LlamaConfig config, Weights w) {
    sizes = config.sizes();
    Parameter table = w.parameter("embed_tokens.weight", config.vocabulary(), config.width());
    Integer padding = config.padding();
    tokens =
        child(
            "embed_tokens", padding == null ? new Embedding(table) : new Embedding(table, padding));
    blocks = stack(w, "layers", sizes.layers(), inner -> new LlamaBlock(config, inner));
    norm = rmsNorm(w, "norm", config.width(), config.epsilon());
  }

  @Override
  Sizes sizes() {
    return sizes;
  }

  @Override
  Embedding tokens() {
    return tokens;
  }

  @Override
  NDArray embed(NDArray ids, NDArray positions) {
    return tokens.forward(ids);
  }

  @Override
  LayerList<LlamaBlock> blocks() {
    return blocks;
  }

  @Override
  NDArray normalize(NDArray x) {
    return norm.forward(x);
  }

  static final class LlamaBlock extends Block {
    private final LlamaConfig config;
    private final RmsNorm attentionNorm;
    private final Linear query;
    private final Linear key;
    private final Linear value;
    private final @Nullable RmsNorm queryNorm;
    private final @Nullable RmsNorm keyNorm;
    private final Linear attentionOutput;
    private final RmsNorm feedForwardNorm;
    private final Linear gate;
    private final Linear up;
    private final Linear down;

    LlamaBlock(LlamaConfig config, Weights w) {
      this.config = config;
      int width = config.width();
      long size = config.sizes().headSize();
      long shared = config.sizes().keyValueHeads() * size;
      attentionNorm = rmsNorm(w, "input_layernorm", width, config.epsilon());
      query = linear(w, "self_attn.q_proj", width, config.heads() * size, config.inputBias());
      key = linear(w, "self_attn.k_proj", width, shared, config.inputBias());
      value = linear(w, "self_attn.v_proj", width, shared, config.inputBias());
      queryNorm =
          config.headNorms() ? rmsNorm(w, "self_attn.q_norm", size, config.epsilon()) : null;
      keyNorm = config.headNorms() ? rmsNorm(w, "self_attn.k_norm", size, config.epsilon()) : null;
      attentionOutput =
          linear(w, "self_attn.o_proj", config.heads() * size, width, config.outputBias());
      feedForwardNorm = rmsNorm(w, "post_attention_layernorm", width, config.epsilon());
      gate = linear(w, "mlp.gate_proj", width, config.inner(), config.feedForwardBias());
      up = linear(w, "mlp.up_proj", width, config.inner(), config.feedForwardBias());
      down = linear(w, "mlp.down_proj", config.inner(), width, config.feedForwardBias());
    }

    @Override
    NDArray forward(NDArray x, CausalContext context) {
      NDArray h = x.add(attend(attentionNorm.forward(x), context));
      NDArray in = feedForwardNorm.forward(h);
      return h.add(down.forward(config.activation().apply(gate.forward(in)).mul(up.forward(in))));
    }

    private NDArray attend(NDArray x, CausalContext context) {
      int size = config.sizes().headSize();
      NDArray q = rotate(heads(query.forward(x), size), queryNorm, context);
      NDArray k = rotate(heads(key.forward(x), size), keyNorm, context);
      NDArray v = heads(value.forward(x), size);
      double dropout = isTraining() ? config.dropout() : 0;
      return attentionOutput.forward(context.attend(q, k, v, dropout, 1 / Math.sqrt(size)));
    }

    private NDArray rotate(NDArray x, @Nullable RmsNorm norm, CausalContext context) {
      return config.rotary().apply(norm == null ? x : norm.forward(x), context.positions());
    }
  }
}
