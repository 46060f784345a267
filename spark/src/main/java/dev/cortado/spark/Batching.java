package dev.cortado.spark;

import java.io.Serializable;
import java.util.List;
import org.apache.spark.api.java.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * How a partition is cut into batches.
 *
 * @param length what to bucket by, if anything
 */
record Batching<S>(
    int batchSize, boolean shuffled, @Nullable Serialized<Function<S, ? extends Number>> length)
    implements Serializable {
  /** Returns the samples' lengths, or null if they are not bucketed. */
  long @Nullable [] lengthsOf(List<S> samples) {
    if (length == null) {
      return null;
    }
    Function<S, ? extends Number> function = length.read();
    return samples.stream()
        .mapToLong(
            sample -> Failures.<Number>call("bucketBy", () -> function.call(sample)).longValue())
        .toArray();
  }
}
