package dev.cortado.models.text;

import java.util.Locale;

/** One or more whole words that a {@link TokenClassifier} found. It is immutable. */
public final class Entity {
  private final String label;
  private final double score;
  private final String text;
  private final int start;
  private final int end;

  Entity(String label, double score, String text, int start, int end) {
    this.label = label;
    this.score = score;
    this.text = text;
    this.start = start;
    this.end = end;
  }

  /** Returns its type, without a prefix such as "B-". */
  public String label() {
    return label;
  }

  /** Returns the mean of its words' probabilities. */
  public double score() {
    return score;
  }

  /** Returns the input's {@code substring(start(), end())}. */
  public String text() {
    return text;
  }

  /** Returns the index of its first {@code char} in the input. */
  public int start() {
    return start;
  }

  /** Returns the index after its last {@code char} in the input. */
  public int end() {
    return end;
  }

  /** Returns all its parts, such as {@code LOC "Berlin" [10, 16) 0.9996}. */
  @Override
  public String toString() {
    return String.format(Locale.ROOT, "%s \"%s\" [%d, %d) %.4f", label, text, start, end, score);
  }
}
