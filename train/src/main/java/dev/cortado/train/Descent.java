package dev.cortado.train;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import dev.cortado.graph.Graph;
import dev.cortado.nn.optim.LossScaler;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.ops.Autocast;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/** Makes a training step of a loss function. The step returns the losses, off the tape. */
record Descent(Optimizer optimizer, LossScaler scaler, DType precision) {
  /** The update is many small kernels, and has the same shapes whatever the batch's. */
  <B> Function<B, NDArray> eager(Function<B, NDArray> losses) {
    Graph update =
        Graph.compile(
            _ -> {
              update();
              return List.of();
            });
    return batch -> {
      NDArray result = addGradients(() -> losses.apply(batch));
      var _ = update.call();
      return result;
    };
  }

  Function<List<NDArray>, NDArray> compiled(Function<List<NDArray>, NDArray> losses) {
    Graph step =
        Graph.compile(
            inputs -> {
              NDArray result = addGradients(() -> losses.apply(inputs));
              update();
              return List.of(result);
            });
    return inputs -> step.call(inputs).getFirst();
  }

  private NDArray addGradients(Supplier<NDArray> computation) {
    NDArray losses;
    NDArray mean;
    try (var _ = Autograd.record();
        var _ = Autocast.to(precision)) {
      losses = computation.get();
      mean = losses.mean();
    }
    if (isScaled()) {
      scaler.backward(mean);
    } else {
      mean.backward();
    }
    return losses.detach();
  }

  private void update() {
    if (isScaled()) {
      scaler.step(optimizer);
    } else {
      optimizer.step();
    }
  }

  /** Only float16 has so small a range that gradients underflow unless they are scaled. */
  private boolean isScaled() {
    return precision.equals(DType.FLOAT16);
  }
}
