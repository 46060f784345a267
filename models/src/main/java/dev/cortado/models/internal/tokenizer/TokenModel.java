package dev.cortado.models.internal.tokenizer;

import dev.cortado.models.internal.config.Config;
import java.util.List;

/** Cuts a word into tokens of a vocabulary. Implementations are safe for many threads. */
interface TokenModel {
  /** Adds the tokens of the code points {@code from} to {@code to}, at least one, of a text. */
  void tokenize(AlignedText text, int from, int to, TokenList out);

  /** Builds the model that the object "model" of tokenizer.json describes. */
  static TokenModel of(Config config, TokenTable vocabulary, List<String> merges) {
    return switch (config.string("type")) {
      case "WordPiece" -> new WordPiece(config, vocabulary);
      case "BPE" -> new Bpe(config, vocabulary, merges);
      case "Unigram" -> new Unigram(config, vocabulary);
      default -> throw config.unsupported("type", List.of("WordPiece", "BPE", "Unigram"));
    };
  }
}
