package dev.cortado.models;

import dev.cortado.internal.check.Arguments;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A label that a classifier gives to an input, with its score. Predictions are immutable. */
public final class Prediction {
  private final String label;
  private final double score;

  /** Creates a prediction, as a test of code that uses a classifier may need to. */
  public Prediction(String label, double score) {
    this.label = Arguments.notNull("Prediction", "label", label);
    this.score = score;
  }

  /** Returns the label's name in the model's config. */
  public String label() {
    return label;
  }

  /** Returns the label's probability, or the predicted number if the model does regression. */
  public double score() {
    return score;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Prediction that
        && label.equals(that.label)
        && Double.compare(score, that.score) == 0;
  }

  @Override
  public int hashCode() {
    return 31 * label.hashCode() + Double.hashCode(score);
  }

  /** Returns the label and the score, such as {@code POSITIVE 0.9987}. */
  @Override
  public String toString() {
    return String.format(Locale.ROOT, "%s %.4f", label, score);
  }
}
