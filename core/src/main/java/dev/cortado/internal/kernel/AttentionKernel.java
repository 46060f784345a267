package dev.cortado.internal.kernel;

import dev.cortado.Shape;
import dev.cortado.internal.ir.Program;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Scaled dot-product attention that never materializes the scores. All views have the same leading
 * axes, and there is at least one key and one output element. Masked keys, dropped values and
 * queries whose output gradient is 0 contribute nothing, even if they are NaN or infinite.
 */
public sealed interface AttentionKernel extends Kernel {
  /**
   * The dropout mask as a program. From 0-d arguments and a position in an array (..., S, L), it
   * computes each probability's factor, in the compute type: 0, or the last argument.
   */
  record Dropout(Program factor, List<View> arguments) {}

  /**
   * The arguments of both the forward and the backward pass.
   *
   * @param query (..., L, E), in the type of the key (..., S, E) and the value (..., S, V)
   * @param mask (..., L, S): bools that are true where a query may attend, or floats to add
   * @param causal whether query i attends to no key after offset + i
   * @param offset a 0-d int64 that is not negative, or null for 0
   * @param output (..., L, V)
   * @param statistics (..., 2, L), contiguous and in the compute type: each query's maximum score
   *     m, then 1 / sum(exp(score - m)), or 0 if the sum is 0. This is the log-sum-exp in two
   *     parts, since one number would lose the sum beside a huge additive mask. A backend may
   *     change the unit of m, and add {@link Backend#savedForAttentionDropout} rows.
   */
  record Problem(
      View query,
      View key,
      View value,
      @Nullable View mask,
      boolean causal,
      @Nullable View offset,
      double scale,
      @Nullable Dropout dropout,
      View output,
      View statistics) {
    /** Tells whether, as in decoding, adjacent heads of one query have the same keys and values. */
    public boolean headsShareKeys() {
      int axis = query.shape().rank() - 3;
      return dropout == null
          && axis >= 0
          && query.shape().size(-2) == 1
          && key.strides()[axis] == 0
          && value.strides()[axis] == 0;
    }

    /**
     * Makes such heads the queries of one head, which reads the keys and values only once. They all
     * stand at one position, which the caller must allow for if the mask is causal. The statistics
     * become strided.
     */
    public Problem withHeadsAsQueries() {
      return new Problem(
          matrices(query, -3, -1),
          matrices(key, -2, -1),
          matrices(value, -2, -1),
          mask == null ? null : matrices(mask, -3, -1),
          causal,
          offset,
          scale,
          null,
          matrices(output, -3, -1),
          matrices(statistics, -2, -3));
    }

    /** Returns this problem with other places for its results. */
    public Problem withResults(View otherOutput, View otherStatistics) {
      return new Problem(
          query, key, value, mask, causal, offset, scale, dropout, otherOutput, otherStatistics);
    }

    /** Replaces the last three axes by two of them. */
    private static View matrices(View view, int rows, int columns) {
      long[] sizes = view.shape().toArray();
      long[] strides = view.strides();
      int rank = sizes.length;
      return view.restride(
          Shape.of(Shapes.splice(sizes, rank - 3, 3, sizes[rank + rows], sizes[rank + columns])),
          Shapes.splice(strides, rank - 3, 3, strides[rank + rows], strides[rank + columns]),
          0);
    }

    private List<View> inputsAnd(View... more) {
      List<View> views = Kernel.present(query, key, value, mask, offset);
      views.addAll(dropout == null ? List.of() : dropout.arguments);
      views.addAll(List.of(more));
      return views;
    }
  }

  Problem problem();

  /** Computes the output and the statistics. */
  record Forward(Problem problem) implements AttentionKernel {
    @Override
    public List<View> inputs() {
      return problem.inputsAnd();
    }

    @Override
    public List<View> outputs() {
      return List.of(problem.output, problem.statistics);
    }
  }

  /**
   * Computes the gradients.
   *
   * @param maskGradient (..., L, S), in the compute type; it must hold zeros
   */
  record Backward(
      Problem problem,
      View outputGradient,
      View queryGradient,
      View keyGradient,
      View valueGradient,
      @Nullable View maskGradient)
      implements AttentionKernel {
    @Override
    public List<View> inputs() {
      return problem.inputsAnd(problem.output, problem.statistics, outputGradient);
    }

    @Override
    public List<View> outputs() {
      return Kernel.present(queryGradient, keyGradient, valueGradient, maskGradient);
    }
  }
}
