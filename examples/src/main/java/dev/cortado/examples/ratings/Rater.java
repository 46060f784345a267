package dev.cortado.examples.ratings;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.nn.metrics.MeanError;
import java.util.List;

/** Predicts ratings. A model and its baseline share this measure. */
@FunctionalInterface
public interface Rater {
  /** Returns the rating of each item by the user beside it. All three are vectors on the CPU. */
  NDArray rate(NDArray users, NDArray items);

  /** Returns the root of the mean squared error over all the held-out ratings. */
  default double rmse(List<HeldOut> users) {
    try (var _ = Scope.open()) {
      RatingBatch truth = RatingBatch.of(HeldOut.ratingsOf(users));
      return MeanError.rootSquared()
          .add(rate(truth.users(), truth.items()), truth.values())
          .value();
    }
  }
}
