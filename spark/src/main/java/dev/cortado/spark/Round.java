package dev.cortado.spark;

import dev.cortado.ops.Generator;
import java.io.Serializable;

/**
 * The steps between two exchanges, and the source of everything random in them.
 *
 * @param firstStep counted from the start of the epoch
 */
record Round(long seed, long epoch, int firstStep, int steps) implements Serializable {
  private static final long ORDER = 0;
  private static final long DRAWS = 1;
  private static final long DRIVER_ROUNDING = 2;
  private static final long WORKER_ROUNDING = 3;
  private static final long GROUP_ROUNDING = 4;

  /** Returns the start of an error message. */
  String failure() {
    return "SparkTrainer: cannot take step %s of epoch %s".formatted(firstStep, epoch);
  }

  /** Shuffles a partition, in the same way for every round of the epoch. */
  Generator order(int partition) {
    return stream(ORDER).derive(partition);
  }

  /** Serves dropout and augmentation in one of this round's steps. */
  Generator draws(int partition, int stepInRound) {
    return stream(DRAWS).derive(partition).derive((long) firstStep + stepInRound);
  }

  Generator driverRounding() {
    return stream(DRIVER_ROUNDING).derive(firstStep);
  }

  Generator workerRounding(int partition) {
    return stream(WORKER_ROUNDING).derive(firstStep).derive(partition);
  }

  Generator groupRounding(int group) {
    return stream(GROUP_ROUNDING).derive(firstStep).derive(group);
  }

  private Generator stream(long purpose) {
    return Generator.of(seed).derive(purpose).derive(epoch);
  }
}
