package dev.cortado.io.internal.onnx.load.ops;

import static dev.cortado.DType.FLOAT32;
import static dev.cortado.DType.FLOAT64;
import static dev.cortado.DType.INT32;
import static dev.cortado.DType.INT64;
import static dev.cortado.DType.INT8;
import static dev.cortado.DType.UINT8;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.ops.Autocast;
import org.jspecify.annotations.Nullable;

/** Exact products of 8-bit integers, on the float kernels. Sums wrap around in int32. */
final class IntegerProducts {
  /** This many products of at most 255 * 255 add up to less than 2^24, which float32 holds. */
  private static final int EXACT_DEPTH = 256;

  private IntegerProducts() {}

  /** Returns 8-bit integers less their zero point, in float32. */
  static NDArray centered(NDArray x, @Nullable NDArray zero) {
    if (x.dtype() != UINT8 && x.dtype() != INT8) {
      throw new CortadoException("a quantized input is " + x.dtype() + "; expected int8 or uint8");
    }
    return zero == null ? x.to(FLOAT32) : x.sub(zero.to(FLOAT32).broadcastTo(x.shape()));
  }

  /** Returns the int32 product of two {@link #centered} arrays. */
  static NDArray matmul(NDArray a, NDArray b) {
    int axis = b.rank() == 1 ? 0 : -2;
    long depth = a.size(-1);
    try (var _ = Autocast.off()) {
      if (depth <= EXACT_DEPTH || depth != b.size(axis)) {
        return a.matmul(b).to(INT32);
      }
      NDArray sum = a.slice(-1, 0, EXACT_DEPTH).matmul(b.slice(axis, 0, EXACT_DEPTH)).to(INT32);
      for (long start = EXACT_DEPTH; start < depth; start += EXACT_DEPTH) {
        try (var _ = Scope.open()) {
          long end = start + EXACT_DEPTH;
          sum.addInPlace(a.slice(-1, start, end).matmul(b.slice(axis, start, end)).to(INT32));
        }
      }
      return sum;
    }
  }

  /** Returns the int32 convolution of two {@link #centered} arrays. */
  static NDArray convolve(OnnxConvOps.Convolution convolution, NDArray x, NDArray weight) {
    long taps = Shapes.part(weight.shape(), 2, weight.rank()).size();
    boolean oneGroup = weight.size(1) == x.size(1);
    try (var _ = Autocast.off()) {
      if (taps == 1 && oneGroup && x.size(1) > 0) {
        NDArray sum = part(convolution, x, weight, 0);
        for (long start = EXACT_DEPTH; start < x.size(1); start += EXACT_DEPTH) {
          try (var _ = Scope.open()) {
            sum.addInPlace(part(convolution, x, weight, start));
          }
        }
        return sum;
      }
      // Other windows may go through Winograd's or Fourier's transform, whose float32 errors would
      // not round away. Depthwise ones do not.
      boolean depthwise = !oneGroup && weight.size(1) == 1 && taps <= EXACT_DEPTH;
      return depthwise
          ? convolution.apply(x, weight, null).round().to(INT32)
          : convolution.apply(x.to(FLOAT64), weight.to(FLOAT64), null).round().to(INT64).to(INT32);
    }
  }

  private static NDArray part(
      OnnxConvOps.Convolution convolution, NDArray x, NDArray weight, long start) {
    long end = start + EXACT_DEPTH;
    return convolution
        .apply(x.slice(1, start, end), weight.slice(1, start, end), null)
        .round()
        .to(INT32);
  }
}
