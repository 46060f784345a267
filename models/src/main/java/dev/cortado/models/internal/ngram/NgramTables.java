package dev.cortado.models.internal.ngram;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/**
 * A back-off model: 8 bytes for each n-gram of the highest order, and 16 for each other. Immutable.
 *
 * <p>A state stands for a history. Its element i is the index of the last i + 1 words in their
 * level, or -1 if the model does not have them.
 */
public final class NgramTables {
  public static final int MAX_ORDER = 32;

  static final String START = "<s>";
  static final String END = "</s>";
  static final String UNKNOWN = "<unk>";

  final NgramVocabulary vocabulary;
  final NgramLevel[] levels;
  private final int start;
  private final int end;
  private final int unknown;

  NgramTables(NgramVocabulary vocabulary, List<NgramLevel> levels) {
    this.vocabulary = vocabulary;
    this.levels = levels.toArray(NgramLevel[]::new);
    start = findMarker(vocabulary, START);
    end = findMarker(vocabulary, END);
    unknown = findMarker(vocabulary, UNKNOWN);
  }

  /** Models of upper-case text often have their markers in upper case too. */
  static int findMarker(NgramVocabulary vocabulary, String marker) {
    int id = vocabulary.find(marker);
    return id >= 0 ? id : vocabulary.find(marker.toUpperCase(Locale.ROOT));
  }

  public int order() {
    return levels.length;
  }

  /** Returns the number of n-grams of an order, from 1. */
  public int count(int order) {
    return levels[order - 1].listed();
  }

  public String word(int id) {
    return vocabulary.word(id);
  }

  /** Returns a word's id, or that of the unknown word. */
  public int id(String word) {
    boolean marker = word.equals(START) || word.equals(END);
    int id = marker ? findMarker(vocabulary, word) : vocabulary.find(word);
    return id >= 0 ? id : unknown;
  }

  public int unknown() {
    return unknown;
  }

  public int sentenceEnd() {
    return end;
  }

  public boolean isMarker(int id) {
    return id == start || id == end || id == unknown;
  }

  public float unigram(int id) {
    return levels[0].probabilities[id];
  }

  public int[] emptyState() {
    int[] state = new int[order() - 1];
    Arrays.fill(state, -1);
    return state;
  }

  public int[] sentenceStart() {
    int[] state = emptyState();
    score(state, start, state);
    return state;
  }

  /**
   * Returns a word's log10 probability after a state, and fills in the next state, which may be the
   * same array.
   */
  public double score(int[] state, int word, int[] next) {
    double score = 0;
    boolean found = false;
    for (int length = state.length; length > 0; length--) {
      NgramLevel level = levels[length];
      int context = state[length - 1];
      int index = context < 0 ? -1 : Math.max(-1, level.find(context, word));
      if (!found && context >= 0) {
        found = index >= 0 && index < level.listed();
        score += found ? level.probabilities[index] : levels[length - 1].backoff(context);
      }
      if (length < state.length) {
        next[length] = index;
      }
    }
    if (state.length > 0) {
      next[0] = word;
    }
    return found ? score : score + unigram(word);
  }
}
