/**
 * Scaled dot-product attention. Start at {@link AttentionOperator}, which validates a call into
 * {@link AttentionArguments}. {@link AttentionKernelCall} then runs the backend's fused kernel.
 * Where there is none, {@link AttentionComposite} computes the same from ordinary operators. {@link
 * MaskParts} holds the contents of a public mask, and {@link MaskArrays} turns them into one array.
 * {@link RotaryOperator} encodes positions in queries and keys.
 */
@NullMarked
package dev.cortado.ops.internal.attention;

import org.jspecify.annotations.NullMarked;
