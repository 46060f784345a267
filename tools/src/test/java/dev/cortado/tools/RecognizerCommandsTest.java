package dev.cortado.tools;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.jr.ob.JSON;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.recognition.Alphabet;
import dev.cortado.models.recognition.CtcNetworks;
import dev.cortado.models.recognition.Decoding;
import dev.cortado.models.recognition.LineRecognizer;
import dev.cortado.models.recognition.NgramModel;
import dev.cortado.models.recognition.SpeechRecognizer;
import dev.cortado.models.recognition.Transcript;
import dev.cortado.ops.Rng;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Compares the commands with the library, on the tiny models of the module models. */
class RecognizerCommandsTest {
  private static final Path MODELS = Path.of("../models/src/test/resources");
  private static final Path WAV2VEC2 = MODELS.resolve("wav2vec2/base");
  private static final Path SOUNDS = Path.of("../io/src/test/resources/dev/cortado/io/audio");
  private static final Path MP3 = SOUNDS.resolve("vbr-24000.mp3");
  private static final Path OGG = SOUNDS.resolve("mono-8000.ogg");

  private static SpeechRecognizer recognizer;
  private static Transcript heard;

  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();
  @TempDir Path folder;

  @BeforeAll
  static void transcribe() {
    recognizer = SpeechRecognizer.load(ModelFiles.of(WAV2VEC2));
    heard = recognizer.transcribe(MP3);
    assertThat(heard.words()).isNotEmpty();
  }

  private int cortado(Object... args) {
    out.getBuffer().setLength(0);
    return Main.commandLine()
        .setOut(new PrintWriter(out))
        .setErr(new PrintWriter(err))
        .execute(Stream.of(args).map(Object::toString).toArray(String[]::new));
  }

  private List<Config> lines() throws IOException {
    List<Config> lines = new ArrayList<>();
    for (String line : out.toString().lines().toList()) {
      lines.add(Config.of("output", JSON.std.mapFrom(line)));
    }
    return lines;
  }

  private Path file(String name, String text) throws IOException {
    return Files.writeString(folder.resolve(name), text);
  }

  @Test
  void aBatchGoesOnAfterAFileThatCannotBeRead() throws IOException {
    Path list =
        file("list.txt", "\uFEFF" + SOUNDS.resolve("other.m4a") + "\r\n\r\n" + MP3 + " \r\n" + OGG);
    assertThat(cortado("run", WAV2VEC2, "--json", "--inputs", list)).isOne();
    assertThat(err.toString()).contains("other.m4a", "M4A").hasLineCount(1);
    assertThat(lines()).hasSize(3);
    assertThat(lines().get(0).string("error")).contains("not supported");
    assertThat(lines().get(1).string("text")).isEqualTo(heard.text());
    Config word = lines().get(1).objects("words").getLast();
    assertThat(word.string("text")).isEqualTo(heard.words().getLast().text());
    assertThat(word.number("start", -1)).isCloseTo(heard.words().getLast().start(), within(1e-4));
    assertThat(word.number("end", -1)).isCloseTo(heard.words().getLast().end(), within(1e-4));
    assertThat(word.number("confidence", -1))
        .isCloseTo(heard.words().getLast().confidence(), within(1e-4));
  }

  @Test
  void printsTextOrSubtitles() {
    assertThat(cortado("run", WAV2VEC2, MP3)).isZero();
    assertThat(out.toString().lines()).containsExactly(heard.text());
    assertThat(cortado("run", WAV2VEC2, MP3, MP3)).isZero();
    assertThat(out.toString().lines()).hasSize(2).containsOnly(MP3 + "\t" + heard.text());
    assertThat(cortado("run", WAV2VEC2, "--srt", MP3)).isZero();
    assertThat(out.toString()).isEqualTo(heard.toSrt());
    Path subtitles = folder.resolve("new");
    assertThat(cortado("run", WAV2VEC2, "--vtt", "--output", subtitles, "absent.wav", MP3)).isOne();
    assertThat(subtitles.toFile().list()).containsExactly("vbr-24000.vtt");
    assertThat(subtitles.resolve("vbr-24000.vtt")).hasContent(heard.toWebVtt());
  }

  @Test
  void reportsAHotwordThatCannotBeSpelledAndUsesTheOthers() throws IOException {
    Path hotwords = file("hot.txt", "\uFEFFten\r\n\r\nR2\u20ac\r\n");
    String expected =
        recognizer
            .withDecoding(Decoding.greedy().withHotwords(List.of("ten")).withHotwordBoost(10))
            .transcribe(MP3)
            .text();
    assertThat(cortado("run", WAV2VEC2, "--hotwords", hotwords, "--hotword-boost", 10, MP3))
        .isZero();
    assertThat(out.toString().strip()).isEqualTo(expected).isNotEqualTo(heard.text());
    assertThat(err.toString()).contains("hot.txt, line 3", "R2\u20ac").hasLineCount(1);
  }

