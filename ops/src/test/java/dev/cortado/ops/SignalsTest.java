package dev.cortado.ops;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SignalsTest {
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 400, 521, 1024, 1102, 2205, 4099, 65_536})
  void everySizeGivesTheSpectrumOfTheDefinition(int size) {
    SplittableRandom random = new SplittableRandom(size);
    double[] signal = random.doubles(size, -1, 1).toArray();
    NDArray spectrum = Signals.stft(NDArray.of(signal), NDArray.ones(size), size, 1, false);
    assertThat(spectrum.shape()).isEqualTo(Shape.of(size / 2 + 1, 1, 2));
    for (int bin : new int[] {0, size / 2, size / 3, random.nextInt(size / 2 + 1)}) {
      double[] expected = new double[2];
      for (int i = 0; i < size; i++) {
        expected[0] += signal[i] * Math.cos(2 * Math.PI * bin * i / size);
        expected[1] -= signal[i] * Math.sin(2 * Math.PI * bin * i / size);
      }
      assertThat(spectrum.get(bin).toDoubleArray()).containsExactly(expected, within(1e-7));
    }
  }

  /** Primes, a product of two, a prime's double and a power of two. */
  @ParameterizedTest
  @ValueSource(ints = {67, 521, 67 * 71, 2 * 1031, 8192})
  void aPureToneHasOneBinAndTheInverseRestoresIt(int size) {
    try (var _ = Scope.open()) {
      NDArray angles = NDArray.arange(size).to(DType.FLOAT64).mul(2 * Math.PI * 11 / size);
      NDArray tone = NDArray.stack(List.of(angles.cos(), angles.sin()), 1);
      NDArray expected = NDArray.zerosLike(tone);
      expected.get(11, 0).fill(size);
      assertThat(Signals.fft(tone).sub(expected).abs().max().item()).isLessThan(1e-9);
      assertThat(Signals.ifft(expected).sub(tone).abs().max().item()).isLessThan(1e-12);
    }
  }

  @Test
  void theHannWindowIsPeriodic() {
    assertThat(Signals.hannWindow(4, DType.FLOAT32).toFloatArray())
        .containsExactly(0, 0.5f, 1, 0.5f);
    assertThat(Signals.hannWindow(1, DType.FLOAT64).toDoubleArray()).containsExactly(1);
  }

  @Test
  void badInputIsExplained() {
    NDArray signal = NDArray.zeros(4);
    NDArray window = NDArray.ones(8);
    assertThatThrownBy(() -> Signals.stft(signal, window, 8, 2, true))
        .hasMessageContainingAll("stft", "5 samples or more");
    assertThatThrownBy(() -> Signals.stft(signal, window, 4, 2, true))
        .hasMessageContaining("window is (8)");
    assertThatThrownBy(() -> Signals.stft(signal, window, 8, 0, true))
        .hasMessageContaining("hop 0");
    assertThatThrownBy(() -> Signals.fft(signal)).hasMessageContaining("(..., n, 2)");
    assertThatThrownBy(() -> Signals.irfft(NDArray.zeros(3, 2), 1L << 40))
        .hasMessageContaining("expected 1 to");
  }
}
