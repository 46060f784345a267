package dev.cortado.models.internal.hub;

import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Says which files a partial cache may lack when the hub cannot be asked. Any other file stops the
 * load, because to take it for absent could give a different model: without {@code modules.json},
 * an embedder would pool in another way.
 */
final class OfflineRules {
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

  private OfflineRules() {}

  /**
   * Returns whether a load may go on as if the model had no such file.
   *
   * @param exists whether the model is known to have the file
   * @param cached tells whether the cache has another file of the model
   * @param absent tells whether the model is known to lack another file
   */
  static boolean mayLack(
      String file, boolean exists, Predicate<String> cached, Predicate<String> absent) {
    String folder = file.substring(0, file.lastIndexOf('/') + 1);
    String name = file.substring(folder.length());
    Predicate<String> beside = other -> cached.test(folder + other);
    if (WEIGHTS.contains(name)) {
      return WEIGHTS.stream().anyMatch(beside);
    }
    if (VOCABULARIES.contains(name)) {
      boolean otherKind =
          name.equals("vocab.txt")
              ? beside.test("vocab.json") && beside.test("merges.txt")
              : beside.test("vocab.txt") && !beside.test("vocab.json");
      return beside.test("tokenizer.json") || (otherKind && !exists);
    }
    if (exists) {
      return false;
    }
    // What follows is only presumed absent: Python's own load would have brought it, or ignored it.
    return switch (name) {
      case "added_tokens.json", "special_tokens_map.json" -> beside.test("tokenizer.json");
      // Byte-level BPE has no such rule: its older files do not say how to split a text.
      case "tokenizer.json" -> beside.test("vocab.txt") && beside.test("tokenizer_config.json");
      case "chat_template.jinja" -> beside.test("tokenizer_config.json");
      case "adapter_config.json" -> WEIGHTS.stream().anyMatch(beside);
      case "config_sentence_transformers.json" -> absent.test(folder + "modules.json");
      // Most versions of sentence-transformers neither write nor read this module's options.
      case "config.json" -> folder.endsWith("_Normalize/");
      default -> false;
    };
  }
}
