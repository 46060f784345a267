package dev.cortado.models.recognition;

import static dev.cortado.models.recognition.SpeechRecognizerTest.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import dev.cortado.io.ArrayFiles;
import dev.cortado.io.Audio;
import dev.cortado.models.Lora;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.nn.data.Padded;
import dev.cortado.ops.Ctc;
import dev.cortado.ops.Rng;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Checks the models of {@code write_wav2vec2.py}. */
class Wav2Vec2Test {
  private static final Path FOLDER = Path.of("src/test/resources/wav2vec2");

  private final NDArray sound =
      Objects.requireNonNull(ArrayFiles.read(FOLDER.resolve("sound.safetensors")).get("sound"));
  private final Audio audio = Audio.of(sound, 8000);

  @TempDir Path folder;

  static ModelFiles files(String name) {
    return ModelFiles.of(FOLDER.resolve(name));
  }

  @ParameterizedTest
  @ValueSource(strings = {"base", "xlsr", "mms", "hubert"})
  void givesTheReferencesLogitsAndText(String name) {
    SpeechRecognizer recognizer = SpeechRecognizer.load(files(name));
    Path expected = FOLDER.resolve(name + ".safetensors");

    assertClose(logits(recognizer, sound), ArrayFiles.read(expected).get("logits"), 1e-4);
    assertThat(recognizer.transcribe(audio).text())
        .isEqualTo(ArrayFiles.metadata(expected).getOrDefault("text", "").replace("  ", " "));
  }

