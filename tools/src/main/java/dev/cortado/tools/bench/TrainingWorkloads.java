package dev.cortado.tools.bench;

import static dev.cortado.nn.Activation.relu;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import dev.cortado.nn.BatchNorm;
import dev.cortado.nn.Conv;
import dev.cortado.nn.Embedding;
import dev.cortado.nn.Flatten;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Lstm;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.Pool;
import dev.cortado.nn.Sequential;
import dev.cortado.nn.TransformerEncoder;
import dev.cortado.nn.TransformerEncoderLayer;
import dev.cortado.nn.optim.Adam;
import dev.cortado.nn.optim.LossScaler;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.nn.optim.Sgd;
import dev.cortado.ops.Activations;
import dev.cortado.ops.Autocast;
import dev.cortado.ops.Losses;
import java.util.Map;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;

/** The workloads that time one compiled training step of a small network. */
final class TrainingWorkloads {
  private TrainingWorkloads() {}

  static DoubleSupplier mlp(BenchConfig config) {
    int inputs = config.size(784);
    int hidden = config.size(512);
    Sequential model =
        new Sequential(
            new Linear(inputs, hidden),
            relu(),
            new Linear(hidden, hidden),
            relu(),
            new Linear(hidden, 10));
    return classifier(config, model, config.size(128), inputs);
  }

  static DoubleSupplier cnn(BenchConfig config) {
    long channels = config.size(32);
    Sequential model =
        new Sequential(
            convBlock(3, channels),
            convBlock(channels, 2 * channels),
            convBlock(2 * channels, 4 * channels),
            new Flatten(),
            new Linear(4 * channels * 4 * 4, 10));
    return classifier(config, model, config.size(64), 3, 32, 32);
  }

  static DoubleSupplier transformer(BenchConfig config) {
    int width = config.size(256);
    TransformerEncoderLayer.Builder layer =
        TransformerEncoderLayer.builder(width, 4)
            .feedForward(4L * width)
            .activation(Activations::gelu)
            .dropout(0)
            .normFirst(true)
            .batchMajor(true);
    TransformerEncoder model = new TransformerEncoder(layer, 2);
    model.to(config.device());
    NDArray x = config.normal(config.size(8), config.size(128), width);
    NDArray target = config.normal(x.shape().toArray());
    return withAdam(model, () -> Losses.mse(model.forward(x), target).mean());
  }

  static DoubleSupplier languageModel(BenchConfig config) {
    int vocabulary = config.size(10_000);
    WordLstm model = new WordLstm(vocabulary, config.size(200));
    model.to(config.device());
    NDArray words = config.classes(0, vocabulary, config.size(35), config.size(20));
    NDArray labels = config.classes(0, vocabulary, words.shape().toArray());
    return step(
        Sgd.builder(model.parameters()).learningRate(1).clipNorm(0.25).build(),
        () -> Losses.crossEntropy(model.forward(words), labels).mean());
  }

  /** A tiny residual network whose layers each mix four slices of one shared weight. */
  static DoubleSupplier sharedResnet(BenchConfig config) {
    Parameter w = Parameter.of(config.normal(8, 16, 16).mul(0.1));
    NDArray x = config.normal(2, 16);
    return step(
        Sgd.builder(Map.of("w", w)).learningRate(1e-4).build(), () -> resnetLoss(w.data(), x));
  }

  private static NDArray resnetLoss(NDArray w, NDArray x) {
    int depth = 16;
    NDArray h = x;
    for (int i = 0; i < depth; i++) {
      int k = 5 * i / depth;
      NDArray mixed =
          w.get(k)
              .mul(0.1)
              .add(w.get(k + 1).mul(0.4))
              .add(w.get(k + 2).mul(0.4))
              .add(w.get(k + 3).mul(0.1));
      h = h.add(h.matmul(mixed).relu());
    }
    return h.mul(h).mean();
  }

  private static Sequential convBlock(long inputs, long outputs) {
    Conv conv = Conv.builder(inputs, outputs, 3, 3).padding(1).build();
    return new Sequential(conv, new BatchNorm(outputs), relu(), Pool.max(2));
  }

  private static DoubleSupplier classifier(BenchConfig config, Sequential model, long... shape) {
    model.to(config.device());
    NDArray x = config.normal(shape);
    NDArray labels = config.classes(0, 10, shape[0]);
    return withAdam(model, () -> Losses.crossEntropy(model.forward(x), labels).mean());
  }

  private static DoubleSupplier withAdam(Layer model, Supplier<NDArray> forward) {
    return step(Adam.builder(model.parameters()).learningRate(1e-3).build(), forward);
  }

  /** Returns a compiled training step under float16 autocast, with a loss scaler. */
  static DoubleSupplier mixedPrecisionStep(Optimizer optimizer, Supplier<NDArray> forward) {
    LossScaler scaler = new LossScaler();
    return Workload.compiled(
        () -> {
          NDArray loss;
          try (var _ = Autocast.to(DType.FLOAT16);
              var _ = Autograd.record()) {
            loss = forward.get();
          }
          scaler.backward(loss);
          scaler.step(optimizer);
          return loss;
        });
  }

  /** Returns a compiled training step. */
  static DoubleSupplier step(Optimizer optimizer, Supplier<NDArray> forward) {
    return Workload.compiled(
        () -> {
          NDArray loss;
          try (var _ = Autograd.record()) {
            loss = forward.get();
          }
          loss.backward();
          optimizer.step();
          return loss;
        });
  }

  private static final class WordLstm extends Layer {
    private final Embedding embedding;
    private final Lstm lstm;
    private final Linear head;

    WordLstm(int words, int width) {
      embedding = child("embedding", new Embedding(words, width));
      lstm = child("lstm", Lstm.builder(width, width).layers(2).build());
      head = child("head", new Linear(width, words));
    }

    NDArray forward(NDArray words) {
      return head.forward(lstm.forward(embedding.forward(words)).output());
    }
  }
}
