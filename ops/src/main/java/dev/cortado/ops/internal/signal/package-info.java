/**
 * Signal processing. Start at {@link DftOperator}; {@link StftOperator} cuts a signal into frames
 * first. {@code Fourier} transforms them with matrix products, so every backend has it. A new
 * operator here is a composite too.
 */
@NullMarked
package dev.cortado.ops.internal.signal;

import org.jspecify.annotations.NullMarked;
