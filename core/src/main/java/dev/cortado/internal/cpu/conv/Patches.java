package dev.cortado.internal.cpu.conv;

import dev.cortado.internal.cpu.conv.Chunks.Chunk;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.StridedArray;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * The im2col matrix of a batch of images, which is never built. A row is the patch of one result
 * pixel, and is read as runs of channels: one for each tap (a position in the filter).
 */
final class Patches {
  /** Along one axis, patch i has tap k at {@code start + i * stride + k * dilation}. */
  record SlidingWindow(long start, long patches, long stride, long taps, long dilation) {
    long lowest() {
      return start + Math.min(0, (taps - 1) * dilation);
    }

    long highest() {
      return start + (patches - 1) * stride + Math.max(0, (taps - 1) * dilation);
    }

    long position(long patch, long tap) {
      return start + patch * stride + tap * dilation;
    }
  }

  /** An axis of the images, whose pixels are this many bytes apart. */
  private record Axis(SlidingWindow window, long size, long step) {
    boolean contains(long position) {
      return position >= 0 && position < size;
    }
  }

  /** Runs shorter than this spend too much of their time on addresses. */
  private static final int SHORT_RUN = 16;

  private static final Axis ABSENT = new Axis(new SlidingWindow(0, 1, 1, 1, 1), 1, 0);

  final ConvImages images;

  /** The number of runs in a patch, and of elements in a run. */
  final long runs;

  final long length;

  /** The distances in bytes between the elements of a run, and between the runs of two groups. */
  final long channelStride;

  final long groupStride;

  /** How many zeros stand for a pixel of the padding, or for a panel's missing bias. */
  final long zerosNeeded;

  private final long origin;
  private final long imageStride;
  private final Axis depth;
  private final Axis height;
  private final Axis width;

  /** Takes images (N, ..., groups, channels) whose address is 0. */
  static Patches of(StridedArray given, List<SlidingWindow> windows, ConvColumns columns) {
    SlidingWindow last = windows.getLast();
    // With few channels, as in a network's first layer, a padded copy joins a line of taps.
    boolean joins =
        given.size(-2) == 1 && given.size(-1) < SHORT_RUN && last.dilation == 1 && last.taps > 1;
    ConvImages images =
        joins ? ConvImages.padded(given, windows, columns) : ConvImages.of(given, columns);
    return new Patches(images, windows, joins, columns);
  }

  /**
   * Plans the patches of some images.
   *
   * @param joins whether the taps along the last axis make one run. The images must be padded.
   */
  Patches(ConvImages images, List<SlidingWindow> windows, boolean joins, ConvColumns columns) {
    this.images = images;
    StridedArray layout = images.layout;
    List<Axis> axes = new ArrayList<>(Collections.nCopies(3 - windows.size(), ABSENT));
    long address = layout.address();
    for (int i = 0; i < windows.size(); i++) {
      SlidingWindow w = windows.get(i);
      long step = layout.stride(1 + i);
      if (joins) {
        long taps = i == windows.size() - 1 ? 1 : w.taps;
        address += w.lowest() * step;
        w = new SlidingWindow(w.start - w.lowest(), w.patches, w.stride, taps, w.dilation);
      }
      axes.add(new Axis(w, joins ? Long.MAX_VALUE : layout.size(1 + i), step));
    }
    origin = address;
    imageStride = layout.stride(0);
    depth = axes.get(0);
    height = axes.get(1);
    width = axes.get(2);
    runs = depth.window.taps * height.window.taps * width.window.taps;
    length = layout.size(-1) * (joins ? windows.getLast().taps : 1);
    zerosNeeded = layout.size(-2) * layout.size(-1) + columns.panelWidth();
    long size = columns.type().bytes();
    channelStride = columns.lanewise() ? layout.size(-2) * size : size;
    groupStride = columns.lanewise() ? size : layout.size(-1) * size;
  }

  /**
   * Lists the runs of a chunk for some consecutive patches.
   *
   * @param base what {@link ConvImages#load} returned
   * @param zeros the address of a pixel of zeros, which stands for the padding
   * @param table where the first address goes; the pitches are the distances to the next
   */
  void list(
      long base,
      long zeros,
      long first,
      int count,
      Chunk chunk,
      long table,
      long patchPitch,
      long runPitch) {
    SlidingWindow across = width.window;
    for (int done = 0; done < count; ) {
      long line = (first + done) / across.patches;
      long x = first + done - line * across.patches;
      long plane = line / height.window.patches;
      long y = line - plane * height.window.patches;
      long image = plane / depth.window.patches;
      long z = plane - image * depth.window.patches;
      int pixels = (int) Math.min(count - done, across.patches - x);
      long kx = chunk.firstRun() % across.taps;
      long ky = chunk.firstRun() / across.taps % height.window.taps;
      long kz = chunk.firstRun() / across.taps / height.window.taps;
      for (int run = 0; run < chunk.runs(); run++) {
        long iz = depth.window.position(z, kz);
        long iy = height.window.position(y, ky);
        long start = base + origin + image * imageStride + iz * depth.step + iy * height.step;
        long size = depth.contains(iz) && height.contains(iy) ? width.size : 0;
        long entries = table + run * runPitch + done * patchPitch;
        listLine(start, across.position(x, kx), size, zeros, entries, patchPitch, pixels);
        if (++kx == across.taps) {
          kx = 0;
          if (++ky == height.window.taps) {
            ky = 0;
            kz++;
          }
        }
      }
      done += pixels;
    }
  }

  private void listLine(
      long line, long first, long size, long zeros, long entries, long pitch, int count) {
    long stride = width.window.stride;
    long step = width.step;
    long x = first;
    for (long at = entries, end = at + count * pitch; at != end; at += pitch) {
      Raw.setLong(at, Long.compareUnsigned(x, size) < 0 ? line + x * step : zeros);
      x += stride;
    }
  }
}
