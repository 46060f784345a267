package dev.cortado.models.internal.encoders;

import dev.cortado.NDArray;
import dev.cortado.io.Weights;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.pretrained.ActivationNames;

/**
 * DistilBERT (Sanh et al., 2019): BERT without token types, a pooler, or dropout after attention.
 * Its option {@code sinusoidal_pos_embds} only chose the first values of a table that the weights
 * hold.
 */
final class DistilBert extends Encoder {
  private static final EncoderBlock.Names NAMES =
      new EncoderBlock.Names(
          "attention.q_lin",
          "attention.k_lin",
          "attention.v_lin",
          "attention.out_lin",
          "sa_layer_norm",
          "ffn.lin1",
          "ffn.lin2",
          "output_layer_norm");

  private final double headDropout;

  DistilBert(Config config, Weights w) {
    super(w, sizes(config), InputEmbeddings.Tables.absolute(config, 0), "transformer.layer", NAMES);
    headDropout = EncoderConfig.probability(config, "seq_classif_dropout", 0.2);
  }

  private static EncoderConfig sizes(Config config) {
    int width = config.size(key(config, "hidden_size", "dim"), 768);
    return new EncoderConfig(
        width,
        config.size(key(config, "num_hidden_layers", "n_layers"), 6),
        EncoderConfig.heads(config, key(config, "num_attention_heads", "n_heads"), width),
        config.size("hidden_dim", 3072),
        ActivationNames.of(config, "activation", "gelu"),
        1e-12,
        EncoderConfig.probability(config, "dropout", 0.1),
        EncoderConfig.probability(config, "attention_dropout", 0.1),
        0);
  }

  /** BERT's name for a size is an alias, which overrides DistilBERT's own. */
  private static String key(Config config, String alias, String own) {
    return config.has(alias) ? alias : own;
  }

  @Override
  ClassifierNetwork.Heads heads() {
    return new ClassifierNetwork.Heads(
        0, "pre_classifier", NDArray::relu, headDropout, "classifier", dropout());
  }
}
