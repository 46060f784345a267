package dev.cortado.tools.bench;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.graph.Graph;
import dev.cortado.models.Quantization;
import dev.cortado.nn.UnaryLayer;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.nn.optim.Sgd;
import dev.cortado.ops.Losses;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The workloads on real architectures, which {@code models.py} and {@code large.py} implement. */
final class RealModels {
  /** At the sizes at which a CPU serves and fine-tunes them. */
  static final List<Workload> ALL =
      List.of(
          new Workload("resnet50-b1", config -> oneImage(config, ImageNetworks.resnet50(config))),
          new Workload("mobilenet-b1", config -> oneImage(config, ImageNetworks.mobileNet(config))),
          new Workload("minilm-b1", config -> embeddings(config, 1, 32)),
          new Workload("minilm-b32", config -> embeddings(config, config.size(32), 128)),
          new Workload("minilm-tune", config -> miniLm(config).tuning(16, 64, false)),
          new Workload("gpt2-decode", Gpt2Decoding::setUp),
          new Workload("wav2vec2-5s", RealModels::wav2vec2),
          new Workload(
              "resnet18-train",
              config -> imageTraining(config, ImageNetworks.resnet18(config), 8, false)));

  /** Those that run only when named: serving, and decoding with smaller weights. */
  static final List<Workload> EXTRA =
      List.of(
          new Workload("minilm-lengths", config -> serving(config, 1)),
          new Workload("minilm-serving", config -> serving(config, 2)),
          decoding("float16", DType.FLOAT16, null),
          decoding("bfloat16", DType.BFLOAT16, null),
          decoding("int8", DType.FLOAT32, Quantization.int8()),
          decoding("int4", DType.FLOAT32, Quantization.int4()));

  /** At sizes that fill a GPU. */
  static final List<Workload> LARGE =
      List.of(
          new Workload(
              "resnet50-train-amp",
              config -> imageTraining(config, ImageNetworks.resnet50(config), 128, true)),
          new Workload("bert-tune", config -> bertBase(config).tuning(32, 512, false)),
          new Workload("bert-tune-amp", config -> bertBase(config).tuning(32, 512, true)),
          new Workload("gpt2-decode", Gpt2Decoding::setUp),
          new Workload("lstm-ctc-large", config -> LstmCtc.large(config, false)),
          new Workload("lstm-ctc-large-amp", config -> LstmCtc.large(config, true)));

  private RealModels() {}

  private static Workload decoding(String name, DType type, @Nullable Quantization quantization) {
    return new Workload(
        "gpt2-decode-" + name, config -> Gpt2Decoding.setUp(config, type, quantization));
  }

  private static BertPort miniLm(BenchConfig config) {
    return new BertPort(config, 384, 6);
  }

  private static BertPort bertBase(BenchConfig config) {
    return new BertPort(config, 768, 12);
  }

  private static DoubleSupplier oneImage(BenchConfig config, UnaryLayer model) {
    int side = config.size(224);
    return inference(in -> model.forward(in.getFirst()), List.of(config.normal(1, 3, side, side)));
  }

  private static DoubleSupplier embeddings(BenchConfig config, int count, int length) {
    BertPort model = miniLm(config);
    model.to(config.device());
    List<NDArray> texts = model.texts(count, config.size(length));
    return inference(in -> model.embed(in.get(0), in.get(1)), texts);
  }

  /** Returns a step in which some threads embed 96 texts one at a time, each of another length. */
  private static DoubleSupplier serving(BenchConfig config, int callers) {
    BertPort model = miniLm(config);
    model.to(config.device());
    Graph graph = Graph.compile(in -> List.of(model.embed(in.get(0), in.get(1))));
    List<DoubleSupplier> requests = new ArrayList<>();
    for (int i = 0; i < config.size(96); i++) {
      List<NDArray> text = model.texts(1, 4 + 37 * i % 96);
      requests.add(() -> graph.call(text).getFirst().toFloatArray()[0]);
    }
    return Workload.served(requests, callers);
  }

  private static DoubleSupplier wav2vec2(BenchConfig config) {
    Wav2Vec2Port model = new Wav2Vec2Port(config);
    model.to(config.device());
    NDArray samples = config.normal(1, 1, config.size(80_000));
    return inference(in -> model.forward(in.getFirst()), List.of(samples));
  }

  private static DoubleSupplier inference(
      Function<List<NDArray>, NDArray> function, List<NDArray> inputs) {
    Graph graph = Graph.compile(in -> List.of(function.apply(in)));
    return () -> graph.call(inputs).getFirst().toFloatArray()[0];
  }

  private static DoubleSupplier imageTraining(
      BenchConfig config, UnaryLayer model, int count, boolean mixedPrecision) {
    int side = config.size(224);
    NDArray images = config.normal(config.size(count), side, side, 3).permute(0, 3, 1, 2);
    NDArray labels = config.classes(0, ImageNetworks.CLASSES, config.size(count));
    Optimizer optimizer = Sgd.builder(model.parameters()).learningRate(0.01).momentum(0.9).build();
    Supplier<NDArray> loss = () -> Losses.crossEntropy(model.forward(images), labels).mean();
    return mixedPrecision
        ? TrainingWorkloads.mixedPrecisionStep(optimizer, loss)
        : TrainingWorkloads.step(optimizer, loss);
  }
}
