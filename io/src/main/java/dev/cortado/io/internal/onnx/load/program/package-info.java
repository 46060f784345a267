/**
 * Prepares a parsed ONNX graph to run and to train.
 *
 * <p>Start at {@link OnnxProgram}. {@link MergedWeights} gives each weight a variable of its own,
 * and {@link WeightChoice} makes each a parameter, a buffer or a constant, from its {@link
 * ValueUses} and any {@link TorchNotes}. Only constants are folded, so nothing that is computed at
 * loading can go stale or cut a gradient. Then the package {@code patterns} recognizes layers.
 *
 * <p>A new operator that takes weights belongs in {@code ValueUses.directUse}.
 */
@NullMarked
package dev.cortado.io.internal.onnx.load.program;

import org.jspecify.annotations.NullMarked;
