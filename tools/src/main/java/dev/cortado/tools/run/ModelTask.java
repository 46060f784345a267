package dev.cortado.tools.run;

import dev.cortado.CortadoException;
import dev.cortado.io.ArrayFiles;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.decoders.LanguageNetwork;
import dev.cortado.models.internal.pretrained.Labels;
import dev.cortado.models.internal.pretrained.ModelLoader;
import java.io.File;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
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
      "--stop"),
  CTC_SPEECH(
      "a CTC speech recognizer", OptionGroups.decodingAnd("--align", "--srt", "--vtt", "--output")),
  WHISPER(
      "a Whisper model",
      OptionGroups.decodingAnd(
          "--align", "--srt", "--vtt", "--output", "--language", "--translate")),
  LINES("a line recognizer", OptionGroups.decodingAnd("--align")),
  ONNX("an ONNX model", "--output", "--value");

  private final String description;

  @SuppressWarnings("ImmutableEnumChecker") // Set.of is immutable.
  private final Set<String> options;

  ModelTask(String description, String... options) {
    this.description = description;
    this.options = Set.of(options);
  }

  /** Other models are folders or names on the hub; a file of such a folder gets that error. */
  static boolean isOnnxFile(String model) {
    File file = new File(model);
    if (file.exists()) {
      return !file.isDirectory() && !model.matches("(?i).*\\.(json|safetensors|bin|pt|pth)");
    }
    return model.toLowerCase(Locale.ROOT).endsWith(".onnx");
  }

  /** Goes by the head that config.json names. The task's loader then checks the backbone. */
  static ModelTask of(ModelFiles files) {
    Optional<String> example = savedBy(files);
    if (example.isPresent()) {
      return switch (example.get()) {
        case "speech" -> CTC_SPEECH;
        case "ocr" -> LINES;
        default ->
            throw new CortadoException(
                "%s holds a model of the example %s; only those of speech and ocr can be run, so use that example's --model"
                    .formatted(files, FileErrors.quote(example.get())));
      };
    }
    Config config = ModelLoader.config(files);
    String type = config.string("model_type", "");
    List<String> architectures = config.strings("architectures");
    String name = architectures.isEmpty() ? "Model" : architectures.getFirst();
    if (type.equals("whisper")) {
      return WHISPER;
    } else if (name.endsWith("ForCTC") || type.equals("wav2vec2") || type.equals("hubert")) {
      return CTC_SPEECH;
    } else if (name.endsWith("ForTokenClassification")) {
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
            "ViT and ResNet for image classification",
            "wav2vec2, HuBERT and Whisper for speech"));
  }

  /**
   * Returns the example that Cortado's own format names. A run's folder may hold any config.json.
   */
  private static Optional<String> savedBy(ModelFiles files) {
    if (files.commit().isPresent() && files.find("config.json").isPresent()) {
      return Optional.empty();
    }
    return files.find("model.safetensors").map(file -> ArrayFiles.metadata(file).get("example"));
  }

  boolean takesFiles() {
    return this == IMAGE_CLASSIFICATION
        || this == CTC_SPEECH
        || this == WHISPER
        || this == LINES
        || this == ONNX;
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
