package dev.cortado.examples.tuning;

import dev.cortado.models.text.TrainingSet;
import dev.cortado.nn.Layer;
import java.nio.file.Path;
import java.util.List;

/** A classifier with a new head, and the data that trains and validates it. */
public interface Task {
  Layer network();

  TrainingSet trainingSet();

  /** Describes the data in one line. */
  String summary();

  /** Identifies the data, wherever its files are. */
  String fingerprint();

  /** Returns a warning for each piece of data that is not trained on. */
  List<String> leftOut();

  /** Returns the name of {@link Scores#percent} in the training's history. */
  String metric();

  /** Scores the classifier, as it is now, on the validation set. */
  Scores evaluate();

  void save(Path folder);
}
