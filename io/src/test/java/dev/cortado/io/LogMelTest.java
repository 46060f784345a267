package dev.cortado.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.io.internal.audio.PowerSpectrum;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LogMelTest {
  private static final LogMel DEFAULT = LogMel.builder(16_000).build();

  private final Map<String, NDArray> torch =
      ArrayFiles.read(Fixtures.resource("log-mel.safetensors"));
  private final NDArray sound = torch.get("sound");

  private void assertMatchesTorch(String name, NDArray features) {
    assertThat(features.dtype()).isSameAs(DType.FLOAT32);
    assertThat(features.shape()).isEqualTo(torch.get(name).shape());
    assertThat(features.toFloatArray())
        .containsExactly(torch.get(name).toFloatArray(), within(2e-6f));
  }

  @Test
  void matchesTorchStft() {
    assertMatchesTorch("default", DEFAULT.apply(sound));
    LogMel.Builder telephone = LogMel.builder(8000).bands(23).rangeHertz(300, 3400);
    assertMatchesTorch(
        "telephone", telephone.windowMillis(32).hopMillis(12.5).build().apply(sound));
  }

  @Test
  void soundShorterThanAWindowIsPadded() {
    assertMatchesTorch("short", DEFAULT.apply(sound.slice(0, 0, 300)));
  }

  @Test
  void narrowBandsGetALongerTransform() {
    assertMatchesTorch("narrow", LogMel.builder(16_000).bands(128).build().apply(sound));
  }

  @ParameterizedTest
  @ValueSource(ints = {80, 128})
  void matchesWhispersFeatureExtractor(int bands) {
    Map<String, NDArray> whisper = ArrayFiles.read(Fixtures.resource("whisper-mel.safetensors"));
    NDArray expected = whisper.get("bands" + bands);
    NDArray input = whisper.get("sound");
    for (NDArray mono : List.of(input, input.copy().requireGrad())) {
      NDArray features = LogMel.whisper(bands).apply(mono);
      assertThat(features.shape()).isEqualTo(expected.shape());
      assertThat(features.toFloatArray()).containsExactly(expected.toFloatArray(), within(2e-5f));
    }
  }

  @Property(tries = 60, seed = "2")
  void theOperatorsAndAnyChunksGiveTheSameFeaturesWithAnyOptions(@ForAll long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    int window = random.nextInt(8, 30);
    LogMel.Builder builder = LogMel.builder(4000).bands(2).windowMillis(window / 4.0);
    builder.hopMillis(random.nextInt(1, 40) / 4.0).fftSize(window + random.nextInt(9));
    builder.centered(random.nextBoolean()).slaneyScale(random.nextBoolean());
    builder.slaneyNormalization(random.nextBoolean());
    LogMel logMel = (random.nextBoolean() ? builder.decibels(1e-3) : builder).build();
    NDArray noise =
        NDArray.of(random.doubles(random.nextInt(80), -1, 1).toArray()).to(DType.FLOAT32);
    NDArray expected = logMel.apply(noise);

    NDArray tracked = logMel.apply(noise.copy().requireGrad());
    assertThat(tracked.shape()).isEqualTo(expected.shape());
    assertThat(tracked.toFloatArray()).containsExactly(expected.toFloatArray(), within(1e-5f));

    LogMel.Stream stream = logMel.stream();
    List<NDArray> pieces = new ArrayList<>();
    for (int start = 0, end; start < noise.size(); start = end) {
      end = start + random.nextInt(20);
      pieces.add(stream.push(noise.slice(0, start, end)));
    }
    pieces.add(stream.finish());
    assertThat(NDArray.concat(pieces, 0).toFloatArray()).isEqualTo(expected.toFloatArray());
  }

  @Test
  void theOperatorsJoinTheBlocksOfALongRecording() {
    LogMel logMel = LogMel.builder(1000).bands(2).fftSize(1 << 16).hopMillis(1).build();
    NDArray noise = sound.slice(0, 0, 25 + 70);
    assertThat(logMel.apply(noise.copy().requireGrad()).toFloatArray())
        .containsExactly(logMel.apply(noise).toFloatArray(), within(1e-5f));
  }

  @Test
  void theGradientIsThatOfAGain() {
    // A gain g adds 20 log10(g) to every value, so the derivative by g at 1 is 20 / ln(10).
    LogMel logMel = LogMel.builder(16_000).centered(true).decibels(1e-30, 30).build();
    NDArray gain = NDArray.ones(1).requireGrad();
    try (var _ = Autograd.record()) {
      logMel.apply(sound.mul(gain)).mean().backward();
    }
    assertThat(gain.grad().item()).isCloseTo(20 / Math.log(10), within(1e-3));
  }

  @Test
  void takesAnyFloatView() {
    NDArray column = sound.to(DType.FLOAT64).reshape(-1, 1).mul(NDArray.ones(2)).select(1, 1);
    assertMatchesTorch("default", DEFAULT.apply(column));
  }

  @ParameterizedTest
  @CsvSource({"0, 0", "1, 1", "400, 1", "559, 1", "560, 2", "16000, 98"})
  void silenceGivesTheFloorInEveryFrame(int samples, int frames) {
    NDArray features = DEFAULT.apply(NDArray.zeros(samples));
    assertThat(features.shape()).isEqualTo(Shape.of(frames, 40));
    for (float value : features.toFloatArray()) {
      assertThat(value).isEqualTo((float) Math.log(1e-8));
    }
  }

  @Test
  void aFrameOfALongRecordingDependsOnItsOwnSamplesAlone() {
    NDArray noise = NDArray.of(new SplittableRandom(1).doubles(600_000, -1, 1).toArray());
    NDArray whole = DEFAULT.apply(noise);
    NDArray tail = DEFAULT.apply(noise.slice(0, 1000 * 160, noise.size()));
    assertThat(tail.toFloatArray()).isEqualTo(whole.slice(0, 1000, whole.size(0)).toFloatArray());
  }

  @Property(tries = 30, seed = "1")
  void theSpectrumIsThatOfTheDefinition(
      @ForAll @IntRange(min = 4, max = 512) int size, @ForAll long seed) {
    double[] signal = new SplittableRandom(seed).doubles(size, -1, 1).toArray();
    double[] power = new double[size / 2 + 1];
    new PowerSpectrum(size).compute(signal, power);
    for (int k = 0; k < power.length; k++) {
      double real = 0;
      double imaginary = 0;
      for (int i = 0; i < size; i++) {
        real += signal[i] * Math.cos(2 * Math.PI * k * i / size);
        imaginary += signal[i] * Math.sin(2 * Math.PI * k * i / size);
      }
      assertThat(power[k]).isCloseTo(real * real + imaginary * imaginary, within(1e-9));
    }
  }

  @Test
  void badInputIsExplained() {
    assertRefused("shape (5, 2)", () -> DEFAULT.apply(NDArray.zeros(5, 2)));
    assertRefused("got int64", () -> DEFAULT.apply(NDArray.arange(500)));
    assertRefused("sample rate 0", () -> LogMel.builder(0));
    assertRefused("0 bands", () -> LogMel.builder(8000).bands(0));
    assertRefused("4001.0 Hz", () -> LogMel.builder(8000).rangeHertz(0, 4001));
    assertRefused("hop of 0.01 ms", () -> LogMel.builder(8000).hopMillis(0.01).build());
    assertRefused("window of NaN", () -> LogMel.builder(8000).windowMillis(Double.NaN).build());
    assertRefused("FFT size 4099", () -> LogMel.builder(8000).fftSize(4099));
    assertRefused("window of 200", () -> LogMel.builder(8000).fftSize(128).build());
    assertRefused("FFT size of 200", () -> LogMel.builder(8000).fftSize(200).bands(128).build());
    assertRefused("range of 80.0 decibels", () -> LogMel.whisper(80).stream());
    assertRefused("too narrow", () -> LogMel.builder(8000).bands(4000).build());
  }

  private static void assertRefused(String cause, ThrowingCallable call) {
    assertThatThrownBy(call)
        .isInstanceOf(CortadoException.class)
        .hasMessageContainingAll("LogMel", cause);
  }
}
