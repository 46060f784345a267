package dev.cortado.autograd;

import static dev.cortado.autograd.Autograd.gradient;
import static dev.cortado.autograd.Fixtures.assertGradient;
import static dev.cortado.autograd.Fixtures.leaf;
import static dev.cortado.autograd.Fixtures.recorded;
import static dev.cortado.autograd.Fixtures.refuses;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.DoubleRange;
import org.junit.jupiter.api.Test;

/** Gradients as values, and their own derivatives. */
class HigherDerivativesTest {
  @Test
  void valuesLeaveOwnGradientsAloneAndAreZeroWhereNothingDepends() {
    NDArray x = leaf(1, 2);
    NDArray unused = leaf(5);
    NDArray y = recorded(() -> x.mul(x).sum());
    List<NDArray> gradients = Autograd.gradients(y, List.of(x, unused, x));
    assertThat(gradients.stream().map(NDArray::toFloatArray))
        .containsExactly(new float[] {2, 4}, new float[] {0}, new float[] {2, 4});
    assertThat(gradients).noneMatch(NDArray::requiresGrad);
    assertThat(x.hasGrad()).isFalse();
    refuses(() -> gradient(y, x), "spent the tape");
  }

  @Test
  void anIntermediateResultHasAGradientAndPassesItOn() {
    NDArray x = leaf(3);
    NDArray h = recorded(() -> x.mul(2));
    NDArray y = recorded(() -> h.mul(h).add(x).sum());
    assertThat(Autograd.gradients(y, List.of(h, x, y)).stream().map(NDArray::item))
        .containsExactly(12.0, 25.0, 1.0);
  }

  @Test
  void aPolynomialIsDifferentiatedDownToZero() {
    NDArray x = leaf(2);
    try (var _ = Autograd.record()) {
      NDArray derivative = x.mul(x).mul(x).mul(x);
      for (double expected : new double[] {32, 48, 48, 24, 0, 0}) {
        derivative = gradient(derivative, x);
        assertThat(derivative.item()).isEqualTo(expected);
      }
    }
  }

  @Property(tries = 20, seed = "1")
  void theThirdDerivativeOfTanhHasItsClosedForm(@ForAll @DoubleRange(min = -3, max = 3) double at) {
    NDArray x = NDArray.of(new double[] {at}).requireGrad();
    double t = Math.tanh(at);
    assertThat(recorded(() -> gradient(gradient(gradient(x.tanh(), x), x), x)).item())
        .isCloseTo((1 - t * t) * (6 * t * t - 2), within(1e-12));
  }

  @Test
  void aGradientPenaltyTrainsTheWeights() {
    // The score x w has gradient w by x, so the penalty is (|w| - 1)^2.
    NDArray w = NDArray.of(new float[] {0, 4}, 2, 1).requireGrad();
    NDArray x = NDArray.ones(1, 2).requireGrad();
    recorded(() -> gradient(x.matmul(w).sum(), x).norm().sub(1).pow(2)).backward();
    assertGradient(w, 0, 6);
  }

  @Test
  void aHessianVectorProductOfAQuadraticFormInEachFloatType() {
    for (DType type : DType.all().stream().filter(DType::isFloat).toList()) {
      NDArray a = NDArray.of(new float[] {1, 2, 3, 4}, 2, 2).to(type);
      NDArray v = NDArray.of(new float[] {1, -2}, 2, 1).to(type);
      NDArray x = NDArray.ones(2, 1).to(type).requireGrad();
      NDArray slope = recorded(() -> gradient(x.mul(a.matmul(x)).sum(), x).mul(v).sum());
      NDArray product = gradient(slope, x);
      assertThat(product.dtype()).isEqualTo(type);
      assertThat(product.toFloatArray()).containsExactly(-8, -11);
    }
  }

  @Test
  void aTrackedSeedGivesAJacobianVectorProduct() {
    NDArray x = leaf(1, 2);
    NDArray seed = leaf(0, 0);
    NDArray y = recorded(() -> x.mul(x));
    NDArray pulled = Backward.of(y).seed(seed).createGraph().gradients(List.of(x)).getFirst();
    Backward.of(pulled).seed(NDArray.of(new float[] {10, 100})).only(List.of(seed)).run();
    assertGradient(seed, 20, 400);
  }

  @Test
  void aGradientKeptFromItsScopeCanStillBeDifferentiated() {
    NDArray x = leaf(0);
    NDArray first;
    try (Scope scope = Scope.open()) {
      first = scope.keep(recorded(() -> gradient(x.mul(3).exp(), x)));
    }
    assertThat(gradient(first, x).item()).isEqualTo(9);
  }

  @Test
  void aPenaltyLoopGivesItsMemoryBack() {
    Memory memory = Memory.of(Device.cpu());
    NDArray x = NDArray.ones(256).requireGrad();
    memory.trim();
    long before = memory.liveBytes();
    for (int step = 0; step < 20; step++) {
      try (var _ = Scope.open();
          var _ = Autograd.record()) {
        NDArray loss = x.mul(x).tanh().sum();
        loss.add(gradient(loss, x).pow(2).sum()).backward();
        x.clearGrad();
      }
      assertThat(memory.liveBytes()).isEqualTo(before);
    }
  }

  @Test
  void mistakesAreExplained() {
    NDArray x = leaf(1, 2);
    NDArray y = recorded(() -> x.mul(x));
    refuses(() -> gradient(y, x), "shape (2)", "expected one value");
    refuses(() -> gradient(x.sum(), x), "not recorded");
    refuses(() -> gradient(recorded(y::sum), NDArray.ones(3)), "not on the tape");
    refuses(() -> gradient(null, x), "the result is null");
    refuses(() -> gradient(y, null), "arrays[0] is null");
    refuses(() -> Backward.of(y).createGraph().run(), "expected gradients()");
  }
}
