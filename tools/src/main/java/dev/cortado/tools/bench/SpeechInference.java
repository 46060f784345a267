package dev.cortado.tools.bench;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Lstm;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The model of the speech example on one utterance of three seconds, up to its best classes. */
final class SpeechInference {
  private static final int CALLERS = 16;
  private static final int UTTERANCES = 64;

  private SpeechInference() {}

  /** Returns a step in which threads share one model and many utterances. */
  static DoubleSupplier withManyCallers(Setting setting) {
    DoubleSupplier one = setUp(setting);
    Supplier<Double> scoped =
        () -> {
          try (var _ = Scope.open()) {
            return one.getAsDouble();
          }
        };
    return () -> {
      try (ExecutorService callers = Executors.newFixedThreadPool(CALLERS)) {
        List<CompletableFuture<Double>> answers =
            Stream.generate(() -> CompletableFuture.supplyAsync(scoped, callers))
                .limit(UTTERANCES)
                .toList();
        return answers.stream().mapToDouble(CompletableFuture::join).sum();
      }
    };
  }

  static DoubleSupplier setUp(Setting setting) {
    int features = setting.size(120);
    int hidden = setting.size(128);
    Lstm lstm = Lstm.builder(features, hidden).layers(3).bidirectional(true).build();
    Linear head = new Linear(2L * hidden, Workload.CLASSES);
    lstm.to(setting.device());
    head.to(setting.device());
    NDArray x = setting.normal(setting.size(100), 1, features);
    return () -> head.forward(lstm.forward(x).output()).argmax(-1).get(0, 0).item();
  }
}
