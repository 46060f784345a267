package dev.cortado.io.internal.onnx.load.ops;

import dev.cortado.DType;
import dev.cortado.IndexedValues;
import dev.cortado.NDArray;
import dev.cortado.Padding;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.array.ThreadState;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.Shapes;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/** Reductions, scans and selection by order. */
final class OnnxReductionOps extends OnnxFamily {
  private interface Reducer {
    NDArray apply(NDArray x, int[] axes, boolean keep);
  }

  OnnxReductionOps() {
    startFamily("Reductions");
    reduction("ReduceSum", 13, NDArray::sum);
    reduction("ReduceProd", 18, NDArray::prod);
    reduction("ReduceMean", 18, OnnxReductionOps::mean);
    reduction("ReduceMax", 18, extreme(NDArray::max, false));
    reduction("ReduceMin", 18, extreme(NDArray::min, true));
    reduction("ReduceL1", 18, (x, axes, keep) -> x.abs().sum(axes, keep));
    reduction("ReduceL2", 18, (x, axes, keep) -> real(x).norm(axes, keep));
    reduction("ReduceSumSquare", 18, (x, axes, keep) -> widen(x).square().sum(axes, keep));
    reduction("ReduceLogSum", 18, (x, axes, keep) -> widen(real(x)).sum(axes, keep).log());
    reduction("ReduceLogSumExp", 18, (x, axes, keep) -> real(x).logSumExp(axes, keep));
    add("ArgMax", 1, "data", a -> position(a, NDArray::argmax));
    add("ArgMin", 1, "data", a -> position(a, NDArray::argmin));
    add("CumSum", 11, "x #axis", a -> scan(a, NDArray::cumsum, 0));
    add("CumProd", 26, "x #axis", a -> scan(a, NDArray::cumprod, 1));
    addMulti("TopK", 1, "X", 2, OnnxReductionOps::topK);
    addMulti("TopK", 10, "X #K", 2, OnnxReductionOps::topK);
  }

  /** Adds a reduction whose axes are an attribute until some version, and then an input. */
  private void reduction(String name, int inputSince, Reducer reducer) {
    add(
        name,
        1,
        "data",
        a -> {
          int[] axes = a.axes("axes");
          boolean keep = a.flag("keepdims", true);
          return c -> reduce(reducer, c.input(0), axes, keep);
        });
    add(
        name,
        inputSince,
        "data #axes?",
        a -> {
          boolean keep = a.flag("keepdims", true);
          boolean noop = a.flag("noop_with_empty_axes", false);
          return c -> {
            int[] axes = c.has(1) ? c.ints(1) : new int[0];
            // With nothing to reduce, the square, the magnitude or the logarithm is still taken.
            return noop && axes.length == 0
                ? reduce(reducer, c.input(0).unsqueeze(0), new int[] {0}, false)
                : reduce(reducer, c.input(0), axes, keep);
          };
        });
  }

  private static NDArray reduce(Reducer reducer, NDArray x, int[] given, boolean keep) {
    int[] axes =
        given.length == 0
            ? IntStream.range(0, x.rank()).toArray()
            : Arrays.stream(given).map(axis -> Shapes.axis(axis, x.shape())).distinct().toArray();
    NDArray y = reducer.apply(x, axes, keep);
    // Autocast widens reductions on purpose: their results may not fit in 16 bits.
    return x.dtype().isFloat() && isAutocast() ? y : y.to(x.dtype());
  }

  private static boolean isAutocast() {
    return ThreadState.current().autocast() != null;
  }

  private static NDArray real(NDArray x) {
    return x.dtype().isFloat() ? x : x.to(DType.FLOAT64);
  }

  private static NDArray mean(NDArray x, int[] axes, boolean keep) {
    if (x.dtype().isFloat()) {
      return x.mean(axes, keep);
    }
    NDArray sum = x.sum(axes, keep);
    long count = x.size() == 0 ? 1 : x.size() / sum.size();
    return OnnxElementwiseOps.divide(sum, Factories.literal(count, sum));
  }

  /** The maximum of nothing is the least value of the type, and the minimum the greatest. */
  private static Reducer extreme(Reducer reducer, boolean minimum) {
    return (x, axes, keep) -> {
      if (x.size() > 0) {
        return reducer.apply(x, axes, keep);
      }
      DType type = x.dtype();
      NDArray sums = x.sum(axes, keep).to(type);
      if (type.isFloat()) {
        return sums.add(minimum ? Double.POSITIVE_INFINITY : Double.NEGATIVE_INFINITY);
      } else if (type == DType.BOOL) {
        return minimum ? sums.not() : sums;
      }
      return NDArray.fullLike(sums, minimum ? Types.maxInteger(type) : Types.minInteger(type));
    };
  }

  private static Body position(OnnxAttributes a, Reducer first) {
    int axis = a.axis("axis", 0);
    int[] axes = {axis};
    boolean keep = a.flag("keepdims", true);
    return a.version() >= 12 && a.flag("select_last_index", false)
        ? c -> first.apply(c.input(0).flip(axis), axes, keep).rsub(c.input(0).size(axis) - 1)
        : c -> first.apply(c.input(0), axes, keep);
  }

  private static Body scan(OnnxAttributes a, BiFunction<NDArray, Integer, NDArray> f, long unit) {
    boolean exclusive = a.flag("exclusive", false);
    boolean reverse = a.flag("reverse", false);
    return c -> {
      int axis = Math.clamp(c.integer(1), Integer.MIN_VALUE, Integer.MAX_VALUE);
      NDArray x = reverse ? c.input(0).flip(axis) : c.input(0);
      if (exclusive && x.size(axis) > 0) {
        x = x.pad(Padding.of(axis, 1, -1).constant(unit));
      }
      NDArray y = f.apply(x, axis);
      y = x.dtype().isFloat() ? y : y.to(x.dtype());
      return reverse ? y.flip(axis) : y;
    };
  }

  private static MultiBody topK(OnnxAttributes a) {
    int axis = a.axis("axis", -1);
    long k = a.version() < 10 ? a.integer("k") : 0;
    boolean largest = a.flag("largest", true);
    // Without it any order is right, and so is the sorted one.
    a.ignore("sorted");
    return c -> {
      long count = c.integer(1, k);
      IndexedValues best = largest ? c.input(0).topK(axis, count) : c.input(0).bottomK(axis, count);
      return List.of(best.values(), best.indices());
    };
  }
}
