package dev.cortado.io.internal.onnx.load.ops;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Padding;
import dev.cortado.internal.array.RangeFactories;
import dev.cortado.io.internal.imported.NodeCall;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Padding, in which a negative amount crops before the rest is added. */
final class OnnxPadOps extends OnnxFamily {
  private static final long MAX_MARGIN = 1L << 58;

  OnnxPadOps() {
    startFamily("Slices and joins");
    add("Pad", 2, "data", OnnxPadOps::byAttributes);
    add("Pad", 11, "data #pads !constant_value?", OnnxPadOps::byInputs);
    add("Pad", 18, "data #pads !constant_value? #axes?", OnnxPadOps::byInputs);
  }

  private record Margin(int axis, long before, long after) {}

  private static String mode(OnnxAttributes a) {
    return a.choice("mode", "constant", "reflect", "edge", "wrap");
  }

  private static Body byAttributes(OnnxAttributes a) {
    String mode = mode(a);
    long[] pads = a.get("pads", long[].class);
    double value = a.number("value", 0);
    return c ->
        pad(
            c.input(0),
            margins(c, pads),
            mode,
            padding -> padding.constant(fitted(value, c.input(0).dtype())));
  }

  private static Body byInputs(OnnxAttributes a) {
    String mode = mode(a);
    return c -> {
      NDArray x = c.input(0);
      List<Margin> margins = margins(c, c.longs(1));
      if (!c.has(2) || !mode.equals("constant")) {
        return pad(x, margins, mode, padding -> padding);
      } else if (c.isOnHost(2)) {
        boolean real = x.dtype().isFloat();
        return pad(
            x,
            margins,
            mode,
            p -> real ? p.constant(fitted(c.number(2), x.dtype())) : p.constant(c.integer(2)));
      }
      NDArray inside = pad(NDArray.ones(x.shape(), DType.BOOL, c.device()), margins, mode, p -> p);
      return NDArray.where(inside, pad(x, margins, mode, p -> p), c.input(2).reshape());
    };
  }

  private static List<Margin> margins(NodeCall c, long[] pads) {
    int[] axes = c.has(3) ? c.ints(3) : IntStream.range(0, c.input(0).rank()).toArray();
    if (pads.length != 2 * axes.length) {
      throw new CortadoException(
          "got %d pads for %d axes; expected two for each".formatted(pads.length, axes.length));
    }
    return IntStream.range(0, axes.length)
        .mapToObj(i -> new Margin(axes[i], pads[i], pads[axes.length + i]))
        .filter(margin -> margin.before != 0 || margin.after != 0)
        .toList();
  }

  private static NDArray pad(
      NDArray x, List<Margin> margins, String mode, UnaryOperator<Padding> fill) {
    if (!mode.equals("constant")) {
      NDArray y = x;
      for (Margin m : margins) {
        if (m.before < 0 || m.after < 0) {
          y = y.pad(m.axis, Math.min(m.before, 0), Math.min(m.after, 0));
        }
        y = repeat(y, m.axis, Math.max(m.before, 0), Math.max(m.after, 0), mode);
      }
      return y;
    }
    Padding padding = null;
    for (Margin m : margins) {
      padding =
          padding == null
              ? Padding.of(m.axis, m.before, m.after)
              : padding.and(m.axis, m.before, m.after);
    }
    return padding == null ? x : x.pad(fill.apply(padding));
  }

  /** As in NumPy, a margin that is longer than the axis goes on reflecting or wrapping. */
  private static NDArray repeat(NDArray x, int axis, long before, long after, String mode) {
    long size = x.size(axis);
    Padding padding = Padding.of(axis, before, after);
    boolean wrap = mode.equals("wrap");
    if (before == 0 && after == 0) {
      return x;
    } else if (mode.equals("edge") || size <= 1) {
      return x.pad(padding.replicate());
    } else if (Math.max(before, after) < size) {
      return x.pad(wrap ? padding.circular() : padding.reflect());
    }
    if (Math.max(before, after) > MAX_MARGIN) {
      throw new CortadoException("a pad is " + Math.max(before, after) + "; expected 2^58 at most");
    }
    NDArray positions = RangeFactories.arange(-before, size + after, 1, x.device());
    long last = size - 1;
    return x.take(
        axis,
        wrap
            ? positions.remainder(size)
            : positions.remainder(2 * last).sub(last).abs().rsub(last));
  }
}
