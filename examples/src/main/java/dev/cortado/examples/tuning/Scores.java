package dev.cortado.examples.tuning;

import dev.cortado.nn.metrics.EntityF1;
import dev.cortado.train.Report;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** A classifier's score on the validation set, with a table by label and some predictions. */
public final class Scores {
  static final String ENTITY_F1 = "validation F1";
  static final String ACCURACY = "validation accuracy";
  static final int SAMPLES = 10;

  /** What the classifier said of one sample, and what it should have. */
  record Comparison(String predicted, String truth) {}

  private final String name;
  private final double fraction;
  private final List<List<String>> rows = new ArrayList<>();
  private final List<Comparison> samples;

  private Scores(String name, double fraction, List<Comparison> samples) {
    this.name = name;
    this.fraction = fraction;
    this.samples = samples;
  }

  static Scores ofEntities(EntityF1 f1, List<Comparison> samples) {
    Scores scores = new Scores(ENTITY_F1, f1.value(), samples);
    for (String type : f1.types()) {
      EntityF1 own = f1.of(type);
      scores.addRow(type, own.support(), own.precision(), own.recall());
    }
    return scores;
  }

  static Scores ofLabels(List<String> predicted, List<String> truth, List<Comparison> samples) {
    Map<String, Long> right = new TreeMap<>();
    Map<String, Long> chosen = new TreeMap<>();
    Map<String, Long> actual = new TreeMap<>();
    for (int i = 0; i < truth.size(); i++) {
      right.merge(truth.get(i), truth.get(i).equals(predicted.get(i)) ? 1L : 0L, Long::sum);
      chosen.merge(predicted.get(i), 1L, Long::sum);
      actual.merge(truth.get(i), 1L, Long::sum);
    }
    double allRight = right.values().stream().mapToLong(count -> count).sum();
    Scores scores = new Scores(ACCURACY, allRight / truth.size(), samples);
    actual.forEach(
        (label, count) -> {
          double hits = right.getOrDefault(label, 0L);
          scores.addRow(label, count, hits / chosen.getOrDefault(label, 1L), hits / count);
        });
    return scores;
  }

  public double percent() {
    return 100 * fraction;
  }

  /** Returns the run's last line, such as "validation F1 56.10%". */
  public String result() {
    return name + " " + formatted(fraction);
  }

  public void addTo(Report report) {
    report.heading("By label").table(List.of("Label", "Count", "Precision", "Recall"), rows);
    report.heading("The first validation samples");
    samples.forEach(sample -> report.comparison(sample.predicted, sample.truth));
  }

  private void addRow(String label, long count, double precision, double recall) {
    rows.add(List.of(label, Long.toString(count), formatted(precision), formatted(recall)));
  }

  private static String formatted(double fraction) {
    return String.format(Locale.ROOT, "%.2f%%", 100 * fraction);
  }
}
