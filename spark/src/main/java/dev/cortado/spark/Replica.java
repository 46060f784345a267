package dev.cortado.spark;

import dev.cortado.DType;
import dev.cortado.nn.Layer;
import dev.cortado.nn.internal.training.TrainingStep;
import dev.cortado.nn.optim.LossScaler;
import dev.cortado.nn.optim.Optimizer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One copy of the model, on the driver or an executor, with what trains it. */
final class Replica<M extends Layer> {
  private final M model;
  private final @Nullable Optimizer optimizer;
  private final LossScaler scaler = new LossScaler();
  private final TrainingStep step;

  Replica(M model, @Nullable OptimizerFactory<M> optimizers, long stepsPerEpoch, DType autocast) {
    this.model = model;
    optimizer =
        optimizers == null
            ? null
            : Failures.call("the optimizer factory", () -> optimizers.build(model, stepsPerEpoch));
    step = new TrainingStep(model, scaler, autocast);
  }

  M model() {
    return model;
  }

  /** Returns the optimizer, which executors have only for local steps. */
  Optimizer optimizer() {
    return Objects.requireNonNull(optimizer);
  }

  LossScaler scaler() {
    return scaler;
  }

  TrainingStep step() {
    return step;
  }
}
