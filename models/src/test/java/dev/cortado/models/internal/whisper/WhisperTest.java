package dev.cortado.models.internal.whisper;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.io.ArrayFiles;
import dev.cortado.io.Audio;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.tokenizer.WhisperLanguages;
import dev.cortado.models.internal.whisper.TokenTimes.Span;
import dev.cortado.models.recognition.Decoding;
import dev.cortado.models.recognition.SpeechRecognizer;
import dev.cortado.models.recognition.Transcript;
import dev.cortado.models.recognition.WhisperNetwork;
import dev.cortado.models.recognition.WordScorer;
import dev.cortado.models.text.Tokenizer;
import dev.cortado.ops.Losses;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A tiny random model against transformers, from write_whisper.py. */
class WhisperTest {
  private static final Path FOLDER = Path.of("src/test/resources/whisper");
  private static final Path MODEL = FOLDER.resolve("model");
  private static final SpeechRecognizer RECOGNIZER = SpeechRecognizer.load(ModelFiles.of(MODEL));
  private static final WhisperModel LOADED = model(ModelFiles.of(MODEL));

  private final Map<String, NDArray> expected =
      ArrayFiles.read(FOLDER.resolve("expected.safetensors"));
  private final float[] sound = expected.get("sound").toFloatArray();
  private final Audio audio = Audio.of(sound, 16_000);

  @TempDir Path folder;

  private ModelFiles copy() throws IOException {
    try (Stream<Path> files = Files.list(MODEL)) {
      for (Path file : files.toList()) {
        Files.write(folder.resolve(file.getFileName()), Files.readAllBytes(file));
      }
    }
    return ModelFiles.of(folder);
  }

  private void change(String file, Config changes) throws IOException {
    Config config = Config.read(folder.resolve(file));
    for (String key : changes.keys()) {
      config = config.with(key, changes.value(key));
    }
    Files.write(folder.resolve(file), config.toJson());
  }

  private static WhisperModel model(ModelFiles files) {
    return new WhisperModel(
        files, Config.read(files.get("config.json")), Device.cpu(), DType.FLOAT32);
  }

  /** Returns the prompt and the tokens of the best text. */
  private List<Integer> generate(WhisperModel model, Prompt prompt, int width) {
    var listener = new WhisperListener(model, prompt, new WhisperModel.Search(width, 0, null));
    return listener.withWindow(
        sound,
        width,
        window -> {
          var first = window.appendToAll(prompt.tokens().start());
          Prompt known = prompt.withLanguage(listener.language(first, Prompt.DETECT, sound.length));
          List<Integer> ids = new ArrayList<>(List.of(prompt.tokens().start()));
          IntStream.of(known.afterStart()).forEach(ids::add);
          listener.search(window, first, known).getFirst().tokens().forEach(t -> ids.add(t.id()));
          return ids;
        });
  }

  @Test
  void everyKindOfConfigGivesTheTokensOfGenerate() throws IOException {
    for (Config each : Config.readList(FOLDER.resolve("cases.json"))) {
      ModelFiles files = copy();
      change("config.json", each.object("config"));
      change("generation_config.json", each.object("generation"));
      if (each.keys().contains("generation") && !each.has("generation")) {
        Files.delete(folder.resolve("generation_config.json"));
      }
      WhisperModel model = model(files);
      Config call = each.object("call");
      Prompt prompt =
          call.has("language")
              ? model.prompt().withLanguage(call.string("language"))
              : model.prompt();
      prompt = call.has("task") ? prompt.withTranslation(true) : prompt;
      Integer[] ids = IntStream.of(each.integers("ids")).boxed().toArray(Integer[]::new);
      // The reference stops at its max_length, and this goes on while the decoder has room.
      assertThat(generate(model, prompt, 1)).as(each.string("name")).startsWith(ids);
    }
  }

  @Test
  @Tag("slow")
  void aBeamGivesTheTokensOfGenerate() {
    WhisperModel model = LOADED;
    // Neither search ends, and the last tokens depend on where each is stopped.
    Integer[] ids =
        IntStream.of(expected.get("beam").toIntArray()).limit(30).boxed().toArray(Integer[]::new);
    assertThat(generate(model, model.prompt().withLanguage("en"), 3)).startsWith(ids);
  }

  @Test
  void logitsAndGradientsMatch() {
    var network = (WhisperNetwork) SpeechRecognizer.load(ModelFiles.of(MODEL)).network();
    NDArray ids = expected.get("ids");
    NDArray features = network.features(audio);
    try (var _ = Autograd.record()) {
      // The second sample shows that a batch's sounds stay apart.
      NDArray batch = NDArray.stack(List.of(features, features.flip(0)), 0);
      NDArray logits = network.forward(batch, ids.slice(1, 0, -1).tile(2, 1)).get(0);
      assertThat(logits.slice(1, 0, logits.size(1), 8).toFloatArray())
          .containsExactly(expected.get("logits").toFloatArray(), within(5e-4f));
      Losses.crossEntropy(logits, ids.get(0).slice(0, 1, ids.size(1))).mean().backward();
    }
    assertThat(network.parameters().get("model.encoder.conv1.weight").grad().toFloatArray())
        .containsExactly(expected.get("gradient").toFloatArray(), within(5e-4f));
  }

