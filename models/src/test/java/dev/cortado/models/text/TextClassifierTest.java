package dev.cortado.models.text;

import static dev.cortado.models.text.TinyEncoders.EXPECTED;
import static dev.cortado.models.text.TinyEncoders.TEXTS;
import static dev.cortado.models.text.TinyEncoders.assertRefused;
import static dev.cortado.models.text.TinyEncoders.edited;
import static dev.cortado.models.text.TinyEncoders.files;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.Prediction;
import dev.cortado.models.internal.config.Config;
import dev.cortado.ops.Rng;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TextClassifierTest {
  @TempDir Path folder;

  @Test
  void scoresTextsAndPairsAsThePipelineDoes() {
    TextClassifier classifier = TextClassifier.load(files("bert"));
    List<String> pairs = EXPECTED.strings("second texts");
    assertThat(classifier.labels()).containsExactly("bad", "neutral", "good");
    assertScores(classifier.scores(TEXTS), "scores");
    assertScores(classifier.scores(TEXTS, pairs), "pairs");
    assertThat(classifier.classify(TEXTS, pairs))
        .isEqualTo(classifier.scores(TEXTS, pairs).stream().map(List::getFirst).toList());
    assertThat(classifier.classify("cat")).isEqualTo(classifier.scores("cat").getFirst());
    assertThat(classifier.classify(List.of())).isEmpty();
    assertRefused(() -> classifier.classify(TEXTS, List.of("a")), "number of pairs is 1", "6");
  }

  @Test
  void theProblemTypeChoosesTheActivation() throws IOException {
    for (String problem : List.of("multi_label_classification", "regression")) {
      ModelFiles files = edited(folder, "bert", "config.json", "problem_type", problem);
      assertScores(TextClassifier.load(files).scores(TEXTS), problem);
    }
  }

  @Test
  void cutsALongTextOnlyWhenAsked() {
    TextClassifier classifier = TextClassifier.load(files("roberta"));
    assertRefused(() -> classifier.classify("cat ".repeat(21)), "23 tokens", "at most 22");
    assertThat(classifier.withTruncation().classify("cat ".repeat(99)))
        .isEqualTo(classifier.classify("cat ".repeat(20)));
  }

  @Test
  void neverMakesUpAHead() {
    for (String name : List.of("plain", "old-layout", "bert-tokens")) {
      assertRefused(() -> TextClassifier.load(files(name)), name, "TextClassifier.withNewHead");
    }
    assertRefused(() -> TokenClassifier.load(files("bert")), "TokenClassifier.withNewHead");
  }

  @Test
  void aNewHeadKeepsAPretrainedPoolerAndSavesWithItsLabels() {
    Rng.seed(1);
    for (String name : List.of("plain", "old-layout", "bert")) {
      TextClassifier classifier = TextClassifier.withNewHead(files(name), List.of("x", "y", "z"));
      Map<String, NDArray> state = classifier.network().state();
      assertThat(deviation(state, "classifier.weight")).isCloseTo(0.02, within(0.01));
      assertThat(deviation(state, "classifier.bias")).isZero();
      assertThat(deviation(state, "bert.pooler.dense.weight"))
          .isCloseTo(name.equals("plain") ? 0.02 : 0.4, within(0.15));

      classifier.save(folder.resolve(name));

      TextClassifier saved = TextClassifier.load(ModelFiles.of(folder.resolve(name)));
      assertThat(saved.scores(TEXTS)).isEqualTo(classifier.scores(TEXTS));
    }
    assertRefused(() -> TextClassifier.withNewHead(files("plain"), List.of("x", "x")), "repeated");
    assertRefused(() -> TextClassifier.withNewHead(files("plain"), List.of()), "labels is 0");
  }

  @Test
  void aNewHeadSavesItsProblemType() {
    List<String> labels = List.of("a", "b", "c");
    TextClassifier.withNewHead(
            files("plain"), labels, "multi_label_classification", Device.cpu(), DType.FLOAT32)
        .save(folder);
    // Logits near 0 give sigmoids near 1/2, and a softmax near 1/3.
    assertThat(TextClassifier.load(ModelFiles.of(folder)).scores("cat"))
        .allSatisfy(label -> assertThat(label.score()).isCloseTo(0.5, within(0.05)));
    assertRefused(() -> TextClassifier.withNewHead(files("plain"), List.of("a")), "problemType");
  }

  private static double deviation(Map<String, NDArray> state, String name) {
    double[] values = Objects.requireNonNull(state.get(name)).toDoubleArray();
    return Math.sqrt(Arrays.stream(values).map(v -> v * v).average().orElseThrow());
  }

  private static void assertScores(List<List<Prediction>> actual, String key) {
    assertThat(actual).hasSameSizeAs(TEXTS).allMatch(scores -> scores.size() == 3);
    for (int text = 0; text < actual.size(); text++) {
      List<?> expected = (List<?>) EXPECTED.list(key).get(text);
      for (int rank = 0; rank < expected.size(); rank++) {
        Config label = Config.of(key, (Map<?, ?>) expected.get(rank));
        Prediction prediction = actual.get(text).get(rank);
        assertThat(prediction.label()).isEqualTo(label.string("label"));
        assertThat(prediction.score()).isCloseTo(label.number("score", -1), within(1e-5));
      }
    }
  }
}
