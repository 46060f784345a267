package dev.cortado.tools.run;

import dev.cortado.CortadoException;
import dev.cortado.io.Texts;
import dev.cortado.models.recognition.Decoding;
import dev.cortado.models.recognition.NgramModel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of a recognizer's decoding. One that is not given leaves the model's own setting. */
final class DecodingArguments {
  private static final int MAX_REPORTED = 20;

  @Option(
      names = "--hotwords",
      paramLabel = "FILE",
      description = "Favor the word or phrase on each line of this file.")
  private @Nullable Path hotwords;

  @Option(
      names = "--hotword-boost",
      paramLabel = "B",
      description = "What each letter of a hotword adds to the score.")
  private @Nullable Double boost;

  @Option(
      names = "--language-model",
      paramLabel = "FILE",
      description = "Decode with this n-gram model: ARPA, plain or gzipped.")
  private @Nullable Path languageModel;

  @Option(
      names = "--language-model-weight",
      paramLabel = "W",
      description = "The weight of the n-gram model.")
  private @Nullable Double weight;

  @Option(
      names = "--word-bonus",
      paramLabel = "B",
      description = "What each word adds to the score, with an n-gram model.")
  private @Nullable Double wordBonus;

  @Option(
      names = "--word-list",
      paramLabel = "FILE",
      description = "Allow only the words in this file, and the hotwords.")
  private @Nullable Path wordList;

  @Option(names = "--beam", paramLabel = "N", description = "Search with this many hypotheses.")
  private @Nullable Integer beam;

  @Option(
      names = "--alternatives",
      paramLabel = "N",
      description = "Add up to N other transcripts to the JSON.")
  private @Nullable Integer alternatives;

  @Option(names = "--greedy", description = "Ignore the decoding that was saved with the model.")
  private boolean greedy;

  /** Leaves out the hotwords that the alphabet cannot spell, with a warning for each. */
  Decoding applyTo(Decoding saved, Predicate<String> canSpell, Consumer<String> warn) {
    Decoding d = greedy ? Decoding.greedy() : saved;
    d = languageModel == null ? d : d.withLanguageModel(NgramModel.read(languageModel));
    if ((weight != null || wordBonus != null) && d.languageModel().isEmpty()) {
      throw new CortadoException(
          "--language-model-weight and --word-bonus need --language-model FILE");
    }
    d = weight == null ? d : d.withLanguageModelWeight(weight);
    d = wordBonus == null ? d : d.withWordBonus(wordBonus);
    d = wordList == null ? d : d.withWordList(words(wordList));
    d = beam == null ? d : d.withBeamWidth(beam);
    d = alternatives == null ? d : d.withAlternatives(alternatives);
    List<String> phrases = spellable(canSpell, warn);
    if (!phrases.isEmpty()) {
      phrases.addAll(d.hotwords());
      d = d.withHotwords(phrases);
    }
    if (boost != null && hotwords == null && d.hotwords().isEmpty()) {
      throw new CortadoException("--hotword-boost needs --hotwords FILE");
    }
    return boost == null ? d : d.withHotwordBoost(boost);
  }

  private static List<String> words(Path file) {
    String text = Texts.normalize(Texts.read(file));
    if (text.isEmpty()) {
      throw new CortadoException("the word list " + file + " has no words");
    }
    return List.of(text);
  }

  private List<String> spellable(Predicate<String> canSpell, Consumer<String> warn) {
    List<String> lines = hotwords == null ? List.of() : Texts.read(hotwords).lines().toList();
    List<String> phrases = new ArrayList<>();
    int skipped = 0;
    for (int i = 0; i < lines.size(); i++) {
      String line = Texts.normalize(lines.get(i));
      if (line.isEmpty()) {
        continue;
      }
      if (canSpell.test(line)) {
        phrases.add(line);
      } else if (++skipped <= MAX_REPORTED) {
        warn.accept(
            "%s, line %d: the model's alphabet cannot spell the hotword '%.200s', so it is left out"
                .formatted(hotwords, i + 1, line));
      }
    }
    if (skipped > MAX_REPORTED) {
      warn.accept("%s: %d more hotwords are left out".formatted(hotwords, skipped - MAX_REPORTED));
    }
    if (hotwords != null && skipped == 0 && phrases.isEmpty()) {
      warn.accept(hotwords + " has no hotwords");
    }
    return phrases;
  }
}
