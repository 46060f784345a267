package dev.cortado.io.internal.onnx;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.internal.array.Axes;
import dev.cortado.internal.kernel.Reduction;
import dev.cortado.internal.kernel.ScanKernel;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Reductions, scans and sorts with Cortado's results. ONNX leaves NaN open in them, and ONNX
 * Runtime adds float32 values one by one, which is 2% off after twenty million.
 */
final class Reductions {
  private Reductions() {}

  /** Returns the reduced axes of a shape, counted from the front. */
  static long[] listed(Axes axes, Shape shape) {
    boolean[] isListed = axes.reduced(shape);
    return IntStream.range(0, isListed.length).filter(i -> isListed[i]).asLongStream().toArray();
  }

  static Value reduce(Nodes nodes, Reduction reduction, Value x, boolean keep, long... axes) {
    return switch (reduction) {
      case SUM ->
          nodes.cast(nodes.reduce("ReduceSum", accumulated(nodes, x), keep, axes), x.type());
      case PRODUCT -> nodes.reduce("ReduceProd", x, keep, axes);
      case MAX -> extreme(nodes, true, x, keep, axes);
      case MIN -> extreme(nodes, false, x, keep, axes);
    };
  }

  private static Value accumulated(Nodes nodes, Value x) {
    return x.type().isFloat() ? nodes.cast(x, DType.FLOAT64) : x;
  }

  private static Value extreme(Nodes nodes, boolean isMax, Value x, boolean keep, long... axes) {
    if (x.type() == DType.INT64 && axes.length > 0) {
      // ONNX Runtime's vector code for the extremes of int64 takes the low halves as signed.
      Value best = x;
      for (long axis : axes) {
        var along = Map.of("axis", axis);
        best =
            nodes.add(
                "GatherElements", along, best, nodes.add(isMax ? "ArgMax" : "ArgMin", along, best));
      }
      return keep ? best : nodes.add("Squeeze", best, nodes.longs(axes));
    }
    Value best = nodes.reduce(isMax ? "ReduceMax" : "ReduceMin", x, keep, axes);
    if (!x.type().isFloat() || axes.length == 0) {
      return best;
    }
    // A sum of magnitudes is NaN only if one of them is.
    Value hasNaN = nodes.isNaN(nodes.reduce("ReduceL1", x, keep, axes));
    return nodes.where(hasNaN, nodes.real(x.type(), Double.NaN), best);
  }

  /** Returns the index of the first NaN along an axis, or else of the first extreme. */
  static Value place(Nodes nodes, boolean isMax, Value x, boolean keep, int axis) {
    var settings = Map.of("axis", axis, "keepdims", keep ? 1 : 0);
    Value best = nodes.add(DType.INT64, isMax ? "ArgMax" : "ArgMin", settings, x);
    if (!x.type().isFloat()) {
      return best;
    }
    return nodes.amendIf(
        nodes.isNaN(nodes.add("ReduceSum", Map.of("keepdims", 0), x)),
        best,
        List.of(x),
        (inner, found, values) -> {
          Value marks = inner.cast(inner.isNaN(values.getFirst()), DType.INT32);
          Value hasNaN = inner.cast(inner.reduce("ReduceMax", marks, keep, axis), DType.BOOL);
          return inner.where(hasNaN, inner.add(DType.INT64, "ArgMax", settings, marks), found);
        });
  }

  static Value scan(Nodes nodes, ScanKernel scan, Value x) {
    int axis = scan.axis();
    return switch (scan.combination()) {
      case SUM ->
          nodes.add(
              "CumSum",
              Map.of("reverse", scan.reverse() ? 1 : 0),
              accumulated(nodes, x),
              nodes.whole(axis));
      case PRODUCT ->
          nodes.reduce(
              "ReduceProd", triangle(nodes, scan, x, nodes.whole(x.type(), 1)), false, axis + 1);
      case MAX ->
          extreme(
              nodes, true, triangle(nodes, scan, x, nodes.unsqueeze(x, axis + 1)), false, axis + 1);
      case MIN ->
          extreme(
              nodes,
              false,
              triangle(nodes, scan, x, nodes.unsqueeze(x, axis + 1)),
              false,
              axis + 1);
      case LOG_SUM_EXP ->
          logSumExp(
              nodes,
              triangle(nodes, scan, x, nodes.real(x.type(), Double.NEGATIVE_INFINITY)),
              axis + 1);
    };
  }

  /** ONNX has only the running sum, so the others reduce prefixes, padded with a harmless value. */
  private static Value triangle(Nodes nodes, ScanKernel scan, Value x, Value outside) {
    int axis = scan.axis();
    long[] later = LongStream.range(1, scan.source().shape().rank() - axis).toArray();
    Value sources = nodes.unsqueeze(nodes.range(nodes.size(x, axis)), later);
    Value targets = nodes.unsqueeze(sources, 1);
    Value inside =
        nodes.compare(scan.reverse() ? "GreaterOrEqual" : "LessOrEqual", sources, targets);
    return nodes.where(inside, nodes.unsqueeze(x, axis), outside);
  }

  /** ONNX Runtime's own operator gives NaN where the greatest value is infinite. */
  private static Value logSumExp(Nodes nodes, Value x, int axis) {
    Value greatest = nodes.reduce("ReduceMax", x, true, axis);
    Value isFinite =
        nodes.compare(
            "Less", nodes.add("Abs", greatest), nodes.real(x.type(), Double.POSITIVE_INFINITY));
    Value shift = nodes.where(isFinite, greatest, nodes.real(x.type(), 0));
    Value sum = nodes.reduce("ReduceSum", nodes.add("Exp", nodes.add("Sub", x, shift)), true, axis);
    return nodes.add("Squeeze", nodes.add("Add", nodes.add("Log", sum), shift), nodes.longs(axis));
  }

  /** Returns the first indices of a stable order, in which NaN is the greatest value. */
  static Value order(Nodes nodes, Value x, int axis, Value count, boolean descending) {
    if (!x.type().isFloat()) {
      return top(nodes, x, axis, count, descending);
    }
    Value isNaN = nodes.isNaN(x);
    Value wide = nodes.cast(x, DType.FLOAT64);
    Value infinity = nodes.real(DType.FLOAT64, Double.POSITIVE_INFINITY);
    if (x.type() == DType.FLOAT32) {
      // In float64 there is room for NaN above an infinity of float32.
      Value finite = nodes.add("Min", wide, nodes.real(DType.FLOAT64, Double.MAX_VALUE));
      return top(nodes, nodes.where(isNaN, infinity, finite), axis, count, descending);
    }
    var along = Map.of("axis", axis);
    Value byValue =
        top(
            nodes,
            nodes.where(isNaN, infinity, x),
            axis,
            nodes.sizes(x, axis, axis + 1),
            descending);
    Value marks = nodes.add("GatherElements", along, nodes.cast(isNaN, DType.INT32), byValue);
    return nodes.add("GatherElements", along, byValue, top(nodes, marks, axis, count, descending));
  }

  private static Value top(Nodes nodes, Value x, int axis, Value count, boolean descending) {
    var settings = Map.of("axis", axis, "largest", descending ? 1 : 0);
    return nodes
        .add(new Node("TopK", List.of(x, count), settings, List.of(x.type(), DType.INT64), null))
        .getLast();
  }
}
