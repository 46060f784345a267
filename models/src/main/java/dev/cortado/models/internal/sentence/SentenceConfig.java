package dev.cortado.models.internal.sentence;

import dev.cortado.NDArray;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.UnaryOperator;

/** A model's modules and settings for {@code sentence-transformers}. A plain encoder has none. */
public final class SentenceConfig {
  private static final String MODULES = "modules.json";
  private static final String SETTINGS = "config_sentence_transformers.json";

  /** Early versions named the encoder's settings after its architecture. */
  private static final List<String> ENCODER_SETTINGS =
      List.of(
          "sentence_bert_config.json",
          "sentence_roberta_config.json",
          "sentence_distilbert_config.json",
          "sentence_camembert_config.json",
          "sentence_xlm-roberta_config.json");

  private final List<String> fileNames = new ArrayList<>();
  private final List<Config> modules;
  private final Config settings;
  private final Config encoder;

  /** Reads the files of a model that gives a vector for each text. */
  public static SentenceConfig ofEmbedder(ModelFiles files) {
    return new SentenceConfig(
        files, "SentenceTransformer", "feature-extraction", "last_hidden_state");
  }

  /** Reads the files of a model that gives a score for each pair. */
  public static SentenceConfig ofReranker(ModelFiles files) {
    var config = new SentenceConfig(files, "CrossEncoder", "sequence-classification", "logits");
    if (!config.modules.isEmpty()) {
      throw config.modules.getFirst().unsupported("type", List.of("Transformer"));
    }
    return config;
  }

  private SentenceConfig(ModelFiles files, String modelType, String task, String output) {
    List<Config> all = files.find(MODULES).map(Config::readList).orElse(List.of());
    Config none = Config.of(files.toString(), Map.of());
    settings = files.find(SETTINGS).map(Config::read).orElse(none);
    settings.require("model_type", modelType);
    fileNames.add(SETTINGS);
    if (all.isEmpty()) {
      modules = all;
      encoder = none;
      return;
    }
    Config first = all.getFirst();
    if (!kind(first).equals("Transformer")) {
      throw first.unsupported("type", List.of("Transformer"));
    }
    if (!first.string("path", "").isEmpty()) {
      throw first.invalid("path", "\"\"; move that folder's files up beside modules.json");
    }
    modules = all.subList(1, all.size());
    String name =
        ENCODER_SETTINGS.stream()
            .filter(candidate -> files.find(candidate).isPresent())
            .findFirst()
            .orElse(ENCODER_SETTINGS.getFirst());
    fileNames.addAll(List.of(MODULES, name));
    encoder = files.find(name).map(Config::read).orElse(none);
    encoder.require("transformer_task", task);
    encoder.require("module_output_name", "token_embeddings", "scores");
    Config text = encoder.object("modality_config").object("text");
    text.require("method", "forward");
    text.require("method_output_name", output);
    refuseOthers(encoder.object("modality_config"), List.of("text"));
    refuseOthers(
        encoder,
        List.of(
            "max_seq_length",
            "do_lower_case",
            "transformer_task",
            "modality_config",
            "module_output_name",
            "unpad_inputs",
            "backend"));
  }

  /** Returns a module's class without its package, or "" if it is a model's own code. */
  static String kind(Config module) {
    String type = module.string("type");
    return type.startsWith("sentence_transformers.")
        ? type.substring(type.lastIndexOf('.') + 1)
        : "";
  }

  /** Refuses every other option that is switched on, since it may change the result. */
  static void refuseOthers(Config config, Collection<String> known) {
    for (String key : config.keys()) {
      Object value = config.value(key);
      boolean off = value == null || value.equals(false) || value.equals(Map.of());
      if (!off && !known.contains(key)) {
        throw config.unsupported(key, List.of());
      }
    }
  }

  /** Returns the modules after the encoder. */
  List<Config> modules() {
    return modules;
  }

  /** Returns the files that may hold these settings, for saving. */
  public List<String> fileNames() {
    return List.copyOf(fileNames);
  }

  /** Returns the most tokens of a text, if it overrides the tokenizer's limit. */
  public OptionalInt maxLength() {
    return optionalSize(encoder, "max_seq_length");
  }

  /** Returns how many of a vector's first values to keep. */
  OptionalInt truncatedDimension() {
    return optionalSize(settings, "truncate_dim");
  }

  private static OptionalInt optionalSize(Config config, String key) {
    return config.has(key) ? OptionalInt.of(config.size(key, 1)) : OptionalInt.empty();
  }

  public boolean lowerCase() {
    return encoder.flag("do_lower_case", false);
  }

  /** Returns the texts that can go before an input, by name. */
  public Map<String, String> prompts() {
    Config stored = settings.object("prompts");
    Map<String, String> prompts = new LinkedHashMap<>();
    stored.keys().forEach(name -> prompts.put(name, stored.string(name, "")));
    return Collections.unmodifiableMap(prompts);
  }

  /** Returns the text that goes before every input, which may be empty. */
  public String defaultPrompt() {
    if (!settings.has("default_prompt_name")) {
      return "";
    }
    String prompt = prompts().get(settings.string("default_prompt_name"));
    if (prompt == null) {
      throw settings.invalid("default_prompt_name", "one of the prompts " + prompts().keySet());
    }
    return prompt;
  }

  /**
   * Returns a reranker's function from logits to scores, which three versions keep in three places.
   */
  public UnaryOperator<NDArray> scoreActivation(Config model) {
    Config nested = model.object("sentence_transformers");
    if (settings.has("activation_fn") || nested.has("activation_fn")) {
      Config source = settings.has("activation_fn") ? settings : nested;
      return TorchActivations.of(source, "activation_fn", "Sigmoid");
    }
    return TorchActivations.of(model, "sbert_ce_default_activation_function", "Sigmoid");
  }
}
