package dev.cortado.ops;

import static dev.cortado.DType.FLOAT16;
import static dev.cortado.DType.FLOAT32;
import static dev.cortado.DType.FLOAT64;
import static dev.cortado.DType.INT32;
import static dev.cortado.DType.INT64;
import static dev.cortado.ops.RngTest.assertFits;
import static dev.cortado.ops.RngTest.normalCumulative;
import static java.lang.Double.NaN;
import static java.lang.Double.POSITIVE_INFINITY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.CortadoException;
import dev.cortado.Cpu;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleFunction;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What SamplerReferenceTest's fits to SciPy leave out. */
class SamplersTest {
  private static final String FLOATS = "dev.cortado.ops.RngTest#floats";
  private static final Shape FEW = Shape.of(64);
  private static final Shape MANY = Shape.of(3000);

  @BeforeEach
  void seed() {
    Rng.seed(1);
  }

  private static NDArray vector(double... values) {
    return NDArray.of(values);
  }

  private static NDArray number(double value) {
    return vector(value).reshape();
  }

  @Test
  void wholeSamplesFitClosedFormsByKolmogorovSmirnov() {
    assertFits(Rng.exponential(MANY, 2, FLOAT32), x -> -Math.expm1(-2 * x));
    assertFits(Rng.gamma(MANY, 2, 1, FLOAT32), x -> 1 - (1 + x) * Math.exp(-x));
    assertFits(Rng.gamma(MANY, 0.5, 0.5, FLOAT64), x -> 2 * normalCumulative(Math.sqrt(x)) - 1);
    assertFits(Rng.beta(MANY, 0.05, 1, FLOAT64), x -> Math.pow(x, 0.05));
    assertFits(
        Rng.truncatedNormal(MANY, 0, 1, 0, POSITIVE_INFINITY, FLOAT32),
        x -> 2 * normalCumulative(x) - 1);
    assertFits(
        Rng.truncatedNormal(MANY, 0, 1, 1e5, 2e5, FLOAT64), x -> -Math.expm1(-1e5 * (x - 1e5)));
    assertFits(Rng.truncatedNormal(MANY, 0, 1e30, 1, 2, FLOAT64), x -> x - 1);
  }

  @Test
  void hugeParametersGiveTheNormalLimit() {
    for (NDArray sample :
        List.of(
            Rng.poisson(MANY, 1e18, FLOAT64).sub(1e18).div(1e9),
            Rng.gamma(MANY, 1e18, 1, FLOAT64).sub(1e18).div(1e9),
            Rng.binomial(MANY, 4_000_000_000_000_000L, 0.5, FLOAT64)
                .sub(2e15)
                .div(Math.sqrt(1e15)))) {
      assertFits(sample, RngTest::normalCumulative);
    }
    assertThat(Rng.poisson(FEW, 1e300, FLOAT64).toDoubleArray()).containsOnly(1e300);
  }

  @Test
  void eachElementFollowsItsOwnParameters() {
    Rng.seed(2);
    NDArray mixed = Rng.binomial(NDArray.of(new long[] {5, 1000}, 2, 1), vector(0, 0.25, 0.75, 1));
    for (int i = 0; i < mixed.size(); i++) {
      Rng.seed(2);
      NDArray same =
          Rng.binomial(
              Shape.of(2, 4), i < 4 ? 5 : 1000, new double[] {0, 0.25, 0.75, 1}[i % 4], FLOAT64);
      assertThat(mixed.toDoubleArray()[i]).isEqualTo(same.toDoubleArray()[i]);
    }
  }

  @Test
  void valuesDependOnNeitherTheThreadsNorTheLength() {
    List<Function<Shape, NDArray>> samplers =
        List.of(
            shape -> Rng.negativeBinomial(shape, 3, 0.2, FLOAT64),
            shape -> Rng.truncatedNormal(shape, 0, 1, -1, 2, FLOAT64),
            shape -> Rng.integer(shape, 0, 1000, INT64),
            shape -> Rng.categorical(vector(1, 2, 3), shape.size(), true));
    Shape twoTiles = Shape.of(8300);
    int threads = Cpu.threads();
    try {
      for (Function<Shape, NDArray> sampler : samplers) {
        double[] serial = drawWith(1, sampler, twoTiles);
        assertThat(drawWith(3, sampler, twoTiles)).isEqualTo(serial);
        // Three values are too few for a vector of four.
        assertThat(drawWith(1, sampler, Shape.of(3))).isEqualTo(Arrays.copyOf(serial, 3));
      }
    } finally {
      Cpu.setThreads(threads);
    }
  }

