package dev.cortado.internal.cpu.loop;

import static dev.cortado.internal.cpu.loop.Alignment.LINE;
import static dev.cortado.internal.cpu.loop.Alignment.roundUp;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.ir.ProgramCache;
import dev.cortado.internal.kernel.View;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/**
 * The address and layout of a kernel's operand or workspace, with operations that create views of
 * it. Strides are in bytes, and a negative axis counts from the end.
 */
public record StridedArray(long address, DType type, List<Axis> axes) {
  public record Axis(long size, long stride) {}

  private static final ProgramCache ZEROS = new ProgramCache();

  public static StridedArray of(View view) {
    return of(view.address(), view.dtype(), view.shape(), view.strides());
  }

  private static StridedArray of(long address, DType type, Shape shape, long[] strides) {
    List<Axis> axes = new ArrayList<>();
    for (int axis = 0; axis < strides.length; axis++) {
      axes.add(new Axis(shape.size(axis), strides[axis] * type.bytes()));
    }
    return new StridedArray(address, type, axes);
  }

  /** Returns images (N, C, ...) as (N, ..., C). */
  public static StridedArray channelsLast(View images) {
    return of(images).move(1, -1);
  }

  public static StridedArray rowMajor(long address, DType type, long... sizes) {
    Shape shape = Shape.of(sizes);
    return of(address, type, shape, View.rowMajorStrides(shape));
  }

  /** Returns a row-major array of uninitialized values. */
  public static StridedArray allocate(KernelWorkspace workspace, DType type, long... sizes) {
    // The extra line is room for a vector that starts at the last element.
    long address = workspace.bytes(Shape.of(sizes).size() * type.bytes() + LINE);
    return rowMajor(address, type, sizes);
  }

  /** Like {@link #allocate}, but pads each row as {@link KernelWorkspace#matrix} does. */
  public static StridedArray allocateRows(KernelWorkspace workspace, DType type, long... sizes) {
    long columns = sizes[sizes.length - 1];
    long perLine = LINE / type.bytes();
    long[] padded = sizes.clone();
    padded[sizes.length - 1] = Alignment.paddedRow(columns * type.bytes()) / type.bytes();
    StridedArray whole = allocate(workspace, type, padded);
    // The padding lanes are computed and discarded, but leftover subnormals there would be slow.
    whole.slice(-1, columns, roundUp(columns, perLine) - columns, 1).zero();
    return whole.slice(-1, 0, columns, 1);
  }

  int rank() {
    return axes.size();
  }

  public long size(int axis) {
    return axes.get(index(axis)).size;
  }

  public long stride(int axis) {
    return axes.get(index(axis)).stride;
  }

  public long[] sizes() {
    return axes.stream().mapToLong(Axis::size).toArray();
  }

  public long count() {
    long count = 1;
    for (Axis axis : axes) {
      count *= axis.size;
    }
    return count;
  }

  private int index(int axis) {
    return axis < 0 ? axis + rank() : axis;
  }

  public StridedArray movedBy(long bytes) {
    return new StridedArray(address + bytes, type, axes);
  }

  /** Returns the same elements in the same order, with as few axes as possible, but one. */
  public StridedArray merged() {
    List<Axis> merged = new ArrayList<>(List.of(axes.getFirst()));
    for (Axis axis : axes.subList(1, rank())) {
      Axis outer = merged.getLast();
      if (axis.size != 1) {
        boolean continues = outer.size == 1 || outer.stride == axis.size * axis.stride;
        merged.add(continues ? new Axis(merged.removeLast().size * axis.size, axis.stride) : axis);
      }
    }
    return new StridedArray(address, type, merged);
  }

  public StridedArray move(int from, int to) {
    List<Axis> moved = new ArrayList<>(axes);
    moved.add(index(to), moved.remove(index(from)));
    return new StridedArray(address, type, moved);
  }

  public StridedArray swap(int first, int second) {
    List<Axis> swapped = new ArrayList<>(axes);
    Collections.swap(swapped, index(first), index(second));
    return new StridedArray(address, type, swapped);
  }

  /** Splits the first {@code outer * inner} indices of an axis into two axes. */
  public StridedArray split(int axis, long outer, long inner) {
    return replace(axis, 0, new Axis(outer, inner * stride(axis)), new Axis(inner, stride(axis)));
  }

  public StridedArray slice(int axis, long start, long count, long step) {
    return replace(axis, start, new Axis(count, step * stride(axis)));
  }

  /** Drops an axis, keeping the elements at one index. */
  public StridedArray select(int axis, long index) {
    return replace(axis, index);
  }

  private StridedArray replace(int axis, long start, Axis... replacements) {
    List<Axis> changed = new ArrayList<>(axes);
    changed.remove(index(axis));
    changed.addAll(index(axis), Arrays.asList(replacements));
    return new StridedArray(address + start * stride(axis), type, changed);
  }

  /** Tells whether the axes from one on are row-major, with no gaps. */
  public boolean isDenseFrom(int first) {
    long expected = type.bytes();
    for (int i = rank() - 1; i >= index(first); i--) {
      Axis axis = axes.get(i);
      if (axis.size > 1 && axis.stride != expected) {
        return false;
      }
      expected *= axis.size;
    }
    return true;
  }

  /** Returns this array if it is contiguous, and otherwise a contiguous copy. */
  public StridedArray dense(KernelWorkspace workspace) {
    if (isDenseFrom(0)) {
      return this;
    }
    StridedArray copy = allocate(workspace, type, sizes());
    copyTo(copy);
    return copy;
  }

  /** Copies to an array of the same sizes, converting the type if needed. */
  public void copyTo(StridedArray target) {
    CpuMap.run(Program.cast(type, target.type), nest(this, target));
  }

  /** Sums over axis 0, in order and in place, and returns slice 0, which holds the sum. */
  public StridedArray addToFirst() {
    StridedArray total = select(0, 0);
    CpuMap.accumulate(
        Program.add(type),
        nest(total, select(0, 1), total),
        new LoopNest.Axis(size(0) - 1, 0, stride(0), 0));
    return total;
  }

  public void zero() {
    CpuMap.run(ZEROS.get(type, b -> b.output(b.constant(type, 0), type)), nest(this));
  }

  /** Returns the loops over arrays of the same sizes. */
  public static LoopNest nest(StridedArray... operands) {
    List<LoopNest.Axis> loops = new ArrayList<>();
    for (int axis = 0; axis < operands[0].rank(); axis++) {
      long[] strides = new long[operands.length];
      for (int i = 0; i < strides.length; i++) {
        strides[i] = operands[i].stride(axis);
      }
      loops.add(new LoopNest.Axis(operands[0].size(axis), strides));
    }
    return new LoopNest(Arrays.stream(operands).mapToLong(StridedArray::address).toArray(), loops);
  }

  /** Fills a table with the addresses of consecutive elements, from a row-major position on. */
  public void listAddresses(long first, int count, long[] table) {
    Axis inner = axes.getLast();
    for (int done = 0; done < count; ) {
      long at = address;
      long rest = first + done;
      int end = (int) Math.min(count, done + inner.size - rest % inner.size);
      for (int i = rank() - 1; rest > 0; i--) {
        Axis axis = axes.get(i);
        at += rest % axis.size * axis.stride;
        rest /= axis.size;
      }
      for (; done < end; done++, at += inner.stride) {
        table[done] = at;
      }
    }
  }
}
