package dev.cortado.models.internal.tokenizer;

import dev.cortado.models.internal.config.Config;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The classes of tokenizer that {@code transformers} has. Each brings default special tokens, and
 * steps that it builds from tokenizer_config.json in place of those in tokenizer.json.
 */
enum TokenizerClass {
  BERT(
      "WordPiece",
      "Bert DistilBert Electra MobileBert SqueezeBert",
      "unk [UNK] sep [SEP] pad [PAD] cls [CLS] mask [MASK]"),
  MPNET("WordPiece", "MPNet", "bos <s> eos </s> unk [UNK] sep </s> pad <pad> cls <s> mask <mask>"),
  GPT2("BPE", "GPT2", "bos <|endoftext|> eos <|endoftext|> unk <|endoftext|>"),
  WHISPER("BPE", "Whisper", "bos <|endoftext|> eos <|endoftext|> unk <|endoftext|>"),
  ROBERTA(
      "BPE",
      "Roberta Bart Longformer",
      "bos <s> eos </s> unk <unk> sep </s> pad <pad> cls <s> mask <mask>"),
  LLAMA("BPE", "Llama", "bos <s> eos </s> unk <unk>"),
  CODE_LLAMA("BPE", "CodeLlama", "bos <s> eos </s> unk <unk>"),
  QWEN2("BPE", "Qwen2", "eos <|endoftext|> unk <|endoftext|> pad <|endoftext|>"),
  XLM_ROBERTA(
      "Unigram",
      "XLMRoberta Camembert",
      "bos <s> eos </s> unk <unk> sep </s> pad <pad> cls <s> mask <mask>"),
  T5("Unigram", "T5", "eos </s> unk <unk> pad <pad>"),
  /** Takes tokenizer.json as it stands. */
  GENERIC("", "PreTrained Bloom", "");

  private final String model;
  private final String names;
  private final String tokens;

  TokenizerClass(String model, String names, String tokens) {
    this.model = model;
    this.names = names;
    this.tokens = tokens;
  }

  /** Chooses by the class that either file names, or else by the type of the model. */
  static TokenizerClass of(Config settings, Config config) {
    String key = "tokenizer_class";
    String modelType = config.string("model_type", "").replace("-", "");
    // For these types the reference disregards the class that the files name.
    if (modelType.equals("mistral") || modelType.equals("qwen2")) {
      return modelType.equals("mistral") ? GENERIC : QWEN2;
    }
    Config naming = settings.has(key) ? settings : config;
    String name =
        naming
            .string(key, modelType)
            .replace("TokenizersBackend", "PreTrained")
            .replaceFirst("Tokenizer(Fast)?$", "");
    List<String> supported = new ArrayList<>();
    for (TokenizerClass candidate : values()) {
      for (String known : candidate.names.split(" ", -1)) {
        if (known.equalsIgnoreCase(name)) {
          return candidate;
        }
        supported.add(known + (candidate == GENERIC ? "TokenizerFast" : "Tokenizer"));
      }
    }
    if (naming.has(key)) {
      throw naming.unsupported(key, supported);
    }
    return GENERIC;
  }

  /** Returns the type of the model that its steps are meant for. */
  String model() {
    return model;
  }

  boolean padsLeft() {
    return this == LLAMA || this == CODE_LLAMA;
  }

  /** Returns the default token of a role, if it has one. */
  @Nullable AddedToken token(String role) {
    List<String> words = List.of(tokens.split(" ", -1));
    int index = words.indexOf(role);
    boolean leftStrip = this == MPNET && role.equals("mask");
    return index < 0
        ? null
        : new AddedToken(words.get(index + 1), true, false, false, leftStrip, false);
  }
}
