package dev.cortado.io.internal.onnx.load.ops;

import static dev.cortado.DType.FLOAT32;
import static dev.cortado.DType.FLOAT64;
import static dev.cortado.DType.INT32;
import static dev.cortado.DType.INT8;
import static dev.cortado.DType.UINT8;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.op.OperatorChecks;
import dev.cortado.io.internal.imported.NodeCall;
import java.util.List;
import java.util.Optional;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/** Quantization to 8 bits, and the products of quantized arrays. */
final class OnnxQuantizedOps extends OnnxFamily {
  OnnxQuantizedOps() {
    startFamily("Quantization");
    add("QuantizeLinear", 10, "x !scale zero?", OnnxQuantizedOps::quantizeLinear);
    add("DequantizeLinear", 10, "x !scale zero?", OnnxQuantizedOps::dequantizeLinear);
    addMulti("DynamicQuantizeLinear", 11, "x", 3, _ -> c -> quantizeByRange(c.input(0)));
    add("MatMulInteger", 10, "a b a_zero? b_zero?", _ -> c -> castable(c, matmul(c, 1, 2, 3)));
    add(
        "ConvInteger",
        10,
        "x weight x_zero? weight_zero?",
        a -> {
          OnnxConvOps.Convolution convolution = OnnxConvOps.convolution(a);
          return c -> castable(c, convolve(convolution, c, 1, 2, 3));
        });
    String inputs = "a !a_scale a_zero b !b_scale b_zero !y_scale y_zero";
    add(
        "QLinearMatMul",
        10,
        inputs,
        _ -> c -> requantize(c, matmul(c, 3, 2, 5), perRow(c.input(1), c.input(0)), c.input(4)));
    add(
        "QLinearConv",
        10,
        inputs + " bias?",
        a -> {
          OnnxConvOps.Convolution convolution = OnnxConvOps.convolution(a);
          return c -> {
            NDArray sums = convolve(convolution, c, 3, 2, 5);
            sums = c.has(8) ? sums.add(OnnxConvOps.perChannel(c.input(8), sums)) : sums;
            return requantize(c, sums, c.input(1).reshape(), align(c.input(4), sums, 1, 0));
          };
        });
  }

  private static Body quantizeLinear(OnnxAttributes a) {
    BinaryOperator<NDArray> align = alignment(a);
    a.ignore("saturate"); // It concerns only 8-bit floats.
    DType output = optionalType(a, "output_dtype").orElse(UINT8);
    a.require(output == UINT8 || output == INT8, "output_dtype", "int8 or uint8");
    Optional<DType> precision = optionalType(a, "precision");
    a.require(precision.map(DType::isFloat).orElse(true), "precision", "a float type");
    return c -> {
      NDArray x = c.input(0);
      DType type = precision.orElse(c.input(1).dtype().isFloat() ? c.input(1).dtype() : FLOAT64);
      NDArray zero =
          c.has(2) ? align.apply(c.input(2), x) : NDArray.zeros(Shape.of(), output, c.device());
      return saturate(x.to(type).div(align.apply(c.input(1), x).to(type)), zero);
    };
  }

  private static Body dequantizeLinear(OnnxAttributes a) {
    BinaryOperator<NDArray> align = alignment(a);
    Optional<DType> output = optionalType(a, "output_dtype");
    a.require(output.map(DType::isFloat).orElse(true), "output_dtype", "a float type");
    return c -> {
      NDArray x = c.input(0);
      NDArray scale = align.apply(c.input(1), x);
      return dequantize(x, scale, c.has(2) ? align.apply(c.input(2), x) : null)
          .to(c.type(output.orElse(scale.dtype())));
    };
  }

  /** Returns float32 or float64 values. */
  static NDArray dequantize(NDArray x, NDArray scale, @Nullable NDArray zero) {
    DType type = Types.computed(scale.dtype());
    return (zero == null ? x.to(type) : x.to(type).sub(zero.to(type))).mul(scale.to(type));
  }

