package dev.cortado.io.internal.onnx;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.internal.op.None;
import dev.cortado.internal.op.Operator;
import dev.cortado.ops.internal.LayerOperators;
import dev.cortado.ops.internal.norm.NormOperators;
import dev.cortado.ops.internal.softmax.SoftmaxOperators;
import dev.cortado.ops.internal.spatial.ConvOperators;
import dev.cortado.ops.internal.spatial.ConvSettings;
import dev.cortado.ops.internal.spatial.PerAxis;
import dev.cortado.ops.internal.spatial.Resize;
import dev.cortado.ops.internal.spatial.UpsampleOperators;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The operators of layers that ONNX has too. */
final class LayerRules {
  /** Up to here, multiplying by a factor's float32 inverse finds the same sources as dividing. */
  private static final int MAX_NEAREST_FACTOR = 8;

  private LayerRules() {}

  static void addTo(Rules rules) {
    rules.add(LayerOperators.LINEAR, LayerRules::linear);
    addSoftmax(rules, SoftmaxOperators.SOFTMAX, "Softmax");
    addSoftmax(rules, SoftmaxOperators.LOG_SOFTMAX, "LogSoftmax");
    rules.addIf(NormOperators.LAYER, (_, in) -> in[1].rank() > 0, LayerRules::layerNorm);
    rules.add(NormOperators.FIXED_BATCH, LayerRules::batchNorm);
    rules.add(ConvOperators.CONV, s -> convolution(s, false));
    rules.add(ConvOperators.TRANSPOSED, s -> convolution(s, true));
    rules.addIf(
        UpsampleOperators.NEAREST,
        (resize, in) -> in[0].dtype().isFloat() && isByWholeFactors(resize, MAX_NEAREST_FACTOR),
        s -> resize(s, s.attributes(), "nearest", "asymmetric"));
    rules.addIf(
        UpsampleOperators.LINEAR,
        (linear, _) ->
            linear.resize() instanceof Resize.To
                || isByWholeFactors(linear.resize(), Short.MAX_VALUE),
        s -> {
          String positions = s.attributes().alignCorners() ? "align_corners" : "half_pixel";
          return resize(s, s.attributes().resize(), "linear", positions);
        });
  }

  /** Returns a setting's value for each spatial axis of a call's input. */
  static List<Long> spread(Site<?> s, PerAxis setting) {
    int count = s.shape(0).rank() - 2;
    return IntStream.range(0, count).mapToObj(axis -> setting.get(axis, count)).toList();
  }

  private static Value linear(Site<None> s) {
    Nodes nodes = s.nodes();
    Value[] in = s.allWide();
    if (s.shape(0).rank() == 2) {
      return nodes.add("Gemm", Map.of("transB", 1), in);
    }
    Value product = nodes.add("MatMul", in[0], nodes.transpose(in[1], List.of(1, 0)));
    return in.length > 2 ? nodes.add("Add", product, in[2]) : product;
  }

  private static void addSoftmax(Rules rules, Operator<Integer> operator, String name) {
    rules.addIf(
        operator,
        (_, in) -> in[0].rank() > 0,
        s -> s.nodes().add(name, Map.of("axis", s.attributes()), s.wide(0)));
  }

  private static Value layerNorm(Site<Double> s) {
    var settings = Map.of("axis", -s.shape(1).rank(), "epsilon", s.attributes().floatValue());
    return s.nodes().add("LayerNormalization", settings, s.allWide());
  }

  private static Value batchNorm(Site<Double> s) {
    var settings = Map.of("epsilon", s.attributes().floatValue());
    return s.nodes().add("BatchNormalization", settings, s.allWide());
  }

  private static Value convolution(Site<ConvSettings> s, boolean transposed) {
    ConvSettings given = s.attributes();
    List<Long> dilations = spread(s, given.dilation());
    int count = dilations.size();
    List<Long> kernel = IntStream.range(0, count).mapToObj(i -> s.shape(1).size(2 + i)).toList();
    PerAxis padding = given.padding();
    Long[] margins = new Long[2 * count];
    for (int i = 0; i < count; i++) {
      long both =
          padding == null ? (kernel.get(i) - 1) * dilations.get(i) : 2 * padding.get(i, count);
      margins[i] = both / 2;
      margins[count + i] = both - both / 2;
    }
    Map<String, Object> settings = new HashMap<>();
    settings.put("kernel_shape", kernel);
    settings.put("strides", spread(s, given.stride()));
    settings.put("dilations", dilations);
    settings.put("pads", List.of(margins));
    settings.put("group", given.groups());
    if (transposed) {
      settings.put("output_padding", spread(s, given.outputPadding()));
    }
    return s.nodes().add(transposed ? "ConvTranspose" : "Conv", settings, s.allWide());
  }

  /** ONNX holds factors as float32, so with others it could round a size the other way. */
  private static boolean isByWholeFactors(Resize resize, int most) {
    return resize instanceof Resize.By by
        && by.factors().stream().allMatch(factor -> factor % 1 == 0 && factor <= most);
  }

  private static Value resize(Site<?> s, Resize resize, String mode, String positions) {
    Nodes nodes = s.nodes();
    Value x = s.wide(0);
    var settings =
        Map.of("mode", mode, "coordinate_transformation_mode", positions, "nearest_mode", "floor");
    int rank = s.shape(0).rank();
    if (resize instanceof Resize.To to) {
      long[] spatial = spread(s, to.sizes()).stream().mapToLong(Long::longValue).toArray();
      Value sizes = nodes.concat(List.of(nodes.sizes(x, 0, 2), nodes.longs(spatial)), 0);
      return nodes.add("Resize", settings, x, Value.ABSENT, Value.ABSENT, sizes);
    }
    float[] factors = new float[rank];
    for (int axis = 0; axis < rank; axis++) {
      factors[axis] = axis < 2 ? 1 : (float) resize.size(axis - 2, rank - 2, 1);
    }
    Value scales = nodes.constant(DType.FLOAT32, Shape.of(rank), MemorySegment.ofArray(factors));
    return nodes.add("Resize", settings, x, Value.ABSENT, scales);
  }
}
