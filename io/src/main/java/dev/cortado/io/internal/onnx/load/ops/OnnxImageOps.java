package dev.cortado.io.internal.onnx.load.ops;

import static dev.cortado.DType.BOOL;
import static dev.cortado.DType.FLOAT64;
import static dev.cortado.DType.INT64;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.op.OperatorChecks;
import dev.cortado.internal.operators.IndexOperators;
import dev.cortado.io.internal.imported.NodeCall;
import dev.cortado.io.internal.imported.PixelBlocks;
import dev.cortado.io.internal.onnx.load.ops.WindowAttributes.Axis;
import dev.cortado.ops.Convolutions;
import dev.cortado.ops.Grids;
import dev.cortado.ops.internal.sampling.Taps;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Operators that warp images, or move their pixels. */
final class OnnxImageOps extends OnnxFamily {
  OnnxImageOps() {
    startFamily("Images");
    add("GridSample", 16, "X grid", a -> gridSample(a, "bilinear", "bicubic"));
    add("GridSample", 20, "X grid", a -> gridSample(a, "linear", "cubic"));
    add(
        "AffineGrid",
        20,
        "theta #size",
        a -> {
          boolean alignCorners = a.flag("align_corners", false);
          return c -> Grids.affineGrid(c.input(0), Shape.of(c.longs(1)), alignCorners);
        });
    add("DeformConv", 19, "X W offset B? mask?", OnnxImageOps::deformConv);
    add("Col2Im", 18, "input #image_shape #block_shape", OnnxImageOps::col2Im);
    add("CenterCropPad", 18, "input_data #shape", OnnxImageOps::centerCropPad);
    add(
        "DepthToSpace",
        1,
        "input",
        a -> {
          int block = a.size("blocksize");
          boolean channelsFirst = a.version() >= 11 && a.choice("mode", "DCR", "CRD").equals("CRD");
          return c -> PixelBlocks.depthToSpace(c.input(0), block, channelsFirst);
        });
    add(
        "SpaceToDepth",
        1,
        "input",
        a -> {
          int block = a.size("blocksize");
          return c -> PixelBlocks.spaceToDepth(c.input(0), block);
        });
  }

  /** Returns distinct axes that are not negative: those listed, or else all. */
  static int[] axesOrAll(int[] listed, NDArray x) {
    int[] axes =
        IntStream.of(listed).map(axis -> Shapes.axis(axis, x.shape())).distinct().toArray();
    if (axes.length < listed.length) {
      throw new CortadoException(
          "'axes' is " + Arrays.toString(listed) + "; expected no axis twice");
    }
    return axes.length > 0 ? axes : IntStream.range(0, x.rank()).toArray();
  }

  private static Body gridSample(OnnxAttributes a, String linear, String cubic) {
    String mode = a.choice("mode", linear, "nearest", cubic);
    var plain = Grids.Options.defaults().alignCorners(a.flag("align_corners", false));
    var filtered =
        mode.equals(linear) ? plain : mode.equals(cubic) ? plain.cubic() : plain.nearest();
    Grids.Options options =
        switch (a.choice("padding_mode", "zeros", "border", "reflection")) {
          case "border" -> filtered.borderPadding();
          case "reflection" -> filtered.reflectionPadding();
          default -> filtered;
        };
    return c -> {
      NDArray x = c.input(0);
      return Grids.gridSample(x.dtype().isFloat() ? x : x.to(FLOAT64), c.input(1), options)
          .to(x.dtype());
    };
  }

  /** Samples the input under each tap of each window, and convolves those columns pointwise. */
  private static Body deformConv(OnnxAttributes a) {
    WindowAttributes windows = WindowAttributes.of(a);
    a.require(!a.has("auto_pad"), "auto_pad", "no such attribute");
    var options = Convolutions.Options.defaults().groups(a.size("group", 1));
    int groups = a.size("offset_group", 1);
    return c -> {
      NDArray x = c.input(0);
      NDArray weight = c.input(1);
      OperatorChecks.isFloat("the input", x);
      List<Axis> axes = windows.axes(x, weight);
      a.require(x.size(1) % groups == 0, "offset_group", "a divisor of the input's channels");
      long[] sizes = counts(axes);
      long images = x.size(0);
      long points = Shape.of(sizes).size();
      long taps = Shape.of(WindowAttributes.spatialSizes(weight)).size();
      Shape offsetShape = Shape.of(Shapes.splice(sizes, 0, 0, images, groups * taps * axes.size()));
      DType wide = Types.computed(x.dtype());
      NDArray offsets =
          NodeCall.requireShape(2, c.input(2), offsetShape)
              .to(wide)
              .reshape(images * groups, taps, axes.size(), points);
      List<Taps> neighbors = new ArrayList<>();
      for (int i = 0; i < axes.size(); i++) {
        NDArray positions = offsets.select(2, i).add(places(axes, i, x.device()).to(wide));
        neighbors.add(Taps.linear(positions.transpose(1, 2)).inside(axes.get(i).size()));
      }
      NDArray grouped = x.to(wide).unflatten(1, groups, x.size(1) / groups).flatten(0, 1);
      NDArray columns = Taps.sample(grouped, neighbors);
      if (c.has(4)) {
        NDArray mask =
            NodeCall.requireShape(4, c.input(4), Shapes.withSize(offsetShape, 1, groups * taps));
        columns = columns.mul(mask.reshape(images * groups, taps, points, 1).transpose(1, 2));
      }
      NDArray channels =
          columns.to(x.dtype()).unflatten(0, images, groups).permute(0, 2, 1, 4, 3).flatten(2);
      return Convolutions.conv(
              channels.transpose(1, 2), weight.flatten(1).unsqueeze(2), c.inputOrNull(3), options)
          .unflatten(2, sizes);
    };
  }

