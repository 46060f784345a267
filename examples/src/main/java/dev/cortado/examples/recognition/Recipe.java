package dev.cortado.examples.recognition;

import dev.cortado.models.recognition.CtcDataset;
import dev.cortado.nn.Layer;
import dev.cortado.nn.optim.AdamW;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.nn.optim.Schedule;
import java.io.Serializable;
import java.util.function.UnaryOperator;

/**
 * The hyperparameters for training a recognizer. Serializable, for the example on Spark.
 *
 * @param learningRate the peak of the schedule
 */
public record Recipe(
    int epochs, int batchSize, double learningRate, double weightDecay, Augmentation augmentation)
    implements Serializable {
  private static final double WARM_UP = 0.15;

  /**
   * The rows of new characters have far to go, and wav2vec2's own rate would not take them there.
   */
  private static final double HEAD_RATE = 1e-3;

  /** Returns the training set with its random changes. */
  public interface Augmentation extends UnaryOperator<CtcDataset>, Serializable {}

  /** Returns a gentler recipe, without the decay that would wear down what was learned. */
  public Recipe forFineTuning(double rate) {
    return new Recipe(epochs, batchSize, rate, 0, augmentation);
  }

  public Optimizer optimizer(Layer network, long stepsPerEpoch) {
    long steps = epochs * stepsPerEpoch;
    AdamW.Builder builder =
        AdamW.builder(network.parameters())
            .learningRate(Schedule.oneCycle(learningRate, steps, WARM_UP))
            .weightDecay(weightDecay)
            .clipNorm(5);
    Layer head = network.namedChildren().get("lm_head");
    if (head != null) {
      builder.group(
          head.parameters().values(),
          group -> group.learningRate(Schedule.oneCycle(HEAD_RATE, steps, WARM_UP)));
    }
    return builder.build();
  }
}
