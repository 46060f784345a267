package dev.cortado.ops;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import java.util.Arrays;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The mean of a sample's gradients is the gradient of its mean, which has a closed form. */
class SamplerGradientTest {
  private static final int DRAWS = 4000;

  private static void assertMeanGradient(
      double[] parameters, UnaryOperator<NDArray> statistic, double... expected) {
    Rng.seed(1);
    NDArray rows = NDArray.of(parameters).broadcastTo(Shape.of(DRAWS, parameters.length));
    NDArray leaf = rows.copy().requireGrad();
    try (var _ = Autograd.record()) {
      statistic.apply(leaf).sum().backward();
    }
    double[] means = leaf.grad().mean(0).toDoubleArray();
    double[] squares = leaf.grad().pow(2).mean(0).toDoubleArray();
    for (int i = 0; i < expected.length; i++) {
      double standardError = Math.sqrt((squares[i] - means[i] * means[i]) / DRAWS);
      assertThat(standardError).isLessThan(0.05 * Math.abs(expected[i]));
      assertThat(means[i]).isCloseTo(expected[i], within(4 * standardError));
    }
  }

  @Test
  void gamma() {
    for (double a : new double[] {0.4, 3, 50}) {
      assertMeanGradient(
          new double[] {a, 2}, p -> Rng.gamma(p.select(1, 0), p.select(1, 1)), 1 / 2.0, -a / 4);
    }
  }

  @Test
  void beta() {
    assertMeanGradient(
        new double[] {0.5, 2}, p -> Rng.beta(p.select(1, 0), p.select(1, 1)), 2 / 6.25, -.5 / 6.25);
  }

  @Test
  void dirichlet() {
    assertMeanGradient(
        new double[] {1, 2, 5}, p -> Rng.dirichlet(p).select(1, 1), -2 / 64.0, 6 / 64.0, -2 / 64.0);
  }

  @Test
  @Tag("slow")
  void secondDerivativeOfGamma() {
    // The mean square is a (a + 1).
    UnaryOperator<NDArray> slope =
        a -> Autograd.gradient(Rng.gamma(a, NDArray.scalar(1.0)).pow(2).sum(), a);
    assertMeanGradient(new double[] {3}, slope, 2);
  }

  @Test
  void halfNormalWithAnInfiniteBound() {
    NDArray infinity = NDArray.scalar(Double.POSITIVE_INFINITY);
    assertMeanGradient(
        new double[] {0, 1, 0},
        p -> Rng.truncatedNormal(p.select(1, 0), p.select(1, 1), p.select(1, 2), infinity),
        1 - 2 / Math.PI,
        Math.sqrt(2 / Math.PI),
        2 / Math.PI);
  }

  @Test
  void extremeParametersGiveFiniteGradientsAndTheSameValues() {
    NDArray a = NDArray.of(new float[] {1e-30f, 1e-4f, 1, 1e6f, 1e30f}).requireGrad();
    NDArray far = NDArray.of(new float[] {-1e3f, -40, 0, 40, 1e3f}).requireGrad();
    NDArray one = NDArray.ones(Shape.of(), DType.FLOAT32);
    Rng.seed(2);
    float[] unrecorded = Rng.gamma(a, one).toFloatArray();
    Rng.seed(2);
    try (var _ = Autograd.record()) {
      NDArray gamma = Rng.gamma(a, one);
      assertThat(gamma.toFloatArray()).isEqualTo(unrecorded);
      gamma.add(Rng.beta(a, a)).add(Rng.dirichlet(a).log()).sum().backward();
      Rng.truncatedNormal(one, one, far, far.add(1)).sum().backward();
    }
    assertThat(Arrays.stream(a.grad().toDoubleArray())).allMatch(Double::isFinite);
    // Far from the mean, a value moves with its bounds.
    assertThat(far.grad().toDoubleArray())
        .containsExactly(new double[] {1, 1, 1, 1, 1}, within(0.2));
  }
}
