package dev.cortado.io.internal.onnx.load.ops;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.io.internal.imported.NodeCall;
import dev.cortado.ops.Sequences;
import java.util.Arrays;
import java.util.function.BiFunction;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Operators that rearrange, cut or join arrays. Most give views. */
final class OnnxShapeOps extends OnnxFamily {
  OnnxShapeOps() {
    startFamily("Shapes");
    add("Reshape", 5, "data #shape", _ -> reshape(false));
    add("Reshape", 14, "data #shape", a -> reshape(a.flag("allowzero", false)));
    add("Flatten", 1, "input", a -> flatten(a.axis("axis", 1)));
    add("Squeeze", 1, "data", a -> withAxes(a.axes("axes"), OnnxShapeOps::squeeze));
    add(
        "Squeeze",
        13,
        "data #axes?",
        _ -> c -> squeeze(c.input(0), c.has(1) ? c.ints(1) : new int[0]));
    add("Unsqueeze", 1, "data", a -> withAxes(requiredAxes(a), OnnxShapeOps::unsqueeze));
    add("Unsqueeze", 13, "data #axes", _ -> c -> unsqueeze(c.input(0), c.ints(1)));
    add("Transpose", 1, "data", a -> withAxes(a.axes("perm"), OnnxShapeOps::transpose));
    add("Expand", 8, "input #shape", _ -> c -> expand(c.input(0), Shape.of(c.longs(1))));
    add("Tile", 6, "input #repeats", _ -> c -> tile(c.input(0), c.longs(1)));

    startFamily("Slices and joins");
    add("Slice", 1, "data", OnnxShapeOps::sliceByAttributes);
    add("Slice", 10, "data #starts #ends #axes? #steps?", _ -> OnnxShapeOps::sliceByInputs);
    add("Concat", 4, "inputs...", a -> concat(a.axis("axis")));
    addMulti("Split", 2, "input", ANY, OnnxShapeOps::split);
    addMulti("Split", 13, "input #split?", ANY, OnnxShapeOps::split);
    add("Trilu", 14, "input #k?", a -> triangle(a.flag("upper", true)));
    add("ReverseSequence", 10, "input sequence_lens", OnnxShapeOps::reverseSequence);
  }

  private static int[] requiredAxes(OnnxAttributes a) {
    a.require(a.has("axes"), "axes", "a list of axes");
    return a.axes("axes");
  }

  private static Body withAxes(int[] axes, BiFunction<NDArray, int[], NDArray> f) {
    return c -> f.apply(c.input(0), axes);
  }

  private static Body reshape(boolean allowZero) {
    return c -> {
      NDArray x = c.input(0);
      long[] sizes = c.longs(1).clone();
      for (int axis = 0; axis < sizes.length && !allowZero; axis++) {
        sizes[axis] = sizes[axis] == 0 ? x.size(axis) : sizes[axis];
      }
      return x.reshape(sizes);
    };
  }

  private static Body flatten(int given) {
    return c -> {
      Shape shape = c.input(0).shape();
      int axis = given == shape.rank() ? given : Shapes.axis(given, shape);
      return c.input(0)
          .reshape(
              Shapes.part(shape, 0, axis).size(), Shapes.part(shape, axis, shape.rank()).size());
    };
  }

  private static NDArray squeeze(NDArray x, int[] axes) {
    if (axes.length <= 1) {
      return axes.length == 0 ? x.squeeze() : x.squeeze(axes[0]);
    }
    int[] sorted =
        Arrays.stream(axes).map(axis -> Shapes.axis(axis, x.shape())).distinct().sorted().toArray();
    NDArray y = x;
    for (int i = sorted.length - 1; i >= 0; i--) {
      y = y.squeeze(sorted[i]);
    }
    return y;
  }

  /** The axes are those of the result, in any order. */
  private static NDArray unsqueeze(NDArray x, int[] axes) {
    if (axes.length == 1) {
      return x.unsqueeze(axes[0]);
    }
    int rank = x.rank() + axes.length;
    int[] sorted =
        Arrays.stream(axes)
            .map(axis -> axis < 0 ? axis + rank : axis)
            .distinct()
            .sorted()
            .toArray();
    if (sorted.length < axes.length || Arrays.stream(sorted).anyMatch(n -> n < 0 || n >= rank)) {
      throw new CortadoException(
          "the axes are %s; expected different ones, from %d to %d"
              .formatted(Arrays.toString(axes), -rank, rank - 1));
    }
    NDArray y = x;
    for (int axis : sorted) {
      y = y.unsqueeze(axis);
    }
    return y;
  }

