package dev.cortado.internal.cpu.conv;

import static dev.cortado.internal.cpu.conv.WinogradTiles.SIDE;

import dev.cortado.DType;
import dev.cortado.internal.cpu.conv.WinogradTiles.Channels;
import dev.cortado.internal.cpu.emit.ColumnKernel;
import dev.cortado.internal.cpu.emit.GemmTiles;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.BumpAllocator;
import dev.cortado.internal.cpu.loop.FiniteCheck;
import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.cpu.loop.ParallelFor;
import dev.cortado.internal.cpu.loop.StridedArray;
import dev.cortado.internal.cpu.loop.Workers;
import dev.cortado.internal.cpu.matmul.Panels;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The weight gradient of a {@link WinogradForward}. A task sums one row of the transform over one
 * slice of the tiles. The slices depend only on the sizes.
 */
final class WinogradWeightGradient {
  private static final int BLOCK = 128;
  private static final int SQUARE = 64;
  private static final long MAX_SLICES = 16;
  private static final long MIN_SLICE_TILES = 1024;

  /** Bounds the memory of the slices' sums, and the work of adding them up. */
  private static final long MAX_PARTIAL_SUMS = 1 << 21;

  private final WinogradTiles pixels;
  private final WinogradTiles gradients;
  private final GemmTiles gemm;
  private final DType type;
  private final KernelWorkspace workspace;
  private final long slices;
  private final Matrix zeros;

  /** (slices, 4, 4, channels, outputs). */
  private final StridedArray sums;

  WinogradWeightGradient(WinogradTiles pixels, WinogradTiles gradients) {
    this.pixels = pixels;
    this.gradients = gradients;
    gemm = pixels.gemm;
    workspace = pixels.workspace;
    type = gemm.type();
    long factors = SIDE * SIDE * pixels.channels * gradients.channels;
    slices =
        Math.clamp(
            Math.min(pixels.count() / MIN_SLICE_TILES, MAX_PARTIAL_SUMS / factors), 1, MAX_SLICES);
    zeros = workspace.zeros(type, gradients.channels);
    sums =
        StridedArray.allocateRows(
            workspace, type, slices, SIDE, SIDE, pixels.channels, gradients.channels);
  }

  /** Computes a result (3, 3, C, 1, K), and returns whether it is finite. */
  boolean run(StridedArray result) {
    BumpAllocator size = new BumpAllocator(0);
    var _ = new Worker(size);
    int threads =
        Workers.threadsFor(
            32.0 * pixels.count() * pixels.channels * gradients.channels / gemm.lanes());
    // Splitting channels repeats transforms, so it is done only to occupy spare threads.
    long wanted = Math.ceilDiv(threads, slices * SIDE);
    long across = Math.min(wanted, gradients.maxParts());
    long down = Math.min(Math.ceilDiv(wanted, across), pixels.maxParts());
    Workers.run(
        (int) (slices * SIDE * down * across),
        threads,
        size.bytes(),
        (task, scratch) -> {
          if (gradients.channels % gemm.lanes() != 0) {
            // The padding lanes are computed and discarded, but leftover subnormals would be slow.
            Raw.zero(scratch, size.bytes());
          }
          long row = task / (down * across);
          new Worker(new BumpAllocator(scratch))
              .sum(
                  row / SIDE,
                  (int) (row % SIDE),
                  pixels.part(task / across % down, down),
                  gradients.part(task % across, across));
        });
    return transformBack(sums.addToFirst(), result.select(-2, 0));
  }

  /** Maps (4, 4, C, K) to (3, 3, C, K), in squares that stay in the cache from step to step. */
  private boolean transformBack(StridedArray factors, StridedArray result) {
    long across = Math.ceilDiv(gradients.channels, SQUARE);
    long squareBytes = (long) SQUARE * SQUARE * type.bytes();
    ColumnKernel kernel = WinogradPrograms.tapGradients(type);
    AtomicBoolean finite = new AtomicBoolean(true);
    ParallelFor.run(
        Math.ceilDiv(pixels.channels, SQUARE) * across,
        2.0 * factors.count(),
        (3 * SIDE + 3 * 3 + 1) * squareBytes,
        (from, to, scratch) -> {
          BumpAllocator memory = new BumpAllocator(scratch);
          long first = memory.take(3 * SIDE * squareBytes);
          long second = memory.take(3 * 3 * squareBytes);
          FiniteCheck check = new FiniteCheck(memory, type, SQUARE);
          for (long square = from; square < to; square++) {
            long row = square / across * SQUARE;
            long column = square % across * SQUARE;
            long rows = Math.min(SQUARE, pixels.channels - row);
            long columns = Math.min(SQUARE, gradients.channels - column);
            StridedArray given = factors.slice(2, row, rows, 1).slice(3, column, columns, 1);
            StridedArray half = StridedArray.rowMajor(first, type, 3, SIDE, rows, columns);
            // In this order, the copy to a weight's usual layout is a plain transpose.
            StridedArray taps = StridedArray.rowMajor(second, type, rows, 3, 3, columns).move(0, 2);
            WinogradPrograms.along(kernel, given.swap(0, 1), half.swap(0, 1));
            WinogradPrograms.along(kernel, half, taps);
            check.add(Matrix.rowMajor(second, type, columns), 3 * 3 * rows, columns);
            taps.copyTo(result.slice(2, row, rows, 1).slice(3, column, columns, 1));
          }
          if (!check.passed()) {
            finite.set(false);
          }
        });
    return finite.get();
  }

  private final class Worker {
    private final Matrix[] left;
    private final Matrix[] right;

    Worker(BumpAllocator memory) {
      left = WinogradTiles.entries(memory, type, BLOCK, pixels.channels);
      right = WinogradTiles.entries(memory, type, BLOCK, gradients.channels);
    }

    void sum(long slice, int row, Channels inputChannels, Channels outputChannels) {
      long start = pixels.count() * slice / slices;
      long end = pixels.count() * (slice + 1) / slices;
      long address = sums.address() + slice * sums.stride(0) + row * sums.stride(1);
      Matrix entry =
          new Matrix(address, type, sums.stride(3), type.bytes())
              .from(inputChannels.first(), outputChannels.first());
      long block = Math.ceilDiv(end - start, Math.ceilDiv(end - start, BLOCK));
      for (long first = start; first < end; first += block) {
        int count = (int) Math.min(block, end - first);
        pixels.transform(row, first, count, inputChannels, left);
        gradients.transform(row, first, count, outputChannels, right);
        for (int i = 0; i < SIDE; i++) {
          Matrix c = entry.movedTo(entry.address() + i * sums.stride(2));
          Matrix a = left[i].transposed();
          Matrix addend = first == start ? zeros : c;
          Panels.multiplyInPlace(
              gemm, inputChannels.count(), outputChannels.count(), count, a, right[i], addend, c);
        }
      }
    }
  }
}
