package dev.cortado.io.internal.mxnet;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.io.internal.imported.NodeCall;
import dev.cortado.io.internal.imported.Translation;
import dev.cortado.ops.Convolutions;
import dev.cortado.ops.Convolutions.Options;
import dev.cortado.ops.Upsampling;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;

/** Convolution, its transpose and the operators that resize images. */
final class MxnetConvOps extends OperatorFamily {
  /** The layout of a convolution. {@code nhwc} means that channels are last, at any rank. */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  private record ConvSpec(
      long[] kernel, int filters, int groups, boolean transposed, boolean nhwc) {
    NDArray apply(NodeCall call, Options options, long... cropTo) {
      NDArray given = requireRank(call.input(0), kernel.length + 2);
      NDArray x = nhwc ? given.moveAxis(-1, 1) : given;
      long inner = (transposed ? filters : x.size(1)) / groups;
      long[] sizes = Shapes.splice(kernel, nhwc ? kernel.length : 0, 0, inner);
      NDArray stored = call.weight(1, Shapes.splice(sizes, 0, 0, transposed ? x.size(1) : filters));
      NDArray weight = nhwc ? stored.moveAxis(-1, 1) : stored;
      NDArray bias = call.count() > 2 ? call.weight(2, filters) : null;
      x = matchType(x, weight);
      Options grouped = options.groups(groups);
      NDArray y =
          transposed
              ? centerCrop(Convolutions.convTranspose(x, weight, bias, grouped), cropTo)
              : Convolutions.conv(x, weight, bias, grouped);
      return nhwc ? y.moveAxis(1, -1) : y;
    }
  }

  MxnetConvOps() {
    startFamily("Convolution and resizing");
    add("Convolution Convolution_v1", a -> convolution(a, false));
    add("Deconvolution", a -> convolution(a, true));
    add("UpSampling", this::upsampling);
    add("Crop", this::crop);
    add("_contrib_BilinearResize2D", this::bilinearResize);
  }

  private Translation convolution(MxnetAttributes attributes, boolean transposed) {
    long[] kernel = attributes.kernel();
    int rank = kernel.length;
    int filters = attributes.size("num_filter");
    int groups = attributes.size("num_group", 1);
    String spatial = "DHW".substring(3 - rank);
    boolean nhwc = attributes.choice("layout", "NC" + spatial, "N" + spatial + "C").endsWith("C");
    ConvSpec spec = new ConvSpec(kernel, filters, groups, transposed, nhwc);
    int weights = attributes.flag("no_bias", transposed) ? 1 : 2;
    Options unpadded =
        Options.defaults()
            .stride(attributes.perAxis("stride", rank, 1))
            .dilation(attributes.perAxis("dilate", rank, 1));
    Options padded = unpadded.padding(attributes.perAxis("pad", rank, 0));
    if (!transposed) {
      return Translation.weighted(weights, call -> spec.apply(call, padded));
    }
    Options adjusted = padded.outputPadding(attributes.perAxis("adj", rank, 0));
    long[] target = attributes.perAxis("target_shape", rank, 0);
    // 'target_shape' overrides 'pad' and 'adj'.
    return LongStream.of(target).allMatch(size -> size == 0)
        ? Translation.weighted(weights, call -> spec.apply(call, adjusted))
        : Translation.weighted(weights, call -> spec.apply(call, unpadded, target));
  }

  /** Crops to 'h_w', or to the size of a second input, which gets no gradient. */
  private Translation crop(MxnetAttributes attributes) {
    int inputs = attributes.inputCount("num_args");
    attributes.require(inputs <= 2, "num_args", "1 or 2");
    long[] offset = attributes.perAxis("offset", 2, 0);
    long[] size = attributes.perAxis("h_w", 2, 0);
    attributes.require(inputs == 2 || (size[0] > 0 && size[1] > 0), "h_w", "a height and a width");
    boolean centered = attributes.flag("center_crop", false);
    return Translation.of(
        inputs,
        call -> {
          NDArray y = requireRank(call.input(0), 4);
          for (int axis = 2; axis < 4; axis++) {
            long kept = inputs == 2 ? requireRank(call.input(1), 4).size(axis) : size[axis - 2];
            long start = centered ? Math.max(0, y.size(axis) - kept) / 2 : offset[axis - 2];
            if (start + kept > y.size(axis)) {
              throw new CortadoException(
                  "the crop runs from %d to %d on axis %d; expected it within %s"
                      .formatted(start, start + kept, axis, call.input(0).shape()));
            }
            y = y.slice(axis, start, start + kept);
          }
          return y;
        });
  }

  /** An odd excess loses one more element at the start than at the end. */
  private static NDArray centerCrop(NDArray whole, long[] target) {
    NDArray y = whole;
    for (int i = 0; i < target.length; i++) {
      long excess = y.size(i + 2) - target[i];
      if (excess < 0) {
        throw new CortadoException("'target_shape' is too large for " + whole.shape());
      }
      y = y.slice(i + 2, (excess + 1) / 2, (excess + 1) / 2 + target[i]);
    }
    return y;
  }

  private Translation upsampling(MxnetAttributes attributes) {
    long scale = attributes.size("scale");
    boolean sum = attributes.choice("multi_input_mode", "concat", "sum").equals("sum");
    if (attributes.choice("sample_type", "nearest", "bilinear").equals("bilinear")) {
      attributes.ignore("num_args");
      int channels = attributes.size("num_filter");
      long size = 2 * scale - scale % 2;
      ConvSpec spec = new ConvSpec(new long[] {size, size}, channels, channels, true, false);
      Options options = Options.defaults().stride(scale).padding(scale / 2);
      return Translation.weighted(1, call -> spec.apply(call, options));
    }
    attributes.ignore("num_filter");
    return Translation.of(
        attributes.inputCount("num_args"),
        call -> {
          NDArray first = requireRank(call.input(0), 4);
          var target = Upsampling.size(first.size(2) * scale, first.size(3) * scale);
          List<NDArray> all =
              call.inputs().stream().map(x -> Upsampling.nearest(x, target)).toList();
          return sum || all.size() == 1
              ? all.stream().reduce(NDArray::add).orElseThrow()
              : NDArray.concat(all, 1);
        });
  }

  private Translation bilinearResize(MxnetAttributes attributes) {
    boolean like = attributes.choice("mode", "size", "like").equals("like");
    boolean alignCorners = attributes.flag("align_corners", true);
    boolean paired = attributes.has("scale_height") == attributes.has("scale_width");
    attributes.require(paired, "scale_width", "both it and 'scale_height', or neither");
    var height = newSize(attributes, "height");
    var width = newSize(attributes, "width");
    return Translation.of(
        like ? 2 : 1,
        call -> {
          NDArray reference = requireRank(call.input(like ? 1 : 0), 4);
          long rows = like ? reference.size(2) : height.apply(reference.size(2));
          long columns = like ? reference.size(3) : width.apply(reference.size(3));
          // An output size of 1 samples the first row or column, whatever 'align_corners' is.
          NDArray x = rows == 1 ? call.input(0).slice(2, 0, 1) : call.input(0);
          x = columns == 1 ? x.slice(3, 0, 1) : x;
          return Upsampling.linear(x, Upsampling.size(rows, columns), alignCorners);
        });
  }

  private UnaryOperator<Long> newSize(MxnetAttributes attributes, String name) {
    long fixed = attributes.integer(name, 1);
    boolean scaled = attributes.has("scale_" + name);
    float scale = (float) attributes.number("scale_" + name, 1);
    return size -> scaled ? (long) (scale * size) : fixed;
  }
}
