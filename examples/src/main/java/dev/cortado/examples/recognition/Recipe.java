package dev.cortado.examples.recognition;

import dev.cortado.NDArray;
import dev.cortado.nn.optim.AdamW;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.nn.optim.Schedule;
import java.util.function.UnaryOperator;

/**
 * How to train a recogniser.
 *
 * @param augmentation returns a randomly changed copy of a sample's features, with no fewer steps
 */
public record Recipe(int epochs, int batchSize, UnaryOperator<NDArray> augmentation) {
  /** Returns an optimizer whose rate goes through one cycle in the whole run. */
  public Optimizer optimizer(Recogniser model, long stepsPerEpoch) {
    return AdamW.builder(model.parameters())
        .learningRate(Schedule.oneCycle(3e-3, epochs * stepsPerEpoch, 0.15))
        .weightDecay(0.05)
        .clipNorm(5)
        .build();
  }
}
