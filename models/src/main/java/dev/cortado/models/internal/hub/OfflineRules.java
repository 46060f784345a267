package dev.cortado.models.internal.hub;

import dev.cortado.CortadoException;
import dev.cortado.models.internal.config.Config;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Says which files a partial cache may lack when the hub cannot be asked. Any other file stops the
 * load, because to take it for absent could give a different model: without {@code modules.json},
 * an embedder would pool in another way.
 *
 * @param cached finds a file of the model in the cache
 * @param absent tells whether the model is known to lack a file
 * @param recordsAbsence whether the client that filled the cache noted the files that it did not
 *     find
 */
record OfflineRules(
    Function<String, Optional<Path>> cached, Predicate<String> absent, boolean recordsAbsence) {
  static final String MODULES = "modules.json";

  private static final List<String> WEIGHTS =
      List.of(
          "model.safetensors",
          "model.safetensors.index.json",
          "pytorch_model.bin",
          "pytorch_model.bin.index.json");

  /** What tokenizer.json repeats in full. */
  private static final Set<String> VOCABULARIES =
      Set.of(
          "vocab.txt",
          "vocab.json",
          "merges.txt",
          "sentencepiece.bpe.model",
          "spiece.model",
          "tokenizer.model");

  /**
   * Returns whether a load may go on as if the model had no such file.
   *
   * @param exists whether the model is known to have the file
   */
  boolean mayLack(String file, boolean exists) {
    return hasStandIn(file)
        || (!exists && (pythonMaySkip(file) || (!recordsAbsence && pythonAskedFor(file))));
  }

  private boolean hasStandIn(String file) {
    String folder = file.substring(0, file.lastIndexOf('/') + 1);
    String name = file.substring(folder.length());
    return WEIGHTS.contains(name)
        ? hasWeights(folder)
        : VOCABULARIES.contains(name) && has(folder + "tokenizer.json");
  }

  /**
   * Some version of Python's libraries runs this model for its task without asking for the file.
   */
  private boolean pythonMaySkip(String file) {
    return switch (file) {
      case "added_tokens.json", "special_tokens_map.json" -> has("tokenizer.json");
      // Byte-level BPE has no such rule: its older files do not say how to split a text.
      case "tokenizer.json" -> has("vocab.txt") && has("tokenizer_config.json");
      case "chat_template.jinja", "normalizer.json" -> hasVocabulary();
      case "processor_config.json" -> has("preprocessor_config.json");
      // Cortado's own file, which Python knows nothing of.
      case "decoding.json" -> hasWeights("");
      // Only timm's models do without the second.
      case "adapter_config.json", "preprocessor_config.json" -> hasWeights("");
      case MODULES -> hasHead();
      case "config_sentence_transformers.json" ->
          !has(MODULES) && (absent.test(MODULES) || hasHead());
      default ->
          VOCABULARIES.contains(file)
              ? hasVocabulary()
              // Most versions of sentence-transformers neither write nor read this module's
              // options.
              : file.endsWith("_Normalize/config.json");
    };
  }

  /** The load that brought the cached files would have brought this one too. */
  private boolean pythonAskedFor(String file) {
    return switch (file) {
      case "tokenizer.json",
          "tokenizer_config.json",
          "added_tokens.json",
          "special_tokens_map.json" ->
          hasVocabulary() && (has("tokenizer_config.json") || has("config.json"));
      case "generation_config.json" -> hasWeights("");
      default ->
          file.matches("(config_sentence_transformers|sentence_[\\w-]+_config)\\.json")
              && has(MODULES)
              && hasWeights("");
    };
  }

  /** A reranker or a language model has no pooling for modules.json to set. */
  private boolean hasHead() {
    try {
      return cached.apply("config.json").map(Config::read).stream()
          .flatMap(config -> config.strings("architectures").stream())
          .anyMatch(name -> name.matches(".*(ForSequenceClassification|ForCausalLM|LMHeadModel)"));
    } catch (CortadoException _) {
      // Whoever needs the config reports it.
      return false;
    }
  }

  private boolean hasVocabulary() {
    return has("tokenizer.json") || (has("vocab.json") ? has("merges.txt") : has("vocab.txt"));
  }

  private boolean hasWeights(String folder) {
    return WEIGHTS.stream().anyMatch(name -> has(folder + name));
  }

  private boolean has(String file) {
    return cached.apply(file).isPresent();
  }
}
