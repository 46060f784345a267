package dev.cortado.gpu.internal.kernels;

import dev.cortado.internal.kernel.View;
import java.util.ArrayList;
import java.util.List;

/** Chooses how many adjacent elements a thread loads at once: the {@code Pack} of packs.cuh. */
final class Packs {
  /** Below this size launch overhead dominates, so a vectorized variant is not worth compiling. */
  static final long MIN_SIZE = 4096;

  /** The widest vector load or store. */
  static final int BYTES = 16;

  private static final int CACHE_LINE_BYTES = 128;

  private static final int MAX_WIDTH = 8;

  private Packs() {}

  /**
   * Returns the width of packs along the innermost loop of the first nest. It is 1 unless each view
   * is broadcast along that loop, or is contiguous and aligned.
   *
   * @param views the first operands of the loops
   */
  static int width(List<View> views, GpuLoopNest... nested) {
    long size = 1;
    List<GpuLoopNest.Axis> outer = new ArrayList<>();
    for (GpuLoopNest loops : nested) {
      size *= loops.count();
      outer.addAll(loops.axes());
    }
    if (size < MIN_SIZE || nested[0].axes().isEmpty()) {
      return 1;
    }
    GpuLoopNest.Axis inner = outer.removeFirst();
    int width = MAX_WIDTH;
    // The width is a power of two, so it divides all these numbers if it divides their OR.
    long multiples = inner.size();
    for (int i = 0; i < views.size(); i++) {
      if (inner.strides()[i] > 1) {
        return 1;
      }
      if (inner.strides()[i] == 1) {
        width = Math.min(width, widest(views.get(i)));
        multiples |= views.get(i).address() / views.get(i).dtype().bytes();
        for (GpuLoopNest.Axis axis : outer) {
          multiples |= axis.strides()[i];
        }
      }
    }
    return multiples % width == 0 ? width : 1;
  }

  /** Returns the width of packs in dense rows of this length, by the type of the first view. */
  static int inRows(long length, List<View> views) {
    int width = widest(views.getFirst());
    boolean aligned = views.stream().allMatch(view -> view.address() % BYTES == 0);
    return aligned && length % width == 0 && views.getFirst().shape().size() >= MIN_SIZE
        ? width
        : 1;
  }

  /** Returns how many threads should load adjacent packs, to use whole cache lines. */
  static int adjacent(int width) {
    return width > 1 ? CACHE_LINE_BYTES / BYTES : Launcher.WARP;
  }

  /** Describes views as operands, of which those that the innermost loop broadcasts are single. */
  static List<KernelSource.Operand> operands(List<View> views, GpuLoopNest loops, int width) {
    List<KernelSource.Operand> operands = new ArrayList<>();
    for (int i = 0; i < views.size(); i++) {
      boolean packed = width > 1 && loops.innerStride(i) != 0;
      operands.add(new KernelSource.Operand(i, views.get(i).dtype(), packed ? width : 1));
    }
    return operands;
  }

  private static int widest(View view) {
    return Math.min(MAX_WIDTH, BYTES / view.dtype().bytes());
  }
}
