package dev.cortado.gpu.internal.kernels;

import dev.cortado.Shape;
import dev.cortado.internal.kernel.PoolKernel;
import dev.cortado.internal.kernel.PoolKernel.Adaptive;
import dev.cortado.internal.kernel.PoolKernel.Axis;
import dev.cortado.internal.kernel.PoolKernel.Sliding;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.kernel.View;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Launches pool.cu: one kernel for a pooling, and one for its gradient. */
public final class GpuPooling {
  private static final int MAX_AXES = 3;
  private static final int CHANNELS = 1;
  private static final int SPATIAL = 2;

  /** Windows up to this size get a kernel of their own. */
  private static final int MAX_FIXED_SIZE = 5;

  private GpuPooling() {}

  public static void run(Launcher launcher, PoolKernel pool) {
    View result = pool.result();
    Shape shape = result.shape();
    if (shape.size() == 0) {
      return;
    }
    List<View> views = new ArrayList<>(pool.inputs());
    views.add(result);
    int width = Packs.inRows(shape.size(CHANNELS), List.of(result));
    Sliding fixed = shape.size() < Packs.MIN_SIZE ? null : smallSquare(pool.axes());
    KernelSource source =
        new KernelSource("pool", kernelName(pool))
            .floatTypes(result.dtype())
            .indices(needsWideIndices(pool.axes(), views))
            .constant("AXES", pool.axes().size())
            .constant("ADAPTIVE", pool.axes().getFirst() instanceof Adaptive ? 1 : 0)
            .constant("SIZE", fixed == null ? 0 : (int) fixed.size())
            .constant("STRIDE", fixed == null ? 0 : (int) fixed.stride())
            .constant("WIDTH", width)
            .constant("PACKED", views.stream().allMatch(view -> isPacked(view, width)) ? 1 : 0);
    long tasks = shape.size() / width;
    long packs = shape.size(CHANNELS) / width;
    long[] sizes = withAllAxes(shape.toArray(), 1);
    long[] strides = views.getFirst().strides();
    boolean channelsLast = strides[CHANNELS] <= strides[strides.length - 1];
    LongStream radixes =
        LongStream.of(
                channelsLast ? packs : 1,
                sizes[SPATIAL + 2],
                sizes[SPATIAL + 1],
                sizes[SPATIAL],
                channelsLast ? 1 : packs)
            .flatMap(GpuPooling::radix);
    Launcher.Call call =
        launcher
            .call(source)
            .with(LongStream.concat(LongStream.of(tasks), radixes).toArray())
            .with(windows(pool.axes()));
    for (View view : views) {
      call.with(Shapes.splice(withAllAxes(view.strides(), 0), 0, 0, view.address()));
    }
    call.forEach(tasks);
  }

  private static String kernelName(PoolKernel pool) {
    return switch (pool) {
      case PoolKernel.Max _ -> "pool_max";
      case PoolKernel.MaxGradient _ -> "pool_max_gradient";
      case PoolKernel.Average _ -> "pool_average";
      case PoolKernel.AverageGradient _ -> "pool_average_gradient";
    };
  }

  /** Returns the first axis if all have one small size and stride, and no dilation. */
  private static @Nullable Sliding smallSquare(List<Axis> axes) {
    if (!(axes.getFirst() instanceof Sliding first)
        || Math.max(first.size(), first.stride()) > MAX_FIXED_SIZE) {
      return null;
    }
    Predicate<Axis> isAlike =
        axis ->
            axis instanceof Sliding it
                && it.size() == first.size()
                && it.stride() == first.stride()
                && it.dilation() == 1;
    return axes.stream().allMatch(isAlike) ? first : null;
  }

  /** Returns the fields of a {@code Radix}. Those after the size serve only 32-bit indices. */
  private static LongStream radix(long size) {
    int shift = Integer.SIZE - 1 + Long.SIZE - Long.numberOfLeadingZeros(size - 1);
    return LongStream.of(size, (1L << shift) / size + 1, shift);
  }

  /** Inserts a value for each spatial axis that an array lacks. */
  private static long[] withAllAxes(long[] values, long filler) {
    long[] missing = new long[SPATIAL + MAX_AXES - values.length];
    Arrays.fill(missing, filler);
    return Shapes.splice(values, SPATIAL, 0, missing);
  }

  private static boolean isPacked(View view, int width) {
    long[] strides = view.strides();
    long multiples = view.address() / view.dtype().bytes();
    for (int axis = 0; axis < strides.length; axis++) {
      multiples |= axis == CHANNELS || view.shape().size(axis) == 1 ? 0 : strides[axis];
    }
    return width == 1 || (strides[CHANNELS] == 1 && multiples % width == 0);
  }

  private static long[] windows(List<Axis> given) {
    List<Axis> axes = new ArrayList<>(given);
    while (axes.size() < MAX_AXES) {
      axes.addFirst(new Adaptive(1, 1));
    }
    return axes.stream().map(GpuPooling::fields).flatMapToLong(Arrays::stream).toArray();
  }

  private static long[] fields(Axis axis) {
    return switch (axis) {
      case Adaptive it -> new long[] {it.inputSize(), it.outputSize(), 0, 1, 0, 1, 0};
      case Sliding it ->
          new long[] {
            it.inputSize(),
            it.outputSize(),
            (it.size() - 1) * it.dilation() + 1,
            it.stride(),
            it.padding(),
            it.dilation(),
            it.countsPadding() ? 1 : 0
          };
    };
  }

  private static boolean needsWideIndices(List<Axis> axes, List<View> views) {
    for (Axis axis : axes) {
      double reach =
          axis instanceof Sliding it
              ? it.inputSize()
                  + 2.0 * it.padding()
                  + (double) it.size() * it.dilation()
                  + it.stride()
              : (axis.inputSize() + 1.0) * (axis.outputSize() + 1.0);
      if (reach >= GpuLoopNest.INDEX_32_LIMIT) {
        return true;
      }
    }
    return views.stream()
        .map(view -> GpuLoopNest.over(view.shape(), List.of(view.strides())))
        .anyMatch(GpuLoopNest::needWideIndices);
  }
}
