package dev.cortado.examples.ratings;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import java.util.Comparator;
import java.util.List;

/**
 * The baseline for ratings: the mean, plus a bias of the user, plus one of the item. The biases
 * minimise the sum of the squared errors and of their own squares, each times a penalty.
 */
public record Biases(double mean, NDArray ofUsers, NDArray ofItems) implements Rater {
  private static final List<Double> PENALTIES = List.of(1.0, 2.0, 3.0, 5.0, 10.0, 20.0, 50.0);
  private static final int ROUNDS = 30;

  /** Returns the fit whose two penalties do best on the validation set. */
  public static Biases tuned(Split split) {
    RatingBatch training = RatingBatch.of(split.training());
    return PENALTIES.stream()
        .flatMap(u -> PENALTIES.stream().map(i -> fit(split.catalogue(), training, u, i)))
        .min(Comparator.comparingDouble(biases -> biases.rmse(split.validation())))
        .orElseThrow();
  }

  /** Solves for the items' biases and for the users' in turn. */
  static Biases fit(
      Catalogue catalogue, RatingBatch ratings, double userPenalty, double itemPenalty) {
    try (Scope scope = Scope.open()) {
      double mean = ratings.values().mean().item();
      NDArray rest = ratings.values().sub(mean);
      NDArray ofUsers = NDArray.zeros(catalogue.users().size());
      NDArray ofItems = NDArray.zeros(catalogue.items().size());
      for (int round = 0; round < ROUNDS; round++) {
        solve(ofItems, ratings.items(), rest.sub(ofUsers.take(0, ratings.users())), itemPenalty);
        solve(ofUsers, ratings.users(), rest.sub(ofItems.take(0, ratings.items())), userPenalty);
      }
      return new Biases(mean, scope.keep(ofUsers), scope.keep(ofItems));
    }
  }

  private static void solve(NDArray biases, NDArray owners, NDArray errors, double penalty) {
    NDArray zeros = NDArray.zerosLike(biases);
    NDArray counts = zeros.indexAdd(0, owners, NDArray.scalar(1.0));
    biases.assign(zeros.indexAdd(0, owners, errors).div(counts.add(penalty)));
  }

  @Override
  public NDArray rate(NDArray users, NDArray items) {
    return ofUsers.take(0, users).add(ofItems.take(0, items)).add(mean);
  }
}
