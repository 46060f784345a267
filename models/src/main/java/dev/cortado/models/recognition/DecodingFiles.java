package dev.cortado.models.recognition;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cortado.CortadoException;
import dev.cortado.io.Texts;
import dev.cortado.io.internal.file.AtomicFile;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.ngram.ArpaWriter;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The files of a {@link Decoding} in a model's folder. {@code ModelFolder} knows their names too.
 */
final class DecodingFiles {
  private static final String SETTINGS = "decoding.json";
  private static final String MODEL = "decoding.arpa.gz";
  private static final String WORDS = "decoding.words.txt";

  private DecodingFiles() {}

  /** Takes the width that was chosen, or 0. The default decoding has no files. */
  static Map<String, AtomicFile.Content> of(Decoding decoding, int width) {
    Map<String, AtomicFile.Content> files = new LinkedHashMap<>();
    Map<String, Object> settings = settings(decoding, width);
    if (settings.equals(settings(Decoding.greedy(), 0))) {
      return files;
    }
    decoding
        .languageModel()
        .ifPresent(model -> files.put(MODEL, out -> ArpaWriter.write(model.tables(), out, true)));
    if (!decoding.wordList().isEmpty()) {
      String lines = String.join("\n", decoding.wordList()) + "\n";
      files.put(WORDS, out -> out.write(lines.getBytes(UTF_8)));
    }
    files.put(SETTINGS, out -> out.write(Config.of(SETTINGS, settings).toJson()));
    return files;
  }

  private static Map<String, Object> settings(Decoding decoding, int width) {
    Map<String, Object> settings = new LinkedHashMap<>();
    settings.put("beam_width", width);
    settings.put("alternatives", decoding.alternatives());
    settings.put("language_model", decoding.languageModel().isPresent());
    settings.put("language_model_weight", decoding.languageModelWeight());
    settings.put("word_bonus", decoding.wordBonus());
    settings.put("unknown_word_penalty", decoding.unknownWordPenalty());
    settings.put("word_list", !decoding.wordList().isEmpty());
    settings.put("hotwords", decoding.hotwords());
    settings.put("hotword_boost", decoding.hotwordBoost());
    return settings;
  }

  static Decoding read(ModelFiles files) {
    Optional<Path> file = files.find(SETTINGS);
    if (file.isEmpty()) {
      return Decoding.greedy();
    }
    Config config = Config.read(file.get());
    Decoding decoding = weights(config);
    if (config.flag("language_model", false)) {
      decoding = decoding.withLanguageModel(NgramModel.read(companion(files, MODEL, config)));
    }
    if (config.flag("word_list", false)) {
      decoding = decoding.withWordList(List.of(Texts.read(companion(files, WORDS, config))));
    }
    return decoding;
  }

  private static Decoding weights(Config config) {
    Decoding base = Decoding.greedy();
    for (String key : config.keys()) {
      if (!settings(base, 0).containsKey(key)) {
        throw config.unsupported(key, List.of());
      }
    }
    int width = config.integer("beam_width", 0);
    int alternatives = config.integer("alternatives", 0);
    double weight = config.number("language_model_weight", base.languageModelWeight());
    double bonus = config.number("word_bonus", base.wordBonus());
    double penalty = config.number("unknown_word_penalty", base.unknownWordPenalty());
    double boost = config.number("hotword_boost", base.hotwordBoost());
    List<String> hotwords = config.strings("hotwords");
    try {
      return (width == 0 ? base : base.withBeamWidth(width))
          .withAlternatives(alternatives)
          .withLanguageModelWeight(weight)
          .withWordBonus(bonus)
          .withUnknownWordPenalty(penalty)
          .withHotwordBoost(boost)
          .withHotwords(hotwords);
    } catch (CortadoException e) {
      throw config.error(String.valueOf(e.getMessage()));
    }
  }

  private static Path companion(ModelFiles files, String name, Config config) {
    return files
        .find(name)
        .orElseThrow(() -> config.error(name + " is missing; copy the model's whole folder"));
  }
}
