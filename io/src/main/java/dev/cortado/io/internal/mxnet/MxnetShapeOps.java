package dev.cortado.io.internal.mxnet;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.io.internal.imported.PixelBlocks;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Operators that reshape, transpose, broadcast or repeat an array. */
final class MxnetShapeOps extends OperatorFamily {
  // The special values in Reshape's shape. Each one consumes the next axes of the input.
  private static final int COPY = 0;
  private static final int INFER = -1;
  private static final int COPY_REST = -2;
  private static final int MERGE = -3;
  private static final int SPLIT = -4;

  MxnetShapeOps() {
    startFamily("Shapes");
    addUnary("Reshape reshape", this::reshape);
    addBinary("reshape_like", this::reshapeLike);
    addFunction("Flatten flatten", OperatorFamily::asMatrix);
    addUnary(
        "transpose",
        a -> a.axes("axes"),
        (x, axes) -> axes.length == 0 ? x.transpose() : x.permute(axes));
    addUnary("SwapAxis swapaxes", this::swapAxes);
    addUnary("expand_dims", a -> a.axis("axis"), NDArray::unsqueeze);
    addUnary("squeeze", this::squeeze);
    addUnary("broadcast_to", this::broadcastTo);
    addUnary("broadcast_axis broadcast_axes", this::broadcastAxes);
    addBinary("broadcast_like", this::broadcastLike);
    addUnary("tile", a -> a.sizes("reps", 1), NDArray::tile);
    addUnary("repeat", this::repeat);
    addUnary(
        "depth_to_space",
        a -> a.size("block_size"),
        (x, block) -> PixelBlocks.depthToSpace(x, block, false));
    addUnary(
        "space_to_depth",
        a -> a.size("block_size"),
        (x, block) -> PixelBlocks.spaceToDepth(x, block));
  }

  private UnaryFn reshape(MxnetAttributes attributes) {
    long[] shape = attributes.sizes("shape", SPLIT);
    boolean reverse = attributes.flag("reverse", false) && shape.length > 0;
    // The older 'target_shape' uses 0, not -1, for the inferred size.
    long[] older =
        LongStream.of(attributes.sizes("target_shape", 0)).map(n -> n == 0 ? -1 : n).toArray();
    long[] codes = shape.length > 0 ? shape : older;
    attributes.require(codes.length > 0, "shape", "at least one size");
    if (attributes.flag("keep_highest", false) && shape.length == 0) {
      codes[0] = COPY;
    }
    return x -> x.reshape(resolveCodes(x.shape(), codes, reverse));
  }

  /** Returns the new sizes, of which one may still be -1. Reversed, it starts at the end. */
  private long[] resolveCodes(Shape shape, long[] codes, boolean reverse) {
    Deque<Long> sizes = inOrder(shape.toArray(), reverse);
    Deque<Long> left = inOrder(codes, reverse);
    List<Long> result = new ArrayList<>();
    try {
      while (!left.isEmpty()) {
        int code = Math.toIntExact(left.remove());
        switch (code) {
          case COPY -> result.add(sizes.remove());
          case COPY_REST -> {
            result.addAll(sizes);
            sizes.clear();
          }
          case MERGE -> result.add(sizes.remove() * sizes.remove());
          case SPLIT -> result.addAll(split(sizes.remove(), left.remove(), left.remove()));
          default -> {
            result.add((long) code);
            sizes.poll();
          }
        }
      }
    } catch (NoSuchElementException e) {
      throw new CortadoException(
          "the codes %s need more axes than %s has, or two sizes after -4"
              .formatted(Arrays.toString(codes), shape),
          e);
    }
    return (reverse ? result.reversed() : result).stream().mapToLong(size -> size).toArray();
  }

  private List<Long> split(long size, long first, long second) {
    long outer = first == INFER && second > 0 ? size / second : first;
    long inner = second == INFER && first > 0 ? size / first : second;
    if (outer < 0 || inner < 0 || outer * inner != size) {
      throw new CortadoException(
          "-4 cannot split a size of %d into %d and %d".formatted(size, first, second));
    }
    return List.of(outer, inner);
  }

