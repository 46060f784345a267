package dev.cortado.models.recognition;

import dev.cortado.CortadoException;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.Texts;
import dev.cortado.models.internal.decoding.CtcSearch;
import dev.cortado.models.internal.decoding.WeightSearch;
import dev.cortado.models.internal.decoding.WeightSearch.Axis;
import dev.cortado.models.internal.decoding.WordBreaks;
import dev.cortado.nn.metrics.ErrorRate;
import java.util.List;

/** Chooses a decoding's weights by its errors on a validation set. */
final class DecodingTuner {
  private static final String OWNER = "Decoding.tune";

  /** Character errors only break the ties of word errors. */
  private static final double CHARACTER_ERROR = 1e-6;

  private final Alphabet alphabet;
  private final List<float[]> logProbabilities;
  private final List<String> references;

  DecodingTuner(Alphabet alphabet, List<float[]> logProbabilities, List<String> references) {
    Arguments.noNulls(OWNER, "references", references);
    Arguments.atLeast(OWNER, "the number of samples", logProbabilities.size(), 1);
    if (references.size() != logProbabilities.size()) {
      throw Arguments.invalid(
          OWNER,
          "the number of references",
          references.size(),
          logProbabilities.size() + ", one for each sample");
    }
    this.alphabet = alphabet;
    this.logProbabilities = logProbabilities;
    this.references = references.stream().map(this::folded).toList();
  }

  /** Gives a reference the alphabet's case, without the characters that no weights could print. */
  private String folded(String reference) {
    StringBuilder text = new StringBuilder();
    for (int character : Texts.normalize(reference).codePoints().toArray()) {
      String folded =
          character == ' ' ? " " : alphabet.spelling().fold(Character.toString(character));
      text.append(folded == null ? "" : folded);
    }
    return String.join(" ", WordBreaks.split(text.toString()));
  }

  Decoding tune(Decoding start) {
    double model = start.languageModel().isPresent() ? 1 : 0;
    if (model == 0 && start.hotwords().isEmpty()) {
      throw new CortadoException(
          OWNER + ": the decoding has no weights to tune; give it a language model or hotwords");
    }
    List<Axis> axes =
        List.of(
            new Axis(0, 8, 0.2 * model),
            new Axis(-10, 15, model),
            new Axis(0, 20, start.wordList().isEmpty() ? model : 0),
            new Axis(0, DecodingOptions.MAX_BOOST, start.hotwords().isEmpty() ? 0 : 0.4));
    List<Double> present =
        List.of(
            start.languageModelWeight(),
            start.wordBonus(),
            start.unknownWordPenalty(),
            start.hotwordBoost());
    Decoding quick = start.withAlternatives(0);
    return weighted(start, WeightSearch.minimize(present, axes, at -> errors(weighted(quick, at))));
  }

  private static Decoding weighted(Decoding decoding, List<Double> weights) {
    return decoding
        .withLanguageModelWeight(weights.get(0))
        .withWordBonus(weights.get(1))
        .withUnknownWordPenalty(weights.get(2))
        .withHotwordBoost(weights.get(3));
  }

  private double errors(Decoding decoding) {
    List<String> texts =
        logProbabilities.parallelStream().map(each -> text(decoding, each)).toList();
    ErrorRate words = ErrorRate.words();
    ErrorRate characters = ErrorRate.characters();
    for (int i = 0; i < texts.size(); i++) {
      words.add(texts.get(i), references.get(i));
      characters.add(texts.get(i), references.get(i));
    }
    return words.errors() + CHARACTER_ERROR * characters.errors();
  }

  private String text(Decoding decoding, float[] frames) {
    CtcSearch search = decoding.search(alphabet);
    search.push(frames);
    return String.join(" ", WordBreaks.split(search.hypotheses().getFirst().text()));
  }
}
