package dev.cortado.tools.bench;

import dev.cortado.NDArray;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Lstm;
import java.util.Collections;
import java.util.function.DoubleSupplier;

/** Inference with the speech example's model on one three-second utterance, up to the argmax. */
final class SpeechInference {
  private static final int CALLERS = 16;
  private static final int UTTERANCES = 64;

  private SpeechInference() {}

  /** Returns a step in which many threads call one shared model, as in a server. */
  static DoubleSupplier withManyCallers(BenchConfig config) {
    return Workload.served(Collections.nCopies(UTTERANCES, setUp(config)), CALLERS);
  }

  static DoubleSupplier setUp(BenchConfig config) {
    int features = config.size(120);
    int hidden = config.size(128);
    Lstm lstm = Lstm.builder(features, hidden).layers(3).bidirectional(true).build();
    Linear head = new Linear(2L * hidden, Workload.CLASSES);
    lstm.to(config.device());
    head.to(config.device());
    NDArray x = config.normal(config.size(100), 1, features);
    return () -> head.forward(lstm.forward(x).output()).argmax(-1).get(0, 0).item();
  }
}
