package dev.cortado.models.recognition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cortado.NDArray;
import dev.cortado.io.Audio;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.recognition.Transcript.Word;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

@EnabledIfSystemProperty(named = "cortado.hub", matches = "true")
class Wav2Vec2HubTest {
  private static final Path FILE =
      Path.of("../../shared/data/librispeech/1688/1688-142285-0002.flac");
  private static final String TEXT = "YOU DON'T MEAN THAT YOU THOUGHT ME SO SILLY";

  @Test
  void givesTheReferencesLogitsTextAndFrames() {
    assumeTrue(Files.exists(FILE));
    SpeechRecognizer recognizer =
        SpeechRecognizer.load(ModelFiles.fetch("facebook/wav2vec2-base-960h"));
    NDArray sound = Audio.read(FILE).mono();

    double[] logits = Wav2Vec2Test.logits(recognizer, sound).toDoubleArray();
    assertThat(new double[] {logits[0], logits[70 * 32 + 5], logits[141 * 32 - 1]})
        .containsExactly(new double[] {14.516754, -1.67454, -6.8042665}, within(5e-3));

    // 50 dB quieter, and a second later.
    Transcript heard =
        recognizer.transcribe(Audio.of(sound.mul(0.00316).pad(0, 16_000, 16_000), 16_000));
    assertThat(heard.text()).isEqualTo(TEXT);
    assertThat(heard.words().getFirst().start()).isCloseTo(1 + 12 * 0.02, within(0.041));

    List<Word> words =
        recognizer.align(FILE, "“You don’t mean that U2 thought me so silly?”").words();
    assertThat(words.get(4).text()).isEqualTo("U2");
    assertThat(words.get(5).start()).isCloseTo(57 * 0.02, within(1e-9));
    assertThat(words.getLast().end()).isCloseTo(107 * 0.02, within(1e-9));
  }
}
