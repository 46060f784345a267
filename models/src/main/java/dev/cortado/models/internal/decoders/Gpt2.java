package dev.cortado.models.internal.decoders;

import static dev.cortado.models.internal.decoders.CausalContext.heads;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.io.Weights;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.pretrained.ActivationNames;
import dev.cortado.nn.Dropout;
import dev.cortado.nn.Embedding;
import dev.cortado.nn.LayerList;
import dev.cortado.nn.LayerNorm;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Parameter;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** GPT-2 (Radford et al., 2019): learned positions, and pre-norm blocks with GELU. */
final class Gpt2 extends Decoder {
  /**
   * The float weights that files store as (inputs, outputs), the transpose of a {@link Linear}'s.
   */
  private static final Pattern TRANSPOSED = Pattern.compile(".*\\.c_(attn|proj|fc)\\.weight");

  private final Sizes sizes;
  private final Embedding tokens;
  private final Embedding positions;
  private final Dropout dropout;
  private final LayerList<Gpt2Block> blocks;
  private final LayerNorm norm;

  Gpt2(Config config, Weights w) {
    config.require("add_cross_attention", false);
    int width = size(config, "n_embd", "hidden_size", 768);
    int heads = size(config, "n_head", "num_attention_heads", 12);
    int layers = size(config, "n_layer", "num_hidden_layers", 12);
    int context = size(config, "n_positions", "max_position_embeddings", 1024);
    if (width % heads != 0) {
      throw config.invalid("n_head", "a divisor of the width, " + width);
    }
    sizes = new Sizes(layers, heads, width / heads, context, context);
    tokens = embedding(w, "wte", config.size("vocab_size", 50257), width);
    positions = embedding(w, "wpe", context, width);
    dropout = child("drop", new Dropout(config.number("embd_pdrop", 0.1)));
    blocks =
        child("h", LayerList.of(layers, i -> new Gpt2Block(config, w.under("h." + i), sizes, i)));
    norm = layerNorm(w, "ln_f", width, config.number("layer_norm_epsilon", 1e-5));
  }

  /** The name that other architectures use for a size overrides GPT-2's own. */
  private static int size(Config config, String key, String alias, int fallback) {
    return config.size(config.has(alias) ? alias : key, fallback);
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
  NDArray embed(NDArray ids, NDArray at) {
    return dropout.forward(tokens.forward(ids).add(positions.forward(at)));
  }

  @Override
  LayerList<Gpt2Block> blocks() {
    return blocks;
  }

  @Override
  NDArray normalize(NDArray x) {
    return norm.forward(x);
  }

  @Override
  NDArray stored(String name, NDArray array) {
    return array.dtype().isFloat() && TRANSPOSED.matcher(name).matches()
        ? array.transpose()
        : array;
  }

  static final class Gpt2Block extends Block {
    private final int headSize;
    private final double scale;
    private final double attentionDropout;
    private final UnaryOperator<NDArray> activation;
    private final LayerNorm attentionNorm;
    private final Linear queryKeyValue;
    private final Linear attentionOutput;
    private final LayerNorm feedForwardNorm;
    private final Linear up;
    private final Linear down;
    private final Dropout dropout;

    Gpt2Block(Config config, Weights w, Sizes sizes, int index) {
      headSize = sizes.headSize();
      int width = sizes.keyValueHeads() * headSize;
      int inner = config.size("n_inner", 4 * width);
      double epsilon = config.number("layer_norm_epsilon", 1e-5);
      double bySize = config.flag("scale_attn_weights", true) ? 1 / Math.sqrt(headSize) : 1;
      scale = config.flag("scale_attn_by_inverse_layer_idx", false) ? bySize / (index + 1) : bySize;
      attentionDropout = config.number("attn_pdrop", 0.1);
      activation = ActivationNames.of(config, "activation_function", "gelu_new");
      attentionNorm = layerNorm(w, "ln_1", width, epsilon);
      queryKeyValue = projection(w, "attn.c_attn", width, 3L * width);
      attentionOutput = projection(w, "attn.c_proj", width, width);
      feedForwardNorm = layerNorm(w, "ln_2", width, epsilon);
      up = projection(w, "mlp.c_fc", width, inner);
      down = projection(w, "mlp.c_proj", inner, width);
      dropout = child("dropout", new Dropout(config.number("resid_pdrop", 0.1)));
    }

    private Linear projection(Weights w, String name, long inputs, long outputs) {
      if (w.isQuantized(name + ".weight")) {
        return linear(w, name, inputs, outputs);
      }
      try (var _ = Scope.open()) {
        Parameter weight = Parameter.of(w.read(name + ".weight", inputs, outputs).transpose());
        return nested(name, new Linear(weight, w.parameter(name + ".bias", outputs)));
      }
    }

    @Override
    NDArray forward(NDArray x, CausalContext context) {
      List<NDArray> in =
          heads(queryKeyValue.forward(attentionNorm.forward(x)), headSize).chunk(1, 3);
      NDArray attended =
          context.attend(
              in.get(0), in.get(1), in.get(2), isTraining() ? attentionDropout : 0, scale);
      NDArray h = x.add(dropout.forward(attentionOutput.forward(attended)));
      NDArray hidden = activation.apply(up.forward(feedForwardNorm.forward(h)));
      return h.add(dropout.forward(down.forward(hidden)));
    }
  }
}
