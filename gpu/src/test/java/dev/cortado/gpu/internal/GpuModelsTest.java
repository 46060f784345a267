package dev.cortado.gpu.internal;

import static dev.cortado.DType.FLOAT32;
import static dev.cortado.gpu.internal.Gpus.GPU;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.gpu.StandIn;
import dev.cortado.io.Audio;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.recognition.Alphabet;
import dev.cortado.models.recognition.CtcNetwork;
import dev.cortado.models.recognition.CtcNetworks;
import dev.cortado.models.recognition.SpeechFeatures;
import dev.cortado.models.recognition.SpeechRecognizer;
import dev.cortado.models.recognition.WhisperNetwork;
import dev.cortado.models.text.Embedder;
import dev.cortado.models.text.TextClassifier;
import dev.cortado.models.text.TextGenerator;
import dev.cortado.models.text.TextNetwork;
import dev.cortado.models.text.TokenClassifier;
import dev.cortado.models.vision.ImageClassifier;
import dev.cortado.nn.Layer;
import dev.cortado.nn.UnaryLayer;
import dev.cortado.ops.Rng;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The tiny models of the module {@code models}, loaded onto the GPU, against the CPU. One
 * architecture runs, or all with -Dcortado.gpu.all=true. -Dcortado.models=REGEX picks them by name.
 */
@Tag("slow")
@ExtendWith(StandIn.class)
class GpuModelsTest {
  private static final Path FOLDER = Path.of("../models/src/test/resources");

  /** A network on a device, and a call of it. */
  private record Model(Layer network, Supplier<NDArray> forward) {}

  static Stream<String> architectures() {
    String names = System.getProperty("cortado.models", Gpus.ALL ? ".*" : "decoders/llama");
    return Stream.of(
            "decoders/gpt2 decoders/gpt2-options decoders/llama decoders/llama-options",
            "decoders/llama3 decoders/mistral decoders/qwen2 decoders/qwen3",
            "encoders/bert encoders/distilbert encoders/mpnet encoders/roberta",
            "encoders/xlm-roberta-tokens encoders/new-layout",
            "vision/resnet-basic vision/resnet-bottleneck vision/timm vision/vit",
            "wav2vec2/base wav2vec2/hubert wav2vec2/mms wav2vec2/xlsr whisper/model",
            "standard/speech standard/streaming standard/line")
        .flatMap(line -> Stream.of(line.split(" ")))
        .filter(name -> name.matches(names));
  }

  /** Training draws the same dropout on both devices. */
  @ParameterizedTest(allowZeroInvocations = true)
  @MethodSource("architectures")
  void outputsAndGradientsMatchTheCpu(String name) {
    try (var _ = Scope.open()) {
      Map<String, NDArray> expected = results(name, Device.cpu());
      Map<String, NDArray> actual = results(name, GPU);
      assertThat(actual.keySet()).hasSizeGreaterThan(2).isEqualTo(expected.keySet());
      assertThat(actual.values()).allMatch(array -> array.device().equals(GPU));
      actual.forEach(
          (what, array) ->
              Gpus.assertClose(name + ": " + what, array, expected.get(what), 0, 2e-4));
    }
  }

  private static Map<String, NDArray> results(String name, Device device) {
    Rng.seed(1);
    Model model = load(name, device);
    Map<String, NDArray> results = new LinkedHashMap<>();
    results.put("prediction", model.forward.get().detach());
    Rng.seed(2);
    NDArray loss;
    try (var _ = Autograd.record()) {
      NDArray y = model.forward.get();
      results.put("output in training", y.detach());
      loss = y.mul(Gpus.eighths(FLOAT32, y.shape().toArray()).to(device)).sum();
    }
    loss.backward();
    model
        .network
        .parameters()
        .forEach(
            (key, parameter) -> {
              if (parameter.hasGrad()) {
                results.put("gradient of " + key, parameter.grad());
              }
            });
    return results;
  }