  @Test
  void skippingThePaddingChangesNoResultOfTheEncoder() {
    try (var _ = Scope.open()) {
      WhisperModel model = model(ModelFiles.of(MODEL));
      NDArray features = model.features.of(sound).unsqueeze(0);
      NDArray all = model.network.encode(features, features.size(1)).getFirst().values();
      int varying = WhisperFeatures.varyingFrames(sound);
      NDArray skipping = model.network.encode(features, varying).getFirst().values();
      assertThat(skipping.sub(all).abs().max().item()).isLessThan(1e-5);
    }
  }

  @Test
  void theTokenizerWritesThePromptAndLeavesOutTimestamps() throws IOException {
    ModelFiles files = copy();
    change(
        "tokenizer_config.json", Config.of("", Map.of("language", "German", "task", "translate")));
    Tokenizer tokenizer = Tokenizer.load(files);
    assertThat(tokenizer.encode("the cat").ids()).isEqualTo(expected.get("ids").toIntArray());
    assertThat(tokenizer.decode(tokenizer.encode("<|0.02|>a<|1.00|>").ids())).isEqualTo("a");
    int[] ids = ((WhisperNetwork) RECOGNIZER.network()).ids("the cat", "de").toIntArray();
    assertThat(tokenizer.decodeWithSpecialTokens(ids))
        .isEqualTo(
            "<|startoftranscript|><|de|><|transcribe|><|notimestamps|> the cat<|endoftext|>");
  }

  @ParameterizedTest
  @CsvSource({"de, de", "pt-BR, pt", "Maori, mi", "Haitian Creole, ht", "Javanese, jw", "yue, yue"})
  void aLanguageIsACodeOrAName(String given, String code) {
    assertThat(WhisperLanguages.token(given)).isEqualTo("<|" + code + "|>");
  }

  @ParameterizedTest
  @CsvSource({"5, 3, false, zh", "4, 3, false, de", "5, 2, false, de", "5, 3, true, de"})
  void aDetectedLanguageGivesWayOnlyToAPlainOne(
      float lead, int seconds, boolean chosen, String code) {
    Prompt german = LOADED.prompt().withLanguage("de");
    Prompt prompt = chosen ? german : german.withLanguage(Prompt.DETECT);
    float[] logits = new float[LOADED.network.sizes().vocabulary()];
    logits[german.withLanguage("zh").language()] = lead;
    var listener = new WhisperListener(LOADED, prompt, new WhisperModel.Search(1, 0, null));
    var first = new WhisperStepper.Next(logits, 0, new float[0]);
    assertThat(prompt.tokens().code(listener.language(first, german.language(), seconds * 16_000)))
        .isEqualTo(code);
  }

  @Test
  void aHotwordMayHoldAnyCharacter() {
    assertThatCode(
            () ->
                RECOGNIZER.transcribe(
                    Audio.of(new float[160], 16_000), List.of("𠮷田", "C++", "Ærø")))
        .doesNotThrowAnyException();
  }

  @Test
  void aTextKeepsItsSpellingWhenAligned() {
    for (String text : List.of("\"Hello,\" <|en|> – naïve 1984!", "LOUD İS", "你好，世界 ok𠮷")) {
      Transcript aligned = RECOGNIZER.align(audio, text);
      assertThat(aligned.text()).isEqualTo(text);
      double end = 0;
      for (Transcript.Word word : aligned.words()) {
        assertThat(word.start()).isBetween(end, word.end());
        assertThat(word.confidence()).isBetween(0.0, 1.0);
        end = word.end();
      }
      assertThat(end).isBetween(0.02, 1.25);
    }
    assertThat(RECOGNIZER.align(audio, " ").words()).isEmpty();
  }

  @Test
  void wordsTakeTheTimesOfTheirLettersAndNotOfTheirPunctuation() {
    WhisperModel model = LOADED;
    int[] ids = model.tokenizer.encode(" ab, 世界").ids();
    List<Token> tokens = IntStream.of(ids).mapToObj(id -> new Token(id, -1, new float[0])).toList();
    List<Span> spans = IntStream.range(0, ids.length).mapToObj(i -> new Span(i, i + 1)).toList();
    float[] loud = new float[3200];
    Arrays.fill(loud, 1);
    assertThat(
            new TokenWords(model.tokenizer, model.prompt().tokens(), tokens, spans)
                .words(new Loudness(loud), 3200))
        .containsExactly(
            new HeardWord("ab,", 0, 640, Math.exp(-1), false),
            new HeardWord("世", 960, 2240, Math.exp(-1), false),
            new HeardWord("界", 2240, 3200, Math.exp(-1), true));
  }

  @Test
  void warpingFollowsTheRidge() {
    float[] affinity = {1, 1, -1, -1, -1, -1, -1, -1, 1, 1, 1, -1, 1, -1, -1, -1, -1, 1};
    assertThat(TokenTimes.warp(affinity, 3, 6)).containsExactly(0, 2, 5, 6);
  }

