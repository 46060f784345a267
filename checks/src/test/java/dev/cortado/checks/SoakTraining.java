package dev.cortado.checks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.graph.Graph;
import dev.cortado.nn.optim.AdamW;
import dev.cortado.nn.optim.LossScaler;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.ops.Autocast;
import dev.cortado.ops.Ctc;
import dev.cortado.ops.Rng;
import java.util.List;

/** Mixed-precision training in which a step depends on its number alone, so it can be repeated. */
final class SoakTraining {
  private static final int BATCH = 8;
  private static final int FRAMES_FOR_A_LABEL = 4;

  private final SoakModel model;
  private final Optimizer optimizer;
  private final LossScaler scaler = new LossScaler();
  private final Graph compiledUpdate = Graph.compile(this::update);
  private long steps;
  private double firstLoss;
  private double recentLoss;

  SoakTraining() {
    Rng.seed(2);
    model = new SoakModel();
    optimizer = AdamW.builder(model.parameters()).learningRate(3e-3).clipNorm(5).build();
  }

  long steps() {
    return steps;
  }

  /** Takes the next step, eagerly or compiled, with a scope or without. */
  void step() {
    Rng.seed(steps);
    try (var _ = steps % 4 < 2 ? Scope.open() : null) {
      NDArray[] batch = batch(2 + steps % 3);
      List<NDArray> result = steps % 2 == 1 ? compiledUpdate.call(batch) : update(List.of(batch));
      double loss = result.getFirst().item();
      if (steps++ == 0) {
        firstLoss = loss;
        recentLoss = loss;
      }
      recentLoss += (loss - recentLoss) / 10;
    }
  }

  void assertLearntAsItDoesAlone() {
    System.out.printf("The loss fell from %.3f to %.5f.%n", firstLoss, recentLoss);
    assertThat(recentLoss).as("the loss").isLessThan(firstLoss / 10);
    SoakTraining alone = new SoakTraining();
    while (alone.steps < steps) {
      alone.step();
    }
    var expected = alone.model.state();
    model
        .state()
        .forEach(
            (name, array) ->
                assertThat(array.toFloatArray())
                    .as(name)
                    .isEqualTo(expected.get(name).toFloatArray()));
  }

  /** Each label lights its own feature for all its frames but the last, under noise. */
  private static NDArray[] batch(long count) {
    long frames = count * FRAMES_FOR_A_LABEL;
    NDArray labels = Rng.integer(Shape.of(BATCH, count), 1, SoakModel.CLASSES, DType.INT64);
    NDArray lit = labels.transpose().oneHot(SoakModel.FEATURES).to(DType.FLOAT32).unsqueeze(1);
    NDArray envelope = NDArray.of(new float[] {1, 1, 1, 0}, FRAMES_FOR_A_LABEL, 1, 1);
    NDArray clean = lit.mul(envelope).reshape(frames, BATCH, SoakModel.FEATURES);
    return new NDArray[] {
      clean.add(Rng.normal(frames, BATCH, SoakModel.FEATURES).mul(0.1)),
      NDArray.full(Shape.of(BATCH), frames, DType.INT64),
      labels,
      NDArray.full(Shape.of(BATCH), count, DType.INT64)
    };
  }

  private List<NDArray> update(List<NDArray> batch) {
    NDArray loss;
    try (var _ = Autograd.record();
        var _ = Autocast.to(DType.FLOAT16)) {
      NDArray logits = model.forward(batch.get(0), batch.get(1));
      loss = Ctc.loss(logits, batch.get(2), batch.get(1), batch.get(3)).mean();
    }
    scaler.backward(loss);
    scaler.step(optimizer);
    return List.of(loss);
  }
}
