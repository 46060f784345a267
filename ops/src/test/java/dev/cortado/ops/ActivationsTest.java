package dev.cortado.ops;

import static java.lang.Double.NEGATIVE_INFINITY;
import static java.lang.Double.NaN;
import static java.lang.Double.POSITIVE_INFINITY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class ActivationsTest {
  private record Limits(UnaryOperator<NDArray> function, double below, double above) {}

  private static final List<Limits> ALL =
      List.of(
          new Limits(Activations::leakyRelu, NEGATIVE_INFINITY, POSITIVE_INFINITY),
          new Limits(Activations::relu6, 0, 6),
          new Limits(Activations::elu, -1, POSITIVE_INFINITY),
          new Limits(x -> Activations.celu(x, 2), -2, POSITIVE_INFINITY),
          new Limits(Activations::selu, -1.7580993, POSITIVE_INFINITY),
          new Limits(Activations::gelu, 0, POSITIVE_INFINITY),
          new Limits(Activations::geluTanh, 0, POSITIVE_INFINITY),
          new Limits(Activations::silu, 0, POSITIVE_INFINITY),
          new Limits(Activations::mish, 0, POSITIVE_INFINITY),
          new Limits(Activations::softplus, 0, POSITIVE_INFINITY),
          new Limits(Activations::softsign, -1, 1),
          new Limits(Activations::hardSigmoid, 0, 1),
          new Limits(Activations::hardSwish, 0, POSITIVE_INFINITY),
          new Limits(Activations::hardTanh, -1, 1),
          new Limits(Activations::logSigmoid, NEGATIVE_INFINITY, 0));

  @Test
  void infinitiesGiveTheLimitsWithFiniteGradientsAndNaNStays() {
    for (Limits each : ALL) {
      NDArray x = NDArray.of(new double[] {NEGATIVE_INFINITY, POSITIVE_INFINITY, NaN}, 3, 1);
      x = x.broadcastTo(Shape.of(3, 19)).to(DType.FLOAT32).copy().requireGrad();
      try (var _ = Autograd.record()) {
        NDArray y = each.function.apply(x);
        assertThat(y.get(0).toDoubleArray()).containsOnly(new double[] {each.below}, within(1e-6));
        assertThat(y.get(1).toDoubleArray()).containsOnly(new double[] {each.above}, within(1e-6));
        assertThat(y.get(2).isNaN().all().item()).isOne();
        y.sum().backward();
      }
      assertThat(x.grad().slice(0, 0, 2).isFinite().all().item()).isOne();
    }
  }

  @Test
  void float32GeluKeepsItsDigitsInTheNegativeTail() {
    double[] x = IntStream.range(-12 * 256, 6 * 256).mapToDouble(i -> (i + 0.5) / 256).toArray();
    NDArray wide = NDArray.of(x);
    double[] exact = wide.mul(-Math.sqrt(0.5)).erfc().mul(wide).div(2).toDoubleArray();
    double[] y = Activations.gelu(wide.to(DType.FLOAT32)).toDoubleArray();
    for (int i = 0; i < x.length; i++) {
      assertThat(Math.abs(y[i] - exact[i]) / Math.ulp((float) exact[i])).isLessThan(8);
    }
  }

  @Test
  void preluKeepsTheTypeOfItsInput() {
    NDArray x = NDArray.of(new float[] {-4, -4}, 1, 2).to(DType.FLOAT16);
    NDArray y = Activations.prelu(x, NDArray.of(new float[] {0.25f, 0.5f}));
    assertThat(y.dtype()).isEqualTo(DType.FLOAT16);
    assertThat(y.toDoubleArray()).containsExactly(-1, -2);
  }

  @Test
  void badArgumentsAreNamed() {
    NDArray x = NDArray.ones(2, 3);
    assertRefused(() -> Activations.leakyRelu(x, NaN), "leaky_relu: the slope is NaN");
    assertRefused(() -> Activations.elu(x, POSITIVE_INFINITY), "elu: alpha is Infinity");
    assertRefused(() -> Activations.celu(x, 0), "celu: alpha is 0.0");
    assertRefused(() -> Activations.softplus(x, -1), "softplus: beta is -1.0");
    assertRefused(() -> Activations.hardTanh(x, 2, 1), "hard_tanh: low is 2.0");
    assertRefused(() -> Activations.prelu(x, NDArray.ones(2)), "prelu: the shape of the weight");
    assertRefused(() -> Activations.glu(x, 1), "glu: axis 1 of shape (2, 3)");
    assertRefused(() -> Activations.glu(x, 2), "glu: ");
    assertRefused(() -> Activations.elu(null), "elu: x is null");
  }

  static void assertRefused(ThrowingCallable call, String start) {
    assertThatThrownBy(call)
        .isInstanceOf(CortadoException.class)
        .hasMessageStartingWith(start)
        .hasMessageContaining("expected");
  }
}
