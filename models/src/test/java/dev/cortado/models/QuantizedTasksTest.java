package dev.cortado.models;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.NDArray;
import dev.cortado.io.Audio;
import dev.cortado.io.Weights;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.recognition.Alphabet;
import dev.cortado.models.recognition.CtcNetwork;
import dev.cortado.models.recognition.CtcNetworks;
import dev.cortado.models.recognition.LineRecognizer;
import dev.cortado.models.recognition.SpeechRecognizer;
import dev.cortado.models.recognition.WhisperNetwork;
import dev.cortado.models.text.Embedder;
import dev.cortado.models.text.TextClassifier;
import dev.cortado.models.text.TextGenerator;
import dev.cortado.models.text.TextNetwork;
import dev.cortado.models.vision.ImageClassifier;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Parameter;
import dev.cortado.ops.Rng;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each kind of task is quantized, saved and loaded. */
@Tag("slow")
class QuantizedTasksTest {
  private static final Path MODELS = Path.of("src/test/resources");

  @TempDir Path folder;

  /** Returns the task as it loads from its quantized folder. */
  private <T> T roundTrip(
      String name,
      Function<ModelFiles, T> load,
      Function<T, Layer> network,
      BiConsumer<T, Path> save,
      Function<T, NDArray> run) {
    T task = load.apply(ModelFiles.of(MODELS.resolve(name)));
    NDArray exact = run.apply(task);
    // The tiny models have few weights that are wide enough by default.
    List<String> names =
        Quantization.int8().including(matrices(network.apply(task))).apply(network.apply(task));
    NDArray quantized = run.apply(task);
    assertThat(quantized.sub(exact).norm().item()).isLessThan(0.05 * exact.norm().item());
    save.accept(task, folder);
    assertThat(config().object("quantization_config").string("quant_method")).isEqualTo("cortado");
    T loaded = load.apply(ModelFiles.of(folder));
    assertThat(network.apply(loaded).parameters().values())
        .filteredOn(Parameter::isQuantized)
        .hasSameSizeAs(names);
    assertThat(run.apply(loaded).toFloatArray()).isEqualTo(quantized.toFloatArray());
    return loaded;
  }

  private static String[] matrices(Layer network) {
    return network.parameters().keySet().stream()
        .filter(name -> name.endsWith(".weight"))
        .toArray(String[]::new);
  }

  private Config config() {
    return Config.read(folder.resolve("config.json"));
  }

  private static NDArray results(TextNetwork network) {
    return network.forward(NDArray.of(new int[] {5, 9, 7}, 1, 3), NDArray.ones(1, 3));
  }

  @ParameterizedTest
  @ValueSource(strings = {"gpt2", "llama"})
  void languageModels(String name) {
    TextGenerator generator =
        roundTrip(
            "decoders/" + name,
            TextGenerator::load,
            TextGenerator::network,
            TextGenerator::save,
            task -> results(task.network()));
    try (Weights stored = Weights.open(folder.resolve("model.safetensors"))) {
      assertThat(stored.has("lm_head.weight"))
          .isEqualTo(!config().flag("tie_word_embeddings", true));
    }
    String text = generator.withMaxTokens(4).generate("a b").text();
    Lora lora = Lora.builder(generator.network()).attach();
    assertThatThrownBy(() -> generator.save(folder)).hasMessageContaining("adapter on its own");
    lora.detach();
    Quantization.dequantize(generator.network());
    generator.save(folder);
    assertThat(config().has("quantization_config")).isFalse();
    assertThat(TextGenerator.load(ModelFiles.of(folder)).withMaxTokens(4).generate("a b").text())
        .isEqualTo(text);
  }

  @Test
  void anEmbedderWithDenseModules() {
    roundTrip(
        "encoders/new-layout",
        Embedder::load,
        Embedder::network,
        Embedder::save,
        task -> task.embed(List.of("a cat")));
  }

  @Test
  void aClassifierWhoseFolderThenServesOtherTasks() {
    roundTrip(
        "encoders/bert",
        TextClassifier::load,
        TextClassifier::network,
        TextClassifier::save,
        task -> results(task.network()));
    ModelFiles saved = ModelFiles.of(folder);
    assertThat(results(TextClassifier.withNewHead(saved, List.of("a", "b")).network()).size())
        .isEqualTo(2);
    Embedder.load(saved).save(folder.resolve("embedder"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"vit", "timm"})
  void imageClassifiers(String name) {
    NDArray image = NDArray.arange(3 * 40 * 40).remainder(251).div(251.0).reshape(3, 40, 40);
    roundTrip(
        "vision/" + name,
        ImageClassifier::load,
        ImageClassifier::network,
        ImageClassifier::save,
        task -> task.network().forward(task.preprocess(image).unsqueeze(0)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"wav2vec2/base", "whisper/model"})
  void speechRecognizers(String name) {
    Rng.seed(1);
    NDArray sound = Rng.normal(4000).mul(0.1);
    roundTrip(
        name,
        SpeechRecognizer::load,
        SpeechRecognizer::network,
        SpeechRecognizer::save,
        task ->
            task.network() instanceof WhisperNetwork whisper
                ? whisper.forward(
                    whisper.features(Audio.of(sound, 16_000)).unsqueeze(0),
                    NDArray.of(new int[] {5, 9}, 1, 2))
                : ((CtcNetwork) task.network())
                    .forward(sound.reshape(-1, 1, 1), NDArray.of(new int[] {4000})));
  }

  @Test
  void aRecognizerInCortadosOwnFormat() {
    Alphabet alphabet = Alphabet.ofCharacters("abcdefghijklmnopq");
    LineRecognizer reader = LineRecognizer.of(CtcNetworks.lineLstm(alphabet), alphabet);
    Quantization.int4().apply(reader.network());
    reader.save(folder);
    assertThat(
            LineRecognizer.load(ModelFiles.of(folder))
                .network()
                .state()
                .get("head.weight")
                .toByteArray())
        .isEqualTo(reader.network().state().get("head.weight").toByteArray());
    assertThatThrownBy(() -> reader.withAlphabet(alphabet.extendedBy(List.of("z"))))
        .hasMessageContaining("dequantize");
  }
}
