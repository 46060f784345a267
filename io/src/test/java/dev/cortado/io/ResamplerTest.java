package dev.cortado.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.NDArray;
import dev.cortado.Shape;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ResamplerTest {
  /** A tenth of a second with a tone in each channel. */
  private static NDArray tones(int rate, double... hertz) {
    int frames = Math.ceilDiv(rate, 10);
    float[] values = new float[frames * hertz.length];
    for (int i = 0; i < values.length; i++) {
      int frame = i / hertz.length;
      values[i] = (float) Math.sin(2 * Math.PI * hertz[i % hertz.length] * frame / rate + 1);
    }
    return NDArray.of(values, frames, hertz.length);
  }

  /** Leaves out the ends, where the filter also hears the silence beyond. */
  private static double peakOfMiddle(NDArray samples) {
    return samples.slice(0, 200, samples.size(0) - 200).abs().max().item();
  }

  @ParameterizedTest
  @CsvSource({"44100, 16000", "48000, 16000", "8000, 16000", "16000, 22050", "16010, 16000"})
  void givesTheTonesAsIfSampledAtTheNewRate(int from, int to) {
    double top = 0.9 * Math.min(from, to) / 2;
    Audio audio = new Audio(tones(from, 0, 440, 0.97 * top, top), from).resample(to);
    assertThat(audio.sampleRate()).isEqualTo(to);
    assertThat(peakOfMiddle(audio.samples().sub(tones(to, 0, 440, 0.97 * top, top))))
        .isLessThan(1e-4);
  }

  @Test
  void removesWhatTheNewRateCannotHold() {
    Audio audio = new Audio(tones(44100, 8000, 8030, 8100, 9000, 22000), 44100);
    assertThat(peakOfMiddle(audio.resample(16000).samples())).isLessThan(1e-4);
  }

  @Test
  void aLongRecordingHasNoSeams() {
    float[] samples = new float[2 * 600_000];
    for (int i = 0; i < samples.length; i++) {
      samples[i] = (float) Math.sin(2 * Math.PI * (300 + 200 * (i % 2)) * (i >> 1) / 11_025);
    }
    float[] result =
        new Audio(NDArray.of(samples, 600_000, 2), 11_025).resample(8000).samples().toFloatArray();
    double worst = 0;
    for (int i = 400; i < result.length - 400; i++) {
      double expected = Math.sin(2 * Math.PI * (300 + 200 * (i % 2)) * (i >> 1) / 8000);
      worst = Math.max(worst, Math.abs(result[i] - expected));
    }
    assertThat(result).hasSize(2 * 435_375);
    assertThat(worst).isLessThan(1e-4);
  }

  @Test
  void takesAnyLengthAndRefusesAnAbsurdRate() {
    assertThat(new Audio(NDArray.zeros(0, 2), 8000).resample(16000).samples().shape())
        .isEqualTo(Shape.of(0, 2));
    Audio click = new Audio(NDArray.ones(1, 1), 44100);
    assertThat(click.resample(16000).samples().shape()).isEqualTo(Shape.of(1, 1));
    assertThat(click.resample(44100)).isSameAs(click);
    assertThatThrownBy(() -> click.resample(16)).hasMessageContainingAll("16 Hz", "44100 Hz");
    assertThatThrownBy(() -> click.resample(0)).hasMessageContaining("resample: got 0 Hz");
  }
}
