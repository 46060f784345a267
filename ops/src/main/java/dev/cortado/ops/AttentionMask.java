package dev.cortado.ops;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Scopes;
import dev.cortado.internal.check.Arguments;
import dev.cortado.internal.check.Errors;
import dev.cortado.ops.internal.attention.Masks;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Which keys each query may attend to. A mask is immutable, and reads its arrays at each use.
 *
 * {@snippet :
 * AttentionMask mask = AttentionMask.causal().and(AttentionMask.ofLengths(lengths));
 * }
 */
public final class AttentionMask {
  private static final AttentionMask NONE = new AttentionMask(false, List.of(), List.of());
  private static final AttentionMask CAUSAL = new AttentionMask(true, List.of(), List.of());

  final boolean causal;
  private final List<NDArray> arrays;
  private final List<NDArray> lengths;

  private AttentionMask(boolean causal, List<NDArray> arrays, List<NDArray> lengths) {
    this.causal = causal;
    this.arrays = arrays;
    this.lengths = lengths;
  }

  /** Lets every query attend to every key. */
  public static AttentionMask none() {
    return NONE;
  }

  /** Lets query i attend to the keys from 0 to i. The others are skipped, which saves time. */
  public static AttentionMask causal() {
    return CAUSAL;
  }

  /**
   * Takes an array that broadcasts to the scores (..., L, S): bools that are true where a query may
   * attend, or floats that are added to the scores and may require a gradient.
   */
  public static AttentionMask of(NDArray mask) {
    Arguments.notNull("AttentionMask.of", "mask", mask);
    if (mask.dtype() != DType.BOOL && !mask.dtype().isFloat()) {
      throw new CortadoException(
          "AttentionMask.of: the mask is " + mask.dtype() + "; expected bool or a float type");
    }
    return new AttentionMask(false, List.of(mask), List.of());
  }

  /**
   * Hides the padding of keys (N, ..., S, E), given int32 or int64 lengths (N) from 0 to S. The
   * lengths broadcast as the keys do, and samples that share their keys may each have their own.
   */
  public static AttentionMask ofLengths(NDArray lengths) {
    Arguments.notNull("AttentionMask.ofLengths", "lengths", lengths);
    return new AttentionMask(false, List.of(), List.of(lengths));
  }

  /** Returns the mask that hides what either hides, and adds what either adds. */
  public AttentionMask and(AttentionMask other) {
    Arguments.notNull("AttentionMask.and", "other", other);
    return new AttentionMask(
        causal || other.causal, join(arrays, other.arrays), join(lengths, other.lengths));
  }

  /**
   * Tells which keys no query may attend to, as bools (..., 1, S) for scores (..., L, S). A layer
   * that projects its keys uses this to keep NaN in their padding out of its weights' gradients.
   */
  public NDArray unseenKeys(Shape scores, Device device) {
    return summarise(
        "AttentionMask.unseenKeys",
        scores,
        device,
        array -> Masks.unseenKeys(array, causal, scores));
  }

  /** Tells which queries may attend to no key, as bools (..., L, 1) for scores (..., L, S). */
  public NDArray blindQueries(Shape scores, Device device) {
    return summarise(
        "AttentionMask.blindQueries",
        scores,
        device,
        array -> Masks.blindQueries(array, causal, scores));
  }

  private NDArray summarise(
      String call, Shape scores, Device device, UnaryOperator<NDArray> summary) {
    Arguments.notNull(call, "scores", scores);
    Arguments.notNull(call, "device", device);
    Arguments.require(scores.rank() >= 2, call, "the scores' shape", scores, "(..., L, S)");
    Supplier<NDArray> whole =
        () ->
            toArray(scores, () -> scores, device)
                .orElseGet(() -> NDArray.ones(Shape.of(), DType.BOOL, device));
    return Errors.naming(call, () -> Scopes.keeping(() -> summary.apply(whole.get())));
  }

  /** Returns all but the causal part as one array, unless there is nothing else. */
  Optional<NDArray> toArray(Shape key, Supplier<Shape> scores, Device device) {
    return Stream.concat(
            arrays.stream(),
            lengths.stream().map(each -> Masks.ofLengths(each, key, scores.get(), device)))
        .reduce(Masks::both);
  }

  private static List<NDArray> join(List<NDArray> first, List<NDArray> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}
