package dev.cortado.models.internal.decoding;

import dev.cortado.CortadoException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.ToDoubleBiFunction;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Calls the user's functions with the words that a transcript would have. */
public record CallbackScorer(
    ToDoubleBiFunction<List<String>, String> ofWord,
    ToDoubleBiFunction<List<String>, String> ofPrefix,
    ToDoubleFunction<List<String>> ofEnd) {
  private static final int MAX_HISTORY = 64;

  public ScorerState start() {
    return new State(this, List.of(), 0, "", 0, 0);
  }

  private static double checked(double score) {
    if (!(score < Double.POSITIVE_INFINITY)) {
      throw new CortadoException(
          "the WordScorer returned " + score + "; expected a finite number or minus infinity");
    }
    return score;
  }

  private record State(
      CallbackScorer scorer,
      List<String> history,
      double complete,
      String word,
      int lastLetter,
      double score)
      implements ScorerState {
    @Override
    public @Nullable ScorerState next(int character) {
      boolean space = WordBreaks.isSpace(character);
      boolean full = word.length() >= PathReader.MAX_WORD_LENGTH;
      State from = space || full || WordBreaks.startsWord(lastLetter, character) ? ended() : this;
      State next = space || from.score == Double.NEGATIVE_INFINITY ? from : from.with(character);
      return next.score == Double.NEGATIVE_INFINITY ? null : next;
    }

    private State with(int character) {
      String longer = word + Character.toString(character);
      double estimate = checked(scorer.ofPrefix.applyAsDouble(history, longer));
      int letter = WordBreaks.lastLetter(lastLetter, character);
      return new State(scorer, history, complete, longer, letter, complete + estimate);
    }

    private State ended() {
      if (word.isEmpty()) {
        return this;
      }
      double total = complete + checked(scorer.ofWord.applyAsDouble(history, word));
      int size = history.size();
      List<String> longer = new ArrayList<>(history.subList(size == MAX_HISTORY ? 1 : 0, size));
      longer.add(word);
      return new State(scorer, Collections.unmodifiableList(longer), total, "", 0, total);
    }

    @Override
    public double finalScore() {
      State last = ended();
      return last.complete == Double.NEGATIVE_INFINITY
          ? last.complete
          : last.complete + checked(scorer.ofEnd.applyAsDouble(last.history));
    }

    /** The search keeps several variants of each signature for the sake of the earlier words. */
    @Override
    public long signature() {
      return word.hashCode();
    }
  }
}
