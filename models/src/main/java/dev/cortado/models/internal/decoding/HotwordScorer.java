package dev.cortado.models.internal.decoding;

import static dev.cortado.models.internal.decoding.CharacterTrie.NONE;
import static dev.cortado.models.internal.decoding.CharacterTrie.ROOT;

import java.lang.Character.UnicodeScript;
import java.util.Collection;

/**
 * Boosts words and phrases, with an Aho-Corasick automaton whose matches start and end at word
 * boundaries. A match earns its boost letter by letter, so that it survives in the beam, and loses
 * it if it fails (Zhao et al., 2019). A phrase inside a longer one does not count twice.
 *
 * <p>The boost stands for the logarithm of a ratio of priors. A network's own prior for a rare word
 * falls by about 2 with each letter, and the caller's is shared by all N hotwords. So a match earns
 * 2 for each letter, less ln N, and a long list does not cause many more false matches.
 */
public final class HotwordScorer {
  public static final double DEFAULT_BOOST = 2;

  /** A longer phrase earns no more, or it would replace any phrase that is somewhat like it. */
  public static final int MAX_LETTERS = 10;

  /** A character that writes a whole syllable says about as much as this many letters. */
  private static final int LETTERS_PER_SYLLABLE = 3;

  private final CharacterTrie trie;
  private final double boost;

  /** Each node's longest proper suffix that starts a word and is a node too. */
  private final int[] fallbacks;

  // What a node holds on credit, and what it keeps if a word ends there.
  private final double[] pending;
  private final double[] earned;

  private int largestStep = 1;

  /** Takes all the alphabet's forms of {@code count} phrases, and the boost for each letter. */
  public HotwordScorer(Collection<String> phrases, int count, double boost) {
    trie = new CharacterTrie(phrases);
    this.boost = boost;
    double unearned = Math.log(count) / DEFAULT_BOOST;
    int size = trie.size();
    fallbacks = new int[size];
    pending = new double[size];
    earned = new double[size];
    boolean[] complete = new boolean[size];
    phrases.forEach(phrase -> complete[trie.find(phrase)] = true);
    int[] letters = new int[size];
    double[] earnedWithin = new double[size];
    for (int node = ROOT; node < size; node++) {
      for (int child = trie.firstChild(node); child < trie.firstChild(node + 1); child++) {
        int character = trie.character(child);
        boolean boundary = WordBreaks.separates(trie.character(node), character, true);
        int step = isSyllable(character) ? LETTERS_PER_SYLLABLE : 1;
        largestStep = Math.max(largestStep, step);
        fallbacks[child] = node == ROOT ? ROOT : follow(fallbacks[node], character, boundary);
        letters[child] = Math.min(MAX_LETTERS, letters[node] + step);
        earnedWithin[child] = earnedWithin[node] + (boundary ? earned[node] : 0);
        pending[child] = Math.max(0, boost * (letters[child] - unearned) - earnedWithin[child]);
        earned[child] = complete[child] ? pending[child] : earned[fallbacks[child]];
      }
    }
  }

  public ScorerState start() {
    return new State(ROOT, ' ', 0);
  }

  /** Returns the most that one character adds to a score. */
  public double largestGain() {
    return boost * largestStep;
  }

  private static boolean isSyllable(int character) {
    return Character.isIdeographic(character)
        || (character >= 0xAC00 && UnicodeScript.of(character) == UnicodeScript.HANGUL);
  }

  private int follow(int from, int character, boolean boundary) {
    for (int node = from; node != ROOT; node = fallbacks[node]) {
      int child = trie.child(node, character);
      if (child != NONE) {
        return child;
      }
    }
    return boundary ? Math.max(ROOT, trie.child(ROOT, character)) : ROOT;
  }

  private final class State implements ScorerState {
    private final int node;
    private final int previous;
    private final double kept;

    State(int node, int previous, double kept) {
      this.node = node;
      this.previous = previous;
      this.kept = kept;
    }

    @Override
    public ScorerState next(int character) {
      boolean boundary = WordBreaks.separates(previous, character, true);
      double total = kept + (boundary ? earned[node] : 0);
      return new State(follow(node, character, boundary), character, total);
    }

    @Override
    public double score() {
      return kept + pending[node];
    }

    @Override
    public double finalScore() {
      return kept + earned[node];
    }

    @Override
    public long signature() {
      return node;
    }
  }
}
