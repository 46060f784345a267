package dev.cortado.models.recognition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.io.Audio;
import dev.cortado.models.internal.speech.Sounds;
import dev.cortado.ops.Generator;
import dev.cortado.ops.Rng;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AugmentationTest {
  private static final int RATE = 8000;

  @BeforeEach
  void seed() {
    Rng.seed(1);
  }

  @Test
  void noneChangesNothing() {
    NDArray values = Rng.normal(7, 9);
    assertThat(SpecAugment.none().apply(values).toFloatArray()).isEqualTo(values.toFloatArray());
    assertThat(LineAugmentation.none().apply(values).toFloatArray())
        .isEqualTo(values.toFloatArray());
    assertThat(apply(SoundAugmentation.none(), tone(440))).isEqualTo(tone(440));
  }

  @Test
  void aRestoredGeneratorRepeatsTheChangesAndTheInputIsKept() {
    NDArray values = Rng.normal(30, 40);
    float[] before = values.toFloatArray();
    List<Supplier<float[]>> changes =
        List.of(
            () -> SpecAugment.standard().apply(values).toFloatArray(),
            () -> LineAugmentation.standard().apply(values).toFloatArray(),
            () -> apply(SoundAugmentation.standard(), before));
    for (Supplier<float[]> change : changes) {
      long position = Rng.generator().position();
      float[] first = change.get();
      assertThat(change.get()).isNotEqualTo(first);
      Rng.setGenerator(Generator.of(1, position));
      assertThat(change.get()).isEqualTo(first);
    }
    assertThat(values.toFloatArray()).isEqualTo(before);
  }

  @Test
  void speedGivesTheToneOfAFasterTape() {
    for (double speed : new double[] {0.5, 0.9, 1, 1.137, 1.5}) {
      float[] played = Sounds.atSpeed(tone(1000), speed);
      assertThat(played).hasSize((int) Math.ceil(2000 / speed));
      assertThat(IntStream.range(20, played.length - 20))
          .allMatch(i -> Math.abs(played[i] - wave(1000 * speed, i)) < 0.01);
    }
    assertThat(Sounds.power(Sounds.atSpeed(tone(3800), 1.5))).as("aliases").isLessThan(1e-3);
    SoundAugmentation speed = SoundAugmentation.none().withSpeed(0.2);
    assertSpans(() -> 2000.0 / apply(speed, new float[2000]).length, 0.8, 1.2);
  }

  @Test
  void gainAndNoiseHaveTheirDecibels() {
    float[] tone = tone(400);
    SoundAugmentation gain = SoundAugmentation.none().withGain(6);
    assertSpans(() -> 10 * Math.log10(Sounds.power(apply(gain, tone)) / 0.5), -6, 6);
    SoundAugmentation noise = SoundAugmentation.none().withNoise(20, 20, 1);
    DoubleSupplier ratio =
        () -> {
          NDArray added = NDArray.of(apply(noise, tone)).sub(NDArray.of(tone));
          return 10 * Math.log10(0.5 / added.square().mean().item());
        };
    assertThat(draw(ratio).getAverage()).isCloseTo(20, within(0.2));
  }

  @Test
  void silenceSurroundsTheSoundAndNoiseCoversIt() {
    float[] sound = {1, -2, 3};
    SoundAugmentation silence = SoundAugmentation.none().withSilence(0.1);
    assertSpans(
        () -> {
          float[] padded = apply(silence, sound);
          int first = IntStream.range(0, 801).filter(i -> padded[i] != 0).findFirst().orElseThrow();
          assertThat(Arrays.copyOfRange(padded, first, first + 3)).isEqualTo(sound);
          return padded.length - first - 3;
        },
        0,
        800);
    assertThat(apply(silence.withNoise(30, 40, 1), sound)).doesNotContain(0);
  }

  @Test
  void aRecordingThatChanceLeavesAloneIsTheSameObject() {
    Audio audio = Audio.of(new float[10], RATE);
    SoundAugmentation seldom = SoundAugmentation.none().withProbability(0.25);
    assertThat(draw(() -> seldom.apply(audio).equals(audio) ? 0 : 1).getAverage())
        .isCloseTo(0.25, within(0.1));
  }

  @Test
  void masksCoverWholeBandsAndAShareOfTheSteps() {
    NDArray ones = NDArray.ones(200, 20);
    SpecAugment bands = SpecAugment.none().withFrequencyMasks(1, 0.25);
    assertSpans(() -> 20 - bands.apply(ones).max(0).sum().item(), 0, 5);
    SpecAugment steps = SpecAugment.none().withTimeMasks(0.75, 10);
    assertThat(draw(() -> 200 - steps.apply(ones).max(1).sum().item()).getAverage())
        .isCloseTo(1.5 * 5, within(1.0));
  }

  @Test
  void stretchKeepsTheOrderOfStepsAndWarpThatOfBands() {
    NDArray ramp = NDArray.arange(100).to(DType.FLOAT32);
    SpecAugment stretch = SpecAugment.none().withStretch(0.2);
    assertSpans(
        () -> {
          float[] steps = stretch.apply(ramp.reshape(100, 1)).toFloatArray();
          assertThat(steps).isSorted().startsWith(0).endsWith(99);
          return steps.length;
        },
        80,
        120);
    SpecAugment warp = SpecAugment.none().withWarp(0.1);
    assertSpans(
        () -> {
          float[] bands = warp.apply(ramp.reshape(1, 100)).toFloatArray();
          assertThat(bands).isSorted().startsWith(0);
          return bands[50] - 50;
        },
        -7.3,
        7.3);
  }

  @Test
  void aLinesInkMovesWithinTheLimits() {
    NDArray dot = NDArray.zeros(20, 40);
    dot.slice(0, 4, 6).slice(1, 0, 2).fill(1);
    LineAugmentation none = LineAugmentation.none();
    assertSpans(() -> offset(none.withShift(0.1).apply(dot), 0), -7, -3);
    assertSpans(() -> offset(none.withScale(0, 0.2).apply(dot), 0), -6, -4);
    assertSpans(() -> offset(none.withScale(0.2, 0).apply(dot), 1), -19 * 1.2, -19 * 0.8);
    assertSpans(() -> offset(none.withSlant(0.4).apply(dot), 1), -21, -17);
    DoubleSummaryStatistics bent = draw(() -> offset(none.withElastic(0.1).apply(dot), 0));
    assertThat(bent.getMin()).isBetween(-7.0, -5.5);
    assertThat(bent.getMax()).isBetween(-4.5, -3.0);
  }

  @Test
  void whatComesIntoViewIsPaper() {
    NDArray paper = NDArray.ones(8, 30).mul(200).to(DType.UINT8);
    NDArray changed = LineAugmentation.standard().withShift(0.5).apply(paper);
    assertThat(changed.dtype()).isEqualTo(DType.UINT8);
    assertThat(changed.toIntArray()).containsOnly(200);
  }

  @Test
  void theSmallestInputsWork() {
    for (int i = 0; i < 20; i++) {
      assertThat(SpecAugment.standard().apply(NDArray.ones(1, 1)).size()).isOne();
      assertThat(SpecAugment.standard().apply(NDArray.ones(0, 4)).size()).isZero();
      assertThat(LineAugmentation.standard().apply(NDArray.ones(1, 1)).size(0)).isOne();
      assertThat(Sounds.power(apply(SoundAugmentation.standard(), new float[0]))).isZero();
    }
  }

  @Test
  void badArgumentsAreNamed() {
    assertThatThrownBy(() -> SpecAugment.none().withStretch(15))
        .isInstanceOf(CortadoException.class)
        .hasMessage("SpecAugment.withStretch: share is 15.0; expected a number in [0, 0.5]");
    assertThatThrownBy(() -> SpecAugment.none().apply(NDArray.ones(3)))
        .hasMessageContaining("(steps, bands)");
    assertThatThrownBy(() -> SoundAugmentation.none().withNoise(40, 10, 1))
        .hasMessageContaining("a rising one");
    assertThatThrownBy(() -> LineAugmentation.none().withSlant(Double.NaN))
        .hasMessageContaining("share is NaN");
    assertThatThrownBy(() -> LineAugmentation.none().apply(NDArray.ones(3, 4, 4)))
        .hasMessageContaining("(height, width)");
  }

  /** Checks that draws stay in a range, and come near both of its ends. */
  private static void assertSpans(DoubleSupplier value, double low, double high) {
    DoubleSummaryStatistics drawn = draw(value);
    double range = high - low;
    assertThat(drawn.getMin()).isBetween(low - range / 20, low + range / 8);
    assertThat(drawn.getMax()).isBetween(high - range / 8, high + range / 20);
  }

  private static DoubleSummaryStatistics draw(DoubleSupplier value) {
    return DoubleStream.generate(value).limit(100).summaryStatistics();
  }

  /** Returns the distance of the ink's center of mass from the image's middle, along an axis. */
  private static double offset(NDArray image, int axis) {
    double[] ink = image.sum(1 - axis).toDoubleArray();
    double moment = IntStream.range(0, ink.length).mapToDouble(i -> i * ink[i]).sum();
    return moment / Arrays.stream(ink).sum() - (ink.length - 1) / 2.0;
  }

  private static float[] apply(SoundAugmentation augmentation, float[] sound) {
    return augmentation.apply(Audio.of(sound, RATE)).mono().toFloatArray();
  }

  private static float[] tone(double hertz) {
    float[] sound = new float[2000];
    for (int i = 0; i < sound.length; i++) {
      sound[i] = wave(hertz, i);
    }
    return sound;
  }

  private static float wave(double hertz, int sample) {
    return (float) Math.sin(2 * Math.PI * hertz * sample / RATE);
  }
}
