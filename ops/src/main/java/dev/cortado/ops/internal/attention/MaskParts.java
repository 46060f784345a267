package dev.cortado.ops.internal.attention;

import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.check.OneTimeWarning;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The contents of an {@code AttentionMask}. A key must be allowed by every part.
 *
 * @param causal whether there is a causal mask that was given no offset
 * @param offsets for each other causal mask, what gives its offset as a 0-d int64 on a device
 */
public record MaskParts(
    boolean causal,
    List<Function<Device, NDArray>> offsets,
    List<NDArray> arrays,
    List<NDArray> lengths) {
  private static final OneTimeWarning NO_OFFSET =
      new OneTimeWarning("dev.cortado.ops.AttentionMask");

  private static volatile @Nullable Function<Object, MaskParts> accessor;

  /** Gives nn access to a mask's parts without a public method. */
  public static void setAccessor(Function<Object, MaskParts> function) {
    accessor = function;
  }

  /** Accepts an {@code AttentionMask}, which this package cannot name without a cycle. */
  public static MaskParts of(Object mask) {
    return Objects.requireNonNull(accessor).apply(mask);
  }

  public MaskParts and(MaskParts other) {
    return new MaskParts(
        causal || other.causal,
        join(offsets, other.offsets),
        join(arrays, other.arrays),
        join(lengths, other.lengths));
  }

  /** Returns the smallest offset of the causal masks, unless none was given one. */
  public Optional<NDArray> offset(Supplier<Shape> scores, Device device) {
    if (causal) {
      warnIfFewerQueries(scores.get());
    }
    return offsets.stream()
        .map(offset -> offset.apply(device))
        .reduce(NDArray::minimum)
        .map(least -> causal ? least.minimum(0) : least);
  }

  /** Fewer queries than keys are the first positions, but are often meant as the last. */
  private static void warnIfFewerQueries(Shape scores) {
    long queries = scores.size(-2);
    long keys = scores.size(-1);
    if (queries > 0 && queries < keys) {
      NO_OFFSET.log(
          () ->
              "AttentionMask.causal() got %d queries and %d keys, so no query sees the last %d keys; use causal(%d) if the queries are the last positions, as with cached keys, or causal(0) if they are the first"
                  .formatted(queries, keys, keys - queries, keys - queries));
    }
  }

  /** Returns the parts for scores (N, heads, L, S) whose heads are split into groups. */
  public MaskParts grouped(Shape scores, long groups) {
    List<NDArray> split =
        arrays.stream().map(each -> MaskArrays.grouped(each, scores, groups)).toList();
    return new MaskParts(causal, offsets, split, lengths);
  }

  /** Combines the non-causal parts, if any, into one array. */
  public Optional<NDArray> toArray(Shape key, Supplier<Shape> scores, Device device) {
    return Stream.concat(
            arrays.stream(),
            lengths.stream().map(each -> MaskArrays.ofLengths(each, key, scores.get(), device)))
        .reduce(MaskArrays::combine);
  }

  private static <T> List<T> join(List<T> first, List<T> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}