  /** Rounds values that have been divided by their scale, to the type of the zero point. */
  static NDArray saturate(NDArray scaled, NDArray zero) {
    DType type = zero.dtype();
    if (type != UINT8 && type != INT8) {
      throw new CortadoException("the zero point is " + type + "; expected int8 or uint8");
    } else if (Autograd.isRecording() && scaled.requiresGrad()) {
      // Other paths, such as residual connections, would still give those parameters a gradient.
      throw new CortadoException(
          "a gradient cannot pass through quantization; freeze the parameters before this node, or fine-tune the float model");
    }
    DType wide = Types.computed(scaled.dtype());
    double low = type == INT8 ? -128 : 0;
    return scaled.to(wide).round().add(zero.to(wide)).clip(low, low + 255).to(INT32).to(type);
  }

  /** Returns x in uint8 over its own range, then the scale and the zero point. */
  static List<NDArray> quantizeByRange(NDArray given) {
    NDArray x = widen(given);
    NDArray none = NDArray.zeros(Shape.of(), x.dtype(), x.device());
    NDArray low = x.size() == 0 ? none : x.min().minimum(0);
    NDArray range = x.size() == 0 ? none : x.max().maximum(0).sub(low);
    NDArray scale = range.div(255).maskedFill(range.eq(0), 1);
    NDArray zero = saturate(low.neg().div(scale), none.to(UINT8));
    return List.of(saturate(x.div(scale), zero), scale.to(given.dtype()), zero);
  }

  /** Returns sums that the graph goes on to cast to its float type. */
  private static NDArray castable(NodeCall c, NDArray sums) {
    if (c.type(FLOAT32) == DType.FLOAT16) {
      throw new CortadoException(
          "its sums would overflow the float16 that the model was converted to; keep a quantized model in float32");
    }
    return sums;
  }

  private static NDArray requantize(NodeCall c, NDArray sums, NDArray first, NDArray second) {
    NDArray factor =
        first.to(FLOAT32).mul(second.to(FLOAT32)).div(c.input(6).to(FLOAT32).reshape());
    return saturate(sums.to(FLOAT32).mul(factor.broadcastTo(sums.shape())), c.input(7).reshape());
  }

  /** Multiplies input 0 by another, given the positions of that one and of the zero points. */
  private static NDArray matmul(NodeCall c, int right, int leftZero, int rightZero) {
    NDArray a = c.input(0);
    NDArray b = c.input(right);
    return IntegerProducts.matmul(
        IntegerProducts.centered(a, c.has(leftZero) ? perRow(c.input(leftZero), a) : null),
        IntegerProducts.centered(b, c.inputOrNull(rightZero)));
  }

  private static NDArray convolve(
      OnnxConvOps.Convolution convolution, NodeCall c, int weight, int inputZero, int weightZero) {
    NDArray w = c.input(weight);
    return IntegerProducts.convolve(
        convolution,
        IntegerProducts.centered(
            c.input(0), c.has(inputZero) ? c.input(inputZero).reshape() : null),
        IntegerProducts.centered(
            w, c.has(weightZero) ? align(c.input(weightZero), w, 0, 0) : null));
  }

  private static NDArray perRow(NDArray parameter, NDArray matrix) {
    return parameter.rank() == 1 ? align(parameter, matrix, -2, 0) : parameter;
  }

  private static BinaryOperator<NDArray> alignment(OnnxAttributes a) {
    int axis = a.axis("axis", 1);
    long block = a.integer("block_size", 0);
    a.require(block >= 0, "block_size", "0 or more");
    return (parameter, x) -> align(parameter, x, axis, block);
  }

  /** Makes a scale or a zero point for a whole array, for an axis or for blocks broadcast to x. */
  static NDArray align(NDArray parameter, NDArray x, int given, long block) {
    if (parameter.size() == 1) {
      return parameter.reshape();
    }
    int axis = x.rank() == 1 ? 0 : Shapes.axis(given, x.shape());
    long size = x.size(axis);
    Shape expected =
        block == 0 ? Shape.of(size) : Shapes.withSize(x.shape(), axis, Math.ceilDiv(size, block));
    OperatorChecks.hasShape(
        "a scale or zero point", parameter, expected, "for an input of shape " + x.shape());
    return block == 0
        ? parameter.reshape(Shapes.line(x.shape(), axis, size))
        : parameter.repeat(axis, Math.min(block, size)).slice(axis, 0, size);
  }

  /** The code 0 stands for no type. */
  private static Optional<DType> optionalType(OnnxAttributes a, String name) {
    return a.integer(name, 0) == 0 ? Optional.empty() : Optional.of(a.dtype(name));
  }
}
