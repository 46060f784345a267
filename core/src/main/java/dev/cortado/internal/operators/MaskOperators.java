package dev.cortado.internal.operators;

import static dev.cortado.internal.op.None.NONE;
import static dev.cortado.internal.op.Precision.FOLLOW;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.Backends;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.array.Launch;
import dev.cortado.internal.array.Scopes;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.op.None;
import dev.cortado.internal.op.Operator;
import dev.cortado.internal.op.OperatorChecks;
import java.util.List;

/**
 * Operators on bool masks and on counts. If a result's shape depends on values, only its size is
 * read back to the host.
 */
public final class MaskOperators {
  /** The attribute is the Long or Double to fill with. */
  public static final Operator<Number> MASKED_FILL =
      Operator.<Number>named("masked_fill", "x, mask -> y", FOLLOW)
          .summary("`x.maskedFill(mask, value)`: a number wherever a mask is true")
          .composite(
              (value, in) -> {
                checkMask(in[0], in[1]);
                return NDArray.where(in[1], Factories.stored(value, in[0]), in[0]);
              })
          .samples(
              s ->
                  s.add(0.5, s.normal(3, 37), s.bools(3, 37))
                      .add(-2L, s.normal(2, 3, 4), s.bools(3, 1))
                      .add(0L, s.normal(0, 2), s.bools()))
          .largeSamples(s -> s.add(0L, s.normal(64, 128, 128), s.bools(128, 128)))
          .build();

  public static final Operator<None> MASKED_SELECT =
      Operator.<None>named("masked_select", "x, mask -> y", FOLLOW)
          .summary("`x.maskedSelect(mask)`: the vector of the values where a mask is true")
          .composite(
              (_, in) -> {
                Shape shape = checkMask(in[0], in[1]);
                return in[0]
                    .broadcastTo(shape)
                    .flatten()
                    .take(0, truePositions(in[1].broadcastTo(shape)));
              })
          .samples(
              s ->
                  s.add(NONE, s.normal(3, 19), s.bools(3, 19))
                      .add(NONE, s.normal(2, 1, 4), s.bools(3, 4))
                      .add(NONE, s.normal(0, 2), s.bools(2)))
          .largeSamples(s -> s.add(NONE, s.normal(1024, 1024), s.bools(1024, 1024)))
          .build();

  public static final Operator<None> NONZERO =
      Operator.<None>named("nonzero", "x -> indices", FOLLOW)
          .summary("`x.nonzero()`: a row of indices for each value that is not 0")
          .forward((_, in) -> Scopes.keeping(() -> nonzero(in[0])))
          .noGradient()
          .samples(
              s ->
                  s.add(NONE, s.bools(3, 2, 19))
                      .add(NONE, s.normal(5).relu())
                      .add(NONE, s.normal())
                      .add(NONE, s.bools(2, 0)))
          .largeSamples(s -> s.add(NONE, s.normal(512, 512).relu()))
          .build();

  /** The attribute is the axis. */
  public static final Operator<Integer> REPEAT_BY_COUNTS =
      Operator.<Integer>named("repeat_by_counts", "x, counts -> y", FOLLOW)
          .summary("`x.repeat(axis, counts)`: each entry as many times in a row as its count says")
          .composite((axis, in) -> repeat(in[0], Shapes.axis(axis, in[0].shape()), in[1]))
          .samples(
              s ->
                  s.add(0, s.normal(4, 19), s.longs(2, 0, 1, 3))
                      .add(-1, s.normal(2, 3), s.longs(2))
                      .add(0, s.normal(2), s.longs(0, 0)))
          .largeSamples(s -> s.add(0, s.normal(512, 512), s.indices(8, 512)))
          .build();

  /** A separate operator, so that a compiled graph reads the counts again at each replay. */
  private static final Operator<None> POSITIONS =
      Operator.step(
          "positions", (_, in) -> Scopes.keeping(() -> repeatedPositions(in[0])), (_, _) -> g -> g);

  private MaskOperators() {}

  /** Returns the shape that an array and its mask broadcast to. */
  private static Shape checkMask(NDArray x, NDArray mask) {
    if (mask.dtype() != DType.BOOL) {
      throw new CortadoException("the mask is " + mask.dtype() + "; expected bool");
    }
    return Array.commonShape(x, mask);
  }

  /** Returns the row-major positions at which a mask is true. */
  static NDArray truePositions(NDArray mask) {
    return POSITIONS.apply(NONE, mask.flatten());
  }

  /**
   * Repeats each position of a vector by its count. Entry k of the result is the number of runs
   * that have ended by k.
   */
  private static NDArray repeatedPositions(NDArray counts) {
    if (counts.dtype() == DType.BOOL
        && Backends.of(counts.device()).supports(Kernel.TruePositions.class)) {
      Shape shape = Shape.of(counts.sum().toLongArray()[0]);
      Array positions = Array.allocate(shape, DType.INT64, counts.device());
      return Launch.fill(
          positions, new Kernel.TruePositions(Array.viewOf(counts), Array.viewOf(positions)));
    }
    NDArray ends = checkCounts(counts, counts.size()).cumsum(0);
    long total = ends.size() == 0 ? 0 : ends.get(-1).toLongArray()[0];
    NDArray ended = NDArray.zeros(Shape.of(total + 1), DType.INT64, counts.device());
    ScatterOperators.addAt(ended, 0, ends, Factories.scalar(1, DType.INT64, counts.device()));
    return ended.slice(0, 0, total).cumsum(0);
  }

  /** Checks that the counts are not negative, and that a sum of this many cannot overflow. */
  private static NDArray checkCounts(NDArray counts, long terms) {
    if (counts.size() > 0 && counts.dtype() != DType.BOOL) {
      long max = Long.MAX_VALUE / 16 / terms;
      for (long count : NDArray.stack(List.of(counts.min(), counts.max()), 0).toLongArray()) {
        if (count < 0 || count > max) {
          throw new CortadoException("a count is " + count + "; expected 0 to " + max);
        }
      }
    }
    return counts;
  }

  private static NDArray nonzero(NDArray x) {
    NDArray positions = truePositions(x.to(DType.BOOL)).unsqueeze(1);
    if (x.rank() == 1) {
      return positions;
    }
    NDArray strides = NDArray.of(View.rowMajorStrides(x.shape())).to(x.device());
    NDArray sizes = NDArray.of(x.shape().toArray()).maximum(1).to(x.device());
    return positions.floorDiv(strides).remainder(sizes);
  }

  private static NDArray repeat(NDArray x, int axis, NDArray given) {
    OperatorChecks.isIndex("the counts", given);
    Shape entries = Shape.of(x.size(axis));
    if (!Shapes.broadcastsTo(given.shape(), entries)) {
      throw new CortadoException(
          "the counts have shape %s; expected %s, one for each entry of axis %d of shape %s"
              .formatted(given.shape(), entries, axis, x.shape()));
    }
    if (x.size() == 0 && entries.size() > 0) {
      // Only the new size is needed, and the positions might not fit in memory.
      long total =
          checkCounts(given, entries.size()).sum().toLongArray()[0]
              * (entries.size() / given.size());
      return x.reshape(Shapes.withSize(x.shape(), axis, total));
    }
    NDArray counts = given.to(x.device()).broadcastTo(entries);
    return x.take(axis, POSITIONS.apply(NONE, counts));
  }
}
