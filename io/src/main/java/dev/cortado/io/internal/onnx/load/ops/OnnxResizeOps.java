package dev.cortado.io.internal.onnx.load.ops;

import static dev.cortado.DType.BOOL;
import static dev.cortado.DType.FLOAT32;
import static dev.cortado.DType.FLOAT64;
import static dev.cortado.DType.INT64;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.io.internal.imported.NodeCall;
import dev.cortado.ops.internal.sampling.Taps;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Resize and Upsample, one axis at a time. Positions are float32, as in ONNX Runtime. */
final class OnnxResizeOps extends OnnxFamily {
  /** Up to here, float32 holds every integer. */
  private static final long EXACT_IN_FLOAT32 = 1 << 24;

  private static final String CROP = "tf_crop_and_resize";

  /** The default comes first. Converted files keep a kind that their own version has dropped. */
  private static final String[] COORDINATES = {
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "tf_half_pixel_for_nn",
    "align_corners",
    "asymmetric",
    CROP
  };

  /** An axis whose size changes, and the part of it from start to end, as fractions. */
  private record Axis(int index, long before, long after, double scale, double start, double end) {}

  /** The attributes. Before version 11, {@code rounding} is empty. */
  private record Method(
      int version,
      String mode,
      String coordinates,
      String rounding,
      double cubicA,
      boolean excludeOutside,
      boolean antialias,
      double extrapolation) {}

  OnnxResizeOps() {
    startFamily("Resizing");
    add(
        "Upsample",
        1,
        "X",
        a -> {
          double[] scales = {1, 1, a.number("height_scale"), a.number("width_scale")};
          return older(a, "bilinear", _ -> scales);
        });
    add(
        "Upsample",
        7,
        "X",
        a -> {
          double[] scales = a.get("scales", double[].class);
          return older(a, "linear", _ -> scales);
        });
    add("Upsample", 9, "X #scales", a -> older(a, "linear", c -> c.doubles(1)));
    add("Resize", 10, "X #scales", a -> older(a, "linear", c -> c.doubles(1)));
    add("Resize", 11, "X #roi? #scales? #sizes?", OnnxResizeOps::resize);
  }

  private static Body older(OnnxAttributes a, String linear, Function<NodeCall, double[]> scales) {
    String mode = a.choice("mode", "nearest", linear).replace("bilinear", "linear");
    Method method = new Method(a.version(), mode, "asymmetric", "", 0, false, false, 0);
    return c -> {
      NDArray x = c.input(0);
      int[] all = IntStream.range(0, x.rank()).toArray();
      return apply(x, method, axes(x, all, scales.apply(c), new long[0], new double[0], "stretch"));
    };
  }

  private static Body resize(OnnxAttributes a) {

    boolean newer = a.version() >= 18;
    Method method =
        new Method(
            a.version(),
            a.choice("mode", "nearest", "linear", "cubic"),
            a.choice("coordinate_transformation_mode", COORDINATES),
            a.choice("nearest_mode", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
            a.number("cubic_coeff_a", -0.75),
            a.flag("exclude_outside", false),
            newer && a.flag("antialias", false),
            a.number("extrapolation_value", 0));
    int[] listed = newer ? a.axes("axes") : new int[0];
    String policy =
        newer
            ? a.choice("keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller")
            : "stretch";
    return c -> {
      NDArray x = c.input(0);
      double[] roi = method.coordinates.equals(CROP) && c.has(1) ? c.doubles(1) : new double[0];
      double[] scales = c.has(2) ? c.doubles(2) : new double[0];
      long[] sizes = c.has(3) ? c.longs(3) : new long[0];
      return apply(
          x, method, axes(x, OnnxImageOps.axesOrAll(listed, x), scales, sizes, roi, policy));
    };
  }

  private static List<Axis> axes(
      NDArray x, int[] axes, double[] scales, long[] sizes, double[] roi, String policy) {
    int count = axes.length;
    if (Math.min(scales.length, sizes.length) > 0 || scales.length + sizes.length != count) {
      throw new CortadoException(
          "it has %d scales and %d sizes; expected %d of one kind, for the input %s"
              .formatted(scales.length, sizes.length, count, x.shape()));
    } else if (roi.length != 0 && roi.length != 2 * count) {
      throw new CortadoException(
          "'roi' has %d values; expected %d".formatted(roi.length, 2 * count));
    }
    var ratios =
        IntStream.range(0, sizes.length)
            .mapToDouble(i -> (double) sizes[i] / x.size(axes[i]))
            .summaryStatistics();
    double common = policy.equals("not_larger") ? ratios.getMin() : ratios.getMax();
    List<Axis> result = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      long before = x.size(axes[i]);
      double scale;
      double after;
      if (sizes.length == 0) {
        scale = scales[i];
        // The product is rounded to float32, so that 5 * 1.4 is 7.
        after =
            Math.floor(
                before * scale <= EXACT_IN_FLOAT32 ? (float) (before * scale) : before * scale);
      } else if (policy.equals("stretch")) {
        after = (double) sizes[i];
        scale = after == before ? 1 : after / before;
      } else {
        scale = common;
        after = Math.floor(common * before + 0.5);
      }
      boolean isTooSmall = scale < 0 || (scale == 0 && sizes.length == 0);
      if (isTooSmall || !Double.isFinite(scale) || after > Integer.MAX_VALUE) {
        throw new CortadoException(
            "axis %d of %s gets the scale %s; expected one above 0, and a size up to %d"
                .formatted(axes[i], x.shape(), scale, Integer.MAX_VALUE));
      }
      double start = roi.length == 0 ? 0 : roi[i];
      double end = roi.length == 0 ? 1 : roi[count + i];
      if (scale != 1 || start != 0 || end != 1) {
        result.add(new Axis(axes[i], before, (long) after, scale, start, end));
      }
    }
    // Shrinking comes first. Inner axes need a transposed copy, so they go when the array is least.
    result.sort(
        Comparator.comparingInt(
            axis -> axis.scale < 1 ? axis.index - x.rank() : x.rank() - axis.index));
    return result;
  }

