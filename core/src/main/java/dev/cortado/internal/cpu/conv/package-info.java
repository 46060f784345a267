/**
 * Convolution and pooling. Start at {@code CpuConvolution}, which plans one of these:
 *
 * <ul>
 *   <li>A {@code ForwardPass}: {@code ConvForward} in general, and {@code DepthwiseForward}, {@code
 *       WinogradForward} or {@code WinogradPairs} where they apply. Each runs a {@code
 *       ConvEpilogue} on the blocks that it finishes, with constants from {@code KeptMaps}. {@code
 *       CpuConvChain} interleaves passes that are a {@code LineConvolution}.
 *   <li>Input gradient (transposed convolution): a {@code ConvForward} for each of the {@code
 *       ConvPhases}, or {@code WinogradForward} with the taps reversed.
 *   <li>Weight gradient: {@code ConvWeightGradient}, or {@code WinogradWeightGradient}.
 * </ul>
 *
 * <p>The {@code Conv*} classes use an {@code IndirectGemm}: it reads {@code Patches} of
 * channels-last {@code ConvImages} through an {@code AddressTable}, so no im2col matrix is built.
 * {@code ConvColumns} maps channels to vectors, {@code Chunks} fixes the order of each sum, and
 * {@code ConvBlocks} shares the work among threads. A {@code PackedFilter} or {@code
 * WinogradFilter} is kept until its weight changes.
 *
 * <p>{@code CpuPooling} runs {@code PoolPrograms} over {@code PoolWindows}.
 */
@NullMarked
package dev.cortado.internal.cpu.conv;

import org.jspecify.annotations.NullMarked;
