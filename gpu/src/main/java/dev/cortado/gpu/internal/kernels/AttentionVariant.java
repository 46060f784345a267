package dev.cortado.gpu.internal.kernels;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.gpu.internal.selfcheck.SelfCheckArrays;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.kernel.AttentionKernel;
import dev.cortado.internal.kernel.View;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What selects the code of attention on tensor cores. Each variant is compiled apart, with its own
 * order of asynchronous instructions, so each has its own self-check.
 *
 * @param tall whether there are more queries than one group of warps takes
 * @param split whether blocks share the keys of a query
 */
record AttentionVariant(
    boolean backward,
    DType type,
    int depth,
    boolean packed,
    boolean tall,
    boolean split,
    @Nullable DType mask,
    boolean maskVaries,
    boolean learnsMask,
    @Nullable Program dropout,
    boolean savesDropout) {
  private static final int HEADS = 2;

  /** Three tiles, so that a stage of shared memory is used again. The last is partial. */
  private static final int KEYS = 2 * AttentionTiles.GROUP + 5;

  @Override
  public String toString() {
    return "Attention%s on tensor cores, in %s for heads of %d%s%s,"
        .formatted(
            backward ? "'s gradient" : "",
            type,
            depth,
            mask == null ? "" : " with a mask of " + mask,
            dropout == null ? "" : " with dropout");
  }

  /**
   * Returns a problem of this variant. One query of the second head is NaN, with an output gradient
   * of 0, so that its blocks take the careful pass too.
   */
  AttentionKernel smallCase(SelfCheckArrays arrays, AttentionKernel.@Nullable Dropout drawn) {
    int queries = (tall ? 2 : 1) * AttentionTiles.GROUP - 3;
    int size = packed ? depth : depth - 3;
    long statistics = 2 + (savesDropout ? GpuAttention.savedForDropout(KEYS) : 0);
    Shape scores = Shape.of(HEADS, queries, KEYS);
    var problem =
        new AttentionKernel.Problem(
            endingIn(Double.NaN, arrays, queries, size),
            arrays.random(type, HEADS, KEYS, size),
            arrays.random(type, HEADS, KEYS, size),
            mask == null ? null : mask(arrays, mask, queries).broadcastTo(scores),
            false,
            null,
            // A few keys get most of the weight, so that results are far above the tolerance.
            8 / Math.sqrt(size),
            drawn,
            arrays.random(type, HEADS, queries, size),
            arrays.random(DType.FLOAT32, HEADS, statistics, queries));
    if (!backward) {
      return new AttentionKernel.Forward(problem);
    }
    return new AttentionKernel.Backward(
        problem,
        endingIn(0, arrays, queries, size),
        arrays.random(type, HEADS, queries, size),
        arrays.random(type, HEADS, KEYS, size),
        arrays.random(type, HEADS, KEYS, size),
        learnsMask ? arrays.of(DType.FLOAT32, scores) : null);
  }

  /** Returns random rows for each head, of which the very last is filled with one value. */
  private View endingIn(double value, SelfCheckArrays arrays, int rows, int size) {
    Shape shape = Shape.of(HEADS, rows, size);
    double[] values = arrays.randomValues(shape.size());
    Arrays.fill(values, values.length - size, values.length, value);
    return arrays.of(type, shape, values);
  }

  /** Hides every third pair, but none in the first tile of keys, which so has its own path. */
  private View mask(SelfCheckArrays arrays, DType stored, int queries) {
    int rows = maskVaries ? queries : 1;
    double open = stored == DType.BOOL ? 1 : 0;
    double hidden = stored == DType.BOOL ? 0 : Double.NEGATIVE_INFINITY;
    double[] values =
        IntStream.range(0, rows * KEYS)
            .mapToDouble(i -> i % KEYS >= AttentionTiles.GROUP && i % 3 == 0 ? hidden : open)
            .toArray();
    return arrays.of(stored, Shape.of(rows, KEYS), values);
  }
}
