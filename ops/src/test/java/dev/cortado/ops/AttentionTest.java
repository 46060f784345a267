package dev.cortado.ops;

import static dev.cortado.ops.Attention.scaledDotProduct;
import static dev.cortado.ops.NormsTest.refused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AttentionTest {
  @ParameterizedTest
  @ValueSource(ints = {1, 17, 129, 300})
  void aQueryWithNoKeyGivesZeroAndGetsNoGradient(int length) {
    NDArray open = NDArray.of(new boolean[] {false, true}, 2, 1, 1);
    NDArray additive = NDArray.of(new float[] {Float.NEGATIVE_INFINITY, 0}, 2, 1, 1);
    NDArray lengths = NDArray.of(new int[] {0, length});
    for (AttentionMask mask :
        List.of(
            AttentionMask.of(open), AttentionMask.of(additive), AttentionMask.ofLengths(lengths))) {
      NDArray x = Rng.normal(2, length, 4).requireGrad();
      NDArray y;
      try (var _ = Autograd.record()) {
        y = scaledDotProduct(x, x, x, mask);
        y.sum().backward();
      }
      assertThat(y.get(0).toDoubleArray()).containsOnly(0);
      assertThat(x.grad().get(0).abs().toDoubleArray()).containsOnly(0);
      assertThat(y.get(1).toDoubleArray())
          .containsExactly(scaledDotProduct(x, x, x).get(1).toDoubleArray());
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 64, 65, 300})
  void equalScoresGiveTheRunningMeanUnderACausalMask(int length) {
    NDArray zeros = NDArray.zeros(length, 3);
    NDArray steps = NDArray.arange(length).to(DType.FLOAT32).unsqueeze(1);
    assertThat(scaledDotProduct(zeros, zeros, steps, AttentionMask.causal()).toDoubleArray())
        .containsExactly(steps.div(2).toDoubleArray(), within(1e-4));
  }

  @ParameterizedTest
  @ValueSource(floats = {-1e9f, -Float.MAX_VALUE, 1e30f})
  void aHugeAdditiveMaskLeavesTheProbabilitiesSummingToOne(float huge) {
    NDArray value = NDArray.ones(200, 1).requireGrad();
    AttentionMask mask = AttentionMask.of(NDArray.of(new float[] {huge}));
    try (var _ = Autograd.record()) {
      NDArray y = scaledDotProduct(Rng.normal(1, 4), Rng.normal(200, 4), value, mask);
      assertThat(y.item()).isCloseTo(1, within(1e-6));
      y.backward();
    }
    assertThat(value.grad().sum().item()).isCloseTo(1, within(1e-6));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 5, 199})
  void aNaNInAnyKeyReachesTheOutput(int place) {
    NDArray key = Rng.normal(200, 4);
    key.get(place, 1).fill(Double.NaN);
    NDArray y = scaledDotProduct(Rng.normal(3, 4), key, Rng.normal(200, 2));
    assertThat(y.isNaN().all().item()).isEqualTo(1);
  }

  @Test
  void dropoutFollowsTheSeedAndTheModeAndItsBackwardUsesItsOwnMask() {
    NDArray zeros = NDArray.zeros(200, 1);
    NDArray identity = NDArray.eye(200).requireGrad();
    AttentionMask none = AttentionMask.none();
    assertThat(scaledDotProduct(zeros, zeros, identity, none, 0.25).min().item()).isPositive();
    try (var _ = Autograd.record()) {
      Rng.seed(1);
      NDArray weights = scaledDotProduct(zeros, zeros, identity, none, 0.25);
      NDArray next = scaledDotProduct(zeros, zeros, identity, none, 0.25);
      Rng.seed(1);
      NDArray again = scaledDotProduct(zeros, zeros, identity, none, 0.25);
      assertThat(weights.toFloatArray()).isEqualTo(again.toFloatArray());
      assertThat(weights.toFloatArray()).isNotEqualTo(next.toFloatArray());
      assertThat(weights.eq(0).sum().item() / weights.size()).isCloseTo(0.25, within(0.01));
      assertThat(weights.max().item()).isCloseTo(1 / 200.0 / 0.75, within(1e-8));
      assertThat(scaledDotProduct(zeros, zeros, identity, none, 1).abs().max().item()).isZero();
      weights.sum().backward();
      assertThat(identity.grad().select(1, 0).toDoubleArray())
          .containsExactly(weights.sum(0).toDoubleArray(), within(1e-5));
    }
  }

  @Test
  void headsThatWereCutFromRowsComeBackAsRows() {
    List<NDArray> parts = Rng.normal(2, 5, 3, 4, 8).unbind(2);
    NDArray batchMajor =
        scaledDotProduct(
            parts.get(0).transpose(1, 2),
            parts.get(1).transpose(1, 2),
            parts.get(2).transpose(1, 2));
    assertThat(batchMajor.transpose(1, 2).isContiguous()).isTrue();
    NDArray heads = parts.get(0).permute(1, 2, 0, 3);
    assertThat(scaledDotProduct(heads, heads, heads).permute(2, 0, 1, 3).isContiguous()).isTrue();
  }

  @Test
  void keysWithoutFeaturesScoreAlike() {
    NDArray value = NDArray.of(new float[] {1, 3}, 2, 1).requireGrad();
    try (var _ = Autograd.record()) {
      NDArray y = scaledDotProduct(NDArray.zeros(1, 0), NDArray.zeros(2, 0), value);
      assertThat(y.item()).isEqualTo(2);
      y.backward();
    }
    assertThat(value.grad().toDoubleArray()).containsExactly(0.5, 0.5);
  }

  @Test
  void badArgumentsAreNamed() {
    NDArray x = NDArray.ones(2, 3, 4);
    AttentionMask none = AttentionMask.none();
    refused(() -> scaledDotProduct(x, NDArray.ones(2, 3, 5), x), "attention", "(2, 3, 5)");
    refused(() -> scaledDotProduct(x, x, NDArray.ones(2, 2, 4)), "attention", "(2, 2, 4)");
    refused(() -> scaledDotProduct(NDArray.ones(3, 3, 4), x, x), "attention", "broadcast");
    refused(() -> scaledDotProduct(NDArray.ones(4), x, x), "attention", "(..., L, E)");
    refused(() -> scaledDotProduct(x, x.to(DType.FLOAT64), x), "attention", "float64");
    refused(() -> scaledDotProduct(x, x, x, AttentionMask.of(x)), "attention", "(2, 3, 3)");
    refused(() -> scaledDotProduct(x, x, x, none, 1.5), "attention", "1.5");
    refused(() -> scaledDotProduct(x, x, x, none, 0, Double.NaN), "attention", "scale is NaN");
    refused(() -> Attention.packedScaledDotProduct(x, none, 0), "packed_attention", "(2, 3, 4)");
    refused(() -> AttentionMask.of(NDArray.arange(3)), "AttentionMask.of", "int64");
    for (int[] lengths : new int[][] {{1, 4}, {-1, 3}, {1, 1, 1}}) {
      AttentionMask mask = AttentionMask.ofLengths(NDArray.of(lengths));
      refused(() -> scaledDotProduct(x, x, x, mask), "attention", "length");
    }
    NDArray endless = NDArray.ones(1).broadcastTo(Shape.of(1L << 58, 1));
    assertThatThrownBy(() -> scaledDotProduct(NDArray.ones(1, 1), endless, endless))
        .isInstanceOf(CortadoException.class)
        .hasMessageContaining("memory");
  }
}
