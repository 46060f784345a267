package dev.cortado.io.internal.onnx.load.ops;

import static dev.cortado.DType.FLOAT32;
import static dev.cortado.DType.FLOAT64;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.io.internal.imported.NodeCall;
import dev.cortado.ops.Norms;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Normalization. The file says which statistics a batch norm uses, whatever the thread's mode, so
 * that fine-tuning optimizes the very function that inference computes.
 */
final class OnnxNormOps extends OnnxFamily {
  private static final double EPSILON = 1e-5f;

  OnnxNormOps() {
    startFamily("Normalization");
    addMulti("BatchNormalization", 6, "x scale bias !mean !variance", 5, OnnxNormOps::batch);
    add(
        "InstanceNormalization",
        6,
        "x scale bias",
        a -> {
          double epsilon = a.number("epsilon", EPSILON);
          // Unlike our instance norm, the group norm accepts one value for each channel.
          return c -> group(c.input(0), c.input(0).size(1), c.input(1), c.input(2), epsilon);
        });
    add("GroupNormalization", 18, "x scale bias", OnnxNormOps::group);
    addMulti("LayerNormalization", 17, "x scale bias?", 3, a -> lastAxes(a, true));
    addMulti("RMSNormalization", 23, "x scale", 1, a -> lastAxes(a, false));
    add("LpNormalization", 1, "x", OnnxNormOps::lp);
    add("MeanVarianceNormalization", 9, "x", OnnxNormOps::meanVariance);
    add("LRN", 1, "x", OnnxNormOps::localResponse);
  }

  private static MultiBody batch(OnnxAttributes a) {
    double epsilon = a.number("epsilon", EPSILON);
    double momentum = a.number("momentum", 0.9f);
    boolean spatial = a.version() >= 9 || a.flag("spatial", true);
    boolean moreOutputs = IntStream.range(1, 5).anyMatch(a::hasOutput);
    boolean training =
        a.version() >= 14
            ? a.flag("training_mode", false)
            : !(a.version() < 7 && a.flag("is_test", false)) && moreOutputs;
    if (moreOutputs && !training) {
      throw new CortadoException("it has several outputs; expected one, outside training mode");
    }
    return c -> {
      NDArray given = c.input(0);
      NDArray x = given.rank() == 1 ? given.unsqueeze(1) : spatial ? given : given.flatten(1);
      NDArray[] in =
          IntStream.range(1, 5)
              .mapToObj(i -> like(x, spatial ? c.input(i) : c.input(i).flatten()))
              .toArray(NDArray[]::new);
      if (!training) {
        try (var _ = Autograd.training(false)) {
          NDArray y = Norms.batchNorm(x, in[2], in[3], in[0], in[1], 0, epsilon);
          return List.of(withShape(y, given.shape()));
        }
      }
      int[] axes = IntStream.range(0, x.rank()).filter(axis -> axis != 1).toArray();
      NDArray mean = widen(x).mean(axes);
      NDArray variance = widen(x).variance(axes, false, 0);
      return List.of(
          withShape(Norms.batchNorm(x, in[0], in[1], epsilon), given.shape()),
          asInput(c, 3, mean.lerp(in[2].to(mean.dtype()), momentum)),
          asInput(c, 4, variance.lerp(in[3].to(mean.dtype()), momentum)),
          asInput(c, 3, mean),
          asInput(c, 4, variance));
    };
  }

  private static NDArray asInput(NodeCall c, int index, NDArray value) {
    return value.to(c.input(index).dtype()).reshape(c.input(index).shape());
  }

  private static Body group(OnnxAttributes a) {
    double epsilon = a.number("epsilon", EPSILON);
    int groups = a.size("num_groups");
    boolean early = a.version() < 21;
    DType stash = early ? FLOAT32 : stashType(a);
    return c -> {
      NDArray x = stashed(c.input(0), stash);
      // The first version has a scale and a bias for each group.
      UnaryOperator<NDArray> perChannel =
          v -> early && v.size() == groups ? v.repeat(0, x.size(1) / groups) : v;
      return group(x, groups, perChannel.apply(c.input(1)), perChannel.apply(c.input(2)), epsilon)
          .to(c.input(0).dtype());
    };
  }

