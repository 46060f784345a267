/**
 * Convolution and pooling. Start at {@code CpuConvolution}, which plans one of these:
 *
 * <ul>
 *   <li>Forward pass: {@code ConvForward}, or {@code WinogradForward}. Either runs a fused map on
 *       each block that it finishes, whose constants {@code KeptMaps} provides.
 *   <li>Input gradient (transposed convolution): a {@code ConvForward} for each of the {@code
 *       ConvPhases}, or {@code WinogradForward} with the taps reversed.
 *   <li>Weight gradient: {@code ConvWeightGradient}, or {@code WinogradWeightGradient}.
 * </ul>
 *
 * <p>The {@code Conv*} classes use an {@code IndirectGemm}: it reads {@code Patches} of
 * channels-last {@code ConvImages} through tables of addresses, so no im2col matrix is built.
 * {@code ConvColumns} maps channels to vectors, {@code Chunks} fixes the order of each sum, and
 * {@code ConvBlocks} shares the work among threads. Large 3 x 3 convolutions use Winograd's F(2 x
 * 2, 3 x 3) instead. A {@code PackedFilter} or {@code WinogradFilter} is kept until its weight
 * changes.
 *
 * <p>{@code CpuPooling} runs {@code PoolPrograms} over {@code PoolWindows}.
 */
@NullMarked
package dev.cortado.internal.cpu.conv;

import org.jspecify.annotations.NullMarked;
