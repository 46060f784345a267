package dev.cortado.models.text;

import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.pretrained.TooLongException;
import dev.cortado.models.internal.sentence.SentenceConfig;
import java.util.List;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * Turns a task's texts into its network's inputs, and refuses those that are too long.
 *
 * @param typed whether the network is told to which text of a pair a token belongs
 */
record TextInputs(Tokenizer tokenizer, int maxLength, boolean typed) {
  /** Takes the tokenizer's limit unless another is given, and never more than the network's. */
  static TextInputs of(
      ModelFiles files, Tokenizer tokenizer, TextNetwork network, OptionalInt limit) {
    List<String> names =
        files
            .find("tokenizer_config.json")
            .map(file -> Config.read(file).strings("model_input_names"))
            .orElse(List.of());
    return new TextInputs(
        tokenizer,
        Math.min(network.maxLength(), limit.orElse(tokenizer.maxLength())),
        names.isEmpty() || names.contains("token_type_ids"));
  }

  static Tokenizer tokenizer(ModelFiles files, SentenceConfig config) {
    Tokenizer tokenizer = Tokenizer.load(files);
    return config.lowerCase() ? tokenizer.lowerCased() : tokenizer;
  }

  TextInputs withTruncation() {
    return new TextInputs(tokenizer.withTruncation(maxLength), maxLength, typed);
  }

  Batcher.Input encode(String owner, int index, String text, @Nullable String pair) {
    Encoding encoding = encoding(owner, index, text, pair);
    return new Batcher.Input(encoding.ids(), typed && pair != null ? encoding.typeIds() : null);
  }

  Encoding encoding(String owner, int index, String text, @Nullable String pair) {
    Encoding encoding = pair == null ? tokenizer.encode(text) : tokenizer.encode(text, pair);
    if (encoding.size() > maxLength) {
      String problem =
          "the %s at index %s has %s tokens, and the model takes at most %s; split it"
              .formatted(pair == null ? "text" : "pair", index, encoding.size(), maxLength);
      throw new TooLongException(
          owner + ": " + problem + ", or call withTruncation() to cut it", problem, 0);
    }
    return encoding;
  }
}
