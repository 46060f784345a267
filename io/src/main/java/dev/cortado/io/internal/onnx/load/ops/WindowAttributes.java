package dev.cortado.io.internal.onnx.load.ops;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Padding;
import dev.cortado.internal.op.OperatorChecks;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The attributes that place the windows of a convolution or a pooling. An absent list is empty. */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
record WindowAttributes(
    long[] kernel, long[] strides, long[] dilations, long[] pads, String autoPad) {

  /** The windows along one spatial axis, with the padding before and after it. */
  record Axis(long size, long taps, long stride, long dilation, long before, long after) {
    long span() {
      return Math.multiplyExact(taps - 1, dilation) + 1;
    }

    /** Rounding up never adds a window that starts in the trailing padding. */
    long count(boolean ceil) {
      long room = size + before + after - span();
      long last = ceil ? Math.ceilDiv(room, stride) : Math.floorDiv(room, stride);
      return ceil && last * stride >= size + before ? last : last + 1;
    }

    Axis padded(long newBefore, long newAfter) {
      return new Axis(size, taps, stride, dilation, newBefore, newAfter);
    }
  }

  static WindowAttributes of(OnnxAttributes a) {
    String autoPad = a.choice("auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", "");
    long[] pads = a.sizes("pads", 0);
    boolean explicit = autoPad.equals("NOTSET") || autoPad.isEmpty();
    // Some exporters write the padding that 'auto_pad' gave for their sample input.
    boolean implied = autoPad.startsWith("SAME") || LongStream.of(pads).allMatch(n -> n == 0);
    a.require(explicit || implied, "pads", "zeros, since 'auto_pad' is VALID");
    long[] kernel = a.sizes("kernel_shape", 1);
    a.require(kernel.length <= 3, "kernel_shape", "one to three sizes");
    return new WindowAttributes(
        kernel, a.sizes("strides", 1), a.sizes("dilations", 1), pads, autoPad);
  }

  boolean isSame() {
    return autoPad.startsWith("SAME");
  }

  /** Returns the axes of x (N, C, ...) for a weight (O, I, ...), with the explicit padding. */
  List<Axis> axes(NDArray x, NDArray weight) {
    long[] taps = spatialSizes(weight);
    if (taps.length < 1 || taps.length > 3) {
      throw new CortadoException(
          "the weight has the shape %s; expected one to three spatial axes"
              .formatted(weight.shape()));
    }
    if (kernel.length > 0 && !Arrays.equals(kernel, taps)) {
      throw new CortadoException(
          "'kernel_shape' is %s; expected that of the weight %s"
              .formatted(Arrays.toString(kernel), weight.shape()));
    }
    return axes(x, taps);
  }

  List<Axis> axes(NDArray x, long[] taps) {
    int rank = taps.length;
    OperatorChecks.hasRank("the input", x, rank + 2, "(N, C, ...) with the kernel's axes");
    long[] steps = list("strides", strides, rank, 1);
    long[] gaps = list("dilations", dilations, rank, 1);
    long[] margins = list("pads", pads, 2 * rank, 0);
    return IntStream.range(0, rank)
        .mapToObj(
            i -> new Axis(x.size(i + 2), taps[i], steps[i], gaps[i], margins[i], margins[rank + i]))
        .toList();
  }

  /** Replaces the padding by that which 'auto_pad' asks for. */
  Axis autoPadded(Axis axis) {
    long reach = (Math.ceilDiv(axis.size, axis.stride) - 1) * axis.stride + axis.span();
    return isSame() ? share(axis, Math.max(0, reach - axis.size)) : axis;
  }

  /** Shares padding between the ends of an axis. */
  Axis share(Axis axis, long total) {
    long before = autoPad.equals("SAME_UPPER") ? total / 2 : total - total / 2;
    return axis.padded(before, total - before);
  }

  static long[] spatialSizes(NDArray x) {
    return Arrays.stream(x.shape().toArray()).skip(2).toArray();
  }

  /** Returns a list that must have this length, or be absent. */
  static long[] list(String name, long[] values, int length, long fallback) {
    if (values.length != 0 && values.length != length) {
      throw new CortadoException(
          "'%s' has %d values; expected %d".formatted(name, values.length, length));
    }
    return values.length > 0 ? values : LongStream.generate(() -> fallback).limit(length).toArray();
  }

  static long[] each(List<Axis> axes, ToLongFunction<Axis> value) {
    return axes.stream().mapToLong(value).toArray();
  }

  /** Returns the padding of the axes of an array (N, C, ...), where a negative amount crops. */
  static Padding padding(List<Axis> axes) {
    Padding padding = Padding.of(0, 0, 0);
    for (int i = 0; i < axes.size(); i++) {
      padding = padding.and(i + 2, axes.get(i).before, axes.get(i).after);
    }
    return padding;
  }
}
