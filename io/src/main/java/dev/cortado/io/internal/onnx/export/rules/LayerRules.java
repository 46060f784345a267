package dev.cortado.io.internal.onnx.export.rules;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.internal.op.None;
import dev.cortado.internal.op.Operator;
import dev.cortado.io.internal.onnx.export.graph.GraphBuilder;
import dev.cortado.io.internal.onnx.export.graph.OnnxValue;
import dev.cortado.ops.internal.attention.WeightedSum;
import dev.cortado.ops.internal.layer.LayerOperators;
import dev.cortado.ops.internal.norm.NormOperators;
import dev.cortado.ops.internal.softmax.SoftmaxOperators;
import dev.cortado.ops.internal.spatial.ConvOperators;
import dev.cortado.ops.internal.spatial.ConvSettings;
import dev.cortado.ops.internal.spatial.PerAxis;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Neural network operators that have a direct ONNX counterpart. */
final class LayerRules {
  private LayerRules() {}

  static void addTo(ExportRules rules) {
    rules.add(LayerOperators.LINEAR, LayerRules::linear);
    addSoftmax(rules, SoftmaxOperators.SOFTMAX, "Softmax");
    addSoftmax(rules, SoftmaxOperators.LOG_SOFTMAX, "LogSoftmax");
    rules.add(WeightedSum.step(), LayerRules::weightedSum);
    rules.addIf(NormOperators.LAYER, in -> in[1].rank() > 0, LayerRules::layerNorm);
    rules.add(NormOperators.FIXED_BATCH, LayerRules::batchNorm);
    // ONNX Runtime has no float64 convolutions, so those are traced through their composites.
    Predicate<NDArray[]> notFloat64 = in -> in[0].dtype() != DType.FLOAT64;
    rules.addIf(ConvOperators.CONV, notFloat64, call -> convolution(call, false));
    rules.addIf(ConvOperators.TRANSPOSED, notFloat64, call -> convolution(call, true));
  }

  /** Returns a setting's value for each spatial axis of a call's input. */
  static List<Long> perAxis(TracedCall<?> call, PerAxis setting) {
    int count = call.rank(0) - 2;
    return IntStream.range(0, count).mapToObj(axis -> setting.get(axis, count)).toList();
  }

  private static OnnxValue linear(TracedCall<None> call) {
    GraphBuilder graph = call.graph();
    OnnxValue[] in = call.widenedInputs();
    if (call.rank(0) == 2) {
      return graph.op("Gemm", Map.of("transB", 1), in);
    }
    OnnxValue product = graph.matmul(in[0], call.rank(0), graph.transpose(in[1], List.of(1, 0)), 2);
    return in.length > 2 ? graph.add(product, in[2]) : product;
  }

  private static void addSoftmax(ExportRules rules, Operator<Integer> operator, String name) {
    rules.addIf(
        operator,
        in -> in[0].rank() > 0,
        call -> call.graph().op(name, Map.of("axis", call.attributes()), call.widened(0)));
  }

  /**
   * Attention's weights times its values. The plain product is correct unless a value is not
   * finite, since a masked one would then give 0 * infinity.
   */
  private static OnnxValue weightedSum(TracedCall<None> call) {
    GraphBuilder graph = call.graph();
    return graph.replaceIf(
        graph.mayBeNonFinite(call.input(1)),
        ArrayRules.matmul(call),
        List.of(call.input(0), call.input(1), call.input(2)),
        (inner, _, in) -> {
          OnnxValue values = in.get(1);
          DType type = values.type();
          OnnxValue zero = inner.scalar(type, 0);
          OnnxValue infinity = inner.scalar(type, Double.POSITIVE_INFINITY);
          OnnxValue isFinite = inner.compare("Less", inner.op("Abs", values), infinity);
          OnnxValue sum = inner.op("MatMul", in.get(0), inner.where(isFinite, values, zero));
          OnnxValue unmasked = inner.cast(in.get(2), type);
          for (boolean up : List.of(true, false)) {
            OnnxValue within =
                inner.compare("Less", up ? values : inner.op("Neg", values), infinity);
            OnnxValue count =
                inner.op("MatMul", unmasked, inner.cast(inner.op("Not", within), type));
            OnnxValue term = inner.where(inner.compare("Greater", count, zero), infinity, zero);
            sum = inner.op(up ? "Add" : "Sub", sum, term);
          }
          return sum;
        });
  }

  private static OnnxValue layerNorm(TracedCall<Double> call) {
    var attributes = Map.of("axis", -call.rank(1), "epsilon", call.attributes().floatValue());
    OnnxValue[] in = call.widenedInputs();
    // Centers the input first: ONNX Runtime computes the variance as E[x^2] - E[x]^2, which loses
    // precision unless the mean is near 0.
    long[] axes = LongStream.range(call.rank(0) - call.rank(1), call.rank(0)).toArray();
    in[0] = call.graph().sub(in[0], call.graph().reduce("ReduceMean", in[0], true, axes));
    return call.graph().op("LayerNormalization", attributes, in);
  }

  private static OnnxValue batchNorm(TracedCall<Double> call) {
    var attributes = Map.of("epsilon", call.attributes().floatValue());
    return call.graph().op("BatchNormalization", attributes, call.widenedInputs());
  }

  private static OnnxValue convolution(TracedCall<ConvSettings> call, boolean transposed) {
    ConvSettings settings = call.attributes();
    List<Long> dilations = perAxis(call, settings.dilation());
    int count = dilations.size();
    List<Long> kernel = IntStream.range(0, count).mapToObj(i -> call.shape(1).size(2 + i)).toList();
    PerAxis padding = settings.padding();
    Long[] pads = new Long[2 * count];
    for (int i = 0; i < count; i++) {
      long both =
          padding == null ? (kernel.get(i) - 1) * dilations.get(i) : 2 * padding.get(i, count);
      pads[i] = both / 2;
      pads[count + i] = both - both / 2;
    }
    Map<String, Object> attributes = new HashMap<>();
    attributes.put("kernel_shape", kernel);
    attributes.put("strides", perAxis(call, settings.stride()));
    attributes.put("dilations", dilations);
    attributes.put("pads", List.of(pads));
    attributes.put("group", settings.groups());
    if (transposed) {
      attributes.put("output_padding", perAxis(call, settings.outputPadding()));
    }
    GraphBuilder graph = call.graph();
    OnnxValue[] in = call.widenedInputs();
    int inputAxis = transposed ? 0 : 1;
    if (call.shape(1).size(inputAxis) == 0) {
      // Without input channels, ONNX Runtime leaves the result uninitialized. Give it one of zeros.
      in[0] = graph.reduce("ReduceSum", in[0], true, 1);
      OnnxValue zeros = graph.reduce("ReduceSum", in[1], true, inputAxis);
      in[1] = graph.concat(Collections.nCopies(transposed ? (int) settings.groups() : 1, zeros), 1);
      attributes.put("group", 1L);
    }
    return graph.op(transposed ? "ConvTranspose" : "Conv", attributes, in);
  }
}
