/**
 * Functions for neural networks, CTC, linear algebra, random numbers, autocast and the operator
 * registry.
 *
 * <p>Arrays follow the {@linkplain dev.cortado conventions} of the core: a function changes none
 * that it is given and returns a new one, unless it says otherwise.
 */
@NullMarked
package dev.cortado.ops;

import org.jspecify.annotations.NullMarked;
