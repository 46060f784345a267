package dev.cortado.io.internal.onnx.export.rules;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.io.internal.onnx.export.graph.GraphBuilder;
import dev.cortado.io.internal.onnx.export.graph.OnnxValue;
import dev.cortado.ops.internal.spatial.AntialiasedResize;
import dev.cortado.ops.internal.spatial.Resize;
import dev.cortado.ops.internal.spatial.ResizeFilter;
import dev.cortado.ops.internal.spatial.UpsampleOperators;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/** Upsampling, as ONNX's Resize where that matches Cortado, and otherwise as gathers. */
final class ResizeRules {
  /** Up to this factor, multiplying by its float32 reciprocal picks the same pixels as dividing. */
  private static final int MAX_NEAREST_FACTOR = 8;

  private static final long EXACT_IN_FLOAT32 = 1 << 24;

  /** For a = -0.75, each neighbor's weight as a polynomial in the position's fraction. */
  private static final double[][] CUBIC_TAPS = {
    {-0.75, 1.5, -0.75, 0}, {1.25, -2.25, 0, 1}, {-1.25, 1.5, 0.75, 0}, {0.75, -0.75, 0, 0}
  };

  /** Resizes an axis to a 0-d size, reading source positions a float64 spacing apart. */
  private interface AxisResizer {
    OnnxValue apply(GraphBuilder graph, OnnxValue x, int axis, OnnxValue size, OnnxValue spacing);
  }

  private ResizeRules() {}

  static void addTo(ExportRules rules) {
    rules.add(UpsampleOperators.NEAREST, ResizeRules::nearest);
    rules.add(UpsampleOperators.LINEAR, ResizeRules::linear);
    rules.add(
        UpsampleOperators.NEAREST_EXACT,
        call -> resizeByAxis(call, call.attributes(), nearestResizer(true)));
    rules.add(
        UpsampleOperators.CUBIC,
        call ->
            resizeByAxis(
                call,
                call.attributes().resize(),
                cubicResizer(call.attributes().alignCorners(), call.rank(0))));
    rules.addGeneral(
        UpsampleOperators.ANTIALIASED,
        (resize, in) ->
            resize.resize() instanceof Resize.To
                && in[0].rank() == 4
                && in[0].dtype().equals(DType.FLOAT32),
        call -> call.setOutput(0, antialiased(call)));
  }

  /** One node, because the composite's tiles and taps would fix every size. */
  private static OnnxValue antialiased(TracedCall<AntialiasedResize> call) {
    GraphBuilder graph = call.graph();
    OnnxValue x = call.widened(0);
    Resize resize = call.attributes().resize();
    OnnxValue spatial = graph.longs(resize.size(0, 2, 1), resize.size(1, 2, 1));
    OnnxValue sizes = graph.concat(List.of(graph.sizes(x, 0, 2), spatial), 0);
    String mode = call.attributes().filter() == ResizeFilter.CUBIC ? "cubic" : "linear";
    Map<String, Object> attributes =
        Map.of("mode", mode, "antialias", 1L, "exclude_outside", 1L, "cubic_coeff_a", -0.5f);
    return graph.op("Resize", attributes, x, OnnxValue.ABSENT, OnnxValue.ABSENT, sizes);
  }

  private static OnnxValue nearest(TracedCall<Resize> call) {
    Resize resize = call.attributes();
    return call.widened(0).type() == DType.FLOAT32 && hasIntegerFactors(resize, MAX_NEAREST_FACTOR)
        ? resize(call, resize, "nearest", "asymmetric")
        : resizeByAxis(call, resize, nearestResizer(false));
  }

