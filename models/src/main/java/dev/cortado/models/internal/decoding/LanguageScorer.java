package dev.cortado.models.internal.decoding;

import static dev.cortado.models.internal.decoding.CharacterTrie.NONE;
import static dev.cortado.models.internal.decoding.CharacterTrie.ROOT;

import dev.cortado.models.internal.ngram.NgramTables;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Scores words with an n-gram model, and keeps them to a word list.
 *
 * <p>A space always ends a word. Punctuation and the letters of scripts without spaces may end one,
 * so a state holds each way to read the text since the last certain end, and scores the best.
 */
public final class LanguageScorer {
  private static final double LN_10 = Math.log(10);
  private static final double IMPOSSIBLE = Double.NEGATIVE_INFINITY;
  private static final double MIN_LOG10 = -99;

  private final Lexicon lexicon;
  private final @Nullable NgramTables model;
  private final double scale;
  private final double wordBonus;
  private final double letterCost;

  /** The log10 unigram probability of the class of all unknown words. */
  private final double unknown;

  private final CharacterTrie hotwords;
  private final boolean[] hotwordEnds;

  /**
   * The weights of a model.
   *
   * @param unknownPenalty for each letter of a word that the model lacks, before the weight
   */
  public record Weighting(double weight, double wordBonus, double unknownPenalty) {}

  /** The words of the phrases count as known, and as rare as the model's rarest. */
  public LanguageScorer(Lexicon lexicon, Weighting weighting, Collection<String> phrases) {
    this.lexicon = lexicon;
    model = lexicon.model;
    scale = model == null ? 0 : weighting.weight * LN_10;
    wordBonus = model == null ? 0 : weighting.wordBonus;
    letterCost = weighting.weight * weighting.unknownPenalty;
    double listed = model == null ? IMPOSSIBLE : model.unigram(model.unknown());
    unknown = listed > Lexicon.LOG_ZERO ? listed : lexicon.rarest;
    Set<String> words = new HashSet<>();
    phrases.forEach(phrase -> words.addAll(WordBreaks.splitAtSpaces(phrase)));
    hotwords = new CharacterTrie(words);
    hotwordEnds = new boolean[hotwords.size()];
    words.forEach(word -> hotwordEnds[hotwords.find(word)] = true);
  }

  public ScorerState start() {
    return new State(Reading.after(model == null ? new int[0] : model.sentenceStart(), 0), ' ');
  }

  /**
   * One way to divide the text into words, in a list of them.
   *
   * @param context the model's state after the complete words
   * @param complete their score
   * @param node the word under way in the lexicon
   * @param hotNode the same among the hotwords
   * @param length its number of characters
   * @param open whether it may still end as an unknown word
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Reading(
      int[] context,
      double complete,
      int node,
      int hotNode,
      int length,
      boolean open,
      @Nullable Reading other) {
    static Reading after(int[] context, double complete) {
      return new Reading(context, complete, ROOT, ROOT, 0, true, null);
    }
  }

  private final class State implements ScorerState {
    private final Reading readings;
    private final int previous;
    private boolean triedEnding;
    private @Nullable Reading ended;

    State(Reading readings, int previous) {
      this.readings = readings;
      this.previous = previous;
    }

    @Override
    public @Nullable ScorerState next(int character) {
      Reading next = WordBreaks.isSpace(character) ? ended() : extended(character);
      return next == null ? null : new State(next, character);
    }

    private @Nullable Reading extended(int character) {
      boolean mayEnd =
          readings.length > 0 && WordBreaks.separates(previous, character, lexicon.punctuated);
      Reading list = null;
      for (Reading reading = readings; reading != null; reading = reading.other) {
        list = extend(reading, character, reading.open && !mayEnd, list);
      }
      Reading fresh = mayEnd ? ended() : null;
      return fresh == null ? list : extend(fresh, character, true, list);
    }

    private @Nullable Reading extend(
        Reading from, int character, boolean open, @Nullable Reading list) {
      int node = lexicon.trie.child(from.node, character);
      int hotNode = hotwords.child(from.hotNode, character);
      int length = from.length + 1;
      return node != NONE
              || hotNode != NONE
              || (open && !lexicon.closed)
              || isMark(length, character)
          ? new Reading(from.context, from.complete, node, hotNode, length, open, list)
          : list;
    }

    /** A punctuation mark that the lexicon lacks costs nothing, and leaves the context as it is. */
    private boolean isMark(int length, int last) {
      return length == 1 && lexicon.punctuated && WordBreaks.isPunctuation(last);
    }

    @Override
    public double score() {
      double best = IMPOSSIBLE;
      for (Reading reading = readings; reading != null; reading = reading.other) {
        boolean free = reading.length == 0 || isMark(reading.length, previous);
        best = Math.max(best, reading.complete + (free ? 0 : wordBonus + lookAhead(reading)));
      }
      return best;
    }

    private double lookAhead(Reading reading) {
      double best = reading.node == NONE ? IMPOSSIBLE : scale * lexicon.lookAhead[reading.node];
      if (reading.hotNode != NONE) {
        best = Math.max(best, scale * lexicon.rarest);
      }
      return Math.max(best, asUnknown(reading));
    }

    private double asUnknown(Reading reading) {
      boolean allowed = reading.open && !lexicon.closed;
      return allowed ? scale * unknown - letterCost * reading.length : IMPOSSIBLE;
    }

    /** Returns the best reading in which a word ends here, or null if none may. */
    private @Nullable Reading ended() {
      if (!triedEnding) {
        triedEnding = true;
        for (Reading reading = readings; reading != null; reading = reading.other) {
          end(reading);
        }
      }
      return ended;
    }

    private void end(Reading reading) {
      int[] ids = reading.node == NONE ? null : lexicon.ids[reading.node];
      if (model != null && ids != null && ids.length > 0) {
        for (int id : ids) {
          int[] next = new int[reading.context.length];
          double log10 = Math.max(MIN_LOG10, model.score(reading.context, id, next));
          offer(next, reading.complete + wordBonus + scale * log10);
        }
      } else if (reading.length == 0 || isMark(reading.length, previous)) {
        offer(reading.context, reading.complete);
      } else {
        boolean listed = ids != null || (reading.hotNode != NONE && hotwordEnds[reading.hotNode]);
        double score = listed ? scale * lexicon.rarest : IMPOSSIBLE;
        score = Math.max(score, asUnknown(reading));
        int[] next = new int[reading.context.length];
        if (model != null) {
          // How much likelier an unknown word is in this context than in general.
          int id = model.unknown();
          double ratio = model.score(reading.context, id, next) - model.unigram(id);
          score += Double.isFinite(ratio) ? scale * Math.min(ratio, -unknown) : 0;
        }
        offer(next, reading.complete + wordBonus + score);
      }
    }

    private void offer(int[] context, double score) {
      if (score > (ended == null ? IMPOSSIBLE : ended.complete)) {
        ended = Reading.after(context, score);
      }
    }

    @Override
    public double finalScore() {
      Reading last = ended();
      if (last == null || model == null) {
        return last == null ? IMPOSSIBLE : last.complete;
      }
      double log10 = model.score(last.context, model.sentenceEnd(), new int[last.context.length]);
      return last.complete + scale * Math.max(MIN_LOG10, log10);
    }

    @Override
    public long signature() {
      long hash = 0;
      for (Reading reading = readings; reading != null; reading = reading.other) {
        hash = ScorerState.hash(ScorerState.hash(hash, reading.node), reading.hotNode);
        for (int index : reading.context) {
          hash = ScorerState.hash(hash, index);
        }
      }
      return hash;
    }
  }
}
