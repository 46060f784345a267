package dev.cortado.models.recognition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cortado.NDArray;
import dev.cortado.io.Audio;
import dev.cortado.models.ModelFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** The expected texts are the greedy ones of transformers. */
@EnabledIfSystemProperty(named = "cortado.hub", matches = "true")
class WhisperHubTest {
  private static final Path DATA = Path.of("../../shared/data/librispeech/1688");
  private static final String TEXT = "You don't mean that you thought me so silly.";
  private static final SpeechRecognizer TINY =
      SpeechRecognizer.load(ModelFiles.fetch("openai/whisper-tiny"));

  private static Audio clip(int number) {
    assumeTrue(Files.isDirectory(DATA));
    return Audio.read(DATA.resolve("1688-142285-000" + number + ".flac"));
  }

  @Test
  void transcribesAndAlignsAfterALongPause() {
    float[] clip = clip(2).mono().toFloatArray();
    Transcript heard = TINY.transcribe(Audio.of(clip, 16_000));
    assertThat(heard.text()).isEqualTo(TEXT);
    assertThat(heard.language()).contains("en");

    float[] late = new float[16_000 * 40 + clip.length];
    System.arraycopy(clip, 0, late, 16_000 * 40, clip.length);
    List<Transcript.Word> aligned = TINY.align(Audio.of(late, 16_000), TEXT).words();
    for (int i = 0; i < aligned.size(); i++) {
      assertThat(aligned.get(i).end() - 40).isCloseTo(heard.words().get(i).end(), within(0.15));
    }
  }

  @Test
  void aHotwordMendsAName() {
    Transcript heard =
        TINY.withDecoding(Decoding.greedy().withAlternatives(2).withHotwordBoost(4))
            .transcribe(clip(5), List.of("Helstone", "Cortado"));
    assertThat(heard.text()).endsWith("at Helstone.");
    assertThat(heard.alternatives().stream().map(Transcript::text))
        .hasSize(2)
        .doesNotHaveDuplicates()
        .doesNotContain(heard.text());
  }

  @Test
  void aLanguageModelOfOtherTextDoesNoHarm() {
    NgramModel other =
        NgramModel.estimate(List.of("you do not mean that", "that is so", "give me that"), 2);
    Decoding decoding = Decoding.greedy().withLanguageModel(other);
    assertThat(TINY.withDecoding(decoding).transcribe(clip(2)).text())
        .contains("you thought me so silly");
  }

  @Test
  void knocksGiveNoText() {
    Random random = new Random(1);
    double[] knocks = new double[48_000];
    Arrays.setAll(knocks, i -> 0.3 * Math.exp(-(i % 11_000) / 500.0) * random.nextGaussian());
    assertThat(TINY.transcribe(Audio.of(NDArray.of(knocks), 16_000)).text()).isEmpty();
  }
}
