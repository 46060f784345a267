package dev.cortado.models.internal.config;

/** Recognizes a config.json from before the key {@code model_type}. */
public final class ModelTypes {
  private ModelTypes() {}

  /**
   * Returns the config with the type "bert" if it has none and is in Google's original format.
   * RoBERTa has weights of the same names, but one token type and another padding token.
   */
  public static Config completed(Config config) {
    boolean bert =
        !config.has("model_type")
            && config.integer("type_vocab_size", 0) == 2
            && config.integer("pad_token_id", 0) == 0
            && config.strings("architectures").stream().allMatch(name -> name.startsWith("Bert"));
    return bert ? config.with("model_type", "bert") : config;
  }
}
