package dev.cortado.examples.ratings;

import java.util.List;
import java.util.Locale;

/** How well held-out ratings were predicted: their values, and which items they were of. */
public record Scores(double rmse, double percentHit) {
  /** Measures a model of each kind. */
  public static Scores of(Rater rater, Ranker ranker, List<HeldOut> users) {
    return new Scores(rater.rmse(users), 100 * ranker.hitRate(users));
  }

  /** Returns these scores in words, each with a baseline's. */
  public String beside(Scores baselines) {
    return String.format(
        Locale.ROOT,
        "RMSE %.4f (biases alone %.4f), hit rate at %d %.2f%% (popularity %.2f%%)",
        rmse,
        baselines.rmse,
        Ranker.TOP,
        percentHit,
        baselines.percentHit);
  }
}
