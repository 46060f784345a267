/**
 * Matrix multiplication. {@code CpuMatmul} chooses native BLAS (jblas) or {@code Gemm}, which packs
 * the right-hand side into {@code Panels} and runs the emitted {@code GemmTile} microkernels on the
 * blocks that {@code GemmBlocks} plans. {@code StreamingGemm}, {@code Gemv} and {@code SmallGemm}
 * handle few rows, vectors and tiny matrices without packing the larger side. {@code ShortWeights}
 * halves what a {@code Gemv} reads, where that loses nothing. Convolution, attention and RNNs reuse
 * {@code Panels}.
 */
@NullMarked
package dev.cortado.internal.cpu.matmul;

import org.jspecify.annotations.NullMarked;
