package dev.cortado.models.internal.encoders;

import dev.cortado.NDArray;
import dev.cortado.io.Weights;
import dev.cortado.models.internal.config.Config;

/** BERT (Devlin et al., 2019): learned positions, two token types, and a pooler. */
final class Bert extends Encoder {
  static final EncoderBlock.Names NAMES =
      new EncoderBlock.Names(
          "attention.self.query",
          "attention.self.key",
          "attention.self.value",
          "attention.output.dense",
          "attention.output.LayerNorm",
          "intermediate.dense",
          "output.dense",
          "output.LayerNorm");

  private final double headDropout;

  Bert(Config config, Weights w) {
    var tables = InputEmbeddings.Tables.absolute(config, config.size("type_vocab_size", 2));
    super(w, EncoderConfig.of(config), tables, "encoder.layer", NAMES);
    headDropout = EncoderConfig.probability(config, "classifier_dropout", dropout());
  }

  @Override
  ClassifierNetwork.Heads heads() {
    return new ClassifierNetwork.Heads(
        0, "pooler.dense", NDArray::tanh, headDropout, "classifier", headDropout);
  }
}
