/**
 * What the trainer and Spark share, so that they train alike. {@link TrainingStep} computes
 * gradients and updates, {@link DivergenceCheck} decides when a run must stop, and {@link
 * RunSettings} decides whether a run may resume from a checkpoint.
 */
@NullMarked
package dev.cortado.nn.internal.training;

import org.jspecify.annotations.NullMarked;
