package dev.cortado.models.text;

import java.util.Locale;

/** A passage with the score that a {@link Reranker} gave it. It is immutable. */
public final class RankedPassage {
  private final int index;
  private final String text;
  private final double score;

  RankedPassage(int index, String text, double score) {
    this.index = index;
    this.text = text;
    this.score = score;
  }

  /** Returns its index in the list that was ranked. */
  public int index() {
    return index;
  }

  /** Returns the whole passage, even if the model read only a part. */
  public String text() {
    return text;
  }

  /** Returns its score. Higher is better. */
  public double score() {
    return score;
  }

  /** Returns the score and the text. */
  @Override
  public String toString() {
    return String.format(Locale.ROOT, "%.4f %s", score, text);
  }
}
