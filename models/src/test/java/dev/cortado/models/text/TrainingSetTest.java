package dev.cortado.models.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import dev.cortado.io.TaggedSentence;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.Prediction;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.data.DataLoader;
import dev.cortado.ops.Losses;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class TrainingSetTest {
  private final TokenClassifier tagger = TokenClassifier.load(files("bert-tokens"));
  private final TextClassifier classifier = TextClassifier.load(files("bert"));

  private static ModelFiles files(String name) {
    return ModelFiles.of(Path.of("src/test/resources/encoders", name));
  }

  private static double[] sortedLosses(TrainingSet set) {
    List<Double> losses = new ArrayList<>();
    try (DataLoader<TrainingBatch> loader = set.loader(4, 1)) {
      loader.forEach(batch -> Arrays.stream(batch.losses().toDoubleArray()).forEach(losses::add));
    }
    return losses.stream().mapToDouble(loss -> loss).sorted().toArray();
  }

  /** A word without tokens has a score of 0, and no loss. */
  private static double[] sortedLosses(List<Prediction> predictions) {
    return predictions.stream()
        .filter(prediction -> prediction.score() > 0)
        .mapToDouble(prediction -> -Math.log(prediction.score()))
        .sorted()
        .toArray();
  }

  @Test
  void aWordsLossIsThatOfTheTokenThatTagsIt() {
    Random random = new Random(1);
    List<String> pool = List.of("cat", "cats", "\u200B", "a.b", "xyz", "", "the dog");
    List<TaggedSentence> sentences = new ArrayList<>();
    List<Prediction> all = new ArrayList<>();
    for (int i = 0; i < 16; i++) {
      List<String> words = random.ints(i % 6, 0, pool.size()).mapToObj(pool::get).toList();
      List<Prediction> tags = tagger.tag(words);
      sentences.add(new TaggedSentence(words, tags.stream().map(Prediction::label).toList()));
      all.addAll(tags);
    }
    assertThat(sortedLosses(TrainingSet.of(tagger, sentences)))
        .containsExactly(sortedLosses(all), within(1e-5));
  }

  @Test
  void skippingUnlabeledTokensChangesNoGradient() {
    TaggedSentence sentence = new TaggedSentence(List.of("xyz", "cat"), List.of("B-PER", "O"));
    List<NDArray> weights =
        tagger.network().parameters().values().stream().map(Parameter::data).toList();
    try (DataLoader<TrainingBatch> loader = TrainingSet.of(tagger, List.of(sentence)).loader(1, 1);
        var _ = Autograd.record();
        var _ = Autograd.training(false)) {
      TrainingBatch batch = loader.iterator().next();
      NDArray all = tagger.network().forward(batch.tokens().ids(), batch.tokens().mask());
      NDArray firsts = all.get(0).take(0, NDArray.of(new long[] {1, 4}));
      List<NDArray> expected =
          Autograd.gradients(Losses.crossEntropy(firsts, batch.targets()).sum(), weights);
      List<NDArray> actual = Autograd.gradients(batch.losses().sum(), weights);
      for (int i = 0; i < weights.size(); i++) {
        assertThat(actual.get(i).toFloatArray())
            .containsExactly(expected.get(i).toFloatArray(), within(1e-5f));
      }
    }
  }

  @Test
  void everyWordOfALongSentenceIsTrainedOnOnce() {
    List<String> words = new ArrayList<>(Collections.nCopies(20, "xyz"));
    words.set(9, "x".repeat(70));
    TaggedSentence sentence = new TaggedSentence(words, Collections.nCopies(20, "O"));
    assertThat(sortedLosses(TrainingSet.of(tagger, List.of(sentence)))).hasSize(20);
  }

  @Test
  void aTextsLossIsThatOfItsLabelAndCuttingIsOptIn() {
    List<String> texts = List.of("the cat", "a dog sat.", "", "x", "cats", "cat ".repeat(30));
    List<Prediction> best = classifier.withTruncation().classify(texts);
    List<String> labels = best.stream().map(Prediction::label).toList();
    assertThat(sortedLosses(TrainingSet.of(classifier.withTruncation(), texts, labels)))
        .containsExactly(sortedLosses(best), within(1e-5));
    assertThatThrownBy(() -> TrainingSet.of(classifier, texts, labels))
        .hasMessageContainingAll("index 5", "withTruncation()");
    assertThatThrownBy(() -> TrainingSet.of(classifier, List.of("x"), List.of("odd")))
        .hasMessageContaining("\"odd\"");
  }
}
