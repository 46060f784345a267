package dev.cortado.io.internal.onnx;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.ops.internal.spatial.Resize;
import dev.cortado.ops.internal.spatial.UpsampleOperators;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/** Upsampling, as ONNX's Resize where that agrees with Cortado, and otherwise written out. */
final class ResizeRules {
  /** Up to here, multiplying by a factor's float32 inverse finds the same sources as dividing. */
  private static final int MAX_NEAREST_FACTOR = 8;

  private static final long EXACT_IN_FLOAT32 = 1 << 24;

  /** Gives an axis a new 0-d size, with a float64 spacing between the places that it reads. */
  private interface Resampler {
    Value apply(Value x, int axis, Value size, Value spacing);
  }

  private ResizeRules() {}

  static void addTo(Rules rules) {
    rules.add(
        UpsampleOperators.NEAREST,
        s ->
            s.wide(0).type() == DType.FLOAT32
                    && isByWholeFactors(s.attributes(), MAX_NEAREST_FACTOR)
                ? resize(s, s.attributes(), "nearest", "asymmetric")
                : resample(
                    s,
                    s.attributes(),
                    (x, axis, size, spacing) -> nearest(s.nodes(), x, axis, size, spacing)));
    rules.add(UpsampleOperators.LINEAR, ResizeRules::linear);
  }

  private static Value linear(Site<UpsampleOperators.Linear> s) {
    Nodes nodes = s.nodes();
    Resize resize = s.attributes().resize();
    boolean corners = s.attributes().alignCorners();
    int rank = s.shape(0).rank();
    boolean byWholeFactors = isByWholeFactors(resize, Short.MAX_VALUE);
    Value input = s.wide(0);
    // Resize finds its places in float32, which is too coarse for a long signal.
    if (input.type() != DType.FLOAT32
        || rank <= 3
        || !(byWholeFactors || resize instanceof Resize.To)) {
      return resample(
          s,
          resize,
          (x, axis, size, spacing) -> linear(nodes, corners, rank, x, axis, size, spacing));
    }
    Value resized = resize(s, resize, "linear", corners ? "align_corners" : "half_pixel");
    if (!corners && resize instanceof Resize.By by && !by.factors().contains(1.0)) {
      return resized;
    }
    // Resize would take in a neighbour's NaN along an axis that keeps its size, and where a place
    // is rounded to just below a pixel.
    return nodes.amendIf(
        nodes.mayHoldNonFinite(input),
        resized,
        List.of(input),
        (inner, result, in) -> {
          Value x = in.getFirst();
          for (int axis = rank - 1; axis >= 2; axis--) {
            Value size = inner.size(result, axis);
            Value before = inner.cast(inner.size(x, axis), DType.FLOAT64);
            Value spacing = inner.add("Div", before, inner.cast(size, DType.FLOAT64));
            x = linear(inner, corners, rank, x, axis, size, spacing);
          }
          return x;
        });
  }

  private static Value resample(Site<?> s, Resize resize, Resampler resampler) {
    Nodes nodes = s.nodes();
    int count = s.shape(0).rank() - 2;
    Value x = s.wide(0);
    for (int i = count - 1; i >= 0; i--) {
      Value before = nodes.cast(nodes.size(x, 2 + i), DType.FLOAT64);
      Value after;
      Value spacing;
      if (resize instanceof Resize.By by) {
        double factor = by.factors().get(by.factors().size() == 1 ? 0 : i);
        after = nodes.add("Floor", nodes.add("Mul", before, real(nodes, factor)));
        // An axis that keeps its size keeps its values.
        spacing =
            nodes.where(
                nodes.compare("Equal", after, before), real(nodes, 1), real(nodes, 1 / factor));
      } else {
        after = real(nodes, (double) resize.size(i, count, 1));
        spacing = nodes.add("Div", before, after);
      }
      x = resampler.apply(x, 2 + i, nodes.cast(after, DType.INT64), spacing);
    }
    return x;
  }

