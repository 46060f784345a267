package dev.cortado.models.recognition;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.cortado.NDArray;
import dev.cortado.models.internal.decoding.WordBreaks;
import dev.cortado.nn.metrics.ErrorRate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;

/**
 * Chooses among decodings by their errors on a validation set.
 *
 * @param logits each sample's, (frames, classes)
 */
record DecodingChoice(Alphabet alphabet, List<Sample> samples, List<NDArray> logits) {
  /** The share of unseen words in new text above which a word list is not tried. */
  private static final double MAX_UNSEEN = 0.005;

  /** Tuning three weights can mend a sample or two by chance. */
  private static final int MIN_LEAD = 3;

  /** Above this CER, a language model would make up text more than it would mend it. */
  private static final double UNTRAINED = 0.5;

  /** Returns a language model of the texts, and also a list of their words if they are few. */
  List<Decoding> candidates(List<String> texts, int order) {
    Map<String, Long> counts =
        texts.stream()
            .flatMap(text -> WordBreaks.split(text).stream())
            .collect(groupingBy(word -> word, TreeMap::new, counting()));
    if (counts.isEmpty()) {
      return List.of();
    }
    Decoding open = Decoding.greedy().withLanguageModel(NgramModel.estimate(texts, order));
    // Good and Turing: the words seen once tell how often a new one comes. A small validation set
    // may have no new word by luck, and a word list could never give one.
    long once = counts.values().stream().filter(count -> count == 1).count();
    long all = counts.values().stream().mapToLong(Long::longValue).sum();
    boolean isClosed =
        once <= MAX_UNSEEN * all
            && samples.stream()
                .allMatch(s -> counts.keySet().containsAll(WordBreaks.split(s.text())));
    return isClosed ? List.of(open, open.withWordList(counts.keySet())) : List.of(open);
  }

  /**
   * Returns the greedy decoding unless a candidate does better, as it is or tuned. The candidates
   * are not even made if none could be chosen.
   */
  Decoding best(Supplier<List<Decoding>> candidates) {
    List<String> references = samples.stream().map(Sample::text).toList();
    Decoding best = Decoding.greedy();
    Evaluation greedy = evaluate(best);
    double least = errors(greedy);
    if (greedy.characterErrorRate() > UNTRAINED
        || lead(Evaluation.of(samples, references), greedy) < MIN_LEAD) {
      return best;
    }
    for (Decoding candidate : candidates.get()) {
      Decoding chosen = candidate;
      Evaluation result = evaluate(candidate);
      if (candidate.languageModel().isPresent()) {
        // Weights that are tuned on a few dozen samples do worse on new ones than the defaults.
        Decoding tuned = candidate.tune(alphabet, logits, references);
        Evaluation ofTuned = evaluate(tuned);
        if (isClearlyBetter(ofTuned, result) && isClearlyBetter(ofTuned, greedy)) {
          chosen = tuned;
          result = ofTuned;
        }
      }
      if (errors(result) < least) {
        best = chosen;
        least = errors(result);
      }
    }
    return best;
  }

  private boolean isClearlyBetter(Evaluation one, Evaluation other) {
    return errors(one) < errors(other)
        && one.characterErrorRate() <= other.characterErrorRate()
        && lead(one, other) >= MIN_LEAD;
  }

  private Evaluation evaluate(Decoding decoding) {
    List<String> texts = new ArrayList<>();
    logits.forEach(frames -> texts.add(decoding.decode(alphabet, frames).text()));
    return Evaluation.of(samples, texts);
  }

  /** Returns in how many more samples one result is the better than the other is. */
  private int lead(Evaluation one, Evaluation other) {
    int lead = 0;
    for (int i = 0; i < samples.size(); i++) {
      lead += Long.signum(edits(other, i) - edits(one, i));
    }
    return lead;
  }

  private long edits(Evaluation result, int index) {
    return ErrorRate.characters()
        .add(result.texts().get(index), samples.get(index).text())
        .errors();
  }

  private static double errors(Evaluation result) {
    return result.characterErrorRate() + result.wordErrorRate();
  }
}
