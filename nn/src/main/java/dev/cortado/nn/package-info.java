/**
 * Layers and their parameters.
 *
 * <p>A new layer is float32 and on the CPU, and draws its first values from the thread's generator;
 * see {@link dev.cortado.nn.Layer#to(dev.cortado.DType)}. Its float inputs have its type, or are
 * cast by autocast. Arrays follow the {@linkplain dev.cortado conventions} of the core: {@code
 * forward} changes none that it is given and returns a new one, unless it says otherwise. States
 * and results hold their arrays, and do not copy them.
 */
@NullMarked
package dev.cortado.nn;

import org.jspecify.annotations.NullMarked;
