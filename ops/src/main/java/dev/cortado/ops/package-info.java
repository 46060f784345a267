/**
 * Stateless functions for neural networks, like PyTorch's {@code torch.nn.functional}.
 *
 * <p>Start with {@link Functional}, {@link Activations} and {@link Losses}. {@link Convolutions},
 * {@link Pooling}, {@link Upsampling}, {@link Norms} and {@link Attention} are the functions behind
 * the layers. {@link Grids} warps images, {@link Detection} has the operators of object detectors,
 * and {@link Signals} the Fourier transforms. {@link Sequences} and {@link Ctc} work on padded
 * batches, {@link Linalg} is linear algebra, and {@link Rng} and {@link Densities} cover
 * probability distributions. {@link Autocast} turns on mixed precision, and {@link CustomOperator}
 * adds an operator of your own.
 *
 * <p>Arrays follow the {@linkplain dev.cortado conventions} of the core: unless stated otherwise, a
 * function returns a new array and does not modify its arguments.
 */
@NullMarked
package dev.cortado.ops;

import org.jspecify.annotations.NullMarked;
