package dev.cortado.models.recognition;

import static dev.cortado.models.recognition.ToneLanguage.LETTER_SECONDS;
import static dev.cortado.models.recognition.ToneLanguage.RATE;
import static dev.cortado.models.recognition.ToneLanguage.join;
import static dev.cortado.models.recognition.ToneLanguage.noise;
import static dev.cortado.models.recognition.ToneLanguage.randomText;
import static dev.cortado.models.recognition.ToneLanguage.recognizer;
import static dev.cortado.models.recognition.ToneLanguage.speak;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.CortadoException;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.io.Audio;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.recognition.Transcript.Segment;
import dev.cortado.models.recognition.Transcript.Word;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SpeechRecognizerTest {
  private final Random random = new Random(1);
  private final SpeechRecognizer whole = recognizer(false);

  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void wordsHaveTheirTimesAtAnyRate(boolean streaming) {
    float[] sound = join(new float[22_050], speak("abc dab", 22_050, 0.5));

    Transcript heard = recognizer(streaming).transcribe(Audio.of(sound, 22_050));
    assertThat(heard.text()).isEqualTo("abc dab");
    assertTimes(heard.words().get(0), 1, 1.24);
    assertTimes(heard.words().get(1), 1.32, 1.56);
    assertThat(heard.confidence()).isBetween(0.5, 1.0);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void silenceAndSteadyNoiseGiveNoText(boolean streaming) {
    float[] offset = new float[2 * RATE];
    Arrays.fill(offset, 0.2f);
    List<float[]> sounds =
        List.of(
            new float[0],
            noise(0.005, 0.3, random),
            new float[2 * RATE],
            offset,
            noise(3, 1e-3, random),
            noise(3, 0.9, random),
            join(new float[RATE], noise(2, 1e-3, random), offset));
    for (float[] sound : sounds) {
      assertThat(recognizer(streaming).transcribe(Audio.of(sound, RATE)).words()).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(floats = {1, 0, -0.9f, -1})
  void channelsDoNotCancel(float gain) {
    NDArray left = NDArray.of(speak("abc dab"));
    Audio stereo = Audio.of(NDArray.stack(List.of(left, left.mul(gain)), 1), RATE);

    assertThat(recognizer(true).transcribe(stereo).text()).isEqualTo("abc dab");
    CtcDataset training = CtcDataset.of(whole, List.of(Sample.of("stereo", stereo, "abc dab")));
    assertThat(training.validate()).containsEntry("validation CER %", 0.0);
  }

  @Test
  void veryQuietSpeechIsHeardBetweenLongPauses() {
    float[] sound =
        join(noise(21, 1e-5, random), speak("abc dab", RATE, 1e-3), noise(2, 1e-5, random));

    assertThat(whole.transcribe(Audio.of(sound, RATE)).text()).isEqualTo("abc dab");
  }

  @Test
  void speechWithoutPausesLosesAndDoublesNothing() {
    String text = randomText(random, 100);

    Transcript heard = whole.transcribe(Audio.of(speak(text), RATE));
    assertThat(heard.text()).isEqualTo(text);
    int at = 0;
    for (Word word : heard.words()) {
      assertTimes(word, at * LETTER_SECONDS, (at + word.text().length()) * LETTER_SECONDS);
      at += word.text().length() + 1;
    }
    assertThat(heard.segments()).allMatch(part -> part.end() - part.start() <= 7);
    assertThat(String.join(" ", heard.segments().stream().map(Segment::text).toList()))
        .isEqualTo(text);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @Tag("slow")
  void aStreamGivesTheWholeRecordingsWordsHoweverItIsCut(boolean streaming) {
    SpeechRecognizer recognizer = recognizer(streaming).withDecoding(Decoding.beamSearch(4));
    List<String> texts = new ArrayList<>();
    float[] sound = new float[0];
    for (int i = 0; i < 8; i++) {
      texts.add(randomText(random, i == 3 && !streaming ? 55 : random.nextInt(1, 6)));
      float[] pause = noise(random.nextDouble(0.3, 2), i % 2 * 1e-3, random);
      sound = join(sound, speak(texts.getLast() + " "), pause);
    }
    Transcript expected = recognizer.transcribe(Audio.of(sound, RATE));
    assertThat(expected.text()).isEqualTo(String.join(" ", texts));

    SpeechRecognizer.Stream stream = recognizer.stream();
    List<Word> words = new ArrayList<>();
    for (int at = 0, end; at < sound.length; at = end) {
      end = Math.min(sound.length, at + random.nextInt(RATE));
      try (var _ = Scope.open()) {
        words.addAll(stream.push(Arrays.copyOfRange(sound, at, end), RATE).takeFinal().words());
      }
    }
    assertThat(words).hasSizeGreaterThan(expected.words().size() / 2);
    words.addAll(stream.finish().words());
    assertThat(words)
        .usingRecursiveFieldByFieldElementComparatorIgnoringFields("confidence")
        .isEqualTo(expected.words());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aPartialTranscriptKeepsUpWithTheSound(boolean streaming) {
    SpeechRecognizer.Stream stream = recognizer(streaming).stream();

    assertThat(stream.partial().text()).isEmpty();
    assertThat(stream.push(speak("abc da"), RATE).partial().text()).isEqualTo("abc da");
    String more = "b " + randomText(random, streaming ? 3 : 55);
    assertThat(stream.push(speak(more), RATE).partial().text()).isEqualTo("abc da" + more);
    assertThat(stream.finish().text()).isEqualTo("abc da" + more);
    assertRefused(() -> stream.push(new float[1], RATE), "has finished");
  }

  @Test
  @Tag("slow")
  void aFileTenTimesAsLongNeedsNoMoreMemory() {
    SpeechRecognizer recognizer = SpeechRecognizer.load(Wav2Vec2Test.files("base"));
    float[] sound = join(speak(randomText(random, 10)), noise(2.5, 1e-3, random));
    Audio.of(sound, RATE).write(folder.resolve("short.wav"));
    float[][] copies = new float[10][];
    Arrays.fill(copies, sound);
    Audio.of(join(copies), RATE).write(folder.resolve("long.wav"));
    Memory memory = Memory.of(Device.cpu());
    memory.trim();
    long before = memory.liveBytes();

    memory.resetPeakBytes();
    assertThat(recognizer.transcribe(folder.resolve("short.wav")).text()).isNotEmpty();
    long needed = memory.peakBytes() - before;
    recognizer.transcribe(folder.resolve("long.wav"));
    assertThat(memory.peakBytes() - before).isLessThan(needed * 5 / 4);
    assertThat(memory.liveBytes()).isLessThanOrEqualTo(before);
  }

  @Test
  void alignmentKeepsTheWrittenWordsAcrossPauses() {
    float[] sound = join(speak("abc dcb"), new float[3 * RATE], speak("cab bad"));

    Transcript aligned = whole.align(Audio.of(sound, RATE), " “Àbc”, 42 — CAB-BAD!\r\n");
    assertThat(aligned.text()).isEqualTo("“Àbc”, 42 — CAB-BAD!");
    assertThat(aligned.words()).extracting(Word::text).containsExactly("“Àbc”,", "42", "CAB-BAD!");
    assertTimes(aligned.words().get(0), 0, 0.24);
    assertTimes(aligned.words().get(1), 0.32, 0.56);
    assertTimes(aligned.words().get(2), 3.56, 4.12);
    assertThat(aligned.words().get(0).confidence()).isGreaterThan(0.9);
    assertThat(aligned.words().get(1).confidence()).isZero();
    assertThat(whole.align(Audio.of(sound, RATE), "").words()).isEmpty();
  }

  @Test
  void alternativesAndHotwordsReachTheSearch() {
    float[] sound = speak("abc dab");
    float[] other = speak("abd dab");
    for (int i = 0; i < sound.length; i++) {
      sound[i] += 0.995f * other[i];
    }
    Audio audio = Audio.of(sound, RATE);

    Transcript heard =
        whole.withDecoding(Decoding.beamSearch(32).withAlternatives(12)).transcribe(audio);
    assertThat(heard.alternatives())
        .extracting(Transcript::text)
        .contains("abd dab")
        .doesNotContain(heard.text());
    assertThat(whole.transcribe(audio).text()).isEqualTo("abc dab");
    assertThat(whole.transcribe(audio, List.of("ABD")).text()).isEqualTo("abd dab");
    assertRefused(() -> whole.transcribe(audio, List.of("xyz")), "xyz");
  }

  @Test
  void aNetworkOfOnesOwnIsSavedAndLoaded() {
    whole.save(folder);

    SpeechRecognizer loaded =
        SpeechRecognizer.load(ModelFiles.of(folder), _ -> new ToneLanguage.Network(false));
    assertThat(loaded.transcribe(Audio.of(speak("cab"), RATE)).text()).isEqualTo("cab");
  }

  @Test
  void badInputIsNamed() throws IOException {
    float[] sound = speak("abc dab");
    Audio audio = Audio.of(sound, RATE);
    audio.writeFloat(folder.resolve("nan.wav"));
    byte[] bytes = Files.readAllBytes(folder.resolve("nan.wav"));
    Arrays.fill(bytes, bytes.length - 4, bytes.length, (byte) -1);
    Files.write(folder.resolve("nan.wav"), bytes);

    assertRefused(() -> whole.transcribe(folder.resolve("nan.wav")), "nan.wav", "NaN at 0.560 s");
    assertRefused(() -> whole.transcribe(folder.resolve("none.wav")), "none.wav");
    assertRefused(() -> whole.stream().push(audio).push(sound, 16_000), "16000", "first chunk");
    assertRefused(() -> whole.align(audio, "abcd".repeat(20)), "needs 80 frames", "only 28");
    assertRefused(() -> whole.align(audio, "xyz"), "none of its letters");
    assertRefused(() -> whole.align(Audio.of(new float[RATE], RATE), "abc"), "silent");
    assertRefused(() -> whole.withLanguage("de"), "Whisper");
    assertRefused(
        () ->
            SpeechRecognizer.of(
                new ToneLanguage.Network(false), Alphabet.ofCharacters("ab"), whole.features()),
        "classes");
  }

  @Test
  void aNetworkThatBreaksItsContractIsNamed() {
    final class BatchMajor extends CtcNetwork {
      BatchMajor() {
        super(ToneLanguage.ALPHABET.classes(), 160);
      }

      @Override
      public NDArray forward(NDArray features, NDArray lengths) {
        return NDArray.zeros(1, frameCount(features.size(0)), classes());
      }
    }
    SpeechRecognizer.Stream stream =
        SpeechRecognizer.of(new BatchMajor(), whole.alphabet(), whole.features()).stream();

    stream.push(speak("abc dab"), RATE);
    assertRefused(stream::finish, "BatchMajor", "expected (28, 1, 6)");
    assertRefused(stream::finish, "an earlier call failed");
  }

  private static void assertTimes(Word word, double start, double end) {
    assertThat(new double[] {word.start(), word.end()})
        .as(word.text())
        .containsExactly(new double[] {start, end}, within(0.021));
  }

  static void assertRefused(Runnable call, String... parts) {
    assertThatThrownBy(call::run)
        .isInstanceOf(CortadoException.class)
        .hasMessageContainingAll(parts);
  }
}
