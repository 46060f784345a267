package dev.cortado.io.internal.onnx.load.ops;

import static dev.cortado.DType.FLOAT32;
import static dev.cortado.DType.FLOAT64;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.op.OperatorChecks;
import dev.cortado.io.internal.imported.NodeCall;
import dev.cortado.ops.internal.signal.DftOperator;
import java.util.function.Function;

/** Fourier transforms, windows and the mel filters. */
final class OnnxSignalOps extends OnnxFamily {
  OnnxSignalOps() {
    startFamily("Signals");
    add(
        "DFT",
        17,
        "input #dft_length?",
        a -> {
          int axis = a.axis("axis", 1);
          return dft(a, _ -> axis);
        });
    add(
        "DFT",
        20,
        "input #dft_length? #axis?",
        a -> dft(a, c -> Math.clamp(c.integer(2, -2), -999, 999)));
    add("STFT", 17, "signal #frame_step !window? #frame_length?", OnnxSignalOps::stft);
    add("HannWindow", 17, "#size", a -> window(a, 0.5, 0.5, 0));
    add("HammingWindow", 17, "#size", a -> window(a, 25.0 / 46, 21.0 / 46, 0));
    add("BlackmanWindow", 17, "#size", a -> window(a, 0.42, 0.5, 0.08));
    add(
        "MelWeightMatrix",
        17,
        "#num_mel_bins #dft_length #sample_rate #lower_edge_hertz #upper_edge_hertz",
        OnnxSignalOps::melWeights);
  }

  private static Body dft(OnnxAttributes a, Function<NodeCall, Integer> axisOf) {
    boolean inverse = a.flag("inverse", false);
    boolean oneSided = a.flag("onesided", false);
    return c -> {
      NDArray x = c.input(0);
      int axis = Shapes.axis(axisOf.apply(c), x.shape());
      if (axis == x.rank() - 1) {
        throw new CortadoException(
            "the axis is the last of " + x.shape() + "; expected one before the complex parts");
      }
      long length = c.integer(1, inverse && oneSided ? 2 * (x.size(axis) - 1) : x.size(axis));
      var settings = new DftOperator.Settings(length, inverse, oneSided);
      return DftOperator.DFT.apply(settings, x.moveAxis(axis, -2)).moveAxis(-2, axis);
    };
  }

  private static Body stft(OnnxAttributes a) {
    boolean oneSided = a.flag("onesided", true);
    return c -> {
      // PyTorch leaves out the last axis of a real signal.
      NDArray x = c.input(0).rank() == 2 ? c.input(0).unsqueeze(2) : c.input(0);
      OperatorChecks.hasRank("the signal", x, 3, "(batch, samples, 1 or 2)");
      OperatorChecks.isFloat("the signal", x);
      long length = c.integer(3, c.has(2) ? c.input(2).size() : x.size(1));
      NDArray frames = widen(x).unfold(1, length, c.integer(1)).transpose(2, 3);
      if (c.has(2)) {
        frames = frames.mul(NodeCall.requireShape(2, c.input(2), Shape.of(length)).unsqueeze(1));
      }
      var settings = new DftOperator.Settings(length, false, oneSided);
      return DftOperator.DFT.apply(settings, frames).to(x.dtype());
    };
  }

  /** A sum of cosines, from Harris (1978). */
  private static Body window(OnnxAttributes a, double a0, double a1, double a2) {
    boolean periodic = a.flag("periodic", true);
    DType type = a.dtype("output_datatype", FLOAT32);
    return c -> {
      long size = count(c, 0, "size", 0);
      double step = 2 * Math.PI / Math.max(1, periodic ? size : size - 1);
      NDArray angles = Factories.arange(size, c.device()).to(FLOAT64).mul(step);
      return angles.cos().mul(-a1).add(angles.mul(2).cos().mul(a2)).add(a0).to(c.type(type));
    };
  }

  /**
   * Triangles between whole bins. As in ONNX's tests, the last ends a step below the upper edge.
   */
  private static Body melWeights(OnnxAttributes a) {
    DType type = a.dtype("output_datatype", FLOAT32);
    return c -> {
      long filters = count(c, 0, "num_mel_bins", 0);
      long length = count(c, 1, "dft_length", 1);
      long rate = count(c, 2, "sample_rate", 1);
      double lower = c.number(3);
      double upper = c.number(4);
      long bins = length / 2 + 1;
      if (!(0 <= lower && lower <= upper && Math.floor((length + 1) * upper / rate) <= bins)) {
        throw new CortadoException(
            "the edges are %s and %s Hz; expected them in order, from 0 to half the sample rate of %d"
                .formatted(lower, upper, rate));
      }
      double low = Math.log10(1 + lower / 700);
      double step = (Math.log10(1 + upper / 700) - low) / (filters + 2);
      NDArray mels = Factories.arange(filters + 2, c.device()).to(FLOAT64).mul(step).add(low);
      NDArray edges = mels.rpow(10.0).sub(1.0).mul(700.0).mul(length + 1).div(rate).floor();
      NDArray peaks = edges.slice(0, 1, filters + 1);
      NDArray offsets = Factories.arange(bins, c.device()).unsqueeze(1).sub(peaks);
      NDArray feet =
          NDArray.where(offsets.lt(0), edges.slice(0, 0, filters), edges.slice(0, 2, filters + 2));
      return offsets
          .abs()
          .div(feet.sub(peaks).abs().maximum(1.0))
          .rsub(1.0)
          .relu()
          .to(c.type(type));
    };
  }

  private static long count(NodeCall c, int input, String name, long least) {
    long value = c.integer(input);
    if (value < least || value > Integer.MAX_VALUE) {
      throw new CortadoException(
          "'%s' is %d; expected %d to %d".formatted(name, value, least, Integer.MAX_VALUE));
    }
    return value;
  }
}
