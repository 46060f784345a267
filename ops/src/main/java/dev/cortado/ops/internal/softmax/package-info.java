/** Softmax and cross-entropy, on which losses, samplers and attention build. */
@NullMarked
package dev.cortado.ops.internal.softmax;

import org.jspecify.annotations.NullMarked;