  private static NDArray transpose(NDArray x, int[] order) {
    return order.length == 0 ? x.transpose() : x.permute(order);
  }

  private static NDArray expand(NDArray x, Shape shape) {
    return x.broadcastTo(Shapes.broadcast(x.shape(), shape));
  }

  private static NDArray tile(NDArray x, long[] counts) {
    if (counts.length != x.rank()) {
      throw new CortadoException(
          "got %d repeats for the shape %s; expected one for each axis"
              .formatted(counts.length, x.shape()));
    }
    return x.tile(counts);
  }

  private static Body sliceByAttributes(OnnxAttributes a) {
    long[] starts = a.get("starts", long[].class);
    long[] ends = a.get("ends", long[].class);
    int[] axes = a.has("axes") ? a.axes("axes") : null;
    return c -> slice(c.input(0), starts, ends, axes, null);
  }

  private static NDArray sliceByInputs(NodeCall c) {
    int[] axes = c.has(3) ? c.ints(3) : null;
    return slice(c.input(0), c.longs(1), c.longs(2), axes, c.has(4) ? c.longs(4) : null);
  }

  private static NDArray slice(
      NDArray x, long[] starts, long[] ends, int @Nullable [] axes, long @Nullable [] steps) {
    int count = starts.length;
    if (ends.length != count
        || (axes != null && axes.length != count)
        || (steps != null && steps.length != count)) {
      throw new CortadoException("got " + count + " starts; expected as many ends, axes and steps");
    }
    NDArray y = x;
    for (int i = 0; i < count; i++) {
      int axis = axes == null ? i : axes[i];
      // Unlike in Python, a backward slice that starts before the axis has its first element.
      long start = Math.max(starts[i], -x.size(axis));
      y = y.slice(axis, start, ends[i], steps == null ? 1 : steps[i]);
    }
    return y;
  }

  private static Body concat(int axis) {
    return c -> NDArray.concat(c.inputs(), axis);
  }

  private static MultiBody split(OnnxAttributes a) {
    int axis = a.axis("axis", 0);
    int count = a.outputCount();
    long[] given = a.version() < 13 ? a.integers("split") : new long[0];
    boolean uneven = a.version() >= 18 && a.has("num_outputs");
    if (uneven) {
      boolean valid = a.integer("num_outputs") == count && !a.hasInput(1);
      a.require(valid, "num_outputs", "the number of outputs, and no input of sizes");
    }
    return c -> {
      NDArray x = c.input(0);
      long[] sizes = c.has(1) ? c.longs(1) : given;
      long length = x.size(axis);
      if (sizes.length == 0 && count > 0 && (uneven || length % count == 0)) {
        long size = Math.ceilDiv(length, count);
        sizes =
            LongStream.range(0, count).map(i -> Math.clamp(length - i * size, 0L, size)).toArray();
      }
      if (sizes.length != count) {
        throw new CortadoException(
            "cannot split axis %d of %s into %d parts of %s"
                .formatted(
                    axis,
                    x.shape(),
                    count,
                    sizes.length == 0 ? "one size" : Arrays.toString(sizes)));
      }
      return x.split(axis, sizes);
    };
  }

  private static Body triangle(boolean upper) {
    return c -> upper ? c.input(0).triu(c.integer(1, 0)) : c.input(0).tril(c.integer(1, 0));
  }

  private static Body reverseSequence(OnnxAttributes a) {
    boolean batchFirst = a.flag("time_axis", false);
    a.require(a.flag("batch_axis", true) != batchFirst, "batch_axis", "not the time axis");
    return batchFirst
        ? c -> Sequences.reverse(c.input(0).transpose(0, 1), c.input(1)).transpose(0, 1)
        : c -> Sequences.reverse(c.input(0), c.input(1));
  }
}