  @ParameterizedTest
  @ValueSource(strings = {"base", "xlsr"})
  void givesTheReferencesGradientsWithItsConvolutionsFrozen(String name) {
    SpeechRecognizer recognizer = SpeechRecognizer.load(files(name));
    try (var _ = Autograd.record();
        var _ = Autograd.training(false)) {
      NDArray logits = logits(recognizer, sound);
      Ctc.loss(
              logits.unsqueeze(1),
              NDArray.of(new long[] {5, 6, 4, 7, 7}, 1, 5),
              NDArray.of(new long[] {logits.size(0)}),
              NDArray.of(new long[] {5}),
              Ctc.Options.defaults().blank(recognizer.alphabet().blank()))
          .sum()
          .backward();
    }
    Map<String, NDArray> expected = ArrayFiles.read(FOLDER.resolve(name + ".safetensors"));
    assertThat(recognizer.network().parameters().keySet())
        .filteredOn(expected::containsKey)
        .hasSize(3);
    recognizer
        .network()
        .parameters()
        .forEach(
            (key, parameter) -> {
              assertThat(parameter.isFrozen()).as(key).isEqualTo(key.contains("feature_extractor"));
              if (expected.containsKey(key)) {
                assertClose(parameter.grad(), expected.get(key), 1e-3);
              }
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"base", "xlsr"})
  void paddingChangesNothing(String name) {
    SpeechRecognizer recognizer = SpeechRecognizer.load(files(name));
    CtcNetwork network = (CtcNetwork) recognizer.network();
    List<NDArray> sounds = List.of(sound.slice(0, 0, 2001), sound, sound.slice(0, 0, 9));
    Padded batch = Padded.timeMajor(sounds.stream().map(recognizer.features()::apply).toList());

    NDArray logits = network.forward(batch.values(), batch.lengths());
    long[] frames = network.frameCounts(batch.lengths()).toLongArray();
    assertThat(frames).containsExactly(12, 29, 0);
    assertThat(logits.isFinite().all().item()).isOne();
    for (int i = 0; i < 2; i++) {
      NDArray row = logits.unbind(1).get(i).slice(0, 0, frames[i]);
      assertClose(row, logits(recognizer, sounds.get(i)), 1e-4);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "none",
        "mask_time_prob",
        "mask_feature_prob",
        "layerdrop",
        "hidden_dropout",
        "attention_dropout",
        "activation_dropout",
        "feat_proj_dropout",
        "final_dropout"
      })
  @Tag("slow")
  void eachKindOfNoiseActsOnlyInTraining(String key) throws IOException {
    ModelFiles files =
        changed(
            "base",
            "config.json",
            config -> {
              Config quiet = config.with("mask_feature_length", 2);
              for (String other : config.keys()) {
                quiet = other.matches(".*(dropout|drop|_prob)") ? quiet.with(other, 0) : quiet;
              }
              return quiet.with(key, 0.9);
            });
    SpeechRecognizer recognizer = SpeechRecognizer.load(files);
    NDArray expected = ArrayFiles.read(FOLDER.resolve("base.safetensors")).get("logits");
    Rng.seed(1);

    assertClose(logits(recognizer, sound), expected, 1e-4);
    try (var _ = Autograd.training(true)) {
      double change = logits(recognizer, sound).sub(expected).abs().max().item();
      assertThat(change > 1e-2).isEqualTo(!key.equals("none"));
    }
    if (key.equals("layerdrop")) {
      try (var _ = Autograd.record()) {
        logits(recognizer, sound).sum().backward();
      }
      assertThat(recognizer.network().parameters())
          .allSatisfy(
              (name, weight) ->
                  assertThat(weight.data().hasGrad() || !name.contains(".encoder.layers."))
                      .as(name)
                      .isTrue());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"base", "xlsr", "mms", "hubert"})
  void aGrownHeadKeepsItsTextAndIsSavedWithItsDecoding(String name) {
    SpeechRecognizer recognizer = SpeechRecognizer.load(files(name));
    Alphabet extended = recognizer.alphabet().extendedBy(List.of("Éß ."));
    SpeechRecognizer grown = recognizer.withAlphabet(extended);
    assertThat(grown.transcribe(audio).text()).isEqualTo(recognizer.transcribe(audio).text());

    grown.withDecoding(Decoding.beamSearch(3)).save(folder);
    SpeechRecognizer loaded = SpeechRecognizer.load(ModelFiles.of(folder));
    assertThat(loaded.alphabet()).isEqualTo(extended);
    assertThat(loaded.decoding().beamWidth()).isEqualTo(3);
    assertClose(logits(loaded, sound), logits(grown, sound), 1e-6);

    recognizer.save(folder);
    loaded = SpeechRecognizer.load(ModelFiles.of(folder));
    assertThat(loaded.alphabet()).isEqualTo(recognizer.alphabet());
    assertThat(loaded.decoding().isGreedy()).isTrue();
  }

  @Test
  void spacesAreCleanedUpIfTheTokenizerSaysSo() throws IOException {
    ModelFiles files =
        changed(
            "base",
            "tokenizer_config.json",
            config -> config.with("clean_up_tokenization_spaces", true));
    SpeechRecognizer recognizer = SpeechRecognizer.load(files);
    recognizer
        .withAlphabet(recognizer.alphabet().extendedBy(List.of("É")))
        .save(folder.resolve("new"));
    assertThat(
            SpeechRecognizer.load(ModelFiles.of(folder.resolve("new"))).ctc("").format().cleansUp())
        .isTrue();

    Alphabet alphabet = Alphabet.ofCharacters(" anst'.,?");
    int[] labels = alphabet.encode("a 's a . a ' a n't , a ?");
    float[] frames = new float[labels.length * alphabet.classes()];
    Arrays.fill(frames, -20);
    for (int t = 0; t < labels.length; t++) {
      frames[t * alphabet.classes() + labels[t]] = 0;
    }
    FrameReader reader = new CtcTranscriber(alphabet, Decoding.greedy()).search(1, List.of(), true);
    reader.startAt(0);
    reader.push(frames, labels.length);
    assertThat(reader.transcript().text()).isEqualTo("a's a. a'an't, a?");
  }

  @Test
  void anEncoderWithoutAHeadTakesANewOne() throws IOException {
    ModelFiles files = changed("base", "config.json", config -> config);
    Map<String, NDArray> weights = new HashMap<>();
    ArrayFiles.read(files.get("model.safetensors"))
        .forEach((key, array) -> weights.put(key.replace("lm_head", "project_q"), array));
    ArrayFiles.write(files.get("model.safetensors"), weights);
    Files.delete(files.get("vocab.json"));
    assertRefused(() -> SpeechRecognizer.load(files), "no CTC head", "withNewHead");

    SpeechRecognizer recognizer = SpeechRecognizer.withNewHead(files, Alphabet.of(List.of("ab c")));
    Lora.builder(recognizer.network()).attach();
    assertThat(recognizer.network().parameters().get("lm_head.weight").isFrozen()).isFalse();
    recognizer.save(folder.resolve("new"));
    SpeechRecognizer loaded = SpeechRecognizer.load(ModelFiles.of(folder.resolve("new")));
    assertThat(loaded.alphabet().tokens()).containsExactly("<pad>", "|", "a", "b", "c");
    assertThat(loaded.transcribe(audio).words()).isEqualTo(recognizer.transcribe(audio).words());
  }

  @Test
  @Tag("slow")
  void runsInHalfPrecision() {
    SpeechRecognizer half = SpeechRecognizer.load(files("base"), Device.cpu(), DType.FLOAT16);
    NDArray expected = ArrayFiles.read(FOLDER.resolve("base.safetensors")).get("logits");

    assertClose(logits(half, sound).to(DType.FLOAT32), expected, 2e-2);
  }

  @ParameterizedTest
  @CsvSource({
    "base, config.json, add_adapter, true",
    "base, config.json, feat_extract_norm, batch",
    "base, config.json, model_type, wavlm",
    "base, preprocessor_config.json, feature_extractor_type, SeamlessM4TFeatureExtractor",
    "base, tokenizer_config.json, tokenizer_class, Wav2Vec2PhonemeCTCTokenizer",
    "base, vocab.json, Z, 11",
    "hubert, config.json, conv_pos_batch_norm, true",
    "mms, tokenizer_config.json, target_lang, fra",
  })
  void refusesByNameWhatItWouldGetWrong(String name, String file, String key, String text)
      throws IOException {
    Object value = text.equals("true") ? (Object) true : text.equals("11") ? (Object) 11 : text;
    ModelFiles files = changed(name, file, config -> config.with(key, value));

    assertRefused(() -> SpeechRecognizer.load(files), file, key, text);
  }

  private ModelFiles changed(String name, String file, UnaryOperator<Config> change)
      throws IOException {
    Path copy = Files.createTempDirectory(folder, name);
    try (Stream<Path> sources = Files.list(FOLDER.resolve(name))) {
      for (Path source : sources.toList()) {
        Files.copy(source, copy.resolve(source.getFileName()));
      }
    }
    Files.write(copy.resolve(file), change.apply(Config.read(copy.resolve(file))).toJson());
    return ModelFiles.of(copy);
  }

  static NDArray logits(SpeechRecognizer recognizer, NDArray sound) {
    NDArray features = recognizer.features().apply(sound).unsqueeze(1);
    NDArray lengths = NDArray.of(new long[] {sound.size()});
    return ((CtcNetwork) recognizer.network()).forward(features, lengths).squeeze(1);
  }

  private static void assertClose(NDArray actual, NDArray expected, double tolerance) {
    assertThat(actual.shape()).isEqualTo(expected.shape());
    assertThat(actual.sub(expected).abs().max().item())
        .isLessThanOrEqualTo(tolerance * expected.abs().max().item());
  }
}
