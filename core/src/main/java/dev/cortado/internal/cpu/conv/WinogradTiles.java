package dev.cortado.internal.cpu.conv;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.GemmTiles;
import dev.cortado.internal.cpu.emit.RowKernel;
import dev.cortado.internal.cpu.loop.BumpAllocator;
import dev.cortado.internal.cpu.loop.FloatBufferView;
import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.cpu.loop.StridedArray;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.kernel.ConvKernel.Axis;
import java.util.Arrays;
import java.util.List;

/**
 * Images split into Winograd tiles, one for each 2 x 2 outputs, numbered in row-major order through
 * the batch. A tile's transform is 4 x 4, and is computed one row at a time.
 */
final class WinogradTiles {
  /** A callback for adjacent tiles of one line, which start at an offset in a block. */
  interface SegmentVisitor {
    void run(long image, long line, long column, int count, int offset);
  }

  record Channels(long first, long count) {}

  /** A row of the transform is the first pixel row plus a factor times the second. */
  private record RowSum(int first, int second, int factor) {}

  /** The side of a transformed tile. */
  static final int SIDE = 4;

  private static final List<RowSum> OF_PIXELS =
      List.of(
          new RowSum(0, 2, -1), new RowSum(1, 2, 1), new RowSum(2, 1, -1), new RowSum(3, 1, -1));
  private static final List<RowSum> OF_GRADIENTS =
      List.of(new RowSum(0, 0, 0), new RowSum(0, 1, 1), new RowSum(0, 1, -1), new RowSum(1, 1, 0));

  /** With fewer channels or tiles, the transforms cost what the products save. */
  private static final long MIN_CHANNELS = GemmTiles.MAX_LANES;

  private static final long MIN_TILES = 48;

  /** Small images of odd size waste too much of their last tiles. */
  private static final long MIN_IMAGE_SIDE = 4;

  final long channels;
  final GemmTiles gemm;
  final KernelWorkspace workspace;

  private final StridedArray images;
  private final long[] padding;
  private final long zeros;
  private final long down;
  private final long across;
  private final int width;
  private final List<RowSum> rowSums;
  private final RowKernel transform;

  /** Holds -1, 0 and 1. */
  private final FloatBufferView factors;

  /**
   * Takes images (N, H, W, 1, C) with some padding, for a result of shape (N, H, W, ...).
   *
   * @param width 4 for the overlapping tiles of an input, or 2 for those of a result's gradient
   */
  WinogradTiles(
      StridedArray given,
      long[] padding,
      int width,
      StridedArray result,
      ConvColumns columns,
      KernelWorkspace workspace) {
    gemm = columns.tiles();
    DType type = gemm.type();
    this.width = width;
    this.padding = padding;
    this.workspace = workspace;
    channels = given.size(-1);
    down = Math.ceilDiv(result.size(1), 2);
    across = Math.ceilDiv(result.size(2), 2);
    ConvImages readable = ConvImages.of(given.movedBy(-given.address()), columns);
    images = readable.layout.movedBy(readable.load(given.address(), workspace));
    zeros = workspace.zeros(type, channels).address();
    rowSums = width == SIDE ? OF_PIXELS : OF_GRADIENTS;
    Program program =
        width == SIDE ? WinogradPrograms.pixels(type) : WinogradPrograms.gradients(type);
    transform = RowKernel.dense(program, 1);
    factors = new FloatBufferView(workspace.bytes(3L * type.bytes()), type);
    for (int factor = -1; factor <= 1; factor++) {
      factors.set(factor + 1, factor);
    }
  }

  /** Tells whether to use the transform for a weight (taps..., C, 1, K) and its result. */
  static boolean supports(List<Axis> axes, StridedArray weight, StridedArray result) {
    if (axes.size() != 2 || Math.min(weight.size(-3), weight.size(-1)) < MIN_CHANNELS) {
      return false;
    }
    long tiles = result.size(0);
    for (int i = 0; i < 2; i++) {
      Axis axis = axes.get(i);
      long side = result.size(1 + i);
      if (weight.size(i) != 3
          || axis.stride() != 1
          || axis.dilation() != 1
          || side < MIN_IMAGE_SIDE) {
        return false;
      }
      tiles *= Math.ceilDiv(side, 2);
    }
    return tiles >= MIN_TILES;
  }

  static WinogradTiles ofGradients(StridedArray y, ConvColumns columns, KernelWorkspace workspace) {
    return new WinogradTiles(y, new long[2], 2, y, columns, workspace);
  }

  long count() {
    return images.size(0) * down * across;
  }

  /** Splits a block of tiles at the ends of lines. */
  void forEachSegment(long first, int count, SegmentVisitor visitor) {
    for (int done = 0; done < count; ) {
      long line = (first + done) / across;
      long column = (first + done) % across;
      int length = (int) Math.min(count - done, across - column);
      visitor.run(line / down, line % down, column, length, done);
      done += length;
    }
  }

  /** Returns one of several equal ranges of channels, each aligned to a vector. */
  Channels part(long index, long parts) {
    long vectors = Math.ceilDiv(channels, MIN_CHANNELS);
    long first = vectors * index / parts * MIN_CHANNELS;
    return new Channels(
        first, Math.min(channels, vectors * (index + 1) / parts * MIN_CHANNELS) - first);
  }

  long maxParts() {
    return channels / MIN_CHANNELS;
  }

  /** Computes one row of a block's transform: a matrix per entry, with a row per tile. */
  void transform(int row, long first, int count, Channels part, Matrix[] entries) {
    RowSum sum = rowSums.get(row);
    long start = images.address() + part.first * images.type().bytes();
    long imageStride = images.stride(0);
    long lineStride = images.stride(1);
    long pixelStride = images.stride(2);
    long lines = images.size(1);
    long pixels = images.size(2);
    long[] addresses = new long[1 + 2 * width + SIDE];
    long[] rowStrides = new long[addresses.length];
    addresses[0] = factors.at(sum.factor + 1);
    Arrays.fill(rowStrides, 1 + 2 * width, rowStrides.length, entries[0].rowStride());
    forEachSegment(
        first,
        count,
        (image, line, column, length, offset) -> {
          for (int done = 0; done < length; ) {
            long left = 2 * (column + done) - padding[1];
            // A tile that reaches into the padding at either side runs on its own.
            long inside = left < 0 ? 0 : Math.floorDiv(pixels - left - width, 2) + 1;
            int tiles = Math.clamp(inside, 1, length - done);
            for (int i = 0; i < 2 * width; i++) {
              long y = 2 * line - padding[0] + (i < width ? sum.first : sum.second);
              long x = left + (i < width ? i : i - width);
              boolean exists = y >= 0 && y < lines && x >= 0 && x < pixels;
              addresses[1 + i] =
                  exists ? start + image * imageStride + y * lineStride + x * pixelStride : zeros;
              rowStrides[1 + i] = exists ? 2 * pixelStride : 0;
            }
            for (int i = 0; i < SIDE; i++) {
              addresses[1 + 2 * width + i] = entries[i].at(offset + done, 0);
            }
            transform.run(addresses, part.count, rowStrides, tiles, 0);
            done += tiles;
          }
        });
  }

  /** Allocates the entries of one row of a transform. */
  static Matrix[] entries(BumpAllocator memory, DType type, long rows, long columns) {
    Matrix[] entries = new Matrix[SIDE];
    for (int i = 0; i < SIDE; i++) {
      // The spare row keeps the same element of each entry out of one cache set.
      entries[i] = memory.matrix(type, rows + 1, columns);
    }
    return entries;
  }
}
