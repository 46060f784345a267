package dev.cortado.examples;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.examples.audio.WavBytes;
import dev.cortado.io.ArrayFiles;
import dev.cortado.io.Checkpoint;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.recognition.Corpus;
import dev.cortado.models.recognition.SpeechRecognizer;
import dev.cortado.nn.Linear;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SpeechTest {
  private final SplittableRandom random = new SplittableRandom(1);
  @TempDir Path data;
  @TempDir Path out;

  @BeforeEach
  void writeCorpus() throws IOException {
    for (int i = 10; i < 22; i++) {
      String text = i % 2 == 0 ? "LH" : "HL";
      writeTones(data.resolve(i + ".wav"), text, 8000);
      Files.writeString(data.resolve(i + ".txt"), text);
    }
  }

  @Test
  void learnsSavesAndTranscribesANewRecording() throws IOException {
    Outcome.of("speech", "--data", data, "--out", out, "--epochs", 35).assertTrained();
    assertThat(ArrayFiles.metadata(out.resolve("model.safetensors")))
        .containsAllEntriesOf(Map.of("alphabet", "HL", "sample_rate", "8000", "bands", "40"));

    Path rising = writeTones(out.resolve("rising.wav"), "LH", 8000);
    Path falling = writeTones(out.resolve("falling.wav"), "HL", 8000);
    assertThat(Outcome.of("speech", "--model", out, rising, falling).stdout())
        .containsExactly(rising + "\tLH", falling + "\tHL");
    Path fast = writeTones(out.resolve("fast.wav"), "LH", 44100);
    assertThat(Outcome.of("speech", "--model", out, fast).stdout()).containsExactly(fast + "\tLH");
  }

  @Test
  void aStreamingModelGivesOneTextForAnyChunk() throws IOException {
    Outcome.of("speech", "--data", data, "--out", out, "--epochs", 130, "--streaming")
        .assertTrained();
    Path rising = writeTones(out.resolve("rising.wav"), "LH", 8000);
    Path falling = writeTones(out.resolve("falling.wav"), "HL", 8000);
    for (int millis : List.of(1, 37, 100, 999_999_999)) {
      assertThat(Outcome.of("speech", "--model", out, "--chunk", millis, rising, falling).stdout())
          .containsExactly(rising + "\tLH", falling + "\tHL");
    }
    assertThat(Outcome.of("speech", "--model", out, rising).stderr().getFirst())
        .as("the first letter, before the sound's end at 0.40 s")
        .matches("0\\.[123]0 s\tLH?");
  }

  @Test
  void needsNoData() {
    Outcome.of("speech", "--utterances", 3, "--epochs", 1, "--out", out).assertTrained();
    Path sample = out.resolve("sample.wav");
    assertThat(Outcome.of("speech", "--model", out, sample).stdout())
        .singleElement()
        .asString()
        .startsWith(sample + "\t");
    Outcome.of("speech", "--model", out, "--chunk", 50, sample).assertRefused("--streaming");
  }

  @Test
  void trainsOnAManifestOfMixedSampleRates() throws IOException {
    writeTones(data.resolve("15.wav"), "HL", 16000);
    Path manifest =
        Files.writeString(
            data.resolve("all.csv"), "Audio;Text\n10.wav;LH\n11.wav;HL\n15.wav;HL\n12.wav;\n");
    Outcome.of("speech", "--data", manifest, "--out", out, "--epochs", 1).assertTrained();
    assertThat(out.resolve("report.html")).content().contains("12.wav has an empty transcript");
  }

  @Test
  void oneRecordingDoesNotSetTheRate() throws IOException {
    writeTones(data.resolve("10.wav"), "LH", 4000);
    writeTones(data.resolve("21.wav"), "HL", 48000);
    assertThat(Corpus.readRecordings(data).sampleRate()).isEqualTo(8000);
  }

  @Test
  void theCommandLineSettlesAManifest() throws IOException {
    Path manifest =
        Files.writeString(
            data.resolve("all.csv"), "clip;said\n10.wav;ä\n11.wav;ö\n12.wav;ü\n", ISO_8859_1);
    Outcome.of("speech", "--data", manifest).assertRefused("not valid UTF-8", "--encoding");
    Outcome.of("speech", "--data", manifest, "--encoding", "latin1")
        .assertRefused("--manifest-columns");
    Outcome.of(
            "speech",
            "--data",
            manifest,
            "--encoding",
            "latin1",
            "--manifest-columns",
            "clip,said",
            "--epochs",
            1,
            "--out",
            out)
        .assertTrained();
    assertThat(ArrayFiles.metadata(out.resolve("model.safetensors")))
        .containsEntry("alphabet", "öü");
  }

  @Test
  void resumesBitForBitUnlessARecordingHasChanged() throws IOException {
    ResumeTest.assertResumes(out, "speech", "--data", data, "--amp", "bfloat16");
    writeTones(data.resolve("15.wav"), "HL", 8000);
    Outcome.of(
            "speech", "--data", data, "--amp", "bfloat16", "--epochs", 3, "--out", out, "--resume")
        .assertRefused("cannot resume", "data was");
  }

  @Test
  void fineTunesWav2Vec2InItsOwnCaseAndFormat() throws IOException {
    for (int i = 10; i < 22; i++) {
      Files.writeString(data.resolve(i + ".txt"), i % 2 == 0 ? "eä" : "äe");
    }
    Path pretrained = Path.of("../models/src/test/resources/wav2vec2/base");
    Object[] run = {
      "speech", "--from", pretrained, "--data", data, "--epochs", 1, "--amp", "off", "--out", out
    };
    Outcome.of(run).assertTrained();
    SpeechRecognizer before = SpeechRecognizer.load(ModelFiles.of(pretrained));
    SpeechRecognizer after = SpeechRecognizer.load(ModelFiles.of(out));
    assertThat(after.alphabet()).isEqualTo(before.alphabet().extendedBy(List.of("Ä")));
    Path sound = data.resolve("10.wav");
    assertThat(Outcome.of("speech", "--model", out, sound).status()).isZero();
    Outcome.of("speech", "--model", out.resolve("checkpoint.safetensors"), sound)
        .assertRefused("pretrained");

    Outcome.of("speech", "--data", data, "--epochs", 1, "--out", out).assertTrained();
    assertThat(out.resolve("config.json")).doesNotExist();
    assertThat(SpeechRecognizer.load(ModelFiles.of(out.resolve("previous-1"))).alphabet())
        .isEqualTo(after.alphabet());
  }

  @Test
  void aRunOfTheFirstReleaseIsRefusedAndKept() {
    Path checkpoint = out.resolve("checkpoint.safetensors");
    Checkpoint.of("model", new Linear(1, 1)).save(checkpoint, Map.of("sample_rate", "8000"));
    Outcome.of("speech", "--data", data, "--out", out, "--resume")
        .assertRefused("earlier release", "--from " + checkpoint);
    assertThat(out.toFile().list()).containsExactly("checkpoint.safetensors");
  }

  @Test
  void namesAnUnreadableOrEmptyRecording() throws IOException {
    Files.writeString(data.resolve("15.wav"), "no sound");
    train().assertRefused("15.wav");
    writeTones(data.resolve("15.wav"), "", 8000);
    train().assertRefused("15.wav");
  }

  @Test
  void needsASampleForEachPart() throws IOException {
    for (int i = 12; i < 22; i++) {
      Files.delete(data.resolve(i + ".wav"));
    }
    train().assertRefused("found 2 usable samples");
  }

  private Outcome train() {
    return Outcome.of("speech", "--data", data, "--out", out);
  }

  /** Writes a noisy low tone for each L and a high one for each H, a fifth of a second each. */
  private Path writeTones(Path file, String text, int rate) throws IOException {
    int toneLength = rate / 5;
    float[] sound = new float[text.length() * toneLength];
    for (int i = 0; i < sound.length; i++) {
      double hertz = text.charAt(i / toneLength) == 'L' ? 300 : 2000;
      double tone = Math.sin(2 * Math.PI * hertz * i / rate);
      sound[i] = (float) (0.275 * tone + 0.0009 * random.nextGaussian());
    }
    return Files.write(file, WavBytes.of(sound, rate));
  }
}