  private static Model load(String name, Device device) {
    return switch (name.substring(0, name.indexOf('/'))) {
      case "decoders" -> text(TextGenerator.load(files(name), device, FLOAT32).network());
      case "encoders" -> text(encoder(name, device));
      case "vision" -> {
        UnaryLayer network = ImageClassifier.load(files(name), device, FLOAT32).network();
        NDArray images =
            (name.endsWith("vit") ? Rng.normal(2, 3, 12, 22) : Rng.normal(3, 3, 40, 40));
        yield new Model(network, () -> network.forward(images.to(device)));
      }
      case "wav2vec2" ->
          ctc((CtcNetwork) SpeechRecognizer.load(files(name), device, FLOAT32).network(), 900, 1);
      case "whisper" -> {
        var network =
            (WhisperNetwork) SpeechRecognizer.load(files(name), device, FLOAT32).network();
        NDArray features = network.features(noise()).unsqueeze(0);
        NDArray ids = network.ids("a b", "en").unsqueeze(0);
        yield new Model(network, () -> network.forward(features, ids));
      }
      default -> standard(name, device);
    };
  }

  private static TextNetwork encoder(String name, Device device) {
    if (name.endsWith("layout")) {
      return Embedder.load(files(name), device, FLOAT32).network();
    }
    return name.endsWith("tokens")
        ? TokenClassifier.load(files(name), device, FLOAT32).network()
        : TextClassifier.load(files(name), device, FLOAT32).network();
  }

  private static Model standard(String name, Device device) {
    Alphabet alphabet = Alphabet.of(List.of("abc"));
    SpeechFeatures features = SpeechFeatures.logMel(16_000);
    CtcNetwork network =
        switch (name) {
          case "standard/speech" -> CtcNetworks.speechLstm(alphabet, features);
          case "standard/streaming" ->
              CtcNetworks.streamingLstm(alphabet, features.withoutNormalization());
          default -> CtcNetworks.lineConvLstm(alphabet);
        };
    network.to(device);
    return ctc(network, 12, name.endsWith("line") ? 32 : features.size());
  }

  private static Model text(TextNetwork network) {
    NDArray ids = NDArray.of(new int[] {2, 7, 9, 5, 11, 3, 2, 8, 6, 3, 0, 0}, 2, 6);
    return new Model(network, () -> network.forward(ids, ids));
  }

  private static Model ctc(CtcNetwork network, int steps, int size) {
    NDArray lengths = NDArray.of(new int[] {steps, steps * 2 / 3});
    NDArray padding = NDArray.arange(steps).reshape(-1, 1, 1).ge(lengths.unsqueeze(1));
    NDArray features = Rng.normal(steps, 2, size).maskedFill(padding, 0).to(network.device());
    return new Model(network, () -> network.forward(features, lengths));
  }

  static Stream<String> decoders() {
    return architectures().filter(name -> name.startsWith("decoders"));
  }

  /** Besides the token, each download brings the 32 bytes in which kernels report errors. */
  @ParameterizedTest(allowZeroInvocations = true)
  @MethodSource("decoders")
  void generationWaitsOnceAStepAndDownloadsOnlyItsToken(String name) {
    Function<Device, TextGenerator> load =
        device -> TextGenerator.load(files(name), device, FLOAT32).withMaxTokens(8);
    int[] prompt = {3, 5, 4};
    int[] expected = load.apply(Device.cpu()).generate(prompt).ids();
    TextGenerator generator = load.apply(GPU);
    assertThat(generator.generate(prompt).ids()).containsExactly(expected);

    long waits = StandIn.synchronisations();
    long bytes = StandIn.downloadedBytes();
    assertThat(generator.generate(prompt).ids()).containsExactly(expected);
    assertThat(StandIn.synchronisations() - waits).isEqualTo(expected.length);
    assertThat(StandIn.downloadedBytes() - bytes).isEqualTo(expected.length * (Long.BYTES + 32L));
  }

  static Stream<String> recognizers() {
    return architectures().filter(name -> name.matches("wav2vec2/base|whisper/model"));
  }

  @ParameterizedTest(allowZeroInvocations = true)
  @MethodSource("recognizers")
  void transcriptsMatchTheCpu(String name) {
    Rng.seed(1);
    Audio audio = noise();
    Function<Device, String> transcribe =
        device -> SpeechRecognizer.load(files(name), device, FLOAT32).transcribe(audio).text();
    assertThat(transcribe.apply(GPU)).isEqualTo(transcribe.apply(Device.cpu()));
  }

  private static Audio noise() {
    return Audio.of(Rng.normal(4_000).mul(0.1).toFloatArray(), 16_000);
  }

  private static ModelFiles files(String name) {
    assumeTrue(Files.isDirectory(FOLDER), "the tiny models are only in a checkout");
    return ModelFiles.of(FOLDER.resolve(name));
  }
}
