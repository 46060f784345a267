package dev.cortado.io.internal.onnx.load.ops;

import static dev.cortado.io.internal.onnx.load.ops.WindowAttributes.each;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.io.internal.onnx.load.ops.WindowAttributes.Axis;
import dev.cortado.ops.Convolutions;
import dev.cortado.ops.Convolutions.Options;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Convolution and its transpose. */
final class OnnxConvOps extends OnnxFamily {
  interface Convolution {
    NDArray apply(NDArray x, NDArray weight, @Nullable NDArray bias);
  }

  OnnxConvOps() {
    startFamily("Convolution");
    add("Conv", 1, "x weight bias?", a -> body(convolution(a)));
    add("ConvTranspose", 1, "x weight bias?", a -> body(transposed(a)));
  }

  private static Body body(Convolution convolution) {
    return c -> convolution.apply(c.input(0), c.input(1), c.inputOrNull(2));
  }

  static Convolution convolution(OnnxAttributes a) {
    WindowAttributes windows = WindowAttributes.of(a);
    int groups = a.size("group", 1);
    return (x, weight, bias) -> {
      List<Axis> axes = windows.axes(x, weight).stream().map(windows::autoPadded).toList();
      Options options = options(axes, groups).padding(each(axes, Axis::before));
      // Trailing padding matters only through the number of windows, so that a copy is seldom due.
      if (axes.stream()
          .allMatch(
              axis ->
                  axis.padded(axis.before(), axis.before()).count(false) == axis.count(false))) {
        return Convolutions.conv(x, weight, bias, options);
      }
      NDArray padded = x.pad(WindowAttributes.padding(axes));
      return Convolutions.conv(padded, weight, bias, options.padding(0));
    };
  }

  private static Convolution transposed(OnnxAttributes a) {
    WindowAttributes windows = WindowAttributes.of(a);
    int groups = a.size("group", 1);
    long[] outputPadding = a.sizes("output_padding", 0);
    long[] outputShape = a.sizes("output_shape", 1);
    return (x, weight, bias) -> {
      List<Axis> axes = cropped(windows, windows.axes(x, weight), outputPadding, outputShape);
      Options options = options(axes, groups);
      if (axes.stream()
          .allMatch(
              axis ->
                  axis.before() >= axis.after() && axis.before() - axis.after() < axis.stride())) {
        long[] excess = each(axes, axis -> axis.before() - axis.after());
        options = options.padding(each(axes, Axis::before)).outputPadding(excess);
        return Convolutions.convTranspose(x, weight, bias, options);
      }
      List<Axis> crop = axes.stream().map(e -> e.padded(-e.before(), -e.after())).toList();
      NDArray y =
          Convolutions.convTranspose(x, weight, null, options).pad(WindowAttributes.padding(crop));
      return bias == null ? y : y.add(perChannel(bias, y).to(y.dtype()));
    };
  }

  /** Returns what to cut from each end of a whole transposed convolution; less than 0 adds. */
  private static List<Axis> cropped(
      WindowAttributes windows, List<Axis> axes, long[] outputPadding, long[] outputShape) {
    int rank = axes.size();
    long[] extra = WindowAttributes.list("output_padding", outputPadding, rank, 0);
    // Older exporters include the batch and the channels.
    int first = outputShape.length == rank + 2 ? 2 : 0;
    long[] spatial = Arrays.copyOfRange(outputShape, first, outputShape.length);
    long[] wanted = WindowAttributes.list("output_shape", spatial, rank, 0);
    List<Axis> cropped = new ArrayList<>();
    for (int i = 0; i < rank; i++) {
      Axis axis = axes.get(i);
      long whole = (axis.size() - 1) * axis.stride() + axis.span() + extra[i];
      if (wanted[i] > 0) {
        long total = whole - wanted[i];
        axis = total < 0 ? axis.padded(0, total) : windows.share(axis, total);
      } else if (windows.isSame()) {
        axis = windows.share(axis, Math.max(0, whole - axis.size() * axis.stride()));
      }
      if (axis.before() + axis.after() >= whole) {
        throw new CortadoException("'pads' leave no output along axis " + (i + 2));
      }
      cropped.add(axis.padded(axis.before(), axis.after() - extra[i]));
    }
    return cropped;
  }

  private static Options options(List<Axis> axes, int groups) {
    return Options.defaults()
        .stride(each(axes, Axis::stride))
        .dilation(each(axes, Axis::dilation))
        .groups(groups);
  }

  /** Aligns a vector with the channels of x (N, C, ...). */
  static NDArray perChannel(NDArray vector, NDArray x) {
    return vector.reshape(Shapes.line(x.shape(), 1, x.size(1)));
  }
}
