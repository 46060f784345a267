package dev.cortado.models.internal.wav2vec2;

import dev.cortado.CortadoException;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the files of a {@code Wav2Vec2CTCTokenizer} say of a head's classes.
 *
 * @param delimiter the token that ends a word, if there is one
 * @param special the tokens that print nothing
 * @param cleansUp whether punctuation and English clitics lose the space before them
 */
public record CtcVocabulary(
    List<String> tokens,
    int blank,
    @Nullable String delimiter,
    Set<String> special,
    boolean cleansUp) {
  private static final String VOCABULARY = "vocab.json";
  private static final String OPTIONS = "tokenizer_config.json";
  private static final String SPECIAL = "special_tokens_map.json";
  private static final String ADDED = "added_tokens.json";
  private static final String CLEAN_UP = "clean_up_tokenization_spaces";

  public static final List<String> FILES = List.of(VOCABULARY, OPTIONS, SPECIAL, ADDED);

  /** Vocabularies have these even where the tokenizer's options name others. */
  private static final Pattern ALWAYS_SPECIAL =
      Pattern.compile("<(/?s|pad|unk|unused\\d+)>|\\[(PAD|UNK)]");

  public static CtcVocabulary read(ModelFiles files, Config model, int classes) {
    Config options = options(files);
    model.require("tokenizer_class", "Wav2Vec2CTCTokenizer", "Wav2Vec2Tokenizer");
    options.require("tokenizer_class", "Wav2Vec2CTCTokenizer", "Wav2Vec2Tokenizer");
    options.require("replace_word_delimiter_char", " ");
    String pad = token(options, "pad_token", "<pad>");
    String delimiter = token(options, "word_delimiter_token", "|");
    Set<String> named = new HashSet<>(List.of(pad, token(options, "unk_token", "<unk>")));
    named.add(token(options, "bos_token", "<s>"));
    named.add(token(options, "eos_token", "</s>"));
    // Our own key, for an alphabet with more special tokens than the reference has names for.
    named.addAll(options.strings("unprinted_tokens"));

    Map<Integer, String> byId = added(files, options);
    Config vocabulary = ofLanguage(Config.read(files.get(VOCABULARY)), options);
    for (String token : vocabulary.keys()) {
      int id = vocabulary.integer(token);
      if (id < 0 || (id >= classes && !isSpecial(token, named))) {
        throw vocabulary.invalid(
            token,
            "an id below the vocab_size of config.json, " + classes + ", if it is this model's");
      }
      byId.put(id, token);
    }
    List<String> tokens = new ArrayList<>();
    Set<String> special = new HashSet<>();
    for (int id = 0; id < classes; id++) {
      String token = byId.getOrDefault(id, "<unused" + id + ">");
      if (isSpecial(token, named) && !token.equals(delimiter)) {
        special.add(token);
      } else if (options.flag("do_lower_case", false) && !token.equals(delimiter)) {
        token = token.toLowerCase(Locale.ROOT);
      }
      tokens.add(token);
    }
    // Models converted from fairseq may have another pad_token_id; decoding goes by the token.
    int blank = tokens.contains(pad) ? tokens.indexOf(pad) : model.integer("pad_token_id", 0);
    if (blank < 0
        || blank >= classes
        || (!tokens.contains(pad) && !special.contains(tokens.get(blank)))) {
      throw vocabulary.error(
          "it lacks the pad_token %s, which is the CTC blank".formatted(FileErrors.quote(pad)));
    }
    return new CtcVocabulary(
        tokens,
        blank,
        tokens.contains(delimiter) ? delimiter : null,
        special,
        options.flag(CLEAN_UP, false));
  }

  /** Returns the files that {@link #read} and {@code transformers} read this from, by name. */
  public Map<String, Config> files() {
    Map<String, Object> ids = new LinkedHashMap<>();
    for (String token : tokens) {
      if (ids.put(token, ids.size()) != null) {
        throw new CortadoException(
            FileErrors.printable(
                "a wav2vec2 vocabulary cannot have two classes for %s; remove it from the texts"
                    .formatted(FileErrors.quote(token))));
      }
    }
    Config options =
        Config.of(OPTIONS, Map.of())
            .with("tokenizer_class", "Wav2Vec2CTCTokenizer")
            .with("pad_token", tokens.get(blank))
            .with("word_delimiter_token", delimiter == null ? " " : delimiter)
            .with("unk_token", special.contains("[UNK]") ? "[UNK]" : "<unk>")
            .with("do_lower_case", false)
            .with(CLEAN_UP, cleansUp)
            .with("unprinted_tokens", special.stream().sorted().toList());
    return Map.of(VOCABULARY, Config.of(VOCABULARY, ids), OPTIONS, options);
  }

  private static boolean isSpecial(String token, Set<String> named) {
    return named.contains(token) || ALWAYS_SPECIAL.matcher(token).matches();
  }

  /** Before {@code added_tokens_decoder}, the special tokens had a file of their own. */
  private static Config options(ModelFiles files) {
    Config options = optional(files, OPTIONS);
    if (!options.has("added_tokens_decoder")) {
      Config special = optional(files, SPECIAL);
      for (String key : special.keys()) {
        options = options.with(key, special.value(key));
      }
    }
    return options;
  }

  private static Map<Integer, String> added(ModelFiles files, Config options) {
    Map<Integer, String> added = new HashMap<>();
    Config ids = optional(files, ADDED);
    ids.keys().forEach(token -> added.put(ids.integer(token), token));
    Config tokens = options.object("added_tokens_decoder");
    for (String id : tokens.keys()) {
      if (!id.matches("[0-9]{1,9}")) {
        throw options.invalid("added_tokens_decoder", "tokens by their ids");
      }
      added.put(Integer.valueOf(id), tokens.object(id).string("content"));
    }
    return added;
  }

  /** MMS has a vocabulary for each language. */
  private static Config ofLanguage(Config vocabulary, Config options) {
    if (vocabulary.keys().stream().noneMatch(key -> vocabulary.value(key) instanceof Map)) {
      return vocabulary;
    }
    if (!vocabulary.has(options.string("target_lang", ""))) {
      throw options.invalid("target_lang", "the language in vocab.json that the weights are for");
    }
    return vocabulary.object(options.string("target_lang"));
  }

  private static String token(Config options, String key, String fallback) {
    return options.value(key) instanceof Map
        ? options.object(key).string("content")
        : options.string(key, fallback);
  }

  private static Config optional(ModelFiles files, String name) {
    return files.find(name).map(Config::read).orElseGet(() -> Config.of(name, Map.of()));
  }
}
