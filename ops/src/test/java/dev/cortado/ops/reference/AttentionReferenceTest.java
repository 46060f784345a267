package dev.cortado.ops.reference;

import static dev.cortado.ops.Attention.scaledDotProduct;

import dev.cortado.NDArray;
import dev.cortado.ops.Attention;
import dev.cortado.ops.AttentionMask;
import dev.cortado.ops.Rotary;

class AttentionReferenceTest extends ReferenceSuite {
  @Override
  void declare() {
    call("attention", in -> scaledDotProduct(in[0], in[1], in[2]));
    call(
        "packed_attention",
        in -> Attention.packedScaledDotProduct(in[0], AttentionMask.of(in[1]), 0));
    call("attention/causal", in -> masked(in, AttentionMask.causal()));
    call("attention/offset", in -> masked(in, AttentionMask.causal(in[3])));
    call(
        "attention/grouped",
        in -> Attention.groupedScaledDotProduct(in[0], in[1], in[2], AttentionMask.of(in[3]), 0));
    double[] frequencies = Rotary.frequencies(6, 100);
    call("rotary/interleaved", in -> Rotary.interleaved(frequencies).apply(in[0], in[1]));
    call("rotary/half_split", in -> Rotary.halfSplit(frequencies).apply(in[0], in[1]));
    call("attention/mask", in -> masked(in, AttentionMask.of(in[3])));
    call(
        "attention/scale",
        in -> scaledDotProduct(in[0], in[1], in[2], AttentionMask.none(), 0, 1.5));
    call(
        "attention/joined",
        in ->
            masked(
                in,
                AttentionMask.causal()
                    .and(AttentionMask.of(in[3]))
                    .and(AttentionMask.ofLengths(in[4]))));
  }

  private static NDArray masked(NDArray[] in, AttentionMask mask) {
    return scaledDotProduct(in[0], in[1], in[2], mask);
  }
}
