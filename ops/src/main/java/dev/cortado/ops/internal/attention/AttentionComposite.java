package dev.cortado.ops.internal.attention;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.internal.array.Factories;
import dev.cortado.ops.internal.softmax.SoftmaxOperators;

/** Attention in ordinary operators, which store all the scores. */
final class AttentionComposite {
  private AttentionComposite() {}

  static NDArray run(AttentionCall call) {
    DType type = call.computed();
    NDArray keys = call.key().to(type).mul(call.scale());
    NDArray scores = call.query().to(type).matmul(keys.transpose(-1, -2));
    NDArray mask = call.mask();
    if (mask != null) {
      scores = mask.dtype() == DType.BOOL ? Masks.close(scores, mask) : scores.add(mask.to(type));
    }
    if (call.causal()) {
      NDArray rows = Factories.arange(scores.size(-2), scores.device()).unsqueeze(1);
      scores = Masks.close(scores, rows.ge(Factories.arange(scores.size(-1), scores.device())));
    }
    NDArray probabilities = softmaxOrZero(scores);
    AttentionDropout dropout = call.dropout();
    if (dropout != null) {
      probabilities = probabilities.mul(dropout.factors(call.scores(), type));
    }
    return probabilities.matmul(call.value().to(type)).to(call.query().dtype());
  }

  private static NDArray softmaxOrZero(NDArray scores) {
    NDArray closed = scores.eq(Double.NEGATIVE_INFINITY).all(-1, true);
    NDArray zero = Factories.scalar(0.0, scores.dtype(), scores.device());
    NDArray softmax = SoftmaxOperators.SOFTMAX.apply(-1, NDArray.where(closed, zero, scores));
    return NDArray.where(closed, zero, softmax);
  }
}
