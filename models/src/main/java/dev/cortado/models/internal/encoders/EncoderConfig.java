package dev.cortado.models.internal.encoders;

import dev.cortado.NDArray;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.pretrained.ActivationNames;
import java.util.function.UnaryOperator;

/**
 * The hyperparameters of an encoder's blocks.
 *
 * @param hidden the width inside the feed-forward network
 * @param dropout on the embeddings and on the output of the feed-forward network
 * @param attentionDropout on the attention weights
 * @param attentionOutputDropout on the output of attention
 */
record EncoderConfig(
    int width,
    int layers,
    int heads,
    int hidden,
    UnaryOperator<NDArray> activation,
    double epsilon,
    double dropout,
    double attentionDropout,
    double attentionOutputDropout) {

  /** Reads the keys that BERT introduced, which most of its successors kept. */
  static EncoderConfig of(Config config) {
    int width = config.size("hidden_size", 768);
    double dropout = probability(config, "hidden_dropout_prob", 0.1);
    double epsilon = config.number("layer_norm_eps", 1e-12);
    if (!(epsilon > 0 && epsilon < 1)) {
      throw config.invalid("layer_norm_eps", "a small positive number");
    }
    return new EncoderConfig(
        width,
        config.size("num_hidden_layers", 12),
        heads(config, "num_attention_heads", width),
        config.size("intermediate_size", 3072),
        ActivationNames.of(config, "hidden_act", "gelu"),
        epsilon,
        dropout,
        probability(config, "attention_probs_dropout_prob", 0.1),
        dropout);
  }

  static int heads(Config config, String key, int width) {
    int heads = config.size(key, 12);
    if (width % heads != 0) {
      throw config.invalid(key, "a divisor of the width, " + width);
    }
    return heads;
  }

  static double probability(Config config, String key, double fallback) {
    double probability = config.number(key, fallback);
    if (!(probability >= 0 && probability <= 1)) {
      throw config.invalid(key, "a number in [0, 1]");
    }
    return probability;
  }
}
