package dev.cortado.examples.recognition;

import dev.cortado.NDArray;
import dev.cortado.nn.optim.Optimizer;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;

/**
 * How to train a model.
 *
 * @param augmentation returns a randomly changed copy of a sample's features, with no fewer steps
 * @param optimizer makes the optimizer, given the model and the number of steps in the whole run
 */
public record Recipe(
    int epochs,
    int batchSize,
    UnaryOperator<NDArray> augmentation,
    BiFunction<Recogniser, Long, Optimizer> optimizer) {}