  @Test
  void decodesWithAnEstimatedModelAndAWordList() throws IOException {
    Path arpa = folder.resolve("lm.arpa.gz");
    Path text = file("text.txt", "a ten note\r\na note\r\n");
    assertThat(cortado("ngram", text, "--order", 2, "--output", arpa)).isZero();
    assertThat(NgramModel.read(arpa).score("a note"))
        .isCloseTo(
            NgramModel.estimate(List.of("a ten note", "a note"), 2).score("a note"), within(1e-5));
    Decoding decoding =
        Decoding.beamSearch(20)
            .withLanguageModel(NgramModel.read(arpa))
            .withLanguageModelWeight(2)
            .withWordBonus(9)
            .withWordList(List.of("a", "ten", "note"))
            .withAlternatives(2);
    Transcript expected = recognizer.withDecoding(decoding).transcribe(MP3);
    assertThat(
            cortado(
                "run",
                WAV2VEC2,
                "--json",
                "--beam=20",
                "--language-model",
                arpa,
                "--language-model-weight=2",
                "--word-bonus=9",
                "--word-list",
                text,
                "--alternatives=2",
                MP3))
        .isZero();
    assertThat(lines().getFirst().string("text"))
        .isEqualTo(expected.text())
        .isNotEqualTo(heard.text());
    assertThat(lines().getFirst().strings("alternatives"))
        .isNotEmpty()
        .isEqualTo(expected.alternatives().stream().map(Transcript::text).toList());
    assertThat(cortado("ngram", arpa, "--output", text)).isEqualTo(2);
  }

  @Test
  void alignsAText() throws IOException {
    assertThat(cortado("run", WAV2VEC2, "--srt", "--align", file("text.txt", "A,\r\nto!"), MP3))
        .isZero();
    assertThat(out.toString())
        .isEqualTo(recognizer.align(MP3, "A, to!").toSrt())
        .contains("A, to!");
  }

  @Test
  @Tag("slow")
  void passesItsOptionsToWhisper() throws IOException {
    Path model = MODELS.resolve("whisper/model");
    Transcript expected =
        SpeechRecognizer.load(ModelFiles.of(model))
            .withLanguage("de")
            .withTranslation(true)
            .transcribe(MP3);
    assertThat(cortado("run", model, "--json", "--language", "de", "--translate", MP3)).isZero();
    assertThat(lines().getFirst().string("text")).isEqualTo(expected.text()).isNotEmpty();
    assertThat(lines().getFirst().string("language")).isEqualTo("de");
  }

  @Test
  @Tag("slow")
  void tuningSavesNothingThatDoesNotHelp() throws IOException {
    Path arpa = folder.resolve("lm.arpa");
    NgramModel.estimate(List.of("a ten note", "a note"), 2).write(arpa);
    Path data = Files.createDirectory(folder.resolve("data"));
    Files.copy(MP3, data.resolve("a.mp3"));
    file("data/a.txt", "a");
    Path tuned = folder.resolve("tuned");
    assertThat(
            cortado(
                "tune",
                WAV2VEC2,
                "--language-model",
                arpa,
                "--validation",
                data,
                "--output",
                tuned))
        .isOne();
    assertThat(out.toString()).contains("WER", "greedy");
    assertThat(err.toString()).contains("nothing was saved").hasLineCount(1);
    assertThat(tuned).doesNotExist();

    // The recording is not even read.
    file("data/a.mp3", "no sound");
    file("config.json", "{\"port\": 80}");
    for (Path output : List.of(arpa.resolve("below"), folder)) {
      assertThat(
              cortado(
                  "tune",
                  WAV2VEC2,
                  "--language-model",
                  arpa,
                  "--validation",
                  data,
                  "--output",
                  output))
          .isOne();
      assertThat(err.toString()).contains("cannot save the model to " + output + ":");
    }
  }

  @Test
  @Tag("slow")
  void readsALineWithASavedRecognizer() {
    Alphabet alphabet = Alphabet.ofCharacters("ab ");
    Rng.seed(1);
    LineRecognizer lines = LineRecognizer.of(CtcNetworks.lineLstm(alphabet), alphabet);
    lines.save(folder);
    Path image = MODELS.resolve("vision/files/gray.png");
    assertThat(cortado("run", folder, image)).isZero();
    assertThat(out.toString().strip()).isEqualTo(lines.read(image).text()).isNotEmpty();
    assertThat(cortado("run", folder, "--srt", image)).isEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource({
    "--srt a.wav b.wav, 2, need --output DIR",
    "--srt --vtt a.wav, 2, not both",
    "--output x a.wav, 2, needs --srt or --vtt",
    "--srt --output x 1/a.wav 2/A.mp3, 1, would both be written",
    "--language de a.wav, 2, takes no --language",
    "--alternatives 2 a.wav, 2, needs --json",
    "--align t.txt a.wav b.wav, 2, one input",
    "--align t.txt --beam 2 a.wav, 2, takes no --beam",
    "--word-bonus 2 a.wav, 1, need --language-model",
    "--hotwords absent.txt a.wav, 1, absent.txt"
  })
  void aMistakeGetsOneLine(String args, int status, String cause) {
    assertThat(
            cortado(
                Stream.concat(Stream.of("run", WAV2VEC2), Stream.of(args.split(" ", -1)))
                    .toArray()))
        .isEqualTo(status);
    assertThat(err.toString()).startsWith("cortado: ").contains(cause).hasLineCount(1);
    assertThat(out.toString()).isEmpty();
  }
}
