package dev.cortado.examples.tuning;

import dev.cortado.CortadoException;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.Prediction;
import dev.cortado.models.text.TextClassifier;
import dev.cortado.models.text.TrainingSet;
import dev.cortado.nn.Layer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Gives each text one label, and is scored by accuracy. */
final class TextTask implements Task {
  private final Split<LabeledText> data;
  private final TextClassifier classifier;
  private final List<String> leftOut;

  /** Checks the validation texts too, so that a long one cannot end the run after an epoch. */
  TextTask(Split<LabeledText> data, List<String> skippedRows, String model, boolean truncate) {
    this.data = data;
    List<String> labels = data.labels(row -> List.of(row.label()));
    TextClassifier whole = TextClassifier.withNewHead(ModelFiles.resolve(model), labels);
    classifier = truncate ? whole.withTruncation() : whole;
    leftOut = new ArrayList<>(data.unseenLabels(row -> List.of(row.label())));
    leftOut.addAll(skippedRows);
    List<LabeledText> tooLong =
        Stream.concat(data.training().stream(), data.validation().stream())
            .filter(row -> whole.tokenizer().encode(row.text()).size() > whole.maxLength())
            .toList();
    if (!tooLong.isEmpty()) {
      String texts =
          "texts of over %s tokens, the model's limit (%s in all, such as %s)"
              .formatted(whole.maxLength(), tooLong.size(), tooLong.getFirst().place());
      if (!truncate) {
        throw new CortadoException("there are " + texts + "; shorten them, or add --truncate");
      }
      leftOut.addFirst("the ends of the " + texts);
    }
  }

  @Override
  public Layer network() {
    return classifier.network();
  }

  @Override
  public TrainingSet trainingSet() {
    return TrainingSet.of(classifier, texts(data.training()), labels(data.training()));
  }

  @Override
  public String summary() {
    return data.summary("texts", classifier.labels());
  }

  @Override
  public String fingerprint() {
    return data.fingerprint(row -> row.text() + "\t" + row.label());
  }

  @Override
  public List<String> leftOut() {
    return leftOut;
  }

  @Override
  public String metric() {
    return Scores.ACCURACY + " %";
  }

  @Override
  public Scores evaluate() {
    List<LabeledText> rows = data.validation();
    List<String> predicted =
        classifier.classify(texts(rows)).stream().map(Prediction::label).toList();
    return Scores.ofLabels(
        predicted,
        labels(rows),
        IntStream.range(0, Math.min(Scores.SAMPLES, rows.size()))
            .mapToObj(i -> comparison(predicted.get(i), rows.get(i)))
            .toList());
  }

  private static Scores.Comparison comparison(String predicted, LabeledText row) {
    return new Scores.Comparison(predicted + ": " + row.text(), row.label() + ": " + row.text());
  }

  @Override
  public void save(Path folder) {
    classifier.save(folder);
  }

  private static List<String> texts(List<LabeledText> rows) {
    return rows.stream().map(LabeledText::text).toList();
  }

  private static List<String> labels(List<LabeledText> rows) {
    return rows.stream().map(LabeledText::label).toList();
  }
}