  private static OnnxValue linear(TracedCall<UpsampleOperators.Linear> call) {
    GraphBuilder graph = call.graph();
    Resize resize = call.attributes().resize();
    boolean alignCorners = call.attributes().alignCorners();
    int rank = call.rank(0);
    boolean integerFactors = hasIntegerFactors(resize, Short.MAX_VALUE);
    AxisResizer resizer = linearResizer(alignCorners, rank);
    OnnxValue input = call.widened(0);
    // Resize computes positions in float32, which is too coarse for a long 1-d signal.
    if (input.type() != DType.FLOAT32
        || rank <= 3
        || !(integerFactors || resize instanceof Resize.To)) {
      return resizeByAxis(call, resize, resizer);
    }
    OnnxValue resized =
        resize(call, resize, "linear", alignCorners ? "align_corners" : "half_pixel");
    if (!alignCorners && resize instanceof Resize.By by && !by.factors().contains(1.0)) {
      return resized;
    }
    // Resize would mix in a neighbor's NaN along an axis that keeps its size, and where a position
    // rounds to just below a pixel.
    return graph.replaceIf(
        graph.mayBeNonFinite(input),
        resized,
        List.of(input),
        (inner, result, in) -> {
          OnnxValue x = in.getFirst();
          for (int axis = rank - 1; axis >= 2; axis--) {
            OnnxValue size = inner.size(result, axis);
            OnnxValue before = inner.cast(inner.size(x, axis), DType.FLOAT64);
            OnnxValue spacing = inner.div(before, inner.cast(size, DType.FLOAT64));
            x = resizer.apply(inner, x, axis, size, spacing);
          }
          return x;
        });
  }

  private static OnnxValue resizeByAxis(TracedCall<?> call, Resize resize, AxisResizer resizer) {
    GraphBuilder graph = call.graph();
    int count = call.rank(0) - 2;
    OnnxValue x = call.widened(0);
    for (int i = count - 1; i >= 0; i--) {
      OnnxValue before = graph.cast(graph.size(x, 2 + i), DType.FLOAT64);
      OnnxValue after;
      OnnxValue spacing;
      if (resize instanceof Resize.By by) {
        double factor = by.factors().get(by.factors().size() == 1 ? 0 : i);
        after = graph.op("Floor", graph.mul(before, graph.float64(factor)));
        // An axis that keeps its size keeps its values.
        spacing =
            graph.where(
                graph.compare("Equal", after, before), graph.float64(1), graph.float64(1 / factor));
      } else {
        after = graph.float64((double) resize.size(i, count, 1));
        spacing = graph.div(before, after);
      }
      x = resizer.apply(graph, x, 2 + i, graph.cast(after, DType.INT64), spacing);
    }
    return x;
  }

  private static AxisResizer nearestResizer(boolean centered) {
    return (graph, x, axis, size, spacing) -> {
      OnnxValue before = graph.size(x, axis);
      graph.require(
          graph.compare(
              "LessOrEqual", graph.op("Max", size, before), graph.int64(EXACT_IN_FLOAT32)),
          "an axis is longer than 2^24");
      OnnxValue isDoubled = graph.compare("Equal", size, graph.add(before, before));
      OnnxValue step = centered ? spacing : graph.where(isDoubled, graph.float64(0.5), spacing);
      OnnxValue places =
          graph.add(
              graph.cast(graph.range(size), DType.FLOAT32),
              graph.scalar(DType.FLOAT32, centered ? 0.5 : 0));
      OnnxValue indices =
          graph.cast(graph.mul(places, graph.cast(step, DType.FLOAT32)), DType.INT64);
      return graph.gather(x, axis, graph.op("Min", indices, graph.sub(before, graph.int64(1))));
    };
  }

  /** Returns the float64 position of each new element among the old, of which this is the last. */
  private static OnnxValue positions(
      GraphBuilder graph, OnnxValue last, OnnxValue size, OnnxValue spacing, boolean alignCorners) {
    OnnxValue one = graph.float64(1);
    OnnxValue half = graph.float64(0.5);
    OnnxValue indices = graph.cast(graph.range(size), DType.FLOAT64);
    return alignCorners
        ? graph.div(
            graph.mul(indices, last),
            graph.op("Max", graph.sub(graph.cast(size, DType.FLOAT64), one), one))
        : graph.sub(graph.mul(graph.add(indices, half), spacing), half);
  }

