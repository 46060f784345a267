/**
 * The parts of {@code Quantization}: {@link Candidates} chooses a model's weights, and {@link Swap}
 * replaces their arrays, all or none. The format and the rounding are in {@code
 * dev.cortado.ops.internal.quantized}.
 */
@NullMarked
package dev.cortado.models.internal.quantization;

import org.jspecify.annotations.NullMarked;