  private static Value nearest(Nodes nodes, Value x, int axis, Value size, Value spacing) {
    Value before = nodes.size(x, axis);
    nodes.require(
        nodes.compare("LessOrEqual", nodes.add("Max", size, before), nodes.whole(EXACT_IN_FLOAT32)),
        "an axis is longer than 2^24");
    Value isDoubled = nodes.compare("Equal", size, nodes.add("Add", before, before));
    Value step = nodes.cast(nodes.where(isDoubled, real(nodes, 0.5), spacing), DType.FLOAT32);
    Value places =
        nodes.cast(
            nodes.add("Mul", nodes.cast(nodes.range(size), DType.FLOAT32), step), DType.INT64);
    return nodes.take(x, axis, nodes.add("Min", places, nodes.add("Sub", before, nodes.whole(1))));
  }

  private static Value linear(
      Nodes nodes, boolean corners, int rank, Value x, int axis, Value size, Value spacing) {
    Value one = real(nodes, 1);
    Value half = real(nodes, 0.5);
    Value last = nodes.add("Sub", nodes.cast(nodes.size(x, axis), DType.FLOAT64), one);
    Value places = nodes.cast(nodes.range(size), DType.FLOAT64);
    Value positions;
    if (corners) {
      Value gaps = nodes.add("Max", nodes.add("Sub", nodes.cast(size, DType.FLOAT64), one), one);
      positions = nodes.add("Div", nodes.add("Mul", places, last), gaps);
    } else {
      Value centres =
          nodes.add("Sub", nodes.add("Mul", nodes.add("Add", places, half), spacing), half);
      positions = nodes.add("Min", nodes.add("Relu", centres), last);
    }
    Value below = nodes.add("Floor", positions);
    // An axis that keeps its size reads no neighbour, which might be NaN.
    Value isKept = nodes.compare("Equal", size, nodes.size(x, axis));
    Value above =
        nodes.add("Min", nodes.add("Add", below, nodes.where(isKept, real(nodes, 0), one)), last);
    long[] later = LongStream.range(1, rank - axis).toArray();
    Value share = nodes.unsqueeze(nodes.cast(nodes.add("Sub", positions, below), x.type()), later);
    Value rest = nodes.add("Sub", nodes.real(x.type(), 1), share);
    return nodes.add(
        "Add",
        nodes.add("Mul", nodes.take(x, axis, nodes.cast(below, DType.INT64)), rest),
        nodes.add("Mul", nodes.take(x, axis, nodes.cast(above, DType.INT64)), share));
  }

  private static Value real(Nodes nodes, double value) {
    return nodes.real(DType.FLOAT64, value);
  }

  /** ONNX holds factors as float32, so with others it could round a size the other way. */
  private static boolean isByWholeFactors(Resize resize, int most) {
    return resize instanceof Resize.By by
        && by.factors().stream().allMatch(factor -> factor % 1 == 0 && factor <= most);
  }

  private static Value resize(Site<?> s, Resize resize, String mode, String positions) {
    Nodes nodes = s.nodes();
    Value x = s.wide(0);
    var settings =
        Map.of("mode", mode, "coordinate_transformation_mode", positions, "nearest_mode", "floor");
    int rank = s.shape(0).rank();
    if (resize instanceof Resize.To to) {
      long[] spatial =
          LayerRules.spread(s, to.sizes()).stream().mapToLong(Long::longValue).toArray();
      Value sizes = nodes.concat(List.of(nodes.sizes(x, 0, 2), nodes.longs(spatial)), 0);
      return nodes.add("Resize", settings, x, Value.ABSENT, Value.ABSENT, sizes);
    }
    float[] factors = new float[rank];
    for (int axis = 0; axis < rank; axis++) {
      factors[axis] = axis < 2 ? 1 : (float) resize.size(axis - 2, rank - 2, 1);
    }
    Value scales = nodes.constant(DType.FLOAT32, Shape.of(rank), MemorySegment.ofArray(factors));
    return nodes.add("Resize", settings, x, Value.ABSENT, scales);
  }
}