  private static AxisResizer cubicResizer(boolean alignCorners, int rank) {
    return (graph, x, axis, size, spacing) -> {
      OnnxValue last = graph.sub(graph.cast(graph.size(x, axis), DType.FLOAT64), graph.float64(1));
      OnnxValue positions = positions(graph, last, size, spacing, alignCorners);
      OnnxValue below = graph.op("Floor", positions);
      OnnxValue share = graph.sub(positions, below);
      long[] later = LongStream.range(1, rank - axis).toArray();
      OnnxValue zero = graph.scalar(x.type(), 0);
      OnnxValue sum = zero;
      for (int tap = 0; tap < CUBIC_TAPS.length; tap++) {
        OnnxValue weight = graph.float64(0);
        for (double coefficient : CUBIC_TAPS[tap]) {
          weight = graph.add(graph.mul(weight, share), graph.float64(coefficient));
        }
        weight = graph.unsqueeze(graph.cast(weight, x.type()), later);
        OnnxValue place = graph.op("Relu", graph.add(below, graph.float64(tap - 1)));
        OnnxValue values =
            graph.gather(x, axis, graph.cast(graph.op("Min", place, last), DType.INT64));
        // A neighbor without weight must not spread its NaN.
        sum =
            graph.add(
                sum,
                graph.where(graph.compare("Equal", weight, zero), zero, graph.mul(values, weight)));
      }
      return sum;
    };
  }

  private static AxisResizer linearResizer(boolean alignCorners, int rank) {
    return (graph, x, axis, size, spacing) -> {
      OnnxValue one = graph.float64(1);
      OnnxValue last = graph.sub(graph.cast(graph.size(x, axis), DType.FLOAT64), one);
      OnnxValue centers = positions(graph, last, size, spacing, alignCorners);
      OnnxValue positions = graph.op("Min", graph.op("Relu", centers), last);
      OnnxValue below = graph.op("Floor", positions);
      // An axis that keeps its size must not read a neighbor, which might be NaN.
      OnnxValue isKept = graph.compare("Equal", size, graph.size(x, axis));
      OnnxValue above =
          graph.op("Min", graph.add(below, graph.where(isKept, graph.float64(0), one)), last);
      long[] later = LongStream.range(1, rank - axis).toArray();
      OnnxValue weight = graph.unsqueeze(graph.cast(graph.sub(positions, below), x.type()), later);
      OnnxValue rest = graph.sub(graph.scalar(x.type(), 1), weight);
      return graph.add(
          graph.mul(graph.gather(x, axis, graph.cast(below, DType.INT64)), rest),
          graph.mul(graph.gather(x, axis, graph.cast(above, DType.INT64)), weight));
    };
  }

  /** ONNX stores scales as float32, so a fractional one could round a size differently. */
  private static boolean hasIntegerFactors(Resize resize, int max) {
    return resize instanceof Resize.By by
        && by.factors().stream().allMatch(factor -> factor % 1 == 0 && factor <= max);
  }

  private static OnnxValue resize(
      TracedCall<?> call, Resize resize, String mode, String positions) {
    GraphBuilder graph = call.graph();
    OnnxValue x = call.widened(0);
    var attributes =
        Map.of("mode", mode, "coordinate_transformation_mode", positions, "nearest_mode", "floor");
    int rank = call.rank(0);
    if (resize instanceof Resize.To to) {
      long[] spatial =
          LayerRules.perAxis(call, to.sizes()).stream().mapToLong(Long::longValue).toArray();
      OnnxValue sizes = graph.concat(List.of(graph.sizes(x, 0, 2), graph.longs(spatial)), 0);
      return graph.op("Resize", attributes, x, OnnxValue.ABSENT, OnnxValue.ABSENT, sizes);
    }
    float[] factors = new float[rank];
    for (int axis = 0; axis < rank; axis++) {
      factors[axis] = axis < 2 ? 1 : (float) resize.size(axis - 2, rank - 2, 1);
    }
    OnnxValue scales =
        graph.constant(DType.FLOAT32, Shape.of(rank), MemorySegment.ofArray(factors));
    return graph.op("Resize", attributes, x, OnnxValue.ABSENT, scales);
  }
}
