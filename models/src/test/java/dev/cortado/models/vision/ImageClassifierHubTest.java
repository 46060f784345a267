package dev.cortado.models.vision;

import static dev.cortado.models.vision.TinyImageModels.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.NDArray;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.Prediction;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Real models on a picture of noise, against {@code transformers} with Pillow. */
@EnabledIfSystemProperty(named = "cortado.hub", matches = "true")
class ImageClassifierHubTest {
  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      value = {
        "microsoft/resnet-18         | prayer rug    | 0.208202 | -0.017713 |  0.034201 |  1.701646",
        "timm/resnet18.a1_in1k       | LABEL_111     | 0.037112 | -8.309193 | -7.688131 | -5.831276",
        "google/vit-base-patch16-224 | rubber eraser | 0.189101 | -2.023526 | -0.455442 |  1.313977",
      })
  void givesTheReferencesLabelAndLogits(
      String name, String label, double score, double first, double middle, double last) {
    ImageClassifier classifier = ImageClassifier.load(ModelFiles.fetch(name));
    NDArray image = noise(3, 150, 301);

    Prediction best = classifier.classify(image);
    double[] logits =
        classifier.network().forward(classifier.preprocess(image).unsqueeze(0)).toDoubleArray();
    assertThat(best.label()).startsWith(label);
    assertThat(best.score()).isCloseTo(score, within(1e-4));
    assertThat(new double[] {logits[0], logits[500], logits[999]})
        .containsExactly(new double[] {first, middle, last}, within(5e-4));
  }
}
