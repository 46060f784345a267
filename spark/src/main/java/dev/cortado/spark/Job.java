package dev.cortado.spark;

import dev.cortado.nn.Layer;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * What an executor needs to know about a run.
 *
 * @param optimizers null in exact mode, where the optimizer stays on the driver
 * @param autocast the name of a type
 * @param narrows whether arrays travel in bfloat16
 */
record Job<M extends Layer, S>(
    Serialized<ModelFactory<M>> models,
    Serialized<BatchLoss<M, S>> loss,
    @Nullable Serialized<OptimizerFactory<M>> optimizers,
    Mode mode,
    String autocast,
    boolean narrows,
    long seed,
    int stepsPerEpoch)
    implements Serializable {}
