package dev.cortado.spark;

import java.io.Serializable;

/** What the driver and the workers exchange in a round, besides the model and the loss scale. */
sealed interface Mode extends Serializable permits ExactMode, LocalStepsMode {
  int stepsPerRound();

  /** On the driver, adds what the workers start from. */
  void send(Replica<?> driver, Packer packer, Parcel start);

  /** On a worker, takes that over. */
  void receive(Replica<?> worker, Parcel start);

  /** On a worker, follows each backward pass. */
  void afterBackward(Replica<?> worker);

  /** On a worker, adds what its steps have found. */
  void reply(Replica<?> worker, Parcel start, Packer packer, Parcel reply);

  /** On the driver, takes over the mean of the replies. */
  void apply(Replica<?> driver, Mean mean);
}