  private static NDArray apply(NDArray x, Method method, List<Axis> axes) {
    boolean crops = method.coordinates.equals(CROP);
    Shape shape = x.shape();
    for (Axis axis : axes) {
      shape = Shapes.withSize(shape, axis.index, axis.after);
    }
    if (shape.size() == 0) {
      return x.flatten().slice(0, 0, 0).reshape(shape);
    } else if (shape.equals(x.shape()) && !crops) {
      // ONNX Runtime and PyTorch both leave such an input alone, whatever its scales.
      return x;
    }
    boolean nearest = method.mode.equals("nearest");
    DType wide = x.dtype().isFloat() ? Types.computed(x.dtype()) : FLOAT64;
    // With many channels last, every look-up moves whole rows, and the result suits a convolution.
    int channels = x.rank() > 1 && x.size(1) >= Taps.SHORT_ROW ? 1 : x.rank() - 1;
    NDArray y = (nearest ? x : x.to(wide)).moveAxis(channels, -1);
    NDArray outside = Factories.scalar(0, BOOL, x.device());
    for (Axis axis : axes) {
      int place =
          axis.index == channels ? x.rank() - 1 : axis.index - (axis.index > channels ? 1 : 0);
      boolean isLong = Math.max(axis.before, axis.after) > EXACT_IN_FLOAT32;
      DType type = isLong || x.dtype().equals(FLOAT64) ? FLOAT64 : FLOAT32;
      NDArray positions =
          positions(method, axis, Factories.arange(axis.after, x.device()).to(type));
      y =
          nearest
              ? y.take(place, rounded(method, axis, positions).to(INT64).clip(0, axis.before - 1))
              : taps(method, axis, positions.to(wide)).resample(y, place);
      if (crops) {
        NDArray beyond = positions.lt(0).or(positions.gt(axis.before - 1));
        outside = outside.or(beyond.reshape(Shapes.line(y.shape(), place, axis.after)));
      }
    }
    if (!nearest && !x.dtype().isFloat()) {
      // ONNX Runtime truncates a linear result. The nudge keeps a flat area at its level.
      boolean truncates = method.mode.equals("linear") && !method.antialias;
      double range = Math.pow(2, 8 * x.dtype().bytes());
      double least = x.dtype().equals(DType.UINT8) ? 0 : -range / 2;
      y = y.add(y.sign().mul(truncates ? 1e-9 : 0.5)).clip(least, least + range - 1);
    }
    y = y.to(x.dtype());
    if (crops) {
      y =
          NDArray.where(
              outside,
              Factories.scalar(method.extrapolation, FLOAT64, x.device()).to(x.dtype()),
              y);
    }
    return y.moveAxis(-1, channels);
  }

  /** Maps the indices of the result to positions in the input. */
  private static NDArray positions(Method method, Axis axis, NDArray i) {
    long last = axis.before - 1;
    double fractional = axis.scale * axis.before;
    boolean single = axis.after == 1;
    if (method.version >= 19
        && method.coordinates.equals("align_corners")
        && Math.abs(fractional - axis.after) > 1e-6 * fractional) {
      // Version 19 brought the fractional size in. Its tests divide by that, and runtimes do not.
      throw new CortadoException(
          "align_corners with the fractional size %.3f has two meanings from opset 19; expected a whole size (export with sizes, or with opset 18)"
              .formatted(fractional));
    }
    return switch (method.coordinates) {
      case "asymmetric" -> i.div(axis.scale);
      case "tf_half_pixel_for_nn" -> i.add(0.5).div(axis.scale);
      case "align_corners" -> i.mul(last).div(Math.max(1, axis.after - 1));
      case "half_pixel_symmetric" ->
          i.add(0.5)
              .div(axis.scale)
              .add(axis.before / 2.0 * (1 - (float) (axis.after / fractional)))
              .sub(0.5);
      case CROP ->
          single
              ? i.add(0.5 * (axis.start + axis.end) * last)
              : i.mul(axis.end - axis.start).mul(last).div(axis.after - 1).add(axis.start * last);
      default ->
          single && method.coordinates.equals("pytorch_half_pixel")
              ? i
              : i.add(0.5).div(axis.scale).sub(0.5);
    };
  }

  private static NDArray rounded(Method method, Axis axis, NDArray positions) {
    return switch (method.rounding) {
      case "round_prefer_floor" -> positions.to(FLOAT64).sub(0.5).ceil();
      case "round_prefer_ceil" -> positions.to(FLOAT64).add(0.5).floor();
      case "floor" -> positions.floor();
      case "ceil" -> positions.ceil();
      default -> axis.scale < 1 ? positions.ceil() : positions.floor();
    };
  }

  private static Taps taps(Method method, Axis axis, NDArray positions) {
    boolean cubic = method.mode.equals("cubic");
    double shrink = method.antialias ? Math.min(1, axis.scale) : 1;
    Taps taps =
        Taps.filtered(
            positions,
            (long) Math.ceil((cubic ? 2 : 1) / shrink),
            d ->
                cubic
                    ? Taps.cubicWeights(d.mul(shrink), method.cubicA)
                    : d.mul(shrink).rsub(1.0).relu());
    taps = method.excludeOutside ? taps.inside(axis.before) : taps.clamped(axis.before);
    return method.excludeOutside || shrink < 1 ? taps.normalized() : taps;
  }
}
