package dev.cortado.internal.cpu.conv;

import dev.cortado.internal.cpu.conv.Patches.SlidingWindow;
import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.cpu.loop.StridedArray;
import dev.cortado.internal.kernel.ConvKernel.Axis;
import dev.cortado.internal.kernel.View;
import java.util.ArrayList;
import java.util.List;

/**
 * Plans a transposed convolution. Result positions that are a stride apart use the same taps. Each
 * such phase runs as a stride-1 convolution with part of the weight, which avoids multiplying by
 * inserted zeros.
 */
final class ConvPhases {
  private final List<Axis> axes;
  private final ConvColumns columns;
  private final ConvImages images;
  private final boolean skipsPadding;
  private final List<SlidingWindow> windows = new ArrayList<>();
  private final List<ConvForward> phases = new ArrayList<>();

  /**
   * Takes layouts as {@link ConvForward} does.
   *
   * @param skipsPadding whether taps must avoid the zero padding around the images, which is not
   *     part of a transposed convolution and would turn an infinite weight into NaN
   */
  ConvPhases(
      List<Axis> axes,
      ConvColumns columns,
      StridedArray images,
      StridedArray weight,
      StridedArray result,
      boolean skipsPadding) {
    this.axes = axes;
    this.columns = columns;
    this.images = ConvImages.of(images, columns);
    this.skipsPadding = skipsPadding;
    plan(weight, result);
  }

  void run(long address, View weight, long bias, long result, KernelWorkspace workspace) {
    long from = images.load(address, workspace);
    phases.forEach(phase -> phase.run(weight, bias, from, result));
  }

  /** Plans each phase of the next axis. There is a window for each axis before it. */
  private void plan(StridedArray weight, StridedArray result) {
    int i = windows.size();
    if (i == axes.size()) {
      Patches patches = new Patches(images, windows, false, columns);
      phases.add(new ConvForward(columns, patches, weight, result, null));
      return;
    }
    long stride = axes.get(i).stride();
    long dilation = axes.get(i).dilation();
    long divisor = gcd(stride, dilation);
    for (long phase = 0; phase < Math.min(stride, result.size(1 + i)); phase++) {
      long position = phase + axes.get(i).padding();
      long first = 0;
      while (first < weight.size(i) && (position - first * dilation) % stride != 0) {
        first++;
      }
      long taps = Math.ceilDiv(weight.size(i) - first, stride / divisor);
      long count = Math.ceilDiv(result.size(1 + i) - phase, stride);
      SlidingWindow whole =
          new SlidingWindow(
              (position - first * dilation) / stride, count, 1, taps, -dilation / divisor);
      StridedArray phaseTaps = weight.slice(i, first, taps, stride / divisor);
      StridedArray phaseResult = result.slice(1 + i, phase, count, stride);
      for (PatchRange part :
          skipsPadding
              ? PatchRange.splitByValidTaps(whole, images.layout.size(1 + i))
              : List.of(new PatchRange(0, count, 0, taps))) {
        windows.add(part.of(whole));
        plan(
            phaseTaps.slice(i, part.firstTap, part.taps, 1),
            phaseResult.slice(1 + i, part.first, part.count, 1));
        windows.removeLast();
      }
    }
  }

  /** A range of the patches of a window with negative dilation, and the taps that they use. */
  private record PatchRange(long first, long count, long firstTap, long taps) {
    /** Splits the patches wherever the set of taps inside the axis's bounds changes. */
    static List<PatchRange> splitByValidTaps(SlidingWindow window, long size) {
      List<PatchRange> all = new ArrayList<>();
      for (long patch = 0; patch < window.patches(); patch++) {
        long position = window.start() + patch;
        long from =
            Math.clamp(Math.ceilDiv(position - size + 1, -window.dilation()), 0, window.taps());
        long to = Math.clamp(Math.floorDiv(position, -window.dilation()) + 1, from, window.taps());
        boolean continues =
            patch > 0 && all.getLast().firstTap == from && all.getLast().taps == to - from;
        long first = continues ? all.removeLast().first : patch;
        all.add(new PatchRange(first, patch + 1 - first, from, to - from));
      }
      return all;
    }

    SlidingWindow of(SlidingWindow window) {
      return new SlidingWindow(
          window.start() + first + firstTap * window.dilation(), count, 1, taps, window.dilation());
    }
  }

  private static long gcd(long a, long b) {
    return b == 0 ? a : gcd(b, a % b);
  }
}
