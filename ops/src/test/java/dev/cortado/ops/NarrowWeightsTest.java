package dev.cortado.ops;

import static dev.cortado.DType.BFLOAT16;
import static dev.cortado.DType.FLOAT16;
import static dev.cortado.DType.FLOAT32;
import static dev.cortado.DType.FLOAT64;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.internal.cpu.emit.VectorSupport;
import dev.cortado.internal.cpu.loop.Workers;
import dev.cortado.ops.internal.quantized.QuantizedWeight;
import dev.cortado.ops.internal.quantized.Quantizer;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Products with quantized and 16-bit weights, and the rounding that makes the former. */
class NarrowWeightsTest {
  @BeforeEach
  void seed() {
    Rng.seed(1);
  }

  private static double error(NDArray actual, NDArray expected) {
    return actual.to(FLOAT64).sub(expected).abs().max().item() / expected.abs().max().item();
  }

  private static NDArray inFloat64(NDArray x, NDArray weight, NDArray bias) {
    return x.to(FLOAT64).unsqueeze(1).mul(weight.to(FLOAT64)).sum(2).add(bias.to(FLOAT64));
  }

  @Test
  void productsOfAnyShapeMatchFloat64() {
    SplittableRandom random = new SplittableRandom(2);
    for (int trial = 0; trial < 24; trial++) {
      try (var _ = Scope.open()) {
        // Each size in turn is large enough for several blocks.
        long rows = trial == 0 ? 800 : random.nextInt(1, 10);
        long inputs =
            trial == 0 ? 9 : trial == 1 ? 1024 : random.nextInt(1, trial % 3 == 0 ? 700 : 70);
        long outputs = random.nextInt(1, trial % 3 == 2 ? 300 : 30);
        DType type = List.of(FLOAT32, FLOAT32, FLOAT32, FLOAT16, BFLOAT16).get(trial % 5);
        QuantizedWeight weight =
            Quantizer.quantize(
                Rng.normal(outputs, inputs), trial % 2 == 0 ? 8 : 4, 64 << random.nextInt(4));
        NDArray x = Rng.normal(rows, inputs).to(type);
        NDArray bias = Rng.normal(outputs).to(type);
        NDArray expected = inFloat64(x, weight.values(FLOAT64), bias);
        assertThat(error(Functional.linear(x, weight.standIn(type), bias), expected))
            .as("%s times %s", x.shape(), weight.codes().shape())
            .isLessThan(type == FLOAT32 ? 2e-6 : type == FLOAT16 ? 0x1p-11 : 0x1p-8);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {8, 4})
  void inputsAtTheEndsOfTheRangeKeepTheirPrecision(int bits) {
    QuantizedWeight weight = Quantizer.quantize(Rng.normal(33, 70).div(8), bits, 64);
    NDArray values = weight.values(FLOAT64);
    for (double scale : new double[] {1e-36, 1e-23, 1e23, 1e37}) {
      NDArray x = Rng.normal(2, 70).mul(scale);
      NDArray expected = inFloat64(x, values, NDArray.zeros(33));
      assertThat(error(Functional.linear(x, weight.standIn(FLOAT32)), expected)).isLessThan(2e-6);
    }
    NDArray x = NDArray.zeros(70);
    x.get(3).fill(Double.POSITIVE_INFINITY);
    assertThat(Functional.linear(x, weight.standIn(FLOAT32)).toFloatArray())
        .isEqualTo(values.select(1, 3).mul(Double.POSITIVE_INFINITY).to(FLOAT32).toFloatArray());
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 20})
  void largeRowsDoNotCoarsenSmallOnes(int large) {
    NDArray weight = Rng.uniform(Shape.of(40, 128), -1, 1, FLOAT32);
    weight.slice(0, 0, large).mulInPlace(1000);
    NDArray errors = Quantizer.quantize(weight, 8, 64).values(FLOAT32).sub(weight).abs();
    assertThat(errors.slice(0, large, 40).max().item()).isLessThan(1.01 / 255);
    assertThat(errors.max().item()).isLessThan(1010.0 / 255);
  }

  @Tag("slow")
  @ParameterizedTest
  @ValueSource(ints = {1, 7})
  void threadsAndVectorWidthsChangeNoBit(int rows) {
    NDArray x = Rng.normal(rows, 320);
    NDArray weight = Rng.normal(70, 320);
    NDArray codes = Quantizer.quantize(weight, 4, 64).standIn(FLOAT32);
    Supplier<float[]> results =
        () ->
            Functional.linear(x, codes)
                .add(Functional.linear(x.get(0).to(FLOAT16), weight.to(FLOAT16)))
                .toFloatArray();
    float[] expected = results.get();
    int threads = Workers.threads();
    try {
      Workers.setThreads(3);
      VectorSupport.setBits(Math.min(128, VectorSupport.bits()));
      assertThat(results.get()).isEqualTo(expected);
    } finally {
      Workers.setThreads(threads);
      VectorSupport.setEnabled(true);
    }
  }

  @Test
  void everyKindOfFloat16IsWidenedExactly() {
    // Both signs and every exponent, with the least, a middling and the greatest fraction.
    int[] fractions = {0, 1, 0x155, 0x3FF};
    float[] values = new float[64 * fractions.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = Float.float16ToFloat((short) (((i / 4) << 10) + fractions[i % 4]));
    }
    for (int column : new int[] {4, 27}) {
      NDArray weight = NDArray.zeros(Shape.of(values.length, 32), FLOAT16);
      weight.select(1, column).assign(NDArray.of(values));
      float[] products =
          Functional.linear(NDArray.ones(32).to(FLOAT16), weight).to(FLOAT32).toFloatArray();
      for (int i = 0; i < values.length; i++) {
        assertThat(Float.valueOf(products[i])).isEqualTo(Float.valueOf(values[i] + 0f));
      }
    }
  }

  @Test
  void halfProductsAreRoundedOnce() {
    for (DType type : List.of(FLOAT16, BFLOAT16)) {
      NDArray x = Rng.normal(160, 3).to(type).transpose();
      NDArray weight = Rng.normal(150, 170).to(type).slice(1, 3, 163);
      NDArray bias = Rng.normal(150).to(type);
      NDArray exact = inFloat64(x, weight, bias);
      NDArray excess =
          Functional.linear(x, weight, bias)
              .to(FLOAT64)
              .sub(exact)
              .abs()
              .sub(exact.abs().mul(type == FLOAT16 ? 0x1p-11 : 0x1p-8));
      assertThat(excess.max().item()).isLessThan(1e-5);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {8, 4})
  void aNearlyConstantColumnKeepsItsDetailAndASparseOneHarmsNoOther(int bits) {
    NDArray weight = Rng.uniform(Shape.of(100, 128), -1, 1, FLOAT32);
    weight.select(1, 5).mulInPlace(1e-3).addInPlace(3);
    weight.select(1, 70).fill(0);
    weight.get(9, 70).fill(1);
    NDArray errors = Quantizer.quantize(weight, bits, 64).values(FLOAT32).sub(weight).abs();
    // Half a step of the range is the least that any rounding could promise.
    double halfStep = 1.0 / ((1 << bits) - 1);
    assertThat(errors.max().item()).isLessThan(2 * halfStep);
    assertThat(errors.square().mean().sqrt().item()).isLessThan(1.1 * halfStep / Math.sqrt(3));
    assertThat(errors.select(1, 5).max().item()).isLessThan(2e-3 * halfStep);

    NDArray constant = NDArray.full(Shape.of(3, 5), 0.25, FLOAT32);
    assertThat(Quantizer.quantize(constant, bits, 64).values(FLOAT32).toFloatArray())
        .containsOnly(0.25f);
  }
}
