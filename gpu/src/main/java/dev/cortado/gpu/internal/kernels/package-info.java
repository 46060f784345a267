/**
 * Our own CUDA kernels. Each {@code Gpu*} class launches a .cu file among this package's resources.
 *
 * <p>Start at {@code GpuMap}. It fills in a {@code KernelSource} (the file, plus types, constants
 * and programs that {@code ProgramRenderer} writes as C), and gives it to the {@code Launcher},
 * which compiles it on first use. {@code GpuLoopNest}, {@code RowGrid} and {@code RowBatches} map
 * work to threads, and {@code Packs} chooses the width of vector loads.
 *
 * <p>Attention has three kernels, for the output and for each side's gradients. Start at
 * attention.cuh; {@code AttentionTiles} picks their sizes, and whether they use tensor cores.
 *
 * <p>To add a kernel, write such a file and class, and add a case to {@code GpuBackend.launch}.
 * Take temporary memory from {@code ScratchArrays}, so that the kernel works in a CUDA graph.
 */
@NullMarked
package dev.cortado.gpu.internal.kernels;

import org.jspecify.annotations.NullMarked;
