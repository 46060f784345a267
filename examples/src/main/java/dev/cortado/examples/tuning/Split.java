package dev.cortado.examples.tuning;

import dev.cortado.CortadoException;
import dev.cortado.examples.run.Checksum;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;

/**
 * The samples to train on and those to validate on.
 *
 * @param origin where the validation samples come from, in words
 */
record Split<S>(List<S> training, List<S> validation, String origin) {
  private static final int MAX_LISTED = 20;

  /** Holds out a tenth at random, since files are often sorted. It is the same for every seed. */
  static <S> Split<S> holdingOut(List<S> all) {
    if (all.size() < 2) {
      throw new CortadoException("--data has one sample, so none can be held out for validation");
    }
    List<S> shuffled = new ArrayList<>(all);
    Collections.shuffle(shuffled, new Random(0));
    int count = Math.ceilDiv(all.size(), 10);
    return new Split<>(
        shuffled.subList(count, all.size()),
        shuffled.subList(0, count),
        "a random tenth of --data");
  }

  /** Returns the training set's labels, sorted. */
  List<String> labels(Function<S, List<String>> labelsOf) {
    List<String> labels = List.copyOf(distinct(training, labelsOf));
    if (labels.size() < 2) {
      throw new CortadoException(
          "the training data has only the label " + labels.getFirst() + "; expected two or more");
    }
    return labels;
  }

  /** Returns a warning for each label that the model cannot learn. */
  List<String> unseenLabels(Function<S, List<String>> labelsOf) {
    Set<String> unseen = distinct(validation, labelsOf);
    unseen.removeAll(distinct(training, labelsOf));
    return unseen.stream()
        .map("the label %s, which is only in the validation set and counts as an error"::formatted)
        .toList();
  }

  String summary(String things, List<String> labels) {
    return "%s training and %s validation %s (%s); %s labels: %s%s"
        .formatted(
            training.size(),
            validation.size(),
            things,
            origin,
            labels.size(),
            String.join(", ", labels.subList(0, Math.min(MAX_LISTED, labels.size()))),
            labels.size() > MAX_LISTED ? ", ..." : "");
  }

  String fingerprint(Function<S, String> content) {
    Checksum checksum = new Checksum();
    training.stream().map(content).forEach(checksum::add);
    validation.stream().map(content).forEach(checksum::add);
    return "%s training, %s validation, %s".formatted(training.size(), validation.size(), checksum);
  }

  private static <S> Set<String> distinct(List<S> samples, Function<S, List<String>> labelsOf) {
    Set<String> labels = new TreeSet<>();
    samples.stream().map(labelsOf).forEach(labels::addAll);
    return labels;
  }
}
