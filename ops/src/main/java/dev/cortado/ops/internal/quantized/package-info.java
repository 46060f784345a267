/**
 * Weights as 8-bit or 4-bit codes. {@link QuantizedWeight} is their arrays and what they stand for,
 * {@link Quantizer} makes them from floats, and {@link QuantizedLinear} is the operator that
 * multiplies by them.
 */
@NullMarked
package dev.cortado.ops.internal.quantized;

import org.jspecify.annotations.NullMarked;