  private static double[] drawWith(int threads, Function<Shape, NDArray> sampler, Shape shape) {
    Cpu.setThreads(threads);
    Rng.seed(3);
    double[] values = sampler.apply(shape).toDoubleArray();
    assertThat(Rng.generator().position()).isEqualTo(1);
    return values;
  }

  @ParameterizedTest
  @MethodSource(FLOATS)
  void arraysAndNumbersGiveTheSameUniformAndNormalValues(DType type) {
    List<NDArray> fromNumbers =
        List.of(Rng.uniform(MANY, 1, 3, type), Rng.normal(MANY, 1, 3, type));
    Rng.seed(1);
    NDArray ones = NDArray.ones(MANY, type);
    NDArray uniform = Rng.uniform(ones, NDArray.scalar(3.0));
    assertThat(uniform.max().item()).isLessThan(3);
    assertThat(uniform.toByteBuffer()).isEqualTo(fromNumbers.get(0).toByteBuffer());
    assertThat(Rng.normal(ones, NDArray.scalar(3.0)).toByteBuffer())
        .isEqualTo(fromNumbers.get(1).toByteBuffer());
  }

  @Test
  void gradientsReachOnlyTheReparameterisedSamplers() {
    NDArray mean = vector(1, -2).requireGrad();
    NDArray scale = vector(2, 4).requireGrad();
    try (var _ = Autograd.record()) {
      NDArray drawn = Rng.normal(mean, scale);
      drawn.sum().backward();
      assertThat(mean.grad().toDoubleArray()).containsExactly(1, 1);
      assertThat(scale.grad().toDoubleArray())
          .containsExactly(drawn.sub(mean).div(scale).toDoubleArray(), within(1e-14));
      assertThat(List.of(Rng.uniform(mean, scale), Rng.exponential(scale), Rng.gamma(scale, scale)))
          .allMatch(NDArray::requiresGrad);
      assertThat(Rng.poisson(scale).requiresGrad()).isFalse();
    }
  }

  @ParameterizedTest
  @MethodSource(FLOATS)
  void tinyConcentrationsStayInsideTheSupport(DType type) {
    for (int size : new int[] {2, 3, 17}) {
      NDArray alpha = NDArray.full(Shape.of(64, size), 1e-4, type);
      NDArray vectors = Rng.dirichlet(alpha);
      assertThat(vectors.dtype()).isEqualTo(type);
      assertThat(vectors.min().item()).isPositive();
      double rounding = type.bytes() == 2 ? 0x1p-8 : 1e-7;
      assertThat(vectors.to(FLOAT64).sum(1).sub(1).abs().max().item()).isLessThan(rounding);
    }
    assertThat(Rng.gamma(FEW, 1e-4, 1, type).min().item()).isPositive();
    NDArray shares = Rng.beta(FEW, Double.MIN_VALUE, Double.MIN_VALUE, type);
    assertThat(shares.min().item()).isPositive().isLessThan(1e-7);
    assertThat(shares.max().item()).isLessThan(1).isGreaterThan(0.99);
  }

  @Test
  void certainOutcomesAreCertain() {
    for (NDArray zeros :
        List.of(
            Rng.poisson(FEW, 0, FLOAT16),
            Rng.bernoulli(FEW, 0, FLOAT32),
            Rng.bernoulli(FEW, 1, FLOAT32).sub(1),
            Rng.binomial(FEW, 0, 0.5, FLOAT32),
            Rng.binomial(FEW, 1000, 0, FLOAT32),
            Rng.binomial(FEW, 1000, 1, FLOAT32).sub(1000),
            Rng.negativeBinomial(FEW, 2, 1, FLOAT32),
            Rng.generalizedNegativeBinomial(FEW, 0, 2, FLOAT32),
            Rng.truncatedNormal(FEW, 0, 1e-300, 1, 2, FLOAT64).sub(1),
            Rng.integer(FEW, Long.MAX_VALUE - 1, Long.MAX_VALUE, INT64).sub(Long.MAX_VALUE - 1))) {
      assertThat(zeros.toDoubleArray()).hasSize(64).containsOnly(0);
    }
  }

