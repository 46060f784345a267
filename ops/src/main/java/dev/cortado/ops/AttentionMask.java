package dev.cortado.ops;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.check.Arguments;
import dev.cortado.internal.op.OperatorChecks;
import dev.cortado.ops.internal.attention.MaskParts;
import java.util.List;
import java.util.function.Function;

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

  static {
    MaskParts.setAccessor(mask -> ((AttentionMask) mask).parts);
  }

  final MaskParts parts;

  private AttentionMask(boolean causal, List<NDArray> arrays, List<NDArray> lengths) {
    this(new MaskParts(causal, List.of(), arrays, lengths));
  }

  private AttentionMask(Function<Device, NDArray> offset) {
    this(new MaskParts(false, List.of(offset), List.of(), List.of()));
  }

  AttentionMask(MaskParts parts) {
    this.parts = parts;
  }

  /** Lets every query attend to every key. */
  public static AttentionMask none() {
    return NONE;
  }

  /**
   * Lets query i attend to the keys from 0 to i. The others are skipped, which saves time. With
   * fewer queries than keys, these are the first positions, and a warning is logged once. For
   * queries that follow cached keys, use {@link #causal(long)}.
   */
  public static AttentionMask causal() {
    return CAUSAL;
  }

  /**
   * Lets query i attend to the keys from 0 to {@code offset + i}. The offset is the number of keys
   * before the first query, such as those of earlier steps.
   */
  public static AttentionMask causal(long offset) {
    Arguments.atLeast("AttentionMask.causal", "offset", offset, 0);
    return new AttentionMask(device -> Factories.scalar(offset, DType.INT64, device));
  }

  /**
   * Like {@link #causal(long)}, with the offset in a 0-d int32 or int64 array, so that one capture
   * of a compiled graph serves every offset.
   */
  public static AttentionMask causal(NDArray offset) {
    Arguments.notNull("AttentionMask.causal", "offset", offset);
    boolean index = offset.dtype() == DType.INT32 || offset.dtype() == DType.INT64;
    if (!index || offset.rank() > 0) {
      throw Arguments.invalid(
          "AttentionMask.causal",
          "the offset",
          offset.dtype() + " " + offset.shape(),
          "one int32 or int64, of shape ()");
    }
    return new AttentionMask(
        device -> {
          OperatorChecks.everywhere(
              offset.ge(0), "the causal mask's offset is negative; expected 0 or more");
          return offset.to(device).to(DType.INT64);
        });
  }

  /**
   * Wraps an array that broadcasts against the scores (..., L, S): bools that are true where a
   * query may attend, or floats that are added to the scores and may require a gradient.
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
   * Masks the padding of keys (N, ..., S, E), given int32 or int64 lengths (N) from 0 to S. The
   * lengths broadcast: one may serve all samples, and samples that share their keys may each have
   * their own.
   */
  public static AttentionMask ofLengths(NDArray lengths) {
    Arguments.notNull("AttentionMask.ofLengths", "lengths", lengths);
    return new AttentionMask(false, List.of(), List.of(lengths));
  }

  /** Combines two masks: a key must be allowed by both, and float masks are summed. */
  public AttentionMask and(AttentionMask other) {
    Arguments.notNull("AttentionMask.and", "other", other);
    return new AttentionMask(parts.and(other.parts));
  }
}
