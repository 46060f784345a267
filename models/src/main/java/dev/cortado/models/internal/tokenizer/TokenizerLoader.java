package dev.cortado.models.internal.tokenizer;

import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads a model's files, and builds the parts of its tokenizer. */
public final class TokenizerLoader {
  /** A tokenizer's parts and defaults. */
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
    Config settings =
        files.find("tokenizer_config.json").map(Config::read).orElse(Config.of("", Map.of()));
    Optional<Path> json = files.find("tokenizer.json");
    TokenizerFile file =
        json.isPresent()
            ? TokenizerFile.read(json.get())
            : TokenizerFile.readWordPiece(files.get("vocab.txt"));
    Config parts = file.parts();
    Map<Integer, AddedToken> added = new HashMap<>();
    for (Config token : parts.objects("added_tokens")) {
      added.put(token.integer("id"), AddedToken.of(token, token.flag("special", false)));
    }
    Vocabulary vocabulary = file.vocabulary();
    if (json.isEmpty()) {
      parts =
          parts
              .with(
                  "normalizer",
                  Map.of(
                      "type", "BertNormalizer", "lowercase", settings.flag("do_lower_case", true)))
              .with("pre_tokenizer", Map.of("type", "BertPreTokenizer"))
              .with("decoder", Map.of("type", "WordPiece"))
              .with(
                  "post_processor",
                  Map.of(
                      "type",
                      "BertProcessing",
                      "cls",
                      List.of("", vocabulary.id("[CLS]")),
                      "sep",
                      List.of("", vocabulary.id("[SEP]"))));
      for (String token : List.of("[CLS]", "[SEP]", "[PAD]", "[UNK]", "[MASK]")) {
        added.put(vocabulary.id(token), AddedToken.plain(token, true));
      }
    }
    List<Config> post = steps(parts.object("post_processor"), "processors");
    Pipeline pipeline =
        new Pipeline(
            vocabulary,
            added,
            steps(parts.object("normalizer"), "normalizers").stream().map(Normalizers::of).toList(),
            steps(parts.object("pre_tokenizer"), "pretokenizers").stream()
                .map(PreTokenizers::of)
                .toList(),
            TokenModel.of(parts.object("model"), vocabulary, file.merges()),
            PostProcessors.trimmer(post));
    Map<String, Integer> roles = new HashMap<>();
    roles.put("pad", Math.max(0, Math.max(pipeline.id("[PAD]"), pipeline.id("<pad>"))));
    return new Loaded(
        pipeline,
        PostProcessors.template(post),
        TokenDecoders.of(steps(parts.object("decoder"), "decoders"), false),
        roles,
        (int) settings.number("model_max_length", settings.number("max_len", Integer.MAX_VALUE)),
        false,
        false,
        false);
  }

  private static List<Config> steps(Config part, String key) {
    if (part.keys().isEmpty()) {
      return List.of();
    }
    return part.string("type").equals("Sequence")
        ? part.objects(key).stream().flatMap(step -> steps(step, key).stream()).toList()
        : List.of(part);
  }
}
