package dev.cortado.models.recognition;

import dev.cortado.CortadoException;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.internal.decoding.CallbackScorer;
import dev.cortado.models.internal.decoding.CtcSearch;
import dev.cortado.models.internal.decoding.GreedySearch;
import dev.cortado.models.internal.decoding.HotwordScorer;
import dev.cortado.models.internal.decoding.LanguageScorer;
import dev.cortado.models.internal.decoding.Lexicon;
import dev.cortado.models.internal.decoding.PrefixSearch;
import dev.cortado.models.internal.decoding.ScorerState;
import dev.cortado.models.internal.decoding.Spelling;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The values of a {@link Decoding}, which sets them only in a new copy, and the search they make.
 */
final class DecodingOptions {
  static final int DEFAULT_WIDTH = 64;
  static final double MAX_BOOST = 10;

  private static final double DEFAULT_WORD_BONUS = 1;

  /** How far below the best score a hypothesis is still worth keeping, at the default weights. */
  private static final double MARGIN = 8;

  /** Where the best hypotheses may turn out to be forbidden, only the width limits the beam. */
  private static final double WIDE_MARGIN = 200;

  private static final int MAX_NAMED = 10;

  /** 0 unless it was chosen. */
  int width;

  int alternatives;
  double weight = 0.5;
  double wordBonus = DEFAULT_WORD_BONUS;
  double unknownPenalty = 2;
  double boost = HotwordScorer.DEFAULT_BOOST;
  List<String> hotwords = List.of();
  @Nullable WordScorer scorer;
  @Nullable NgramModel model;
  List<String> wordList = List.of();

  /** Takes long to build, so the copies with the same model and word list share it. */
  private Map<Spelling, Lexicon> lexicons = Map.of();

  DecodingOptions() {}

  DecodingOptions(DecodingOptions other) {
    width = other.width;
    alternatives = other.alternatives;
    weight = other.weight;
    wordBonus = other.wordBonus;
    unknownPenalty = other.unknownPenalty;
    boost = other.boost;
    hotwords = other.hotwords;
    scorer = other.scorer;
    model = other.model;
    wordList = other.wordList;
    lexicons = other.lexicons;
  }

  void setVocabulary(@Nullable NgramModel newModel, List<String> newWordList) {
    model = newModel;
    wordList = newWordList;
    lexicons = Collections.synchronizedMap(new WeakHashMap<>());
  }

  boolean isGreedy() {
    return width == 0
        && alternatives == 0
        && !hasVocabulary()
        && hotwords.isEmpty()
        && scorer == null;
  }

  int effectiveWidth() {
    int chosen = isGreedy() ? 1 : width == 0 ? DEFAULT_WIDTH : width;
    return alternatives == 0 ? chosen : Math.max(chosen, 4 * (alternatives + 1));
  }

  private boolean hasVocabulary() {
    return model != null || !wordList.isEmpty();
  }

  CtcSearch search(Spelling spelling) {
    if (isGreedy()) {
      return new GreedySearch(spelling);
    }
    Scoring scoring = scoring(spelling);
    return new PrefixSearch(spelling, scoring.start, scoring.pruning);
  }

  /** The sum of the scorers, and how a CTC search with them prunes. */
  record Scoring(ScorerState start, PrefixSearch.Pruning pruning) {}

  Scoring scoring(Spelling spelling) {
    List<String> phrases = spelledHotwords(spelling);
    List<ScorerState> scorers = new ArrayList<>();
    double margin = MARGIN;
    double largestGain = 0;
    int variants = alternatives + 1;
    if (hasVocabulary()) {
      Lexicon lexicon =
          lexicons.computeIfAbsent(
              spelling,
              _ -> new Lexicon(spelling, model == null ? null : model.tables(), wordList));
      var weighting = new LanguageScorer.Weighting(weight, wordBonus, unknownPenalty);
      scorers.add(new LanguageScorer(lexicon, weighting, phrases).start());
    }
    if (model != null) {
      // What the model may yet give back grows with its weight, and with a word's being unknown.
      margin = Math.max(margin, 4 + weight * (4 + 2 * unknownPenalty));
      // A hypothesis that starts its word sooner than the others gets the bonus before they do.
      margin += Math.max(0, Math.abs(wordBonus) - DEFAULT_WORD_BONUS);
    }
    if (!phrases.isEmpty()) {
      HotwordScorer boosts = new HotwordScorer(phrases, hotwords.size(), boost);
      scorers.add(boosts.start());
      largestGain = boosts.largestGain();
      // A match that fails must not have pushed the right text out.
      margin += boost * HotwordScorer.MAX_LETTERS;
    }
    if (scorer != null) {
      scorers.add(new CallbackScorer(scorer::score, scorer::scorePrefix, scorer::scoreEnd).start());
      // It may judge a word by any of those before.
      variants = Math.max(variants, effectiveWidth() / 4);
    }
    boolean wide = alternatives > 0 || !wordList.isEmpty() || scorer != null;
    margin = wide ? WIDE_MARGIN : Math.min(margin, WIDE_MARGIN);
    return new Scoring(
        scorers.stream().reduce(ScorerState::plus).orElse(ScorerState.NEUTRAL),
        new PrefixSearch.Pruning(
            effectiveWidth(), alternatives + 1, variants, margin, largestGain));
  }

  private List<String> spelledHotwords(Spelling spelling) {
    List<String> spelled = new ArrayList<>();
    List<String> refused = new ArrayList<>();
    for (String phrase : hotwords) {
      if (!spelled.addAll(spelling.forms(phrase, Spelling.hasNoLowerCase(phrase)))) {
        refused.add(phrase);
      }
    }
    if (refused.isEmpty()) {
      return spelled;
    }
    String names =
        refused.stream().limit(MAX_NAMED).map(FileErrors::quote).collect(Collectors.joining(", "));
    throw new CortadoException(
        FileErrors.printable(
            "the alphabet cannot spell the hotword%s %s%s; use only its characters, %s"
                .formatted(
                    refused.size() == 1 ? "" : "s",
                    names,
                    refused.size() > MAX_NAMED
                        ? " and " + (refused.size() - MAX_NAMED) + " more"
                        : "",
                    FileErrors.quote(spelling.printedCharacters()))));
  }
}
