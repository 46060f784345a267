package dev.cortado.models.vision;

import static dev.cortado.models.vision.TinyImageModels.FOLDER;
import static dev.cortado.models.vision.TinyImageModels.assertClose;
import static dev.cortado.models.vision.TinyImageModels.assertRefused;
import static dev.cortado.models.vision.TinyImageModels.changed;
import static dev.cortado.models.vision.TinyImageModels.files;
import static dev.cortado.models.vision.TinyImageModels.pictures;
import static dev.cortado.models.vision.TinyImageModels.pixels;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import dev.cortado.io.ArrayFiles;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.Prediction;
import dev.cortado.nn.UnaryLayer;
import dev.cortado.ops.Autocast;
import dev.cortado.ops.Losses;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** ViT and ResNet against {@code transformers}. */
class ImageArchitecturesTest {
  private static final NDArray TARGETS = NDArray.of(new long[] {2, 0, 1});

  @TempDir Path folder;

  private static Map<String, NDArray> stored(String model, String file) {
    return ArrayFiles.read(FOLDER.resolve(model).resolve(file + ".safetensors"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"vit", "vit-options", "resnet-basic", "resnet-bottleneck", "timm"})
  void givesTheLogitsAndScoresOfTheReference(String name) {
    ImageClassifier classifier = ImageClassifier.load(files(name));
    Map<String, NDArray> expected = stored(name, "expected");

    assertThat(classifier.labels()).containsExactly("ant", "bee", "cat");
    assertClose(
        name, classifier.network().forward(pixels(classifier)), expected.get("logits"), 1e-5);
    List<Prediction> scores = classifier.scores(pictures().get(1));
    assertThat(scores)
        .hasSize(3)
        .isSortedAccordingTo(Comparator.comparingDouble(each -> -each.score()));
    for (Prediction each : scores) {
      double score =
          expected.get("scores").get(1, classifier.labels().indexOf(each.label())).item();
      assertThat(each.score()).isCloseTo(score, within(1e-5));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"vit", "resnet-basic", "resnet-bottleneck"})
  void aTrainingStepGivesPyTorchsGradientsAndStatistics(String name) {
    ImageClassifier classifier = ImageClassifier.load(files(name));
    UnaryLayer network = classifier.network();
    try (var _ = Autograd.record()) {
      Losses.crossEntropy(network.forward(pixels(classifier)), TARGETS).mean().backward();
    }

    Map<String, NDArray> step = stored(name, "step");
    assertThat(network.state().keySet()).isEqualTo(step.keySet());
    network.parameters().forEach((key, each) -> assertClose(key, each.grad(), step.get(key), 1e-4));
    network.buffers().forEach((key, each) -> assertClose(key, each.data(), step.get(key), 1e-5));
  }

  @ParameterizedTest
  @ValueSource(strings = {"vit", "resnet-basic"})
  void runsInHalfPrecisionAndTrainsUnderAutocast(String name) {
    NDArray logits = stored(name, "expected").get("logits");
    ImageClassifier half = ImageClassifier.load(files(name), Device.cpu(), DType.FLOAT16);
    assertClose(name, half.network().forward(pixels(half)), logits, 0.02);

    ImageClassifier classifier = ImageClassifier.load(files(name));
    try (var _ = Autograd.record();
        var _ = Autocast.to(DType.FLOAT16)) {
      Losses.crossEntropy(classifier.network().forward(pixels(classifier)), TARGETS)
          .mean()
          .backward();
    }
    String head = name.equals("vit") ? "classifier.weight" : "classifier.1.weight";
    NDArray gradient = classifier.network().parameters().get(head).grad();
    assertClose(head, gradient, stored(name, "step").get(head), 0.05);
  }

  @ParameterizedTest
  @ValueSource(strings = {"hidden_dropout_prob", "attention_probs_dropout_prob"})
  void eachDropoutActsInTraining(String key) throws IOException {
    ImageClassifier classifier =
        ImageClassifier.load(changed("vit", folder, "config.json", c -> c.with(key, 0.5)));
    NDArray logits = stored("vit", "expected").get("logits");

    assertClose(key, classifier.network().forward(pixels(classifier)), logits, 1e-5);
    try (var _ = Autograd.training(true)) {
      NDArray dropped = classifier.network().forward(pixels(classifier));
      assertThat(dropped.sub(logits).abs().max().item()).isGreaterThan(1e-3);
    }
  }

  @Test
  void unsupportedConfigsAreRefusedByName() throws IOException {
    assertConfigRefused("vit", "model_type", "swin", "swin", "vit, resnet");
    assertConfigRefused("vit", "hidden_act", "odd", "hidden_act", "gelu");
    assertConfigRefused("vit", "patch_size", 0, "patch_size");
    assertConfigRefused("vit", "qkv_bias", false, "query.bias");
    assertConfigRefused("vit", "num_hidden_layers", 1, "layer.1");
    assertConfigRefused("vit", "problem_type", "other", "problem_type", "regression");
    assertConfigRefused("resnet-basic", "layer_type", "preactivation", "layer_type", "bottleneck");
    assertConfigRefused("resnet-basic", "depths", List.of(2), "depths");
    assertConfigRefused("timm", "architecture", "resnet50d", "resnet50d", "wide_resnet50_2");
    assertConfigRefused("timm", "global_pool", "max", "global_pool", "avg");
    assertConfigRefused("timm", "model_args", Map.of("output_stride", 8), "output_stride");
    assertConfigRefused("timm", "pretrained_cfg", Map.of("crop_mode", "border"), "crop_mode");
  }

  private void assertConfigRefused(String name, String key, Object value, String... parts)
      throws IOException {
    ModelFiles files = changed(name, folder, "config.json", config -> config.with(key, value));
    assertRefused(() -> ImageClassifier.load(files), parts);
  }

  @Test
  void pixelValuesOfTheWrongShapeAreRefused() {
    UnaryLayer network = ImageClassifier.load(files("vit")).network();

    assertRefused(() -> network.forward(NDArray.ones(3, 12, 22)), "(N, 3, height, width)");
    // This would give the right number of patches.
    assertRefused(() -> network.forward(NDArray.ones(1, 3, 16, 15)), "image_size", "12 x 22");
  }
}
