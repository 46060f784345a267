package dev.cortado.io.internal.onnx.load.ops;

import static dev.cortado.DType.FLOAT32;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.kernel.CellType;
import dev.cortado.io.internal.imported.NodeCall;
import dev.cortado.ops.Activations;
import dev.cortado.ops.Functional;
import dev.cortado.ops.Norms;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** The operators of the domain com.microsoft that ONNX Runtime's quantizer writes. */
final class OnnxRuntimeOps extends OnnxFamily {
  private static final String DOMAIN = "com.microsoft.";
  private static final String OPERANDS = "a !a_scale a_zero? b !b_scale b_zero?";

  OnnxRuntimeOps() {
    startFamily("Written by ONNX Runtime's quantizer");
    quantizedBinary("QLinearAdd", NDArray::add);
    quantizedBinary("QLinearMul", NDArray::mul);
    quantizedUnary("QLinearSigmoid", _ -> NDArray::sigmoid);
    quantizedUnary(
        "QLinearLeakyRelu",
        a -> {
          double slope = a.number("alpha", 0.01f);
          return x -> Activations.leakyRelu(x, slope);
        });
    quantizedUnary(
        "QLinearSoftmax",
        a -> OnnxSoftmaxOps.alongAxis(a, a.integer("opset") < 13, -1, Functional::softmax));
    quantizedUnary("QLinearAveragePool", a -> inLayout(a, OnnxPoolOps.average(a)));
    quantizedUnary("QLinearGlobalAveragePool", a -> inLayout(a, OnnxPoolOps::globalAverage));
    add(DOMAIN + "QLinearConcat", 1, "!y_scale y_zero !inputs...", OnnxRuntimeOps::concat);
    add(DOMAIN + "QGemm", 1, OPERANDS + " bias? !y_scale? y_zero?", OnnxRuntimeOps::gemm);
    addMulti(
        DOMAIN + "DynamicQuantizeLSTM",
        1,
        "x w r bias? lengths? !hidden? !cell? peepholes? !w_scale w_zero !r_scale r_zero",
        3,
        OnnxRuntimeOps::lstm);
    add(
        DOMAIN + "FastGelu",
        1,
        "x bias?",
        _ -> c -> Activations.geluTanh(c.has(1) ? c.input(0).add(c.input(1)) : c.input(0)));
    add(DOMAIN + "FusedMatMul", 1, "a b", OnnxRuntimeOps::matmul);
    addMulti(
        DOMAIN + "SkipLayerNormalization",
        1,
        "x skip scale shift? bias?",
        4,
        OnnxRuntimeOps::skipNorm);
  }

  private void quantizedUnary(
      String name, Function<OnnxAttributes, UnaryOperator<NDArray>> translator) {
    add(
        DOMAIN + name,
        1,
        "x !x_scale x_zero? !y_scale y_zero?",
        translator.andThen(f -> c -> quantize(f.apply(real(c, 0)), c, 3)));
  }

  private void quantizedBinary(String name, BinaryOperator<NDArray> f) {
    add(
        DOMAIN + name,
        1,
        OPERANDS + " !y_scale y_zero?",
        _ -> c -> quantize(f.apply(real(c, 0), real(c, 3)), c, 6));
  }

  /** Dequantizes an input by the two that follow it. */
  private static NDArray real(NodeCall c, int index) {
    NDArray zero = c.has(index + 2) ? c.input(index + 2).reshape() : null;
    return OnnxQuantizedOps.dequantize(c.input(index), c.input(index + 1).reshape(), zero);
  }

  /** Without a zero point after the scale, the result has the first input's type. */
  private static NDArray quantize(NDArray y, NodeCall c, int scale) {
    NDArray zero =
        c.has(scale + 1)
            ? c.input(scale + 1).reshape()
            : NDArray.zeros(Shape.of(), c.input(0).dtype(), c.device());
    return OnnxQuantizedOps.saturate(y.div(c.input(scale).reshape()), zero);
  }

  private static UnaryOperator<NDArray> inLayout(OnnxAttributes a, UnaryOperator<NDArray> pool) {
    return a.flag("channels_last", false)
        ? x -> pool.apply(x.moveAxis(-1, 1)).moveAxis(1, -1)
        : pool;
  }

