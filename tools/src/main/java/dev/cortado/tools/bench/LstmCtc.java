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

/** A training step of a small recogniser: forward, backward, update, and reading the loss. */
final class LstmCtc {
  private static final int FRAMES = 100;
  private static final int BATCH = 32;
  private static final int FEATURES = 40;
  private static final int HIDDEN = 128;
  private static final int LABELS = 20;

  private static final class Recogniser extends Layer {
    final Lstm lstm;
    final Linear head;

    Recogniser(int features, int hidden) {
      lstm = child("lstm", Lstm.builder(features, hidden).layers(2).bidirectional(true).build());
      head = child("head", new Linear(2L * hidden, CLASSES));
    }
  }

  private final Recogniser model;
  private final Adam optimizer;
  private final NDArray x;
  private final NDArray labels;
  private final NDArray labelLengths;
  private final NDArray lengths;

  private LstmCtc(Setting setting, boolean ragged) {
    this(setting, ragged, setting.size(FRAMES), setting.size(BATCH));
  }

  private LstmCtc(Setting setting, boolean ragged, int frames, int batch) {
    model = new Recogniser(setting.size(FEATURES), setting.size(HIDDEN));
    model.to(setting.device());
    optimizer = Adam.builder(model.parameters()).learningRate(1e-3).build();
    x = setting.normal(frames, batch, setting.size(FEATURES));
    labels = setting.classes(1, CLASSES, batch, setting.size(LABELS));
    labelLengths = setting.sameLengths(batch, setting.size(LABELS));
    // These stay on the CPU, as PyTorch's do, since cuDNN reads them there.
    int spread = ragged ? frames / 2 : 0;
    lengths =
        NDArray.of(IntStream.range(0, batch).map(i -> frames - spread * i / (batch - 1)).toArray());
  }

  static DoubleSupplier full(Setting setting) {
    return fastest(setting, new LstmCtc(setting, false)::step);
  }

  static DoubleSupplier tenTimesLonger(Setting setting) {
    int frames = setting.size(10 * FRAMES);
    return fastest(setting, new LstmCtc(setting, false, frames, setting.size(BATCH))::step);
  }

  static DoubleSupplier tenTimesWider(Setting setting) {
    int batch = setting.size(10 * BATCH);
    return fastest(setting, new LstmCtc(setting, false, setting.size(FRAMES), batch)::step);
  }

  static DoubleSupplier ragged(Setting setting) {
    return fastest(setting, new LstmCtc(setting, true)::step);
  }

  static DoubleSupplier raggedInFloat16(Setting setting) {
    LstmCtc training = new LstmCtc(setting, true);
    LossScaler scaler = new LossScaler();
    return fastest(setting, () -> training.stepInFloat16(scaler));
  }

  /** On a CPU the recurrent kernels take nearly all the time. On a GPU, launching matters too. */
  private static DoubleSupplier fastest(Setting setting, Supplier<NDArray> step) {
    return setting.onCpu() ? () -> step.get().item() : Workload.compiled(step);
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
