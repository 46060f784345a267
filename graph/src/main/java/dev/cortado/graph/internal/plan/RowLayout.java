package dev.cortado.graph.internal.plan;

import dev.cortado.Shape;
import dev.cortado.internal.kernel.View;
import org.jspecify.annotations.Nullable;

/**
 * Reads buffers as equal rows, one for each token of a batch, in their order in memory.
 *
 * @param flags a contiguous vector with an element for each row
 */
record RowLayout(View flags) {
  long count() {
    return flags.shape().size();
  }

  /** Returns the flag of each element's row, or null if strides cannot express that. */
  @Nullable View rowsOf(View view) {
    long width = widthOf(view);
    if (width == 0 || view.shape().size() == 0) {
      return null;
    }
    long[] strides = view.strides();
    long lastColumn = view.offset() % width;
    for (int axis = 0; axis < strides.length; axis++) {
      long steps = view.shape().size(axis) - 1;
      lastColumn += steps * (strides[axis] % width);
      strides[axis] = steps == 0 ? 0 : strides[axis] / width;
    }
    return lastColumn < width ? flags.restride(view.shape(), strides, view.offset() / width) : null;
  }

  /** Like {@link #rowsOf}, but also null if the view touches most of the rows. */
  @Nullable View fewRowsOf(View view) {
    View rows = rowsOf(view);
    return rows != null && distinct(rows) > 0 && 2 * distinct(rows) <= count() ? rows : null;
  }

  /** Returns the elements in a row of a view's buffer, or 0 if they do not divide evenly. */
  private long widthOf(View view) {
    long bytes = PlanStep.bufferOf(view).bytes();
    long column = count() * view.dtype().bytes();
    return bytes % column == 0 ? bytes / column : 0;
  }

  /** Returns a view's whole buffer as (rows, width). */
  View matrixOf(View view) {
    return View.dense(view.hold(), view.dtype(), Shape.of(count(), widthOf(view)));
  }

  /** Tells whether each element of a view, once broadcast, lies in the row that is given for it. */
  boolean isAligned(View view, View rows) {
    View own = rowsOf(view.broadcastTo(rows.shape()));
    return own != null && ViewKey.of(own).equals(ViewKey.of(rows));
  }

  /** Tells whether a view's first axis runs over the rows, and its others stay in a row. */
  boolean hasRowsFirst(View view) {
    View rows = rowsOf(view);
    return rows != null && view.shape().size(0) == count() && varyingAxes(rows, rows.shape()) == 1;
  }

  /** Returns how many rows a result of {@link #rowsOf} names, or 0 if its axes overlap. */
  static long distinct(View rows) {
    View once = collapsed(rows, rows);
    return once.repeatsElements() ? 0 : once.shape().size();
  }

  /** Returns a view without the axes that stay within a row. */
  static View collapsed(View view, View rows) {
    long[] sizes = rows.shape().toArray();
    long[] strides = rows.strides();
    for (int axis = 0; axis < sizes.length; axis++) {
      sizes[axis] = strides[axis] == 0 ? 1 : sizes[axis];
    }
    return view.restride(Shape.of(sizes), view.broadcastTo(rows.shape()).strides(), 0);
  }

  /** Returns a bit for each axis along which a view, broadcast to a shape, changes. */
  static long varyingAxes(View view, Shape shape) {
    long[] strides = view.broadcastTo(shape).strides();
    long axes = 0;
    for (int axis = 0; axis < strides.length; axis++) {
      axes |= strides[axis] != 0 && shape.size(axis) > 1 ? 1L << axis : 0;
    }
    return axes;
  }
}
