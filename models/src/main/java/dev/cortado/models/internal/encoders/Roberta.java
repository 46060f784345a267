package dev.cortado.models.internal.encoders;

import dev.cortado.NDArray;
import dev.cortado.io.Weights;
import dev.cortado.models.internal.config.Config;

/**
 * RoBERTa (Liu et al., 2019): BERT, with positions that skip padding and a head in place of the
 * pooler. XLM-RoBERTa and CamemBERT differ from it only in their vocabularies.
 */
final class Roberta extends Encoder {
  private final double headDropout;

  Roberta(Config config, Weights w) {
    int words = config.string("model_type").equals("roberta") ? 50265 : 30522;
    int types = config.size("type_vocab_size", 2);
    var tables = InputEmbeddings.Tables.afterPadding(config, words, types);
    super(w, EncoderConfig.of(config), tables, "encoder.layer", Bert.NAMES);
    headDropout = EncoderConfig.probability(config, "classifier_dropout", dropout());
  }

  static ClassifierNetwork.Heads heads(double dropout) {
    return new ClassifierNetwork.Heads(
        dropout, "classifier.dense", NDArray::tanh, dropout, "classifier.out_proj", dropout);
  }

  @Override
  ClassifierNetwork.Heads heads() {
    return heads(headDropout);
  }
}
