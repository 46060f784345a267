package dev.cortado.gpu.internal.kernels;

import dev.cortado.Shape;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.kernel.View;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/**
 * Nested loops over several strided operands: the {@code LoopsOf} struct of launch.cuh.
 *
 * @param axes innermost first
 */
public record GpuLoopNest(List<Axis> axes, int operands) {
  /** Ranks are rounded up to a multiple of this, so that few variants of a kernel are compiled. */
  private static final int RANK_STEP = 4;

  /** Half the range of uint32, so that a loop index can step past the end without overflow. */
  static final long INDEX_32_LIMIT = 1L << 31;

  /** One loop, with each operand's stride in elements. */
  @SuppressWarnings("ArrayRecordComponent") // Axes are never compared.
  public record Axis(long size, long[] strides) {}

  /** Returns the row-major loops over the axes of a shape, given each operand's strides. */
  public static GpuLoopNest over(Shape shape, List<long[]> strides) {
    List<Axis> axes = new ArrayList<>();
    for (int axis = shape.rank() - 1; axis >= 0; axis--) {
      if (shape.size(axis) != 1) {
        long[] steps = new long[strides.size()];
        for (int i = 0; i < steps.length; i++) {
          steps[i] = strides.get(i)[axis];
        }
        axes.add(new Axis(shape.size(axis), steps));
      }
    }
    return new GpuLoopNest(axes, strides.size());
  }

  /** Returns loops over views broadcast to a shape, plus one operand for the element's position. */
  static GpuLoopNest withPosition(Shape shape, List<View> views, Program program) {
    List<long[]> strides = new ArrayList<>();
    views.forEach(view -> strides.add(view.broadcastTo(shape).strides()));
    strides.add(program.usesPosition() ? View.rowMajorStrides(shape) : new long[shape.rank()]);
    return over(shape, strides);
  }

  /** Returns the loops in which an operand's stride is not 0. */
  GpuLoopNest moving(int operand) {
    return new GpuLoopNest(
        axes.stream().filter(axis -> axis.strides[operand] != 0).toList(), operands);
  }

  /** Returns the loops in which an operand's stride is 0. */
  GpuLoopNest broadcasting(int operand) {
    return new GpuLoopNest(
        axes.stream().filter(axis -> axis.strides[operand] == 0).toList(), operands);
  }

  /** Returns the same loops over some of the operands. */
  GpuLoopNest select(int... chosen) {
    List<Axis> selected = new ArrayList<>();
    for (Axis axis : axes) {
      selected.add(
          new Axis(axis.size, Arrays.stream(chosen).mapToLong(i -> axis.strides[i]).toArray()));
    }
    return new GpuLoopNest(selected, chosen.length);
  }

  /** Sorts the loops by an operand's strides, smallest innermost, for coalesced access. */
  GpuLoopNest orderedBy(int operand) {
    List<Axis> sorted = new ArrayList<>(axes);
    sorted.sort(Comparator.comparingLong(axis -> distance(axis, operand)));
    return new GpuLoopNest(sorted, operands);
  }

  /** Returns an operand's innermost stride, where 0 counts as the largest. */
  long innerDistance(int operand) {
    return axes.isEmpty() ? Long.MAX_VALUE : distance(axes.getFirst(), operand);
  }

  /** Returns an operand's innermost stride, or 0 if there is no loop. */
  long innerStride(int operand) {
    return axes.isEmpty() ? 0 : axes.getFirst().strides[operand];
  }

  private static long distance(Axis axis, int operand) {
    return axis.strides[operand] == 0 ? Long.MAX_VALUE : axis.strides[operand];
  }

  /** Merges adjacent loops that are contiguous in every operand. */
  public GpuLoopNest merged() {
    List<Axis> merged = new ArrayList<>();
    for (Axis axis : axes) {
      boolean continues = !merged.isEmpty();
      for (int i = 0; continues && i < operands; i++) {
        continues = axis.strides[i] == merged.getLast().size * merged.getLast().strides[i];
      }
      if (continues) {
        Axis inner = merged.removeLast();
        merged.add(new Axis(inner.size * axis.size, inner.strides));
      } else {
        merged.add(axis);
      }
    }
    return new GpuLoopNest(merged, operands);
  }

  /** Returns loops whose innermost advances {@code width} elements at a time. */
  GpuLoopNest inPacks(int width) {
    if (width == 1) {
      return this;
    }
    List<Axis> packed = new ArrayList<>(axes);
    Axis inner = axes.getFirst();
    long[] strides = Arrays.stream(inner.strides).map(stride -> stride * width).toArray();
    packed.set(0, new Axis(inner.size / width, strides));
    return new GpuLoopNest(packed, operands);
  }

  long count() {
    long count = 1;
    for (Axis axis : axes) {
      count *= axis.size;
    }
    return count;
  }

  /** Returns whether the count or an offset of these loops, nested, needs 64-bit indices. */
  static boolean needWideIndices(GpuLoopNest... nested) {
    long count = 1;
    long[] maxOffsets = new long[nested[0].operands];
    for (GpuLoopNest loops : nested) {
      for (Axis axis : loops.axes) {
        count *= Math.max(1, axis.size);
        for (int i = 0; i < maxOffsets.length; i++) {
          maxOffsets[i] += Math.max(0, axis.size - 1) * axis.strides[i];
        }
      }
    }
    for (long offset : maxOffsets) {
      count = Math.max(count, offset);
    }
    return count >= INDEX_32_LIMIT;
  }

  /** Returns the {@code RANK} with which a kernel can take any of these loops. */
  static int paddedRank(GpuLoopNest... all) {
    int rank = 1;
    for (GpuLoopNest loops : all) {
      rank = Math.max(rank, loops.axes.size());
    }
    return Math.ceilDiv(rank, RANK_STEP) * RANK_STEP;
  }

  /** Returns the struct's fields, for a kernel that takes only these loops. */
  long[] fields() {
    return fields(paddedRank(this));
  }

  /** Returns the struct's fields, for a kernel with this {@code RANK}. */
  long[] fields(int rank) {
    long[] fields = new long[2 + rank * (1 + operands)];
    fields[0] = count();
    fields[1] = axes.size();
    int at = 2;
    for (Axis axis : axes) {
      fields[at] = axis.size;
      System.arraycopy(axis.strides, 0, fields, at + 1, operands);
      at += 1 + operands;
    }
    return fields;
  }
}
