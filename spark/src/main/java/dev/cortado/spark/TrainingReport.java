package dev.cortado.spark;

import java.time.Duration;
import java.util.Locale;

/** What one or more rounds of a {@link SparkTrainer} did. */
public final class TrainingReport {
  private final long steps;
  private final long samples;
  private final double lossSum;
  private final double lossWeight;
  private final Duration elapsed;
  private final Duration computing;

  TrainingReport(
      long steps,
      long samples,
      double lossSum,
      double lossWeight,
      Duration elapsed,
      Duration computing) {
    this.steps = steps;
    this.samples = samples;
    this.lossSum = lossSum;
    this.lossWeight = lossWeight;
    this.elapsed = elapsed;
    this.computing = computing;
  }

  /** Returns the number of batches that the largest partition took. */
  public long steps() {
    return steps;
  }

  /** Returns the number of samples, over all partitions. */
  public long samples() {
    return samples;
  }

  /**
   * Returns the mean loss over what the loss function counts, such as samples or tokens. It leaves
   * out a batch whose loss is not finite, and is NaN if that leaves none.
   */
  public double loss() {
    return lossSum / lossWeight;
  }

  /** Returns the time that passed on the driver. */
  public Duration elapsed() {
    return elapsed;
  }

  /**
   * Returns the time that the slowest task of each round spent in its steps. If all tasks run at
   * once, the rest of {@link #elapsed} is the cost of the rounds themselves.
   */
  public Duration computing() {
    return computing;
  }

  /** Returns the throughput of the whole cluster. */
  public double samplesPerSecond() {
    return samples / seconds(elapsed);
  }

  /** Returns a line such as "loss 0.4213, 910 samples in 2.4 s, 379 samples/s, 86% computing". */
  @Override
  public String toString() {
    return String.format(
        Locale.ROOT,
        "loss %.4g, %,d samples in %,.1f s, %,.0f samples/s, %.0f%% computing",
        loss(),
        samples,
        seconds(elapsed),
        samplesPerSecond(),
        100 * seconds(computing) / seconds(elapsed));
  }

  TrainingReport plus(TrainingReport later) {
    return new TrainingReport(
        steps + later.steps,
        samples + later.samples,
        lossSum + later.lossSum,
        lossWeight + later.lossWeight,
        elapsed.plus(later.elapsed),
        computing.plus(later.computing));
  }

  private static double seconds(Duration duration) {
    return duration.toNanos() / 1e9;
  }
}
