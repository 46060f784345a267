package dev.cortado.spark;

import dev.cortado.NDArray;
import dev.cortado.spark.Parcel.Part;
import java.util.Map;

/**
 * Workers take several steps each, and the driver averages their weights and optimizer states. A
 * worker that kept its own moments would lose them with its executor, and change the result.
 */
record LocalStepsMode(int stepsPerRound) implements Mode {
  /** Ends the optimizer's name for the float32 copy of a half parameter. */
  private static final String MASTER = ".master";

  @Override
  public String toString() {
    return stepsPerRound + " local steps";
  }

  @Override
  public void send(Replica<?> driver, Packer packer, Parcel start) {
    packOptimizer(driver, packer, start);
  }

  @Override
  public void receive(Replica<?> worker, Parcel start) {
    worker.optimizer().load(start.unpack(Part.OPTIMIZER));
  }

  @Override
  public void afterBackward(Replica<?> worker) {
    worker.step().update(worker.optimizer());
  }

  @Override
  public void reply(Replica<?> worker, Parcel start, Packer packer, Parcel reply) {
    ModelChanges.pack(Part.MODEL, Models.trainable(worker.model()), start, packer, reply);
    packOptimizer(worker, packer, reply);
    reply.putAll(Part.SCALER, worker.scaler().state());
  }

  @Override
  public void apply(Replica<?> driver, Mean mean) {
    Map<String, NDArray> state = mean.of(Part.OPTIMIZER);
    // A master weight counts only while it rounds to its parameter, which a mean of halves may not.
    Models.trainable(driver.model())
        .forEach(
            (name, parameter) -> {
              NDArray master = state.get(name + MASTER);
              if (master != null) {
                parameter.data().assign(master.to(parameter.data().device()));
              }
            });
    driver.optimizer().load(state);
    driver.scaler().load(mean.of(Part.SCALER));
  }

  private static void packOptimizer(Replica<?> replica, Packer packer, Parcel parcel) {
    replica
        .optimizer()
        .state()
        .forEach(
            (name, array) -> {
              Packer chosen = name.endsWith(MASTER) ? Packer.EXACT : packer;
              parcel.put(Part.OPTIMIZER, name, chosen.pack(array));
              array.release();
            });
  }
}
