package dev.cortado.models.internal.decoding;

import dev.cortado.CortadoException;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.internal.ngram.NgramTables;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The words of a word list, or else of a language model, as an alphabet spells them. Several of the
 * model's words may share a spelling, as "May" and "may" do in an alphabet of one case. Immutable.
 */
public final class Lexicon {
  /** A log10 probability below this stands for zero, as the usual -99 does. */
  static final float LOG_ZERO = -20;

  /** With less of its probability on words that can be spelled, a model is of another script. */
  private static final double MIN_COVERAGE = 0.2;

  private static final Pattern OUTER_PUNCTUATION =
      Pattern.compile("^\\p{P}++|(?<!\\p{P})\\p{P}++$");
  private static final int[] NOT_IN_MODEL = {};

  final @Nullable NgramTables model;

  /** Whether other words are forbidden. */
  final boolean closed;

  /** Whether punctuation stands apart from words, and is not just their apostrophes and hyphens. */
  final boolean punctuated;

  final CharacterTrie trie;

  /** The model's ids for the word that ends at each node, or null if none ends there. */
  final int[] @Nullable [] ids;

  /** The best log10 unigram probability of the words below each node (Steinbiss et al., 1994). */
  final float[] lookAhead;

  /** The log10 probability of the model's rarest word. */
  final float rarest;

  /** Throws if the alphabet can spell too little of the model or of the list. */
  public Lexicon(Spelling spelling, @Nullable NgramTables model, List<String> wordList) {
    this.model = model;
    closed = !wordList.isEmpty();
    punctuated = spelling.hasPunctuation();
    rarest = model == null ? 0 : rarest(model);
    Map<String, int[]> known = model == null ? Map.of() : spell(spelling, model, closed);
    Map<String, int[]> words = closed ? spell(spelling, wordList, known) : known;
    trie = new CharacterTrie(words.keySet());
    ids = new int[trie.size()][];
    words.forEach((word, wordIds) -> ids[trie.find(word)] = wordIds);
    lookAhead = new float[trie.size()];
    for (int node = trie.size() - 1; node >= 0; node--) {
      float best = ids[node] == null ? Float.NEGATIVE_INFINITY : unigram(ids[node]);
      for (int child = trie.firstChild(node); child < trie.firstChild(node + 1); child++) {
        best = Math.max(best, lookAhead[child]);
      }
      lookAhead[node] = best;
    }
  }

  private float unigram(int[] wordIds) {
    float best = rarest;
    for (int i = 0; model != null && i < wordIds.length; i++) {
      best = Math.max(best, model.unigram(wordIds[i]));
    }
    return best;
  }

  private static int[] wordsOf(NgramTables model) {
    return IntStream.range(0, model.count(1)).filter(id -> !model.isMarker(id)).toArray();
  }

  private static float rarest(NgramTables model) {
    var unigrams = Arrays.stream(wordsOf(model)).mapToDouble(model::unigram);
    return (float) unigrams.filter(unigram -> unigram > LOG_ZERO).min().orElse(0);
  }

  private static Map<String, int[]> spell(Spelling spelling, NgramTables model, boolean quiet) {
    int[] wordIds = wordsOf(model);
    List<String> words = Arrays.stream(wordIds).mapToObj(model::word).toList();
    boolean capitals = words.stream().allMatch(Spelling::hasNoLowerCase);
    Map<String, int[]> exact = new HashMap<>();
    // Other cases and bare forms stand in for a word only where the model lacks them.
    Map<String, int[]> similar = new HashMap<>();
    double total = 0;
    double covered = 0;
    int example = -1;
    for (int i = 0; i < wordIds.length; i++) {
      int[] id = {wordIds[i]};
      String word = words.get(i);
      List<String> forms = new ArrayList<>(spelling.forms(word, capitals));
      if (!forms.isEmpty()) {
        exact.merge(forms.getFirst(), id, Lexicon::concat);
      }
      if (word.codePoints().anyMatch(WordBreaks::isPunctuation)) {
        forms.addAll(spelling.forms(OUTER_PUNCTUATION.matcher(word).replaceAll(""), capitals));
      }
      for (String form : forms) {
        if (!exact.containsKey(form)) {
          similar.merge(form, id, Lexicon::concat);
        }
      }
      double probability = Math.pow(10, model.unigram(id[0]));
      total += probability;
      if (!forms.isEmpty()) {
        covered += probability;
      } else if (example < 0 || model.unigram(id[0]) > model.unigram(example)) {
        example = id[0];
      }
    }
    if (covered < MIN_COVERAGE * total && !(quiet && covered > 0)) {
      throw mismatch("most words of the language model", model.word(example));
    }
    similar.forEach(exact::putIfAbsent);
    return exact;
  }

  private static Map<String, int[]> spell(
      Spelling spelling, List<String> wordList, Map<String, int[]> known) {
    boolean capitals = wordList.stream().allMatch(Spelling::hasNoLowerCase);
    Map<String, int[]> words = new HashMap<>();
    List<String> skipped = new ArrayList<>();
    for (String word : wordList) {
      List<String> forms = spelling.forms(word, capitals);
      forms.forEach(form -> words.put(form, known.getOrDefault(form, NOT_IN_MODEL)));
      if (forms.isEmpty()) {
        skipped.add(word);
      }
    }
    if (2 * skipped.size() > wordList.size()) {
      throw mismatch("most words of the word list", skipped.getFirst());
    }
    if (!skipped.isEmpty()) {
      LoggerFactory.getLogger(Lexicon.class)
          .warn(
              "The alphabet cannot spell {} of the word list's words, such as {}",
              skipped.size(),
              FileErrors.printable(FileErrors.quote(skipped.getFirst())));
    }
    return words;
  }

  private static CortadoException mismatch(String what, String example) {
    return new CortadoException(
        FileErrors.printable(
            "the alphabet cannot spell %s, such as %s; use one that is written in its characters"
                .formatted(what, FileErrors.quote(example))));
  }

  private static int[] concat(int[] first, int[] second) {
    return IntStream.concat(Arrays.stream(first), Arrays.stream(second)).distinct().toArray();
  }
}