  @Test
  void aLoopIsLongerThanWhatPeopleRepeat() {
    assertThat(TokenRules.loopedTokens(IntStream.range(0, 47).map(i -> i % 2).toArray())).isZero();
    assertThat(TokenRules.loopedTokens(IntStream.range(0, 79).map(i -> i % 20).toArray())).isZero();
    assertThat(
            TokenRules.loopedTokens(
                IntStream.range(-5, 48).map(i -> i < 0 ? 9 - i : i % 3).toArray()))
        .isEqualTo(45);
  }

  @Test
  @Tag("slow")
  void aScorerSteersTheTextAndAWordListIsRefused() {
    String banned = RECOGNIZER.transcribe(audio).words().getFirst().text().substring(0, 1);
    Decoding steered = Decoding.greedy().withScorer(new Ban(banned));
    assertThat(RECOGNIZER.withDecoding(steered).transcribe(audio).text())
        .isNotEmpty()
        .doesNotContain(banned);
    assertThatThrownBy(() -> RECOGNIZER.withDecoding(Decoding.greedy().withWordList(List.of("a"))))
        .hasMessageContaining("word list");
  }

  private record Ban(String letter) implements WordScorer {
    @Override
    public double score(List<String> history, String word) {
      return scorePrefix(history, word);
    }

    @Override
    public double scorePrefix(List<String> history, String prefix) {
      return prefix.contains(letter) ? Double.NEGATIVE_INFINITY : 0;
    }
  }

  @Test
  @Tag("slow")
  void aSavedModelKeepsItsTrainingAndOptions() {
    SpeechRecognizer recognizer =
        SpeechRecognizer.load(ModelFiles.of(MODEL)).withLanguage("de").withTranslation(true);
    String before = recognizer.transcribe(audio).text();
    recognizer
        .network()
        .parameters()
        .get("model.encoder.conv1.weight")
        .data()
        .detach()
        .mulInPlace(-1);
    Transcript after = recognizer.transcribe(audio);
    assertThat(after.text()).isNotEqualTo(before);
    recognizer.save(folder);
    Transcript loaded = SpeechRecognizer.load(ModelFiles.of(folder)).transcribe(audio);
    assertThat(loaded.words()).isEqualTo(after.words());
    assertThat(loaded.language()).contains("de");
    assertThat(ArrayFiles.read(folder.resolve("model.safetensors")).keySet())
        .isEqualTo(ArrayFiles.read(MODEL.resolve("model.safetensors")).keySet());
  }

  @Test
  @Tag("slow")
  void threadsShareARecognizerAndNothingLeaks() {
    List<Transcript.Word> words = RECOGNIZER.transcribe(audio).words();
    assertThat(IntStream.range(0, 4).parallel().mapToObj(_ -> RECOGNIZER.transcribe(audio).words()))
        .containsOnly(words);
    Memory memory = Memory.of(Device.cpu());
    long before = memory.liveBytes();
    try (var _ = Autograd.record()) {
      assertThat(RECOGNIZER.transcribe(audio).words()).isEqualTo(words);
    }
    assertThat(memory.liveBytes()).isLessThanOrEqualTo(before);
  }

  @Test
  @Tag("slow")
  void runsInHalfPrecision() {
    var half = SpeechRecognizer.load(ModelFiles.of(MODEL), Device.cpu(), DType.FLOAT16);
    assertThat(half.align(audio, "the cat").confidence())
        .isCloseTo(RECOGNIZER.align(audio, "the cat").confidence(), withinPercentage(10));
  }

  @ParameterizedTest
  @CsvSource({
    "preprocessor_config.json, feature_size, 128",
    "preprocessor_config.json, dither, 1",
    "preprocessor_config.json, chunk_length, 30",
    "generation_config.json, forced_eos_token_id, 3",
    "generation_config.json, forced_decoder_ids, 3",
    "generation_config.json, alignment_heads, 3",
    "generation_config.json, no_timestamps_token_id, 9999",
    "config.json, decoder_attention_heads, 5",
    "config.json, median_filter_width, 4"
  })
  void anOptionThatIsNotFollowedIsRefusedByName(String file, String key, int value)
      throws IOException {
    ModelFiles files = copy();
    change(file, Config.of("", Map.of(key, value)));
    assertThatThrownBy(() -> SpeechRecognizer.load(files)).hasMessageContainingAll(file, key);
  }

  @Test
  void languagesThatAModelLacksAreRefused() throws IOException {
    assertThatThrownBy(() -> RECOGNIZER.withLanguage("French")).hasMessageContaining("de en zh");
    ModelFiles files = copy();
    change("generation_config.json", Config.of("", Map.of("is_multilingual", false)));
    SpeechRecognizer english = SpeechRecognizer.load(files);
    assertThat(english.withLanguage("English").align(audio, "a").language()).contains("en");
    assertThatThrownBy(() -> english.withLanguage("de")).hasMessageContaining("English alone");
    assertThatThrownBy(() -> english.withTranslation(true)).hasMessageContaining("English alone");
  }
}