  @Test
  void integersFillTheirRangeToTheLastBit() {
    NDArray wide = Rng.integer(MANY, Long.MIN_VALUE, Long.MAX_VALUE, INT64);
    assertFits(wide, x -> x / 0x1p64 + 0.5);
    assertThat(Arrays.stream(wide.toLongArray()).map(x -> x & 255).distinct()).hasSize(256);
    NDArray bytes = Rng.integer(MANY, 0, 256, DType.UINT8);
    assertThat(Arrays.stream(bytes.toIntArray()).distinct()).hasSize(256);
    NDArray each = Rng.integer(NDArray.of(new int[] {-5, 7}), NDArray.of(new int[] {-4, 8}));
    assertThat(each.dtype()).isEqualTo(INT32);
    assertThat(each.toIntArray()).containsExactly(-5, 7);
  }

  @Test
  void aBadParameterIsAnErrorThatQuotesIt() {
    Map<String, DoubleFunction<NDArray>> calls =
        Map.of(
            "gamma", v -> Rng.gamma(FEW, v, 1, FLOAT32),
            "poisson", v -> Rng.poisson(vector(1, 2, v)),
            "beta", v -> Rng.beta(vector(1), vector(1, v)),
            "dirichlet", v -> Rng.dirichlet(vector(v, 1)),
            "exponential", v -> Rng.exponential(Shape.of(0), v, FLOAT32),
            "bernoulli", v -> Rng.bernoulli(number(v)),
            "binomial", v -> Rng.binomial(vector(v), vector(0.5)),
            "negative_binomial", v -> Rng.negativeBinomial(vector(1), vector(v)),
            "generalized_negative_binomial",
                v -> Rng.generalizedNegativeBinomial(vector(1), vector(v)),
            "normal_around", v -> Rng.normal(vector(0), vector(v)));
    calls.forEach(
        (name, call) -> {
          for (double bad : new double[] {-1, NaN, POSITIVE_INFINITY}) {
            assertThatThrownBy(() -> call.apply(bad))
                .isInstanceOf(CortadoException.class)
                .hasMessageStartingWith(name + ": got " + bad + " for ")
                .hasMessageContaining("expected");
          }
        });
    assertThatThrownBy(() -> Rng.gamma(FEW, 0, 1, FLOAT32))
        .hasMessage("gamma: got 0.0 for concentration; expected finite values above 0");
    assertThatThrownBy(() -> Rng.binomial(vector(2.5), vector(0.5))).hasMessageContaining("whole");
  }

  @Test
  void badBoundsShapesAndTypesAreErrors() {
    assertThatThrownBy(() -> Rng.uniform(vector(0, 3), vector(2)))
        .hasMessageContaining("got 3.0 and 2.0 for low and high");
    assertThatThrownBy(() -> Rng.truncatedNormal(FEW, 0, 1, 2, 2, FLOAT32))
        .hasMessageContaining("low below high");
    assertThatThrownBy(() -> Rng.integer(FEW, 4, 4, INT32)).hasMessageContaining("got 4 and 4");
    assertThatThrownBy(() -> Rng.integer(FEW, 0, 129, DType.INT8))
        .hasMessageContaining("fits in int8");
    assertThatThrownBy(() -> Rng.integer(FEW, 0, 9, FLOAT32)).hasMessageContaining("integer type");
    assertThatThrownBy(() -> Rng.integer(vector(0), vector(2))).hasMessageContaining("float64");
    assertThatThrownBy(() -> Rng.poisson(FEW, 1, INT32)).hasMessageContaining("float type");
    assertThatThrownBy(() -> Rng.beta(vector(1, 2), vector(1, 2, 3)))
        .hasMessageStartingWith("beta: shapes");
    assertThatThrownBy(() -> Rng.dirichlet(number(1))).hasMessageContaining("(..., K)");
    assertThatThrownBy(() -> Rng.poisson(null)).isInstanceOf(CortadoException.class);
    assertThatThrownBy(() -> Rng.poisson(null, 1, FLOAT32)).isInstanceOf(CortadoException.class);
  }
}