  private static Body col2Im(OnnxAttributes a) {
    var windows =
        new WindowAttributes(
            new long[0], a.sizes("strides", 1), a.sizes("dilations", 1), a.sizes("pads", 0), "");
    return c -> {
      NDArray x = c.input(0);
      long[] image = c.longs(1);
      long[] block = c.longs(2);
      OperatorChecks.hasRank("the input", x, 3, "(N, C * block, windows)");
      long taps = Shape.of(block).size();
      if (image.length != block.length || image.length == 0 || taps == 0 || x.size(1) % taps != 0) {
        throw new CortadoException(
            "the block is %s; expected the rank of the image %s, and a size that divides axis 1 of %s"
                .formatted(Shape.of(block), Shape.of(image), x.shape()));
      }
      Shape shape = Shape.of(Shapes.splice(image, 0, 0, x.size(0), x.size(1) / taps));
      NDArray zeros = NDArray.zeros(shape, x.dtype(), x.device());
      List<Axis> axes = windows.axes(zeros, block);
      NodeCall.requireShape(0, x, Shapes.withSize(x.shape(), 2, Shape.of(counts(axes)).size()));
      NDArray pixels = Factories.scalar(0, INT64, x.device());
      NDArray padding = Factories.scalar(0, BOOL, x.device());
      for (int i = 0; i < image.length; i++) {
        NDArray places = places(axes, i, x.device()).flatten();
        pixels = pixels.mul(image[i]).add(places);
        padding = padding.or(places.lt(0)).or(places.ge(image[i]));
      }
      NDArray values = x.unflatten(1, shape.size(1), taps).flatten(2).maskedFill(padding, 0);
      return zeros.flatten(2).indexAdd(2, pixels.maskedFill(padding, 0), values).reshape(shape);
    };
  }

  private static long[] counts(List<Axis> axes) {
    if (axes.isEmpty()
        || axes.stream().anyMatch(axis -> axis.size() < 1 || axis.count(false) < 1)) {
      throw new CortadoException(
          "the image's sizes are %s; expected 1 or more, which hold a window once they are padded"
              .formatted(Arrays.toString(WindowAttributes.each(axes, Axis::size))));
    }
    return WindowAttributes.each(axes, axis -> axis.count(false));
  }

  /** Returns where each tap of each window lies along one axis, as (taps, windows). */
  private static NDArray places(List<Axis> axes, int index, Device device) {
    Axis axis = axes.get(index);
    NDArray taps = coordinates(Shape.of(WindowAttributes.each(axes, Axis::taps)), index, device);
    NDArray starts = coordinates(Shape.of(counts(axes)), index, device).mul(axis.stride());
    return taps.mul(axis.dilation()).unsqueeze(1).add(starts.sub(axis.before()));
  }

  private static NDArray coordinates(Shape shape, int axis, Device device) {
    return IndexOperators.positions(shape, axis, device).broadcastTo(shape).flatten();
  }

  private static Body centerCropPad(OnnxAttributes a) {
    int[] listed = a.axes("axes");
    return c -> {
      NDArray y = c.input(0);
      int[] axes = axesOrAll(listed, y);
      Shape sizes = Shape.of(c.longs(1));
      if (sizes.rank() != axes.length) {
        throw new CortadoException(
            "the shape is %s; expected %d sizes".formatted(sizes, axes.length));
      }
      for (int i = 0; i < axes.length; i++) {
        long extra = sizes.size(i) - y.size(axes[i]);
        y =
            extra > 0
                ? y.pad(axes[i], extra / 2, extra - extra / 2)
                : y.slice(axes[i], -extra / 2, -extra / 2 + sizes.size(i));
      }
      return y;
    };
  }
}
