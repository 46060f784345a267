package dev.cortado.spark;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.nn.Layer;
import dev.cortado.ops.Autocast;
import dev.cortado.ops.Rng;
import dev.cortado.spark.Parcel.Part;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskKilledException;

/**
 * Trains a replica on an executor, for one task at a time. Each round overwrites all of its state,
 * so it can serve any partition, and a retry gives the same reply.
 */
final class Worker<M extends Layer, S> {
  private final Job<M, S> job;
  private final Device device;
  private final DType autocast;
  private final BatchLoss<M, S> loss;
  private final Replica<M> replica;

  Worker(Job<M, S> job, Device device) {
    this.job = job;
    this.device = device;
    autocast = DType.of(job.autocast());
    loss = job.loss().read();
    M model = Models.build(job.models().read(), job.seed());
    model.to(device);
    Serialized<OptimizerFactory<M>> optimizers = job.optimizers();
    replica =
        new Replica<>(
            model, optimizers == null ? null : optimizers.read(), job.stepsPerEpoch(), autocast);
  }

  Reply run(Round round, int partition, List<List<S>> batches, Parcel start) {
    receive(start);
    long began = System.nanoTime();
    long samples = 0;
    double lossSum = 0;
    for (int step = 0; step < batches.size(); step++) {
      if (TaskContext.get().isInterrupted()) {
        throw new TaskKilledException();
      }
      List<S> batch = batches.get(step);
      Rng.setGenerator(round.draws(partition, step));
      lossSum += step(batch, partition) * batch.size();
      samples += batch.size();
    }
    long nanos = System.nanoTime() - began;
    Packer packer = new Packer(job.narrows(), round.workerRounding(partition));
    return new Reply(partition, samples, lossSum, nanos, reply(start, packer));
  }

  private void receive(Parcel start) {
    try (var _ = Scope.open()) {
      replica.model().load(start.unpack(Part.MODEL));
      replica.scaler().load(start.unpack(Part.SCALER));
      job.mode().receive(replica, start);
    }
  }

  /** Returns the batch's mean loss. */
  private double step(List<S> batch, int partition) {
    String what = "the loss function in partition " + partition;
    try (var _ = Scope.open()) {
      NDArray mean;
      try (var _ = Autograd.record();
          var _ = Autocast.to(autocast)) {
        NDArray losses = Failures.call(what, () -> loss.compute(replica.model(), batch, device));
        if (losses.size() != 1 && (losses.rank() == 0 || losses.size(0) != batch.size())) {
          throw new CortadoException(
              "%s returned shape %s for %s samples; expected a loss for each, or their mean"
                  .formatted(what, losses.shape(), batch.size()));
        }
        mean = losses.mean();
      }
      replica.backward(mean);
      job.mode().afterBackward(replica);
      return mean.item();
    }
  }

  private Parcel reply(Parcel start, Packer packer) {
    try (var _ = Scope.open()) {
      Parcel reply = new Parcel();
      ModelChanges.pack(replica.model().buffers(), start, Packer.EXACT, reply);
      job.mode().reply(replica, start, packer, reply);
      replica.model().clearGradients();
      return reply;
    }
  }
}
