/**
 * Signal processing. Start at {@link StftOperator}, which cuts a signal into frames; {@code
 * RealFourier} transforms them with matrix products, so every backend has it. A new operator here
 * is a composite too.
 */
@NullMarked
package dev.cortado.ops.internal.signal;

import org.jspecify.annotations.NullMarked;
