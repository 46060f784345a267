/**
 * Convolution, pooling and upsampling of arrays (N, C, spatial...). Start at {@link ConvOperators},
 * which validates {@link ConvSettings} into a {@link ConvPlan} and launches {@code
 * ConvKernel.Forward}.
 *
 * <p>The gradient rule is {@code ConvOperators.gradient}. It launches {@code ConvKernel.Transposed}
 * for the input and {@code ConvKernel.WeightGradient} for the weight, and sums for the bias. A
 * transposed convolution swaps {@code Forward} and {@code Transposed}. The kernels run in core's
 * {@code CpuConvolution}, or on the GPU in {@code CudnnConvolution} or else {@code GpuConvolution}.
 * A backend without them uses {@link ConvComposite}.
 *
 * <p>{@link PoolOperators} follow the same pattern. {@link UpsampleOperators} need no kernel; the
 * antialiased one is {@link AntialiasedResize}, with its filters in {@link ResizeFilter}, and the
 * cubic one uses the package {@code sampling}.
 */
@NullMarked
package dev.cortado.ops.internal.spatial;

import org.jspecify.annotations.NullMarked;
