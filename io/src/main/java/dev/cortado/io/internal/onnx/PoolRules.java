package dev.cortado.io.internal.onnx;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.internal.kernel.Reduction;
import dev.cortado.ops.internal.spatial.PerAxis;
import dev.cortado.ops.internal.spatial.PoolOperators;
import dev.cortado.ops.internal.spatial.PoolSettings;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Pooling, in forms that hold for any size of the input. */
final class PoolRules {
  private PoolRules() {}

  static void addTo(Rules rules) {
    rules.add(PoolOperators.MAX, s -> sliding(s, true));
    rules.add(PoolOperators.AVERAGE, s -> sliding(s, false));
    rules.add(PoolOperators.ADAPTIVE_MAX, s -> adaptive(s, true));
    rules.add(PoolOperators.ADAPTIVE_AVERAGE, s -> adaptive(s, false));
  }

  /**
   * Runtimes disagree on the last window of ONNX's ceiling mode, so rounding up is written as more
   * padding at the far end: enough for one more window, but none that starts beyond the input.
   */
  private static Value sliding(Site<PoolSettings> s, boolean isMax) {
    PoolSettings given = s.attributes();
    List<Long> taps = LayerRules.spread(s, given.size());
    List<Long> strides = LayerRules.spread(s, given.stride());
    List<Long> dilations = LayerRules.spread(s, given.dilation());
    List<Long> padding = LayerRules.spread(s, given.padding());
    int count = taps.size();
    long[] margins = new long[2 * count];
    for (int i = 0; i < count; i++) {
      long reach = (taps.get(i) - 1) * dilations.get(i);
      margins[i] = padding.get(i);
      margins[count + i] =
          given.ceilMode() ? Math.min(margins[i] + strides.get(i) - 1, reach) : margins[i];
    }
    Map<String, Object> settings = new HashMap<>(Map.of("kernel_shape", taps, "strides", strides));
    Value x = s.wide(0);
    if (isMax) {
      settings.put("dilations", dilations);
      // ONNX Runtime takes only padding that is shorter than the undilated window.
      if (IntStream.range(0, count).anyMatch(i -> margins[count + i] >= taps.get(i))) {
        x = pad(s.nodes(), x, margins, Double.NEGATIVE_INFINITY);
        Arrays.fill(margins, 0);
      }
      settings.put("pads", Arrays.stream(margins).boxed().toList());
      return maxPool(s.nodes(), x, Map.copyOf(settings));
    }
    if (given.countsPadding() && given.ceilMode()) {
      // The user's padding counts towards the divisor, and what rounding up adds does not.
      long[] counted = IntStream.range(0, 2 * count).mapToLong(i -> margins[i % count]).toArray();
      x = pad(s.nodes(), x, counted, 0);
      Arrays.setAll(margins, i -> margins[i] - counted[i]);
    } else {
      settings.put("count_include_pad", given.countsPadding() ? 1 : 0);
    }
    settings.put("pads", Arrays.stream(margins).boxed().toList());
    if (x.type() == DType.FLOAT64) {
      throw new CortadoException("avg_pool has no ONNX form in float64 that ONNX Runtime can run");
    }
    return s.nodes().add("AveragePool", settings, x);
  }

  /**
   * ONNX Runtime passes over NaN, and gives the least finite number for a window of -infinity. A
   * sum shows cheaply whether there are any, and only then does a second pooling find where.
   */
  private static Value maxPool(Nodes nodes, Value x, Map<String, Object> settings) {
    Value sum = nodes.add("ReduceSum", Map.of("keepdims", 0), x);
    return nodes.amendIf(
        nodes.isNaN(nodes.add("Sub", sum, sum)),
        nodes.add("MaxPool", settings, x),
        x,
        (inner, pooled, values) -> {
          DType type = values.type();
          Value lowest = inner.real(type, Double.NEGATIVE_INFINITY);
          Value two = inner.real(type, 2);
          Value isAbove = inner.cast(inner.compare("Greater", values, lowest), type);
          Value kinds =
              inner.add("MaxPool", settings, inner.where(inner.isNaN(values), two, isAbove));
          Value number =
              inner.where(inner.compare("Greater", kinds, inner.real(type, 0)), pooled, lowest);
          return inner.where(
              inner.compare("Equal", kinds, two), inner.real(type, Double.NaN), number);
        });
  }

  private static Value pad(Nodes nodes, Value x, long[] margins, double value) {
    long[] axes = LongStream.range(2, 2 + margins.length / 2).toArray();
    return nodes.add(
        "Pad", x, nodes.longs(margins), nodes.real(x.type(), value), nodes.longs(axes));
  }

  private static Value adaptive(Site<PerAxis> s, boolean isMax) {
    List<Long> sizes = LayerRules.spread(s, s.attributes());
    Value x = s.wide(0);
    if (sizes.stream().allMatch(size -> size == 1)) {
      long[] axes = LongStream.range(2, s.shape(0).rank()).toArray();
      if (isMax) {
        return Reductions.reduce(s.nodes(), Reduction.MAX, x, true, axes);
      }
      // ONNX Runtime has the pooling operator only in float32.
      return x.type() == DType.FLOAT32
          ? s.nodes().add("GlobalAveragePool", x)
          : s.nodes().reduce("ReduceMean", x, true, axes);
    }
    for (int i = 0; i < sizes.size(); i++) {
      x = adaptAxis(s.nodes(), x, 2 + i, sizes.size() - 1 - i, sizes.get(i), isMax);
    }
    return x;
  }

  /** Gathers windows of the greatest possible width, in which shorter ones repeat their end. */
  private static Value adaptAxis(
      Nodes nodes, Value x, int axis, int laterAxes, long windows, boolean isMax) {
    Value size = nodes.size(x, axis);
    Value count = nodes.whole(windows);
    Value shares = nodes.add("Mul", nodes.unsqueeze(nodes.range(count), 1), size);
    Value first = nodes.add("Div", shares, count);
    Value reach = nodes.add("Add", shares, nodes.add("Sub", size, nodes.whole(1)));
    Value last = nodes.add("Div", reach, count);
    Value width = nodes.add("Add", nodes.add("Div", size, count), nodes.whole(2));
    Value places = nodes.add("Add", first, nodes.range(width));
    Value gathered = nodes.take(x, axis, nodes.add("Min", places, last));
    if (isMax) {
      return Reductions.reduce(nodes, Reduction.MAX, gathered, false, axis + 1);
    }
    Value inside =
        nodes.unsqueeze(
            nodes.compare("LessOrEqual", places, last),
            LongStream.range(2, 2 + laterAxes).toArray());
    Value kept = nodes.where(inside, gathered, nodes.whole(x.type(), 0));
    return nodes.add(
        "Div",
        nodes.reduce("ReduceSum", kept, false, axis + 1),
        nodes.reduce("ReduceSum", nodes.cast(inside, x.type()), false, 1));
  }
}
