package dev.cortado.models.internal.speech;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.models.internal.speech.Segmenter.Piece;
import dev.cortado.models.internal.speech.Segmenter.Style;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntToDoubleFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SegmenterTest {
  private static final int RATE = 8000;
  private static final int STEP = 240;

  private final Random random = new Random(1);

  @Test
  void steadySoundAndClicksAreNoSpeech() {
    double[] brown = {0};
    List<IntToDoubleFunction> sounds =
        List.of(
            i -> 0.3 * Math.sin(2 * Math.PI * 50 * i / RATE + 1),
            i -> 0.05 * Math.signum(Math.sin(2 * Math.PI * 60 * i / RATE)) + 0.1,
            _ -> brown[0] = 0.999 * brown[0] + 1e-3 * random.nextGaussian(),
            _ -> Math.round(0.2 * random.nextGaussian()) / 32768.0,
            i -> 1e-3 * random.nextGaussian() * (1.5 + Math.sin(i * 2.0 / RATE) / 2),
            i -> i % RATE == RATE / 2 ? 0.9 : 0);
    for (IntToDoubleFunction sound : sounds) {
      for (double seconds : new double[] {0.1, 0.2, 0.5, 4}) {
        float[] samples = sound(seconds, sound);
        assertThat(Activity.hasSpeech(samples, RATE)).isFalse();
        assertThat(pieces(samples, Style.CLIPS)).isEmpty();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(doubles = {0, 1e-4, 1e-3})
  void aClipIsFoundAgainInSilenceOrFainterNoise(double deviation) {
    float[] clip = speech(0.75, 0.3, 0.01);
    float[] before = sound(1.0037, _ -> deviation * random.nextGaussian());

    assertThat(pieces(clip, Style.CLIPS).getFirst().samples()).isEqualTo(clip);
    List<Piece> pieces = pieces(join(before, clip, before), Style.CLIPS);
    assertThat(pieces).hasSize(1);
    long slack = deviation == 0 ? 0 : 4;
    assertThat(pieces.getFirst().start()).isCloseTo(before.length, within(slack));
    assertThat((long) pieces.getFirst().samples().length).isCloseTo(clip.length, within(2 * slack));
  }

  @ParameterizedTest
  @ValueSource(doubles = {0.006, 0.016})
  void aClipKeepsItsOwnMarginsInNoiseLikeItsBackground(double deviation) {
    float[] margin = sound(0.2, _ -> 0.01 * random.nextGaussian());
    float[] clip = join(margin, speech(0.75, 0.3, 0.01), margin);
    float[] noise = sound(1, _ -> deviation * random.nextGaussian());

    Piece piece = pieces(join(noise, clip, noise), Style.CLIPS).getFirst();
    assertThat(piece.start()).isCloseTo(RATE, within(RATE / 100L));
    assertThat(piece.samples().length).isCloseTo(clip.length, within(RATE / 50));
  }

  @Test
  void aShortRecordingStaysWholeForAPretrainedModel() {
    float[] pause = sound(1.5, _ -> 1e-3 * random.nextGaussian());
    float[] all = join(pause, speech(2, 0.3, 1e-3), pause, speech(2, 0.3, 1e-3), pause);

    assertThat(pieces(all, Style.utterances(10)))
        .singleElement()
        .satisfies(piece -> assertThat(piece.samples()).isEqualTo(all));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void piecesAreBoundedAndCoverAllSpeech(int seed) {
    random.setSeed(seed);
    Style style = seed % 2 == 0 ? Style.CLIPS : Style.utterances(8);
    float[] all = new float[0];
    List<int[]> spoken = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      double deviation = random.nextBoolean() ? 0 : 1e-4;
      double seconds = 0.25 * random.nextInt(2, i == 4 ? 120 : 16);
      float[] speech = speech(seconds, Math.pow(10, -random.nextDouble(2)), 1e-4);
      // The first and last syllables fade into the background.
      spoken.add(new int[] {all.length + RATE / 16, all.length + speech.length - RATE / 16});
      all = join(all, speech, sound(random.nextDouble(3), _ -> deviation * random.nextGaussian()));
    }

    List<Piece> pieces = pieces(all, style);
    boolean[] covered = new boolean[all.length];
    Piece before = null;
    for (Piece piece : pieces) {
      int start = (int) piece.start();
      int end = start + piece.samples().length;
      assertThat(end - start).isLessThanOrEqualTo((style.longest() + 1) * RATE / 100);
      assertThat(Arrays.mismatch(piece.samples(), Arrays.copyOfRange(all, start, end)))
          .isNegative();
      if (before != null && covered[start]) {
        assertThat(start).isEqualTo(before.start() + before.samples().length - before.overlap());
        assertThat((start - before.start()) % STEP).isZero();
      }
      Arrays.fill(covered, start, end, true);
      before = piece;
    }
    for (int[] range : spoken) {
      for (int at = range[0]; at < range[1]; at += RATE / 20) {
        assertThat(covered[at]).as("sample %d", at).isTrue();
      }
    }
  }

  @Test
  void aSeamAvoidsACharacterThatThePiecesEmitAtDifferentFrames() {
    int[] earlier = {0, 0, 0, 0, 0, 0, 0, 7, 0, 0, 0, 0, 0, 0, 0, 0};
    int[] later = {0, 0, 0, 0, 0, 0, 0, 0, 7, 0, 0, 0, 0, 0, 0, 0};

    assertThat(Seam.find(earlier, later)).isBetween(4, 12).isNotEqualTo(8);
  }

  private List<Piece> pieces(float[] samples, Style style) {
    List<Piece> pieces = new ArrayList<>();
    Segmenter segmenter = new Segmenter(RATE, style, STEP, pieces::add);
    for (int at = 0, end; at < samples.length; at = end) {
      end = Math.min(samples.length, at + random.nextInt(RATE));
      segmenter.push(Arrays.copyOfRange(samples, at, end));
    }
    segmenter.finish();
    return pieces;
  }

  /** Returns four syllables of noise a second, over a background. */
  private float[] speech(double seconds, double loudness, double background) {
    return sound(
        seconds,
        i ->
            (background + loudness * Math.pow(Math.sin(4 * Math.PI * i / RATE), 4))
                * random.nextGaussian());
  }

  private static float[] sound(double seconds, IntToDoubleFunction sample) {
    float[] sound = new float[(int) (seconds * RATE)];
    for (int i = 0; i < sound.length; i++) {
      sound[i] = (float) sample.applyAsDouble(i);
    }
    return sound;
  }

  private static float[] join(float[]... parts) {
    float[] all = new float[0];
    for (float[] part : parts) {
      all = Arrays.copyOf(all, all.length + part.length);
      System.arraycopy(part, 0, all, all.length - part.length, part.length);
    }
    return all;
  }
}
