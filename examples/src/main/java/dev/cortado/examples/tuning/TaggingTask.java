package dev.cortado.examples.tuning;

import dev.cortado.CortadoException;
import dev.cortado.io.TaggedSentence;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.Prediction;
import dev.cortado.models.text.TokenClassifier;
import dev.cortado.models.text.TrainingSet;
import dev.cortado.nn.Layer;
import dev.cortado.nn.metrics.EntityF1;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Tags words. Entity tags are scored by F1, and others, such as parts of speech, by accuracy. */
final class TaggingTask implements Task {
  private final Split<TaggedSentence> data;
  private final boolean entities;
  private final TokenClassifier classifier;

  TaggingTask(Split<TaggedSentence> data, String model) {
    this.data = data;
    List<String> labels = data.labels(TaggedSentence::labels);
    entities = hasEntityTags(data);
    classifier = TokenClassifier.withNewHead(ModelFiles.resolve(model), labels);
  }

  /** A label that is no tag among many that are is a typing error, such as 0 for O. */
  private static boolean hasEntityTags(Split<TaggedSentence> data) {
    List<TaggedSentence> all =
        Stream.concat(data.training().stream(), data.validation().stream()).toList();
    List<String> labels = TaggedSentence.labelsOf(all);
    if (labels.stream().allMatch(EntityF1::isTag)) {
      return true;
    }
    if (labels.stream().noneMatch(label -> label.startsWith("B-") || label.startsWith("I-"))) {
      return false;
    }
    String odd = labels.stream().filter(label -> !EntityF1.isTag(label)).findFirst().orElseThrow();
    TaggedSentence sentence =
        all.stream().filter(each -> each.labels().contains(odd)).findFirst().orElseThrow();
    throw new CortadoException(
        "the word '%s' has the label '%s' among entity tags; expected O, or one such as B-PER"
            .formatted(sentence.words().get(sentence.labels().indexOf(odd)), odd));
  }

  @Override
  public Layer network() {
    return classifier.network();
  }

  @Override
  public TrainingSet trainingSet() {
    return TrainingSet.of(classifier, data.training());
  }

  @Override
  public String summary() {
    return data.summary("sentences", classifier.labels());
  }

  @Override
  public String fingerprint() {
    return data.fingerprint(TaggedSentence::toString);
  }

  @Override
  public List<String> leftOut() {
    List<String> warnings = new ArrayList<>(data.unseenLabels(TaggedSentence::labels));
    long tokenless = data.training().stream().mapToLong(this::wordsWithoutTokens).sum();
    if (tokenless > 0) {
      warnings.add("training words that the tokenizer gives no token: " + tokenless);
    }
    return warnings;
  }

  private long wordsWithoutTokens(TaggedSentence sentence) {
    int[] words = classifier.tokenizer().encodeWords(sentence.words()).wordIndices();
    return sentence.words().size() - Arrays.stream(words).filter(i -> i >= 0).distinct().count();
  }

  @Override
  public String metric() {
    return (entities ? Scores.ENTITY_F1 : Scores.ACCURACY) + " %";
  }

  @Override
  public Scores evaluate() {
    List<TaggedSentence> truth = data.validation();
    List<List<String>> predicted =
        classifier.tagAll(truth.stream().map(TaggedSentence::words).toList()).stream()
            .map(tags -> tags.stream().map(Prediction::label).toList())
            .toList();
    List<Scores.Comparison> samples =
        IntStream.range(0, Math.min(Scores.SAMPLES, truth.size()))
            .mapToObj(i -> comparison(predicted.get(i), truth.get(i)))
            .toList();
    if (!entities) {
      return Scores.ofLabels(
          predicted.stream().flatMap(List::stream).toList(),
          truth.stream().flatMap(sentence -> sentence.labels().stream()).toList(),
          samples);
    }
    EntityF1 f1 = new EntityF1();
    for (int i = 0; i < truth.size(); i++) {
      f1.add(predicted.get(i), truth.get(i).labels());
    }
    return Scores.ofEntities(f1, samples);
  }

  private static Scores.Comparison comparison(List<String> predicted, TaggedSentence truth) {
    return new Scores.Comparison(
        new TaggedSentence(truth.words(), predicted).toString(), truth.toString());
  }

  @Override
  public void save(Path folder) {
    classifier.save(folder);
  }
}