  private static Body concat(OnnxAttributes a) {
    int axis = a.axis("axis");
    if (a.inputCount() % 3 != 2) {
      throw new CortadoException("an input lacks its scale or its zero point");
    }
    return c -> {
      var parts = IntStream.range(0, c.count() / 3).mapToObj(i -> real(c, 2 + 3 * i)).toList();
      return quantize(NDArray.concat(parts, axis), c, 0);
    };
  }

  private static Body gemm(OnnxAttributes a) {
    UnaryOperator<NDArray> left = transposed(a, "transA");
    UnaryOperator<NDArray> right = transposed(a, "transB");
    double alpha = a.number("alpha", 1);
    return c -> {
      NDArray sums =
          IntegerProducts.matmul(
              IntegerProducts.centered(
                  left.apply(c.input(0)), c.has(2) ? c.input(2).reshape() : null),
              IntegerProducts.centered(right.apply(c.input(3)), c.inputOrNull(5)));
      sums = c.has(6) ? sums.add(c.input(6).broadcastTo(sums.shape())) : sums;
      NDArray scale = c.input(1).to(FLOAT32).mul(alpha).mul(c.input(4).to(FLOAT32));
      return c.has(7)
          ? OnnxQuantizedOps.saturate(sums.to(FLOAT32).mul(scale.div(c.input(7))), c.input(8))
          : sums.to(FLOAT32).mul(scale).to(c.type(FLOAT32));
    };
  }

  /**
   * The weights are (D, I, 4 H). The input is quantized once, and the hidden state at each step.
   */
  private static MultiBody lstm(OnnxAttributes a) {
    var layer = OnnxRecurrentOps.Layer.of(a, CellType.LSTM);
    return c -> {
      List<NDArray> scales = List.of(c.input(8), c.input(10));
      return layer.run(
          c,
          IntegerProducts.centered(c.input(1), byDirection(c.input(9))).transpose(1, 2),
          IntegerProducts.centered(c.input(2), byDirection(c.input(11))).transpose(1, 2),
          (x, weight, direction, index) -> {
            List<NDArray> q = OnnxQuantizedOps.quantizeByRange(x.to(FLOAT32));
            NDArray left = IntegerProducts.centered(q.get(0), q.get(2));
            NDArray sums = IntegerProducts.matmul(left, weight.transpose()).to(FLOAT32);
            return sums.mul(scales.get(index).get(direction).mul(q.get(1))).to(x.dtype());
          });
    };
  }

  private static NDArray byDirection(NDArray zero) {
    return zero.reshape(zero.size(0), 1, -1);
  }

  private static Body matmul(OnnxAttributes a) {
    UnaryOperator<NDArray> left = transposed(a, "transA");
    UnaryOperator<NDArray> right = transposed(a, "transB");
    a.require(!a.flag("transBatchA", false), "transBatchA", "0");
    a.require(!a.flag("transBatchB", false), "transBatchB", "0");
    double alpha = a.number("alpha", 1);
    return c -> left.apply(c.input(0)).matmul(right.apply(c.input(1))).mul(alpha);
  }

  private static UnaryOperator<NDArray> transposed(OnnxAttributes a, String name) {
    boolean swaps = a.flag(name, false);
    return x -> swaps && x.rank() > 1 ? x.transpose(-2, -1) : x;
  }

  private static MultiBody skipNorm(OnnxAttributes a) {
    double epsilon = a.number("epsilon", 1e-12f);
    if (a.hasOutput(1) || a.hasOutput(2)) {
      throw new CortadoException("its outputs 'mean' and 'inv_std_var' are not supported");
    }
    return c -> {
      NDArray sum = c.input(0).add(c.input(1));
      sum = c.has(4) ? sum.add(c.input(4)) : sum;
      NDArray y =
          Norms.layerNorm(sum, Shape.of(sum.size(-1)), c.input(2), c.inputOrNull(3), epsilon);
      return List.of(y, y, y, sum);
    };
  }
}