  private Deque<Long> inOrder(long[] values, boolean reverse) {
    List<Long> list = LongStream.of(values).boxed().toList();
    return new ArrayDeque<>(reverse ? list.reversed() : list);
  }

  /** A range of the first input's axes takes the sizes of a range of the second's. */
  private BinaryFn reshapeLike(MxnetAttributes attributes) {
    var replaced = axisRange(attributes, "lhs");
    var taken = axisRange(attributes, "rhs");
    return (x, other) -> {
      int[] to = replaced.apply(x);
      int[] from = taken.apply(other);
      long[] sizes = Arrays.copyOfRange(other.shape().toArray(), from[0], from[1]);
      return x.reshape(Shapes.splice(x.shape().toArray(), to[0], to[1] - to[0], sizes));
    };
  }

  /** Returns a function that gives the first axis and the end of the range, which is exclusive. */
  private Function<NDArray, int[]> axisRange(MxnetAttributes attributes, String side) {
    int begin = attributes.axis(side + "_begin", 0);
    boolean toEnd = !attributes.has(side + "_end");
    int end = attributes.axis(side + "_end", 0);
    return x -> {
      int from = begin < 0 ? begin + x.rank() : begin;
      int to = end < 0 || toEnd ? end + x.rank() : end;
      if (from < 0 || from > to || to > x.rank()) {
        throw new CortadoException(
            "the %s axes run from %d to %d; expected a range of %s"
                .formatted(side, from, to, x.shape()));
      }
      return new int[] {from, to};
    };
  }

  private UnaryFn swapAxes(MxnetAttributes attributes) {
    int first = attributes.axis("dim1", 0);
    int second = attributes.axis("dim2", 0);
    return x -> x.transpose(first, second);
  }

  private UnaryFn squeeze(MxnetAttributes attributes) {
    int[] axes = attributes.axes("axis");
    boolean all = !attributes.has("axis");
    return x -> {
      NDArray y = all ? x.squeeze() : x;
      var sorted = IntStream.of(axes).map(axis -> Shapes.axis(axis, x.shape())).sorted();
      for (int axis : sorted.boxed().toList().reversed()) {
        y = y.squeeze(axis);
      }
      return atLeast1d(y);
    };
  }

  /** A size of 0 keeps the input's. */
  private UnaryFn broadcastTo(MxnetAttributes attributes) {
    long[] sizes = attributes.sizes("shape", 0);
    int[] axes = IntStream.range(0, sizes.length).filter(axis -> sizes[axis] > 0).toArray();
    long[] given = LongStream.of(sizes).filter(size -> size > 0).toArray();
    return x -> broadcast(requireRank(x, sizes.length), axes, given);
  }

  private UnaryFn broadcastAxes(MxnetAttributes attributes) {
    int[] axes = attributes.axes("axis");
    long[] sizes = attributes.sizes("size", 1);
    attributes.require(axes.length == sizes.length, "size", "a size for each axis");
    return x -> broadcast(x, axes, sizes);
  }

  private BinaryFn broadcastLike(MxnetAttributes attributes) {
    int[] axes = attributes.axes("lhs_axes");
    int[] otherAxes = attributes.axes("rhs_axes");
    attributes.require(axes.length == otherAxes.length, "rhs_axes", "as many as 'lhs_axes'");
    return (x, other) -> {
      long[] sizes = IntStream.of(otherAxes).mapToLong(other::size).toArray();
      return axes.length == 0 ? x.broadcastTo(other.shape()) : broadcast(x, axes, sizes);
    };
  }

  private NDArray broadcast(NDArray x, int[] axes, long[] newSizes) {
    long[] sizes = x.shape().toArray();
    for (int i = 0; i < axes.length; i++) {
      sizes[Shapes.axis(axes[i], x.shape())] = newSizes[i];
    }
    return x.broadcastTo(Shape.of(sizes));
  }

  private UnaryFn repeat(MxnetAttributes attributes) {
    int count = attributes.size("repeats");
    boolean flat = !attributes.has("axis");
    int axis = attributes.axis("axis", 0);
    return x -> (flat ? x.flatten() : x).repeat(axis, count);
  }
}
