package dev.cortado.examples.ratings;

import dev.cortado.DType;
import dev.cortado.NDArray;
import java.util.List;

/** Ratings as three vectors: int32 users, int32 items and float32 values. */
public record RatingBatch(NDArray users, NDArray items, NDArray values) {
  static RatingBatch of(List<Rating> ratings) {
    return new RatingBatch(
        NDArray.of(ratings.stream().mapToInt(Rating::user).toArray()),
        NDArray.of(ratings.stream().mapToInt(Rating::item).toArray()),
        NDArray.of(ratings.stream().mapToDouble(Rating::value).toArray()).to(DType.FLOAT32));
  }
}
