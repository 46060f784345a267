package dev.cortado.internal.cpu.conv;

import static dev.cortado.internal.cpu.emit.DepthwiseLine.SIDE;
import static dev.cortado.internal.cpu.loop.Alignment.LINE;

import dev.cortado.internal.cpu.conv.Patches.SlidingWindow;
import dev.cortado.internal.cpu.emit.DepthwiseLine;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.BumpAllocator;
import dev.cortado.internal.cpu.loop.StridedArray;
import dev.cortado.internal.cpu.loop.Workers;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Storage;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The usual depthwise convolution: 3 x 3, of stride 1 or 2, with one output for each channel. */
final class DepthwiseForward implements LineConvolution {
  /** The epilogue runs on about this much at a time, which the cache still holds. */
  private static final long BAND_BYTES = 16 << 10;

  private final ConvImages images;
  private final SlidingWindow down;
  private final SlidingWindow across;
  private final PackedFilter filter;
  private final DepthwiseLine kernel;
  private final @Nullable ConvEpilogue epilogue;
  private final int channels;
  private final long lineBytes;
  private final long zeros;

  /** Takes layouts as {@link ConvForward} does. */
  DepthwiseForward(
      ConvColumns columns,
      StridedArray x,
      List<SlidingWindow> windows,
      StridedArray weight,
      @Nullable ConvEpilogue epilogue) {
    this.epilogue = epilogue;
    images = ConvImages.of(x, columns);
    down = windows.get(0);
    across = windows.get(1);
    channels = (int) columns.count();
    long pixelBytes = (long) channels * columns.type().bytes();
    lineBytes = across.patches() * pixelBytes;
    filter = new PackedFilter(weight, columns.type(), channels, pixelBytes);
    zeros = filter.zeros();
    kernel = DepthwiseLine.of(columns.type(), channels, (int) across.stride());
  }

  static boolean supports(
      ConvColumns columns, StridedArray x, List<SlidingWindow> windows, StridedArray result) {
    boolean supported =
        columns.lanewise()
            && columns.parts() == 1
            && x.size(-1) == 1
            && windows.size() == 2
            && result.type() == columns.type()
            && result.isDenseFrom(0)
            && Math.max(columns.count(), result.size(2)) <= DepthwiseLine.MAX_COUNT;
    for (int i = 0; supported && i < 2; i++) {
      SlidingWindow w = windows.get(i);
      supported =
          w.taps() == SIDE
              && w.dilation() == 1
              && w.stride() <= 2
              && w.lowest() >= -1
              && w.highest() <= x.size(1 + i);
    }
    return supported;
  }

  @Override
  public ConvImages images() {
    return images;
  }

  @Override
  public double cost() {
    double vectors = (double) images.layout.size(0) * down.patches() * lineBytes / LINE;
    return 4 * SIDE * SIDE * vectors + (epilogue == null ? 0 : epilogue.cost());
  }

  @Override
  public Storage loadFilter(View weight) {
    return filter.load(weight, zeros);
  }

  @Override
  public void run(View weight, long bias, long x, long result) {
    try (Storage packed = loadFilter(weight)) {
      BumpAllocator size = new BumpAllocator(0);
      var _ = lines(0, 0, size);
      long count = images.layout.size(0) * down.patches();
      int threads = (int) Math.min(count, Workers.threadsFor(cost()));
      Workers.run(
          threads,
          threads,
          size.bytes(),
          (task, scratch) ->
              lines(packed.address(), bias, new BumpAllocator(scratch))
                  .compute(count * task / threads, count * (task + 1) / threads, x, result));
    }
  }

  @Override
  public Lines lines(long packed, long bias, BumpAllocator memory) {
    long table = memory.take((long) SIDE * SIDE * Long.BYTES);
    long spills = memory.take(epilogue == null ? 0 : epilogue.scratchBytes());
    long band = Math.max(1, BAND_BYTES / lineBytes);
    return (first, end, x, result) -> {
      for (long start = first; start < end; start += band) {
        long count = Math.min(band, end - start);
        for (long line = start; line < start + count; line++) {
          computeLine(line, x, table, packed, bias, result + line * lineBytes);
        }
        if (epilogue != null) {
          long width = across.patches();
          epilogue.run(result, start * width, 0, count * width, channels, spills);
        }
      }
    };
  }

  private void computeLine(long line, long x, long table, long packed, long bias, long result) {
    StridedArray layout = images.layout;
    long height = layout.size(1);
    long width = layout.size(2);
    long lineStride = layout.stride(1);
    long step = layout.stride(2);
    long image = x + layout.address() + line / down.patches() * layout.stride(0);
    long top = down.position(line % down.patches(), 0);
    for (int i = 0; i < SIDE; i++) {
      long column = i < 2 ? across.start() + i : across.highest();
      for (int row = 0; row < SIDE; row++) {
        boolean exists = column >= 0 && column < width && top + row >= 0 && top + row < height;
        Raw.setLong(
            table + ((long) i * SIDE + row) * Long.BYTES,
            exists ? image + (top + row) * lineStride + column * step : packed + zeros);
      }
    }
    kernel.run(
        channels,
        (int) across.patches(),
        table,
        step,
        top < 0 ? 0 : -1,
        top + SIDE > height ? 0 : -1,
        packed,
        bias == 0 ? packed + zeros : bias,
        result);
  }
}
