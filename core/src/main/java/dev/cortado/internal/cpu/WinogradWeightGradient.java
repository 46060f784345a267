package dev.cortado.internal.cpu;

import static dev.cortado.internal.cpu.WinogradSquares.SIDE;

import dev.cortado.DType;
import dev.cortado.internal.cpu.WinogradSquares.Channels;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.emit.Tiles;

/**
 * The gradient of the weight of a {@link WinogradForward}. A task sums one row of the transform
 * over one slice of the squares, and the sizes alone decide the slices.
 */
final class WinogradWeightGradient {
  private static final int BLOCK = 96;
  private static final long MAX_SLICES = 16;
  private static final long MIN_SLICE_SQUARES = 1024;

  /** Bounds the memory of the slices' sums, and the work of adding them up. */
  private static final long MAX_PARTIAL_SUMS = 1 << 21;

  private final WinogradSquares pixels;
  private final WinogradSquares gradients;
  private final Tiles tiles;
  private final DType type;
  private final Workspace workspace;
  private final long slices;
  private final Matrix zeros;

  /** (slices, 4, 4, channels, outputs). */
  private final Strided sums;

  WinogradWeightGradient(
      WinogradSquares pixels, WinogradSquares gradients, Tiles tiles, Workspace workspace) {
    this.pixels = pixels;
    this.gradients = gradients;
    this.tiles = tiles;
    this.workspace = workspace;
    type = tiles.type();
    long factors = SIDE * SIDE * pixels.channels * gradients.channels;
    slices =
        Math.clamp(
            Math.min(pixels.count() / MIN_SLICE_SQUARES, MAX_PARTIAL_SUMS / factors),
            1,
            MAX_SLICES);
    zeros = workspace.zeros(type, gradients.channels);
    sums =
        Strided.allocateRows(
            workspace, type, slices, SIDE, SIDE, pixels.channels, gradients.channels);
  }

  /** Computes a result (3, 3, C, 1, K), and returns whether it is finite. */
  boolean run(Strided result) {
    Carving size = new Carving(0);
    var _ = new Worker(size);
    int threads =
        Workers.threadsFor(
            32.0 * pixels.count() * pixels.channels * gradients.channels / tiles.lanes());
    // Cutting the channels too repeats transforms, so only spare threads cause it.
    long wanted = Math.ceilDiv(threads, slices * SIDE);
    long across = Math.min(wanted, gradients.mostParts());
    long down = Math.min(Math.ceilDiv(wanted, across), pixels.mostParts());
    Workers.run(
        (int) (slices * SIDE * down * across),
        threads,
        size.bytes(),
        (task, scratch) -> {
          if (gradients.channels % tiles.lanes() != 0) {
            // The spare lanes are computed and dropped, but stale subnormals in them would be slow.
            Raw.zero(scratch, size.bytes());
          }
          long row = task / (down * across);
          new Worker(new Carving(scratch))
              .sum(
                  row / SIDE,
                  (int) (row % SIDE),
                  pixels.part(task / across % down, down),
                  gradients.part(task % across, across));
        });
    Strided halfway =
        Strided.allocate(workspace, type, 3, SIDE, pixels.channels, gradients.channels);
    Strided taps =
        Strided.allocate(workspace, type, pixels.channels, 3, 3, gradients.channels).move(0, 2);
    WinogradPrograms.along(0, WinogradPrograms.tapGradients(type), sums.addToFirst(), halfway);
    WinogradPrograms.along(1, WinogradPrograms.tapGradients(type), halfway, taps);
    taps.copyTo(result.select(-2, 0));
    return FiniteCheck.passes(taps, workspace);
  }

  private final class Worker {
    private final Matrix[] left;
    private final Matrix[] right;

    Worker(Carving memory) {
      left = WinogradSquares.entries(memory, type, BLOCK, pixels.channels);
      right = WinogradSquares.entries(memory, type, BLOCK, gradients.channels);
    }

    void sum(long slice, int row, Channels reads, Channels writes) {
      long start = pixels.count() * slice / slices;
      long end = pixels.count() * (slice + 1) / slices;
      long address = sums.address() + slice * sums.stride(0) + row * sums.stride(1);
      Matrix entry =
          new Matrix(address, type, sums.stride(3), type.bytes())
              .from(reads.first(), writes.first());
      for (long first = start; first < end; first += BLOCK) {
        int count = (int) Math.min(BLOCK, end - first);
        pixels.transform(row, first, count, reads, left);
        gradients.transform(row, first, count, writes, right);
        for (int i = 0; i < SIDE; i++) {
          Matrix c = entry.movedTo(entry.address() + i * sums.stride(2));
          Matrix a = left[i].transposed();
          Matrix addend = first == start ? zeros : c;
          Panels.multiplyInPlace(
              tiles, reads.count(), writes.count(), count, a, right[i], addend, c);
        }
      }
    }
  }
}
