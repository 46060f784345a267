package dev.cortado.ops;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SignalsTest {
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 400, 521, 1024, 1102, 2205, 65_536})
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
    assertThatThrownBy(() -> Signals.stft(signal, window, 4099, 2, true))
        .hasMessageContaining("two numbers up to 4096");
  }
}
