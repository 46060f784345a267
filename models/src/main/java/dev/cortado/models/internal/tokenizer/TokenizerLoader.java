package dev.cortado.models.internal.tokenizer;

import dev.cortado.CortadoException;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.config.ModelTypes;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads a model's files, and builds the tokenizer that {@code AutoTokenizer} would. */
public final class TokenizerLoader {
  /** What special tokens are for, in the order in which new ones get their ids. */
  public static final List<String> ROLES =
      List.of("bos", "eos", "unk", "sep", "pad", "cls", "mask");

  /** A tokenizer's parts and defaults; {@code roles} has the ids of the special tokens. */
  public record Loaded(
      Pipeline pipeline,
      Template template,
      TokenDecoder decoder,
      Map<String, Integer> roles,
      int maxLength,
      boolean padLeft,
      boolean truncateLeft,
      boolean specialAsText) {
    public Loaded lowerCased() {
      return new Loaded(
          pipeline.lowerCased(),
          template,
          decoder,
          roles,
          maxLength,
          padLeft,
          truncateLeft,
          specialAsText);
    }
  }

  private TokenizerLoader() {}

  public static Loaded load(ModelFiles files) {
    Config settings = optional(files, "tokenizer_config.json");
    settings.require("fix_mistral_regex", false);
    TokenizerClass kind =
        TokenizerClass.of(settings, ModelTypes.completed(optional(files, "config.json")));
    Optional<Path> json = files.find("tokenizer.json");
    TokenizerFile file =
        json.isPresent() ? TokenizerFile.read(json.get()) : olderFiles(files, kind);
    if (file.vocabulary().size() == 0) {
      throw file.vocabulary().error("it has no vocabulary");
    }
    PipelineSteps stored = PipelineSteps.of(file.parts());
    // Models such as DeepSeek's name this class although they have no SentencePiece vocabulary.
    if (kind == TokenizerClass.LLAMA && stored.isByteLevel()) {
      kind = TokenizerClass.GENERIC;
    }
    AddedVocabulary added = new AddedVocabulary(files, file, settings, kind);
    PipelineSteps steps = stored.builtBy(kind, settings, added);
    Template template = PostProcessors.template(steps.postProcessors());
    if (kind == TokenizerClass.CODE_LLAMA) {
      template = PostProcessors.around(added.id("bos"), Template.NONE);
    } else if (kind == TokenizerClass.WHISPER) {
      template = PostProcessors.whisper(settings, added);
    } else if (json.isEmpty() && kind == TokenizerClass.GPT2) {
      // With tokenizer.json, the reference goes by its template and ignores these settings.
      template =
          PostProcessors.around(frame("bos", settings, added), frame("eos", settings, added));
    }
    Pipeline pipeline =
        new Pipeline(
            file.vocabulary(),
            added.tokens(),
            steps.normalizers().stream().map(Normalizers::of).toList(),
            steps.preTokenizers().stream().map(PreTokenizers::of).toList(),
            TokenModel.of(steps.model(), file.vocabulary(), file.merges()),
            PostProcessors.trimmer(steps.postProcessors()));
    return new Loaded(
        pipeline,
        template,
        TokenDecoders.of(steps.decoders(), cleansUp(settings, steps.model())),
        added.roles(),
        maxLength(settings),
        isLeft("padding", settings, file, kind.padsLeft()),
        isLeft("truncation", settings, file, false),
        settings.flag("split_special_tokens", false));
  }

  /** Reads a JSON file, which counts as empty if the model has none. */
  static Config optional(ModelFiles files, String name) {
    Optional<Path> file = files.find(name);
    return file.isPresent() ? Config.read(file.get()) : Config.of(name, Map.of());
  }

  private static TokenizerFile olderFiles(ModelFiles files, TokenizerClass kind) {
    Optional<TokenizerFile> file =
        switch (kind) {
          case BERT, MPNET -> files.find("vocab.txt").map(TokenizerFile::readWordPiece);
          case GPT2, ROBERTA, WHISPER ->
              files
                  .find("vocab.json")
                  .map(path -> TokenizerFile.readBpe(path, files.get("merges.txt")));
          default -> Optional.empty();
        };
    return file.orElseThrow(
        () ->
            new CortadoException(
                files
                    + " has no tokenizer.json, nor vocab.txt or vocab.json with a config.json that names BERT, MPNet, GPT-2, RoBERTa or Whisper; write one with AutoTokenizer's save_pretrained"));
  }

  private static int frame(String role, Config settings, AddedVocabulary added) {
    return settings.flag("add_" + role + "_token", false) ? added.id(role) : Template.NONE;
  }

  /** The reference ignores the usual setting for BPE, whose spaces are the text's own. */
  private static boolean cleansUp(Config settings, Config model) {
    String key = "clean_up_tokenization_spaces";
    return settings.flag(key, false)
        && (!model.string("type").equals("BPE")
            || settings.flag(key + "_for_bpe_even_though_it_will_corrupt_output", false));
  }

  /** Files write "no limit" as 10^30, which the cast turns into the largest int. */
  private static int maxLength(Config settings) {
    String key = settings.has("model_max_length") ? "model_max_length" : "max_len";
    int length = (int) settings.number(key, Integer.MAX_VALUE);
    return length > 0 ? length : Integer.MAX_VALUE;
  }

  private static boolean isLeft(
      String step, Config settings, TokenizerFile file, boolean fallback) {
    settings.require(step + "_side", "left", "right");
    String stored = file.parts().object(step).string("direction", fallback ? "Left" : "Right");
    return settings.string(step + "_side", stored).equalsIgnoreCase("left");
  }
}
