package dev.cortado.tools.bench;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.graph.Graph;
import dev.cortado.ops.Ctc;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A benchmark, which a script of the {@link Peer} implements under the same name.
 *
 * @param setUp creates the inputs and returns the step to time. A step reads its result, which
 *     synchronizes the device.
 * @param cpuNotes caveats to print with a CPU comparison
 */
record Workload(String name, Function<BenchConfig, DoubleSupplier> setUp, List<String> cpuNotes) {
  static final int CLASSES = 29;

  static final List<Workload> SMALL =
      List.of(
          new Workload("gemm", Workload::gemm),
          new Workload("pointwise", Workload::pointwise),
          new Workload("tiny-ops", Workload::tinyOps),
          new Workload("ctc", Workload::ctc),
          new Workload("mlp", TrainingWorkloads::mlp),
          new Workload("lstm-ctc", LstmCtc::full),
          new Workload("lstm-ctc-ragged", LstmCtc::ragged),
          new Workload(
              "lstm-ctc-amp",
              LstmCtc::raggedInFloat16,
              List.of("PyTorch is slow at this on a processor with no float16 arithmetic")),
          new Workload("lstm-lm", TrainingWorkloads::languageModel),
          new Workload("cnn", TrainingWorkloads::cnn),
          new Workload("transformer", TrainingWorkloads::transformer),
          new Workload("shared-resnet", TrainingWorkloads::sharedResnet));

  /** Workloads that run only when named on the command line. */
  static final List<Workload> EXTRA =
      List.of(
          new Workload("speech-inference", SpeechInference::setUp),
          new Workload("speech-serving", SpeechInference::withManyCallers),
          new Workload("lstm-ctc-long", LstmCtc::tenTimesLonger),
          new Workload("lstm-ctc-wide", LstmCtc::tenTimesWider));

  Workload(String name, Function<BenchConfig, DoubleSupplier> setUp) {
    this(name, setUp, List.of());
  }

  /** Returns a step that runs a function as a compiled graph and reads its result. */
  static DoubleSupplier compiled(Supplier<NDArray> function) {
    Graph graph = Graph.compile(_ -> List.of(function.get()));
    return () -> graph.call().getFirst().item();
  }

  /** Returns a step in which threads answer requests, each in a scope, as in a server. */
  static DoubleSupplier served(List<DoubleSupplier> requests, int callers) {
    return () -> {
      try (ExecutorService threads = Executors.newFixedThreadPool(callers)) {
        List<CompletableFuture<Double>> answers =
            requests.stream()
                .map(request -> CompletableFuture.supplyAsync(() -> scoped(request), threads))
                .toList();
        return answers.stream().mapToDouble(CompletableFuture::join).sum();
      }
    };
  }

  private static double scoped(DoubleSupplier request) {
    try (var _ = Scope.open()) {
      return request.getAsDouble();
    }
  }

  private static DoubleSupplier gemm(BenchConfig config) {
    int size = config.size(1024);
    NDArray a = config.normal(size, size);
    NDArray b = config.normal(size, size);
    return () -> a.matmul(b).get(0, 0).item();
  }

  private static DoubleSupplier pointwise(BenchConfig config) {
    long side = config.size(1 << 11);
    List<NDArray> arrays = Stream.generate(() -> config.normal(side * side)).limit(3).toList();
    Graph formula =
        Graph.compile(
            in -> {
              NDArray x = in.get(0);
              NDArray y = in.get(1);
              return List.of(x.mul(y).add(in.get(2)).tanh().mul(x.sigmoid()).add(y.mul(0.5)));
            });
    return () -> formula.call(arrays).getFirst().get(0).item();
  }

  private static DoubleSupplier tinyOps(BenchConfig config) {
    NDArray start = config.normal(16);
    NDArray b = config.normal(16);
    int additions = config.size(1000);
    return () -> {
      NDArray x = start;
      for (int i = 0; i < additions; i++) {
        x = x.add(b);
      }
      return x.get(0).item();
    };
  }

  private static DoubleSupplier ctc(BenchConfig config) {
    int frames = config.size(400);
    int batch = config.size(32);
    int length = config.size(80);
    NDArray logits = config.normal(frames, batch, CLASSES).requireGrad();
    NDArray labels = config.classes(1, CLASSES, batch, length);
    NDArray lengths = config.sameLengths(batch, frames);
    NDArray labelLengths = config.sameLengths(batch, length);
    return () -> {
      logits.clearGrad();
      try (var _ = Autograd.record()) {
        NDArray loss = Ctc.loss(logits, labels, lengths, labelLengths).mean();
        loss.backward();
        return loss.item();
      }
    };
  }
}