  private static NDArray group(
      NDArray x, long groups, NDArray scale, NDArray bias, double epsilon) {
    return Norms.groupNorm(x, groups, like(x, scale), like(x, bias), epsilon);
  }

  private static MultiBody lastAxes(OnnxAttributes a, boolean centered) {
    double epsilon = a.number("epsilon", EPSILON);
    int axis = a.axis("axis", -1);
    DType stash = stashType(a);
    boolean statistics = a.hasOutput(1) || a.hasOutput(2);
    return c -> {
      NDArray x = stashed(c.input(0), stash);
      int first = Shapes.axis(axis, x.shape());
      Shape shape = Shapes.part(x.shape(), first, x.rank());
      NDArray scale = like(x, c.input(1));
      NDArray bias = c.has(2) ? like(x, c.input(2)) : null;
      NDArray y;
      if (scale.shape().equals(shape) && (bias == null || bias.shape().equals(shape))) {
        y =
            centered
                ? Norms.layerNorm(x, shape, scale, bias, epsilon)
                : Norms.rmsNorm(x, shape, scale, epsilon);
      } else {
        y =
            centered
                ? Norms.layerNorm(x, shape, null, null, epsilon)
                : Norms.rmsNorm(x, shape, null, epsilon);
        y = y.mul(scale.broadcastTo(x.shape()));
        y = bias == null ? y : y.add(bias.broadcastTo(x.shape()));
      }
      y = y.to(c.input(0).dtype());
      if (!statistics) {
        return List.of(y);
      }
      int[] axes = IntStream.range(first, x.rank()).toArray();
      NDArray inverse = widen(x).variance(axes, true, 0).add(epsilon).rsqrt();
      return List.of(y, widen(x).mean(axes, true).to(stash), inverse.to(stash));
    };
  }

  private static Body lp(OnnxAttributes a) {
    int axis = a.axis("axis", -1);
    int p = a.size("p", 2);
    a.require(p <= 2, "p", "1 or 2");
    return c -> {
      NDArray x = widen(c.input(0));
      NDArray norm = x.pNorm(p, axis, true);
      return x.div(norm.maskedFill(norm.eq(0), 1)).to(c.input(0).dtype());
    };
  }

  private static Body meanVariance(OnnxAttributes a) {
    int[] axes = a.has("axes") ? a.axes("axes") : new int[] {0, 2, 3};
    return c -> {
      NDArray x = widen(c.input(0));
      int[] over = axes.length > 0 ? axes : IntStream.range(0, x.rank()).toArray();
      return x.sub(x.mean(over, true)).div(x.std(over, true, 0).add(1e-9)).to(c.input(0).dtype());
    };
  }

  private static Body localResponse(OnnxAttributes a) {
    int size = a.size("size");
    double alpha = a.number("alpha", 1e-4f);
    double beta = a.number("beta", 0.75);
    double bias = a.number("bias", 1);
    UnaryOperator<NDArray> norm = x -> Norms.localResponseNorm(x, size, alpha, beta, bias);
    // A window of an even size has more channels after its center in ONNX, and before it here.
    return c -> size % 2 == 1 ? norm.apply(c.input(0)) : norm.apply(c.input(0).flip(1)).flip(1);
  }

  private static DType stashType(OnnxAttributes a) {
    DType type = a.dtype("stash_type", FLOAT32);
    a.require(type.isFloat(), "stash_type", "a float type");
    return type;
  }

  /** Our kernels compute in float32 at least, so only float64 asks for more. */
  private static NDArray stashed(NDArray x, DType stash) {
    return stash == FLOAT64 ? x.to(FLOAT64) : x;
  }

  /** Converts a parameter only if our kernels cannot mix its type with that of x. */
  private static NDArray like(NDArray x, NDArray parameter) {
    DType type = Types.computed(x.dtype());
    return Types.computed(parameter.dtype()) == type ? parameter : parameter.to(type);
  }

  private static NDArray withShape(NDArray x, Shape shape) {
    return x.shape().equals(shape) ? x : x.reshape(shape);
  }
}
