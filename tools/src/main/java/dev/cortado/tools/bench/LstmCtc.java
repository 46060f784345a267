package dev.cortado.tools.bench;

import static dev.cortado.tools.bench.Workload.CLASSES;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Lstm;
import dev.cortado.nn.optim.Adam;
import dev.cortado.nn.optim.LossScaler;
import dev.cortado.ops.Autocast;
import dev.cortado.ops.Ctc;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** A training step of a bidirectional LSTM with the CTC loss. */
final class LstmCtc {
  private static final int FRAMES = 100;
  private static final int BATCH = 32;
  private static final int FEATURES = 40;
  private static final int HIDDEN = 128;
  private static final int LABELS = 20;

  private static final class Network extends Layer {
    final Lstm lstm;
    final Linear head;

    Network(int features, int hidden, int layers) {
      lstm =
          child("lstm", Lstm.builder(features, hidden).layers(layers).bidirectional(true).build());
      head = child("head", new Linear(2L * hidden, CLASSES));
    }
  }

  private final Network model;
  private final Adam optimizer;
  private final NDArray x;
  private final NDArray labels;
  private final NDArray labelLengths;
  private final NDArray lengths;

  private LstmCtc(BenchConfig config, boolean ragged, int fullFrames, int fullBatch) {
    this(config, ragged, fullFrames, fullBatch, HIDDEN, 2);
  }

  private LstmCtc(
      BenchConfig config, boolean ragged, int fullFrames, int fullBatch, int hidden, int layers) {
    int frames = config.size(fullFrames);
    int batch = config.size(fullBatch);
    model = new Network(config.size(FEATURES), config.size(hidden), layers);
    model.to(config.device());
    optimizer = Adam.builder(model.parameters()).learningRate(1e-3).build();
    x = config.normal(frames, batch, config.size(FEATURES));
    labels = config.classes(1, CLASSES, batch, config.size(LABELS));
    labelLengths = config.sameLengths(batch, config.size(LABELS));
    // The lengths stay on the CPU, as in PyTorch, because cuDNN reads them from host memory.
    int spread = ragged ? frames / 2 : 0;
    lengths =
        NDArray.of(IntStream.range(0, batch).map(i -> frames - spread * i / (batch - 1)).toArray());
  }

  static DoubleSupplier full(BenchConfig config) {
    return compiledOnGpu(config, new LstmCtc(config, false, FRAMES, BATCH)::step);
  }

  static DoubleSupplier tenTimesLonger(BenchConfig config) {
    return compiledOnGpu(config, new LstmCtc(config, false, 10 * FRAMES, BATCH)::step);
  }

  static DoubleSupplier tenTimesWider(BenchConfig config) {
    return compiledOnGpu(config, new LstmCtc(config, false, FRAMES, 10 * BATCH)::step);
  }

  static DoubleSupplier ragged(BenchConfig config) {
    return compiledOnGpu(config, new LstmCtc(config, true, FRAMES, BATCH)::step);
  }

  static DoubleSupplier raggedInFloat16(BenchConfig config) {
    LstmCtc training = new LstmCtc(config, true, FRAMES, BATCH);
    LossScaler scaler = new LossScaler();
    return compiledOnGpu(config, () -> training.stepInFloat16(scaler));
  }

  /** Five layers of 1,024 on 64 sequences of 800 frames. */
  static DoubleSupplier large(BenchConfig config, boolean mixedPrecision) {
    LstmCtc training = new LstmCtc(config, false, 800, 64, 1024, 5);
    LossScaler scaler = new LossScaler();
    return compiledOnGpu(
        config, mixedPrecision ? () -> training.stepInFloat16(scaler) : training::step);
  }

  /** Compiling saves kernel launches on a GPU. On a CPU the LSTM kernels dominate anyway. */
  private static DoubleSupplier compiledOnGpu(BenchConfig config, Supplier<NDArray> step) {
    return config.onCpu() ? () -> step.get().item() : Workload.compiled(step);
  }

  private NDArray step() {
    NDArray loss = recordLoss();
    loss.backward();
    optimizer.step();
    return loss;
  }

  private NDArray stepInFloat16(LossScaler scaler) {
    NDArray loss;
    try (var _ = Autocast.to(DType.FLOAT16)) {
      loss = recordLoss();
    }
    scaler.backward(loss);
    scaler.step(optimizer);
    return loss;
  }

  private NDArray recordLoss() {
    try (var _ = Autograd.record()) {
      NDArray logits = model.head.forward(model.lstm.forward(x, lengths).output());
      return Ctc.loss(logits, labels, lengths, labelLengths).mean();
    }
  }
}
