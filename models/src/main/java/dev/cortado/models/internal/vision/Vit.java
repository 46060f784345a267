package dev.cortado.models.internal.vision;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.io.Weights;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.config.HubNames;
import dev.cortado.models.internal.pretrained.ActivationNames;
import dev.cortado.models.internal.pretrained.PretrainedLayer;
import dev.cortado.nn.Conv;
import dev.cortado.nn.Dropout;
import dev.cortado.nn.LayerList;
import dev.cortado.nn.LayerNorm;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Parameter;
import dev.cortado.ops.Attention;
import dev.cortado.ops.AttentionMask;
import java.util.List;
import java.util.function.UnaryOperator;

/** The Vision Transformer of Dosovitskiy et al., "An Image is Worth 16x16 Words" (2021). */
final class Vit extends Backbone {
  private final int width;
  private final Embeddings embeddings;
  private final LayerList<Block> blocks;
  private final LayerNorm norm;

  Vit(Config config, Weights weights) {
    Weights w = weights.renamed(HubNames::vit);
    width = config.size("hidden_size", 768);
    int depth = config.size("num_hidden_layers", 12);
    embeddings = part(w, "embeddings", v -> new Embeddings(config, v, width));
    blocks = stack(w, "encoder.layer", depth, v -> new Block(config, v, width));
    norm = layerNorm(w, "layernorm", width, epsilon(config));
  }

  @Override
  NDArray forward(NDArray pixels) {
    NDArray x = embeddings.forward(pixels);
    for (int i = 0; i < blocks.size(); i++) {
      // Only the class token is read in the end, so the last block skips the patches' outputs.
      NDArray y = blocks.get(i).forward(x, i == blocks.size() - 1 ? 1 : x.size(1));
      x.release();
      x = y;
    }
    return norm.forward(x.squeeze(1));
  }

  @Override
  int features() {
    return width;
  }

  private static double epsilon(Config config) {
    return config.number("layer_norm_eps", 1e-12);
  }

  private static double probability(Config config, String key) {
    double value = config.number(key, 0);
    if (!(value >= 0 && value <= 1)) {
      throw config.invalid(key, "a probability");
    }
    return value;
  }

  /** A class token and a token for each patch, with learned positions. */
  private static final class Embeddings extends PretrainedLayer {
    private final int[] imageSize;
    private final Parameter classToken;
    private final Parameter positions;
    private final Conv projection;
    private final Dropout dropout;

    Embeddings(Config config, Weights w, int width) {
      imageSize = heightAndWidth(config, "image_size", 224);
      int[] patch = heightAndWidth(config, "patch_size", 16);
      int channels = config.size("num_channels", 3);
      long tokens = 1 + (long) (imageSize[0] / patch[0]) * (imageSize[1] / patch[1]);
      classToken = parameter("cls_token", w.parameter("cls_token", 1, 1, width));
      positions =
          parameter("position_embeddings", w.parameter("position_embeddings", 1, tokens, width));
      String name = "patch_embeddings.projection";
      projection =
          nested(
              name,
              Conv.builder(channels, width, patch[0], patch[1])
                  .stride(patch[0], patch[1])
                  .build(
                      w.parameter(name + ".weight", width, channels, patch[0], patch[1]),
                      w.parameter(name + ".bias", width)));
      dropout = child("dropout", new Dropout(probability(config, "hidden_dropout_prob")));
    }

    NDArray forward(NDArray pixels) {
      if (pixels.size(2) != imageSize[0] || pixels.size(3) != imageSize[1]) {
        throw new CortadoException(
            "ViT: the pixel values have the shape %s; expected the image_size of config.json, %d x %d"
                .formatted(pixels.shape(), imageSize[0], imageSize[1]));
      }
      try (Scope scope = Scope.open()) {
        NDArray patches = projection.forward(pixels).permute(0, 2, 3, 1).flatten(1, 2);
        NDArray first = classToken.data().broadcastTo(Shape.of(pixels.size(0), 1, patches.size(2)));
        NDArray tokens = NDArray.concat(List.of(first, patches.to(first.dtype())), 1);
        return scope.keep(dropout.forward(tokens.add(positions.data())));
      }
    }

    private static int[] heightAndWidth(Config config, String key, int fallback) {
      int[] sizes = config.has(key) ? config.integers(key) : new int[] {fallback};
      if (sizes.length < 1 || sizes.length > 2 || Math.min(sizes[0], sizes[sizes.length - 1]) < 1) {
        throw config.invalid(key, "a positive integer, or a height and a width");
      }
      return new int[] {sizes[0], sizes[sizes.length - 1]};
    }
  }

  /** Self-attention and an MLP, each with a norm before it and a residual around it. */
  private static final class Block extends PretrainedLayer {
    private final int heads;
    private final double attentionDropout;
    private final UnaryOperator<NDArray> activation;
    private final LayerNorm attentionNorm;
    private final Linear query;
    private final Linear key;
    private final Linear value;
    private final Linear output;
    private final LayerNorm mlpNorm;
    private final Linear up;
    private final Linear down;
    private final Dropout dropout;

    Block(Config config, Weights w, int width) {
      heads = config.size("num_attention_heads", 12);
      long inner = (long) heads * config.size("head_dim", width / heads);
      int hidden = config.size("intermediate_size", 3072);
      boolean bias = config.flag("qkv_bias", true);
      attentionDropout = probability(config, "attention_probs_dropout_prob");
      activation = ActivationNames.of(config, "hidden_act", "gelu");
      attentionNorm = layerNorm(w, "layernorm_before", width, epsilon(config));
      query = linear(w, "attention.attention.query", width, inner, bias);
      key = linear(w, "attention.attention.key", width, inner, bias);
      value = linear(w, "attention.attention.value", width, inner, bias);
      output = linear(w, "attention.output.dense", inner, width);
      mlpNorm = layerNorm(w, "layernorm_after", width, epsilon(config));
      up = linear(w, "intermediate.dense", width, hidden);
      down = linear(w, "output.dense", hidden, width);
      dropout = child("dropout", new Dropout(probability(config, "hidden_dropout_prob")));
    }

    /** Maps (N, tokens, width) to the new values of the first {@code kept} tokens. */
    NDArray forward(NDArray x, long kept) {
      try (Scope scope = Scope.open()) {
        NDArray normed = attentionNorm.forward(x);
        NDArray attended =
            Attention.scaledDotProduct(
                splitHeads(query.forward(first(normed, kept))),
                splitHeads(key.forward(normed)),
                splitHeads(value.forward(normed)),
                AttentionMask.none(),
                isTraining() ? attentionDropout : 0);
        NDArray joined = attended.transpose(1, 2).flatten(2);
        NDArray y = first(x, kept).add(dropout.forward(output.forward(joined)));
        NDArray hidden = activation.apply(up.forward(mlpNorm.forward(y)));
        return scope.keep(y.add(dropout.forward(down.forward(hidden))));
      }
    }

    private static NDArray first(NDArray x, long tokens) {
      return tokens == x.size(1) ? x : x.slice(1, 0, tokens);
    }

    private NDArray splitHeads(NDArray x) {
      return x.unflatten(2, heads, x.size(2) / heads).transpose(1, 2);
    }
  }
}
