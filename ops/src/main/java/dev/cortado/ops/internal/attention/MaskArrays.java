package dev.cortado.ops.internal.attention;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Axes;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.kernel.Reduction;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.op.OperatorChecks;
import dev.cortado.internal.operators.Formula;
import org.jspecify.annotations.Nullable;

/** Builds and combines masks: bools that are true where a query may attend, or floats to add. */
public final class MaskArrays {
  private static final double HIDDEN = Double.NEGATIVE_INFINITY;

  /** Inputs: a position, and whether it is allowed. */
  private static final Formula POSITION =
      new Formula(t -> t.b().eq(0).select(t.a().constant(-1), t.a()));

  private MaskArrays() {}

  /**
   * Returns the key padding mask (N, 1, ..., 1, S). The lengths broadcast against the first axis of
   * the scores, or of the key if that has fewer axes.
   */
  static NDArray ofLengths(NDArray lengths, Shape key, Shape scores, Device device) {
    if (scores.rank() < 3) {
      throw new CortadoException(
          "the shape of the key is " + key + "; expected (N, ..., S, E) to go with lengths");
    }
    OperatorChecks.isIndex("the lengths", lengths);
    OperatorChecks.hasRank(
        "the lengths", lengths, Math.min(1, lengths.rank()), "(N), one for each sample");
    long samples = lengths.size();
    boolean ofKey = key.rank() >= 3 && key.size(0) == samples;
    if (ofKey && key.rank() < scores.rank() && samples > 1 && samples == scores.size(0)) {
      throw new CortadoException(
          "the lengths could go with the first axis of the key, %s, or with that of the scores, %s; expected a key with as many axes as the scores (add them with unsqueeze())"
              .formatted(key, scores));
    }
    if (!ofKey && samples != 1 && scores.size(0) != 1) {
      OperatorChecks.hasShape(
          "the lengths", lengths, Shape.of(scores.size(0)), "one for each sample");
    }
    long count = scores.size(-1);
    OperatorChecks.everywhere(
        lengths.ge(0).and(lengths.le(count)),
        "a length is out of range; expected 0 to " + count + ", the number of keys");
    Shape column = Shapes.line(ofKey ? key : scores, 0, samples);
    if (scores.size() == 0) {
      return NDArray.ones(column, DType.BOOL, device);
    }
    return Factories.arange(count, device).lt(lengths.to(device).reshape(column));
  }

  /** Returns bools (L, S), true where a key is at most {@code offset} after the query. */
  static NDArray causal(Shape scores, @Nullable NDArray offset, Device device) {
    NDArray queries = Factories.arange(scores.size(-2), device).unsqueeze(1);
    NDArray keys = Factories.arange(scores.size(-1), device);
    return queries.ge(offset == null ? keys : keys.sub(offset));
  }

  /** Splits the heads' axis of a mask for scores (N, heads, L, S) into groups. */
  static NDArray grouped(NDArray mask, Shape scores, long groups) {
    var _ = broadcastBatch(mask, scores);
    if (mask.rank() < 3) {
      return mask;
    }
    return mask.size(-3) == 1
        ? mask.unsqueeze(-3)
        : mask.unflatten(-3, groups, mask.size(-3) / groups);
  }

  static NDArray combine(NDArray first, NDArray second) {
    if (first.dtype() == DType.BOOL) {
      return second.dtype() == DType.BOOL ? first.and(second) : apply(second, first);
    }
    return second.dtype() == DType.BOOL
        ? apply(first, second)
        : apply(apply(first, second), first.ne(HIDDEN));
  }

  /** Adds a mask to floats. Masked positions become -inf, even if they were NaN. */
  static NDArray apply(NDArray floats, NDArray mask) {
    NDArray shifted = mask.dtype() == DType.BOOL ? floats : floats.add(mask);
    return NDArray.where(
        allowed(mask), shifted, Factories.scalar(HIDDEN, shifted.dtype(), shifted.device()));
  }

  /**
   * Returns bools (..., 1, S), true for keys that are masked for every query. The offset is that of
   * the causal mask, or null if there is none.
   */
  public static NDArray fullyMaskedKeys(NDArray mask, @Nullable NDArray offset, Shape scores) {
    NDArray allowed = allowedMatrix(mask);
    // A broadcast row counts as the last query, which a causal mask restricts least.
    NDArray queries =
        Factories.arange(allowed.size(-2), mask.device()).add(scores.size(-2) - allowed.size(-2));
    NDArray last = POSITION.reduce(Reduction.MAX, Axes.of(-2, true), queries.unsqueeze(1), allowed);
    NDArray unseen = last.lt(0);
    if (offset != null) {
      unseen = unseen.or(last.lt(Factories.arange(scores.size(-1), mask.device()).sub(offset)));
    }
    return unseen.broadcastTo(Shapes.withSize(scores, -2, 1));
  }

  /** Returns bools (..., L, 1), true for queries for which every key is masked. */
  public static NDArray fullyMaskedQueries(NDArray mask, @Nullable NDArray offset, Shape scores) {
    NDArray allowed = allowedMatrix(mask);
    // Number the keys backwards, so that the maximum finds the first allowed one.
    long end = scores.size(-1) - 1;
    NDArray keys = Factories.arange(allowed.size(-1), mask.device()).rsub(end);
    NDArray first = POSITION.reduce(Reduction.MAX, Axes.of(-1, true), keys, allowed);
    NDArray blind = first.lt(0);
    if (offset != null) {
      NDArray lastSeen = Factories.arange(scores.size(-2), mask.device()).rsub(end).sub(offset);
      blind = blind.or(first.lt(lastSeen.unsqueeze(1)));
    }
    return blind.broadcastTo(Shapes.withSize(scores, -1, 1));
  }

  /** Returns the shape of the masked scores. A mask may broadcast only the leading axes. */
  public static Shape broadcast(NDArray mask, Shape scores) {
    Shape given = mask.shape();
    for (int axis = -Math.min(given.rank(), scores.rank()); axis < 0; axis++) {
      boolean stretches = axis < -2 && scores.size(axis) == 1;
      if (given.size(axis) != 1 && given.size(axis) != scores.size(axis) && !stretches) {
        throw mismatch(mask, scores);
      }
    }
    return Shapes.broadcast(given, scores);
  }

  /** Like {@link #broadcast}, for a mask that may broadcast only the first axis. */
  public static Shape broadcastBatch(NDArray mask, Shape scores) {
    Shape masked = broadcast(mask, scores);
    if (!masked.equals(Shapes.withSize(scores, 0, masked.size(0)))) {
      throw mismatch(mask, scores);
    }
    return masked;
  }

  static CortadoException mismatch(NDArray mask, Shape scores) {
    return new CortadoException(
        "the shape of the mask is %s; expected one that broadcasts to the scores, %s"
            .formatted(mask.shape(), scores));
  }

  private static NDArray allowedMatrix(NDArray mask) {
    NDArray allowed = allowed(mask);
    while (allowed.rank() < 2) {
      allowed = allowed.unsqueeze(0);
    }
    return allowed;
  }

  private static NDArray allowed(NDArray mask) {
    return mask.dtype() == DType.BOOL ? mask : mask.ne(HIDDEN);
  }
}
