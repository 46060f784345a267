package dev.cortado.models.vision;

import static dev.cortado.models.vision.TinyImageModels.FOLDER;
import static dev.cortado.models.vision.TinyImageModels.assertClose;
import static dev.cortado.models.vision.TinyImageModels.assertRefused;
import static dev.cortado.models.vision.TinyImageModels.changed;
import static dev.cortado.models.vision.TinyImageModels.files;
import static dev.cortado.models.vision.TinyImageModels.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.io.ArrayFiles;
import dev.cortado.io.Images;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.vision.ImageBytes;
import dev.cortado.models.internal.vision.ImageFamily;
import dev.cortado.models.internal.vision.Preprocessing;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ImagePreprocessingTest {
  private static final String FILE = "preprocessor_config.json";

  private final ImageClassifier classifier = ImageClassifier.load(files("resnet-basic"));

  @TempDir Path folder;

  @Test
  void givesThePixelValuesOfThePillowBackedProcessors() throws IOException {
    List<Config> cases = Config.readList(FOLDER.resolve("preprocessing.json"));
    assertThat(cases).hasSizeGreaterThan(20);
    for (Config each : cases) {
      Files.write(folder.resolve(FILE), each.object("processor").toJson());
      Config config =
          Config.of(
              "config.json",
              each.has("timm")
                  ? Map.of("architecture", "resnet18", "pretrained_cfg", each.value("timm"))
                  : Map.of("model_type", "resnet"));
      Preprocessing steps = ImageFamily.of(config).preprocessing(ModelFiles.of(folder), config);
      for (Config result : each.objects("results")) {
        int[] size = result.integers("size");
        String what = each.value(each.has("timm") ? "timm" : "processor") + Arrays.toString(size);
        long[] shape = Arrays.stream(result.integers("shape")).asLongStream().toArray();
        NDArray pixels = steps.apply(noise(3, size[0], size[1]));
        assertThat(pixels.shape()).as(what).isEqualTo(Shape.of(shape));
        NDArray weights = noise(shape).to(DType.FLOAT64).div(255).sub(0.5);
        assertThat(pixels.mul(weights).sum().item())
            .as(what)
            .isCloseTo(result.number("sum", Double.NaN), within(2e-4));
      }
    }
  }

  @Test
  void filesOfEveryModeAreReadAsByThePipeline() {
    Map<String, NDArray> expected = ArrayFiles.read(FOLDER.resolve("files/expected.safetensors"));

    assertThat(expected).hasSize(7);
    expected.forEach(
        (name, bytes) -> {
          Path file = FOLDER.resolve("files").resolve(name);
          assertClose(name, Images.readRgbBytes(file), bytes, 0);
          assertClose(name, classifier.preprocess(file), classifier.preprocess(bytes), 0);
        });
  }

  @Test
  void floatsAndGrayAreTakenAsTheirBytes() {
    NDArray image = noise(3, 20, 30);
    NDArray gray = image.get(0);
    NDArray red = NDArray.of(new float[] {1, 0, 0}, 3, 1, 1);

    NDArray floats = image.to(DType.FLOAT32).div(255);
    assertClose("floats", classifier.preprocess(floats), classifier.preprocess(image), 0);
    NDArray planes = NDArray.stack(List.of(gray, gray, gray), 0);
    assertClose("gray", classifier.preprocess(gray), classifier.preprocess(planes), 0);
    assertClose("one channel", ImageBytes.of("test", planes, 1), gray.unsqueeze(0), 0);
    assertThat(ImageBytes.of("test", red, 1).item()).isEqualTo(76);
  }

  @Test
  void arraysThatAreNotImagesAreRefused() {
    assertRefused(
        () -> classifier.preprocess(noise(20, 30, 3)), "(20, 30, 3)", "(3, height, width)");
    assertRefused(() -> classifier.preprocess(noise(1, 3, 9, 9)), "(3, height, width)");
    assertRefused(() -> classifier.preprocess(noise(3, 0, 9)), "(3, 0, 9)");
    assertRefused(() -> classifier.preprocess(noise(3, 9, 9).to(DType.INT32)), "int32", "uint8");
    assertRefused(() -> classifier.preprocess(noise(3, 9, 9).to(DType.FLOAT32)), "from 0 to 1");
    assertRefused(() -> classifier.preprocess(NDArray.ones(3, 9, 9).neg()), "normalized");
    assertRefused(() -> classifier.preprocess(NDArray.zeros(3, 9, 9).div(0.0)), "NaN");
  }

  @Test
  void aStripCostsNoMoreThanItsCrop() {
    Memory memory = Memory.of(Device.cpu());
    for (NDArray strip : List.of(noise(3, 1, 20_000), noise(3, 20_000, 1))) {
      memory.resetPeakBytes();
      long before = memory.liveBytes();
      assertThat(classifier.preprocess(strip).shape()).isEqualTo(Shape.of(3, 33, 33));
      assertThat(memory.peakBytes() - before).isLessThan(1 << 20);
    }
  }

  @Test
  void aStripThatNothingCropsIsRefusedPastTheLimit() throws IOException {
    ModelFiles files =
        changed(
            "resnet-basic",
            folder,
            FILE,
            c -> c.with("image_processor_type", "BitImageProcessor").with("do_center_crop", false));

    assertRefused(
        () -> ImageClassifier.load(files).classify(noise(3, 1, 20_000)), "33 x 660000", "limit");
  }

  @Test
  void otherStepsAreRefusedByName() throws IOException {
    assertStepRefused("image_processor_type", "LevitImageProcessor", "Levit", "ViTImageProcessor");
    assertStepRefused("resample", 1, "resample", "2, 3");
    assertStepRefused("do_pad", true, "do_pad");
    assertStepRefused("size", Map.of("shortest_edge", 9, "longest_edge", 12), "longest_edge");
    assertStepRefused("size", 0, "size");
    assertStepRefused("do_center_crop", true, "crop_size");
    assertStepRefused("image_mean", List.of(1, 2), "image_mean", "3 channels");
    assertStepRefused("image_std", 0, "image_std");
  }

  private void assertStepRefused(String key, Object value, String... parts) throws IOException {
    ModelFiles files = changed("vit", folder, FILE, config -> config.with(key, value));
    assertRefused(() -> ImageClassifier.load(files), parts);
  }
}
