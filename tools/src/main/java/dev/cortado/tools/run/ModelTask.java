package dev.cortado.tools.run;

import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.decoders.LanguageNetwork;
import dev.cortado.models.internal.pretrained.Labels;
import dev.cortado.models.internal.pretrained.ModelLoader;
import java.util.List;
import java.util.Set;

/** What a model is for, with the options that only some tasks take. */
enum ModelTask {
  EMBEDDING("an embedding model", "--truncate", "--prompt"),
  RERANKING("a reranker", "--truncate", "--query"),
  TEXT_CLASSIFICATION("a text classifier", "--truncate", "--query"),
  // It reads a text of any length, so --truncate has nothing to cut.
  TOKEN_CLASSIFICATION("a token classifier", "--truncate"),
  IMAGE_CLASSIFICATION("an image classifier"),
  GENERATION(
      "a language model",
      "--truncate",
      "--max-tokens",
      "--temperature",
      "--top-k",
      "--top-p",
      "--seed",
      "--stop");

  private final String description;

  @SuppressWarnings("ImmutableEnumChecker") // Set.of is immutable.
  private final Set<String> options;

  ModelTask(String description, String... options) {
    this.description = description;
    this.options = Set.of(options);
  }

  /** Goes by the head that config.json names. The task's loader then checks the backbone. */
  static ModelTask of(ModelFiles files) {
    Config config = ModelLoader.config(files);
    List<String> architectures = config.strings("architectures");
    String name = architectures.isEmpty() ? "Model" : architectures.getFirst();
    if (name.endsWith("ForTokenClassification")) {
      return TOKEN_CLASSIFICATION;
    } else if (name.endsWith("ForSequenceClassification")) {
      return isReranker(config) ? RERANKING : TEXT_CLASSIFICATION;
    } else if (name.contains("ForImageClassification") || isImageModel(config)) {
      return IMAGE_CLASSIFICATION;
    } else if (name.matches(".*(ForCausalLM|LMHeadModel)") || LanguageNetwork.supports(config)) {
      // Some embedding models are built on a language model, and keep its class name.
      return files.find("modules.json").isPresent() ? EMBEDDING : GENERATION;
    } else if (name.matches(".*(Model|ForMaskedLM|ForPreTraining)")) {
      return EMBEDDING;
    }
    throw config.unsupported(
        "architectures",
        List.of(
            "the BERT family (BERT, DistilBERT, RoBERTa, XLM-RoBERTa, MPNet) for embeddings and for sequence or token classification",
            "GPT-2 and the Llama family for generation",
            "ViT and ResNet for image classification"));
  }

  /** A model with one output scores pairs, unless its label or its problem type says otherwise. */
  private static boolean isReranker(Config config) {
    List<String> labels = Labels.of(config);
    return labels.size() == 1
        && (config.has("sbert_ce_default_activation_function")
            || config.has("sentence_transformers")
            || (labels.contains("LABEL_0") && !config.has("problem_type")));
  }

  /** Recognizes a backbone without a head, and timm's configs, which have no model_type. */
  private static boolean isImageModel(Config config) {
    return config.has("num_channels") || config.has("pretrained_cfg");
  }

  /** Returns whether an option belongs to other tasks only. */
  boolean refuses(String option) {
    return !options.contains(option)
        && List.of(values()).stream().anyMatch(task -> task.options.contains(option));
  }

  @Override
  public String toString() {
    return description;
  }
}
