package dev.cortado.spark;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Sequential;
import dev.cortado.nn.optim.LossScaler;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.ops.Autocast;
import dev.cortado.ops.Rng;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Supplier;

/** The oracle: an ordinary training loop, which uses nothing from this module. */
final class OneProcess {
  final Sequential model;
  final Optimizer optimizer;
  final LossScaler scaler = new LossScaler();
  private final DType autocast;

  OneProcess(
      Supplier<Sequential> models,
      BiFunction<Layer, Long, Optimizer> optimizers,
      long stepsPerEpoch,
      DType autocast) {
    Rng.seed(Nets.SEED);
    model = models.get();
    optimizer = optimizers.apply(model, stepsPerEpoch);
    this.autocast = autocast;
  }

  /** Trains the plain model on the partitions' batches, joined step by step. */
  static OneProcess onJoinedBatches(
      List<List<Point>> partitions,
      int batchSize,
      int steps,
      BiFunction<Layer, Long, Optimizer> optimizers,
      DType autocast) {
    int largest = partitions.stream().mapToInt(List::size).max().orElseThrow();
    int stepsPerEpoch = Math.ceilDiv(largest, batchSize);
    OneProcess process = new OneProcess(Nets::plain, optimizers, stepsPerEpoch, autocast);
    for (int step = 0; step < steps; step++) {
      List<Point> joined = new ArrayList<>();
      for (List<Point> partition : partitions) {
        joined.addAll(batch(partition, batchSize, step % stepsPerEpoch));
      }
      process.step(joined);
    }
    return process;
  }

  static List<Point> batch(List<Point> partition, int batchSize, int index) {
    return partition.stream().skip((long) index * batchSize).limit(batchSize).toList();
  }

  /** Returns the batch's mean loss. */
  double step(List<Point> batch) {
    NDArray loss;
    try (var _ = Autograd.record();
        var _ = Autocast.to(autocast)) {
      loss = Nets.loss(model, batch, Device.cpu()).mean();
    }
    if (autocast.equals(DType.FLOAT16)) {
      scaler.backward(loss);
      scaler.step(optimizer);
    } else {
      loss.backward();
      optimizer.step();
    }
    return loss.item();
  }
}
