package dev.cortado.io.internal.onnx.load.ops;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.internal.op.OperatorChecks;
import dev.cortado.ops.Functional;
import dev.cortado.ops.Linalg;
import dev.cortado.ops.internal.quantized.QuantizedWeight;

/** Matrix products, and the determinant. */
final class OnnxProductOps extends OnnxFamily {
  OnnxProductOps() {
    startFamily("Products");
    // A quantized weight is always (outputs, inputs).
    binary(
        "MatMul",
        1,
        (a, b) -> QuantizedWeight.of(b) == null ? a.matmul(b) : Functional.linear(a, b));
    add("Gemm", 1, "A B C?", OnnxProductOps::gemm);
    add("Einsum", 12, "inputs...", a -> einsum(a.get("equation", String.class)));
    unary("Det", 11, Linalg::det);
  }

  private static Body gemm(OnnxAttributes attributes) {
    if (attributes.version() < 7) {
      // It only permits shapes of C that would otherwise be errors.
      attributes.ignore("broadcast");
    }
    boolean transposeA = attributes.flag("transA", false);
    boolean transposeB = attributes.flag("transB", false);
    double alpha = attributes.number("alpha", 1);
    double beta = attributes.number("beta", 1);
    return c -> {
      OperatorChecks.hasRank("A", c.input(0), 2, "a matrix");
      OperatorChecks.hasRank("B", c.input(1), 2, "a matrix");
      NDArray a = transposeA ? c.input(0).transpose() : c.input(0);
      NDArray weight =
          transposeB || QuantizedWeight.of(c.input(1)) != null
              ? c.input(1)
              : c.input(1).transpose();
      NDArray addend = c.has(2) && beta != 0 ? scaled(c.input(2), beta) : null;
      boolean real = a.dtype().isFloat();
      long outputs = weight.size(0);
      if (real && alpha == 1 && addend != null && isRow(addend, outputs)) {
        return Functional.linear(a, weight, addend.rank() == 1 ? addend : addend.reshape(outputs));
      }
      NDArray y = scaled(real ? Functional.linear(a, weight) : a.matmul(weight.transpose()), alpha);
      y = addend == null ? y : y.add(addend.broadcastTo(y.shape()));
      return real ? y : y.to(a.dtype());
    };
  }

  private static boolean isRow(NDArray x, long length) {
    return x.rank() > 0 && x.size() == length && x.size(-1) == length;
  }

  private static NDArray scaled(NDArray x, double factor) {
    return factor == 1 ? x : (x.dtype().isFloat() ? x : x.to(DType.FLOAT64)).mul(factor);
  }

  private static Body einsum(String equation) {
    return c -> NDArray.einsum(equation, c.inputs().toArray(new NDArray[0]));
  }
}
