package dev.cortado.models.vision;

import static dev.cortado.models.vision.TinyImageModels.FOLDER;
import static dev.cortado.models.vision.TinyImageModels.assertClose;
import static dev.cortado.models.vision.TinyImageModels.assertRefused;
import static dev.cortado.models.vision.TinyImageModels.changed;
import static dev.cortado.models.vision.TinyImageModels.files;
import static dev.cortado.models.vision.TinyImageModels.noise;
import static dev.cortado.models.vision.TinyImageModels.pictures;
import static dev.cortado.models.vision.TinyImageModels.pixels;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import dev.cortado.io.ArrayFiles;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.Prediction;
import dev.cortado.nn.optim.Adam;
import dev.cortado.ops.Losses;
import dev.cortado.ops.Rng;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ImageClassifierTest {
  private static final List<Path> IMAGES =
      Stream.of("gray.png", "alpha.png", "turned.png", "turned.png", "palette.gif")
          .map(FOLDER.resolve("files")::resolve)
          .toList();

  @TempDir Path folder;

  @Test
  void aListGivesEachFilesOwnResultWhateverItsSize() throws IOException {
    ImageClassifier classifier =
        ImageClassifier.load(
            changed(
                "resnet-basic",
                folder,
                "preprocessor_config.json",
                c -> c.with("do_resize", false)));

    List<List<Prediction>> top = classifier.scores(IMAGES, 2);
    List<Prediction> best = classifier.classify(IMAGES);
    assertThat(top).hasSameSizeAs(IMAGES).allMatch(two -> two.size() == 2);
    for (int i = 0; i < IMAGES.size(); i++) {
      Prediction alone = classifier.classify(IMAGES.get(i));
      assertThat(best.get(i)).isEqualTo(top.get(i).getFirst());
      assertThat(best.get(i).label()).isEqualTo(alone.label());
      assertThat(best.get(i).score()).isCloseTo(alone.score(), within(1e-6));
    }
    assertThat(classifier.classify(List.of())).isEmpty();
    assertThat(classifier.scores(IMAGES, 99).getFirst()).hasSize(3);
    assertRefused(() -> classifier.scores(IMAGES, 0), "k is 0");
    assertRefused(() -> classifier.classify(List.of(folder.resolve("none.png"))), "none.png");
  }

  @Test
  void aLongListTakesNoMoreMemoryThanAShortOne() throws IOException {
    ImageClassifier classifier =
        ImageClassifier.load(
            changed("resnet-basic", folder, "preprocessor_config.json", c -> c.with("size", 400)));
    Memory memory = Memory.of(Device.cpu());
    classifier.classify(IMAGES.subList(0, 3));
    memory.trim();
    long before = memory.liveBytes();

    memory.resetPeakBytes();
    classifier.classify(IMAGES.subList(0, 3));
    long peak = memory.peakBytes();
    classifier.classify(Stream.concat(IMAGES.stream(), IMAGES.stream()).toList());
    assertThat(memory.peakBytes()).isLessThan(peak + (1 << 20));
    assertThat(memory.liveBytes()).isLessThanOrEqualTo(before);
  }

  @Test
  void aRepeatedShapeIsReplayedAndSeesChangedWeights() {
    ImageClassifier classifier = ImageClassifier.load(files("resnet-basic"));
    ImageClassifier fresh = ImageClassifier.load(files("resnet-basic"));
    NDArray image = noise(3, 20, 30);
    List<Prediction> eager = classifier.scores(image);
    for (int call = 0; call < 4; call++) {
      assertThat(classifier.scores(image)).isEqualTo(eager);
    }
    for (ImageClassifier each : List.of(classifier, fresh)) {
      each.network().parameters().values().forEach(parameter -> parameter.data().mulInPlace(0.5));
    }
    assertThat(classifier.scores(image)).isEqualTo(fresh.scores(image)).isNotEqualTo(eager);
  }

  @Test
  void theCallersModesAndThreadsChangeNothing() {
    ImageClassifier classifier = ImageClassifier.load(files("resnet-basic"));
    NDArray image = noise(3, 20, 30).to(DType.FLOAT32).div(255).requireGrad();
    List<Prediction> expected = classifier.scores(image);

    try (var _ = Autograd.record()) {
      assertThat(classifier.scores(image)).isEqualTo(expected);
      assertThat(classifier.preprocess(image).requiresGrad()).isFalse();
    }
    assertThat(IntStream.range(0, 16).parallel().mapToObj(_ -> classifier.scores(image)))
        .containsOnly(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"vit", "resnet-bottleneck", "timm"})
  void aNewHeadLearnsAndIsSavedUnderTheFilesNames(String name) {
    Rng.seed(1);
    ImageClassifier classifier = ImageClassifier.withNewHead(files(name), List.of("no", "yes"));
    NDArray pixels = pixels(classifier);
    NDArray targets = NDArray.of(new long[] {1, 0, 1});
    Adam optimizer = Adam.builder(classifier.network().parameters()).learningRate(0.02).build();
    double loss = Double.POSITIVE_INFINITY;
    for (int step = 0; step < 15 && loss >= 0.5; step++) {
      try (var _ = Autograd.record()) {
        NDArray mean = Losses.crossEntropy(classifier.network().forward(pixels), targets).mean();
        mean.backward();
        loss = mean.item();
      }
      optimizer.step();
    }
    classifier.save(folder);

    assertThat(loss).isLessThan(0.5);
    ImageClassifier loaded = ImageClassifier.load(ModelFiles.of(folder));
    assertThat(loaded.labels()).containsExactly("no", "yes");
    assertThat(loaded.scores(pictures().getFirst()))
        .isEqualTo(classifier.scores(pictures().getFirst()));
    assertThat(ArrayFiles.read(folder.resolve("model.safetensors")).keySet())
        .isEqualTo(ArrayFiles.read(files(name).get("model.safetensors")).keySet());
  }

  @Test
  void aBackboneWithoutAHeadNeedsANewOne() throws IOException {
    ModelFiles bare = changed("vit", folder, "config.json", c -> c.with("id2label", null));
    Map<String, NDArray> weights = new LinkedHashMap<>();
    ArrayFiles.read(bare.get("model.safetensors"))
        .forEach(
            (name, array) ->
                weights.put(name.replace("vit.", "").replace("classifier", "pooler.dense"), array));
    ArrayFiles.write(bare.get("model.safetensors"), weights);

    assertRefused(() -> ImageClassifier.load(bare), "no classifier", "withNewHead");
    assertRefused(() -> ImageClassifier.withNewHead(bare, List.of("a", "a")), "repeated");
    Map<String, NDArray> state =
        ImageClassifier.withNewHead(bare, List.of("a", "b")).network().state();
    assertClose("norm", state.get("vit.layernorm.bias"), weights.get("layernorm.bias"), 0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"vit", "timm"})
  void labelsCanBeRenamed(String name) {
    ImageClassifier classifier = ImageClassifier.load(files(name));
    ImageClassifier renamed = classifier.withLabels(List.of("crane", "crane", "kite"));
    renamed.save(folder);

    assertThat(renamed.network()).isSameAs(classifier.network());
    assertThat(renamed.scores(IMAGES.getFirst())).map(Prediction::label).contains("crane", "kite");
    assertThat(ImageClassifier.load(ModelFiles.of(folder)).labels()).isEqualTo(renamed.labels());
    assertRefused(() -> classifier.withLabels(List.of("one")), "is 1", "3");
  }

  @Test
  void regressionGivesTheOutputsAndDivergedWeightsAnError() throws IOException {
    ImageClassifier classifier =
        ImageClassifier.load(
            changed("vit", folder, "config.json", c -> c.with("problem_type", "regression")));
    double highest = classifier.network().forward(pixels(classifier)).get(0).max().item();

    assertThat(classifier.classify(pictures().getFirst()).score()).isCloseTo(highest, within(1e-5));
    classifier.network().parameters().get("classifier.bias").data().detach().fill(Double.NaN);
    assertRefused(() -> classifier.classify(IMAGES), "NaN");
  }
}
