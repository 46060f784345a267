package dev.cortado.ops.internal.attention;

import static dev.cortado.ops.internal.loss.AbsorbingProducts.matmul;
import static dev.cortado.ops.internal.loss.AbsorbingProducts.times;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.internal.array.Scopes;
import dev.cortado.internal.op.None;
import dev.cortado.internal.op.Operator;
import dev.cortado.internal.op.Saved;
import dev.cortado.internal.operators.Formula;
import dev.cortado.ops.internal.softmax.SoftmaxOperators;

/**
 * Attention from ordinary operators, which materializes the scores. It multiplies with {@code
 * AbsorbingProducts}, so masked values affect no result or gradient.
 */
final class AttentionComposite {
  private static final double HIDDEN = Double.NEGATIVE_INFINITY;

  private static final Formula VISIBLE =
      new Formula(t -> t.b().eq(HIDDEN).select(t.a().constant(0), t.a()));

  /** Softmax, except that a masked key gets 0 even if its whole row is masked or NaN. */
  private static final Operator<None> PROBABILITIES =
      Operator.step(
          "attention_probabilities",
          (_, in) ->
              Scopes.keeping(
                  () ->
                      VISIBLE.map(in[0].dtype(), SoftmaxOperators.SOFTMAX.apply(-1, in[0]), in[0])),
          (call, _) -> {
            Saved p = call.saveOutput(0);
            return g -> times(g.sub(times(g, p.get()).sum(-1, true)), p.get());
          });

  private AttentionComposite() {}

  static NDArray run(AttentionArguments args) {
    DType type = args.computed();
    NDArray keys = args.key().to(type).mul(args.scale()).transpose(-1, -2);
    NDArray scores = matmul(args.query().to(type), keys, NDArray::matmul);
    NDArray mask = args.mask();
    if (mask != null) {
      scores = MaskArrays.apply(scores, mask.dtype() == DType.BOOL ? mask : mask.to(type));
    }
    if (args.causal() && scores.size() > 0) {
      scores =
          MaskArrays.apply(
              scores, MaskArrays.causal(scores.shape(), args.offset(), scores.device()));
    }
    NDArray weights = PROBABILITIES.apply(None.NONE, scores);
    NDArray values = args.value().to(type);
    AttentionDropout dropout = args.dropout();
    if (mask == null && !args.causal() && dropout == null) {
      return matmul(weights, values, NDArray::matmul).to(args.query().dtype());
    }
    NDArray live = scores.ne(HIDDEN);
    if (dropout != null) {
      NDArray factors = dropout.factors(args.scores(), type);
      weights = times(weights, factors);
      live = live.and(factors.ne(0));
    }
    NDArray counted = live;
    return matmul(weights, values, (w, v) -> WeightedSum.step().apply(None.NONE, w, v, counted))
        .to(args.query().dtype());
  }
}
