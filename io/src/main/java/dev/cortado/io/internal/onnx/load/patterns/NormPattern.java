package dev.cortado.io.internal.onnx.load.patterns;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.io.internal.imported.HostValue;
import dev.cortado.io.internal.imported.ImportedGraph.ValueRef;
import dev.cortado.io.internal.imported.NodeCall;
import dev.cortado.ops.Norms;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * RMS norm, which is {@code d / sqrt(mean(d * d) + epsilon) * weight}, and layer norm, in which d
 * is {@code x - mean(x)} and a bias may follow.
 */
final class NormPattern {
  private final GraphIndex g;
  private final List<DType> casts = new ArrayList<>();

  /** The input, then any weight and bias. */
  private final List<ValueRef> operands = new ArrayList<>();

  private long[] axes = {};
  private double epsilon;
  private boolean centered;

  private NormPattern(GraphIndex g) {
    this.g = g;
  }

  static @Nullable Match match(GraphIndex g, ValueRef root) {
    for (List<String> affine : List.of(List.of("Add", "Mul"), List.of("Mul"), List.<String>of())) {
      NormPattern norm = new NormPattern(g);
      // The kernel of RMS norm has no bias.
      if (norm.isAffine(root, affine) && (norm.centered || affine.size() < 2)) {
        return norm.toMatch();
      }
    }
    return null;
  }

  /** Returns a match whose body, unlike this object, does not keep the graph alive. */
  private Match toMatch() {
    Layer layer =
        new Layer(Arrays.stream(axes).boxed().toList(), epsilon, centered, operands.size(), casts);
    return new Match(centered ? "layer norm" : "RMS norm", operands, layer::apply);
  }

  private boolean isAffine(ValueRef value, List<String> operators) {
    if (operators.isEmpty()) {
      return isNormalized(value);
    }
    for (List<ValueRef> pair : g.orders(value, operators.getFirst())) {
      if (g.isFromWeights(pair.get(1)) && !g.isFromWeights(pair.get(0))) {
        operands.addFirst(pair.get(1));
        return isAffine(g.beforeCast(pair.get(0), casts), operators.subList(1, operators.size()));
      }
    }
    return false;
  }

  private boolean isNormalized(ValueRef value) {
    if (g.is(value, "Div") && g.is(g.input(value, 1), "Sqrt")) {
      return isVariance(g.input(g.input(value, 1), 0), g.input(value, 0));
    }
    for (List<ValueRef> pair : g.orders(value, "Mul")) {
      ValueRef factor = pair.get(1);
      ValueRef root =
          g.is(factor, "Reciprocal")
              ? g.input(factor, 0)
              : g.is(factor, "Div") && g.number(g.input(factor, 0)) == 1
                  ? g.input(factor, 1)
                  : null;
      if (root != null && g.is(root, "Sqrt")) {
        return isVariance(g.input(root, 0), pair.get(0));
      }
    }
    return false;
  }

  /** Returns whether a value is the mean square of d plus epsilon. */
  private boolean isVariance(ValueRef value, ValueRef d) {
    for (List<ValueRef> pair : g.orders(value, "Add")) {
      epsilon = g.number(pair.get(1));
      axes = meanAxes(pair.get(0));
      if (epsilon > 0 && epsilon < 1 && axes.length > 0 && isSquare(g.input(pair.get(0), 0), d)) {
        ValueRef mean = g.is(d, "Sub") ? g.input(d, 1) : d;
        centered =
            g.is(d, "Sub")
                && Arrays.equals(meanAxes(mean), axes)
                && g.input(mean, 0).equals(g.input(d, 0));
        operands.addFirst(centered ? g.input(d, 0) : d);
        return true;
      }
    }
    return false;
  }

  private boolean isSquare(ValueRef value, ValueRef d) {
    boolean square =
        (g.is(value, "Pow") && g.number(g.input(value, 1)) == 2)
            || (g.is(value, "Mul") && g.input(value, 0).equals(g.input(value, 1)));
    return square
        && (g.input(value, 0).equals(d) || g.beforeCast(g.input(value, 0), casts).equals(d));
  }

  /** Returns the axes of a mean that keeps them, or none for any other value. */
  private long[] meanAxes(ValueRef value) {
    if (!g.is(value, "ReduceMean") || g.attribute(value, "keepdims", 1) != 1) {
      return new long[0];
    } else if (g.node(value).attributes().get("axes") instanceof long[] given) {
      return given;
    }
    HostValue given = g.node(value).inputs().size() > 1 ? g.constant(g.input(value, 1)) : null;
    return given == null ? new long[0] : given.longs();
  }

  private record Layer(
      List<Long> axes, double epsilon, boolean centered, int operands, List<DType> casts) {
    @Nullable NDArray apply(NodeCall c) {
      NDArray x = c.input(0);
      int first = x.rank() - axes.size();
      long[] given =
          axes.stream().mapToLong(axis -> axis < 0 ? axis + x.rank() : axis).sorted().toArray();
      if (first < 0
          || !Arrays.equals(given, LongStream.range(first, x.rank()).toArray())
          || !Match.haveOneFloatType(x)
          || !Match.areNoOps(casts, x, c)
          || x.size() == 0) {
        return null;
      }
      Shape shape = Shapes.part(x.shape(), first, x.rank());
      NDArray weight = operands > 1 ? c.input(1) : null;
      NDArray bias = operands > 2 ? c.input(2) : null;
      if (fits(weight, x, shape) && fits(bias, x, shape)) {
        return normalize(x, shape, weight, bias);
      }
      NDArray y = normalize(x, shape, null, null).mul(c.input(1));
      return bias == null ? y : y.add(bias);
    }

    private NDArray normalize(
        NDArray x, Shape shape, @Nullable NDArray weight, @Nullable NDArray bias) {
      return centered
          ? Norms.layerNorm(x, shape, weight, bias, epsilon)
          : Norms.rmsNorm(x, shape, weight, epsilon);
    }

    private static boolean fits(@Nullable NDArray weight, NDArray x, Shape shape) {
      return weight == null || (weight.shape().equals(shape) && Match.haveOneFloatType(x, weight));
    }
  }
}
