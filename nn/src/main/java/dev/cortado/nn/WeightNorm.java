package dev.cortado.nn;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.internal.check.Arguments;
import dev.cortado.nn.internal.BookkeepingScope;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Conv} or a {@link Linear} whose weight is {@code g v / |v|}, so that its magnitude and
 * its direction are learned apart (Salimans and Kingma, 2016). The parameters are "weight_g",
 * "weight_v" and "bias", as with PyTorch's {@code weight_norm}.
 *
 * {@snippet :
 * WeightNorm positions = WeightNorm.of(Conv.builder(768, 768, 128).groups(16).build(), 2);
 * }
 *
 * <p>The given layer's weight becomes v, and its bias is shared. Use this layer in its place.
 */
public final class WeightNorm extends UnaryLayer {
  private static final String NAME = "WeightNorm.of";

  /** A layer's computation, on any weight and bias. */
  interface WeightedFunction {
    NDArray apply(NDArray x, NDArray weight, @Nullable NDArray bias);
  }

  private final WeightedFunction function;
  private final int[] normAxes;
  private final @Nullable Parameter bias;
  private final Parameter magnitude;
  private final Parameter direction;

  private WeightNorm(
      WeightedFunction function, Parameter g, Parameter v, @Nullable Parameter bias) {
    this.function = function;
    normAxes = normAxes(g.data().shape(), v.data().shape());
    this.bias = bias == null ? null : parameter("bias", bias);
    magnitude = parameter("weight_g", g);
    direction = parameter("weight_v", v);
  }

  /**
   * Returns a layer that starts out equal to a convolution.
   *
   * @param axis the weight's axis along which each index has its own magnitude, PyTorch's {@code
   *     dim}; 0 gives one to each output channel
   */
  public static WeightNorm of(Conv conv, int axis) {
    return of(conv, norms(Arguments.notNull(NAME, "conv", conv).weight(), axis));
  }

  /** Like {@link #of(Conv, int)}, for a linear layer. */
  public static WeightNorm of(Linear linear, int axis) {
    return of(linear, norms(Arguments.notNull(NAME, "linear", linear).weight(), axis));
  }

  /**
   * Returns a layer with a given g. Norms are taken over the axes on which g has size 1, or over
   * the whole weight if g is 0-d, as with PyTorch's {@code dim=None}.
   */
  public static WeightNorm of(Conv conv, Parameter magnitude) {
    Arguments.notNull(NAME, "conv", conv);
    Arguments.notNull(NAME, "magnitude", magnitude);
    return new WeightNorm(conv.function(), magnitude, conv.weight(), conv.bias());
  }

  /** Like {@link #of(Conv, Parameter)}, for a linear layer. */
  public static WeightNorm of(Linear linear, Parameter magnitude) {
    Arguments.notNull(NAME, "linear", linear);
    Arguments.notNull(NAME, "magnitude", magnitude);
    Set<String> names = linear.parameters().keySet();
    boolean plain = Set.of("weight", "bias").containsAll(names);
    Arguments.require(plain, NAME, "the layer's parameters", names, "only a weight and a bias");
    return new WeightNorm(Linear::apply, magnitude, linear.weight(), linear.bias());
  }

  /**
   * Returns a dotted name as this layer spells it. PyTorch's newer {@code weight_norm} saves g and
   * v as "parametrizations.weight.original0" and "original1"; any other name is returned as it is.
   */
  public static String parameterName(String stored) {
    return Arguments.notNull("WeightNorm.parameterName", "stored", stored)
        .replace("parametrizations.weight.original0", "weight_g")
        .replace("parametrizations.weight.original1", "weight_v");
  }

  /** Applies the layer with the current {@link #weight}. */
  @Override
  public NDArray forward(NDArray x) {
    try (Scope scope = Scope.open()) {
      return scope.keep(function.apply(x, weight(), bias == null ? null : bias.data()));
    }
  }

  /** Computes {@code g v / |v|}. A plain layer on this weight saves that work in inference. */
  public NDArray weight() {
    try (Scope scope = Scope.open()) {
      NDArray v = direction.data();
      return scope.keep(v.mul(magnitude.data().div(norms(v, normAxes))));
    }
  }

  private static Parameter norms(Parameter weight, int axis) {
    int rank = weight.data().rank();
    // PyTorch reads -1 as the whole weight and not as the last axis, so neither is guessed here.
    Arguments.require(axis >= 0 && axis < rank, NAME, "axis", axis, "0 to " + (rank - 1));
    int[] others = IntStream.range(0, rank).filter(other -> other != axis).toArray();
    try (var _ = BookkeepingScope.open()) {
      Parameter magnitude = Parameter.of(norms(weight.data().detach(), others));
      if (weight.isFrozen()) {
        magnitude.freeze();
      }
      return magnitude;
    }
  }

  private static NDArray norms(NDArray v, int[] axes) {
    return v.norm(axes, true);
  }

  private static int[] normAxes(Shape g, Shape v) {
    int[] axes =
        IntStream.range(0, v.rank()).filter(i -> g.rank() != v.rank() || g.size(i) == 1).toArray();
    boolean fits =
        g.rank() == 0
            || (g.rank() == v.rank()
                && axes.length > 0
                && IntStream.range(0, v.rank())
                    .allMatch(i -> g.size(i) == 1 || g.size(i) == v.size(i)));
    String expected = "that of the weight, " + v + ", with 1 on the axes of the norm";
    Arguments.require(fits, NAME, "the magnitude's shape", g, expected);
    return axes;
  }
}
