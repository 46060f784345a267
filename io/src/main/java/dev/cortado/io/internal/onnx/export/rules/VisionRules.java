package dev.cortado.io.internal.onnx.export.rules;

import static dev.cortado.DType.FLOAT32;
import static dev.cortado.DType.FLOAT64;
import static dev.cortado.DType.INT64;

import dev.cortado.io.internal.onnx.export.graph.GraphBuilder;
import dev.cortado.io.internal.onnx.export.graph.OnnxValue;
import dev.cortado.ops.internal.detection.NmsOperator;
import dev.cortado.ops.internal.detection.RoiAlignOperator;
import dev.cortado.ops.internal.detection.RoiLayout;
import dev.cortado.ops.internal.sampling.GridOperators;
import dev.cortado.ops.internal.sampling.GridOperators.Mode;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** Non-maximum suppression, RoI align and grid sampling, as ONNX's own operators. */
final class VisionRules {
  private VisionRules() {}

  static void addTo(ExportRules rules) {
    // NonMaxSuppression has only float32, and would round other boxes to another result.
    rules.addIf(NmsOperator.NMS, in -> !in[0].dtype().equals(FLOAT64), VisionRules::nms);
    rules.add(RoiAlignOperator.ROI_ALIGN, VisionRules::roiAlign);
    // Opset 18 samples only 2-d images, and ONNX Runtime's cubic filter differs near the border.
    rules.addGeneral(
        GridOperators.GRID_SAMPLE,
        (sampling, in) ->
            sampling.mode() != Mode.CUBIC
                && in[0].rank() == 4
                && Stream.of(in).noneMatch(array -> array.dtype().equals(FLOAT64)),
        call -> call.setOutput(0, gridSample(call)));
  }

  /** Each group is a class, and ranks stand for the scores, which settles ties and NaN. */
  private static OnnxValue nms(TracedCall<NmsOperator.Settings> call) {
    GraphBuilder graph = call.graph();
    OnnxValue scores = call.widened(1);
    OnnxValue count = graph.size(scores, 0);
    OnnxValue order = ReductionNodes.argsort(graph, scores, 0, graph.sizeVector(scores, 0), true);
    OnnxValue groups = graph.gather(graph.cast(call.input(2), INT64), 0, order);
    OnnxValue ranks =
        graph.where(
            graph.compare("Equal", groups, graph.unsqueeze(graph.op("Unique", groups), 1)),
            graph.cast(graph.sub(count, graph.range(count)), FLOAT32),
            graph.scalar(FLOAT32, 0));
    OnnxValue boxes = graph.gather(call.widened(0), 0, order);
    OnnxValue near = graph.slice(boxes, 1, 0, 2, 1);
    OnnxValue far = graph.slice(boxes, 1, 2, 4, 1);
    // ONNX would turn an inverted box around. Like one with NaN, it has no area here.
    OnnxValue isProper = graph.compare("Less", near, far);
    OnnxValue proper =
        graph.where(graph.concat(List.of(isProper, isProper), 1), boxes, graph.scalar(FLOAT32, 0));
    double threshold = call.attributes().threshold();
    float rounded = (float) threshold;
    OnnxValue selected =
        graph.op(
            INT64,
            "NonMaxSuppression",
            Map.of(),
            graph.unsqueeze(proper, 0),
            graph.unsqueeze(ranks, 0),
            graph.longs(Math.min(call.attributes().limit(), Integer.MAX_VALUE)),
            graph.scalar(FLOAT32, rounded > threshold ? Math.nextDown(rounded) : rounded),
            graph.scalar(FLOAT32, 0));
    OnnxValue kept = graph.gather(order, 0, graph.gather(selected, 1, graph.int64(2)));
    OnnxValue zeros = graph.sub(order, order);
    OnnxValue ones = graph.op("Expand", graph.int64(1), graph.shape(kept));
    return graph.op("ScatterElements", zeros, kept, ones);
  }

  private static OnnxValue roiAlign(TracedCall<RoiLayout.Aligned> call) {
    GraphBuilder graph = call.graph();
    RoiLayout.Aligned layout = call.attributes();
    OnnxValue x = call.widened(0);
    // The attribute for the scale is float32, which is too coarse for float64 boxes.
    OnnxValue boxes = graph.cast(call.input(1), x.type());
    OnnxValue scaled = graph.mul(boxes, graph.scalar(x.type(), layout.scale()));
    Map<String, Object> attributes =
        Map.of(
            "output_height", layout.height(),
            "output_width", layout.width(),
            "sampling_ratio", layout.samplingRatio(),
            "coordinate_transformation_mode",
                layout.aligned() ? "half_pixel" : "output_half_pixel");
    return graph.op("RoiAlign", attributes, x, scaled, graph.cast(call.input(2), INT64));
  }

  private static OnnxValue gridSample(TracedCall<GridOperators.Sampling> call) {
    GridOperators.Sampling sampling = call.attributes();
    Map<String, Object> attributes =
        Map.of(
            "mode", sampling.mode() == Mode.LINEAR ? "bilinear" : "nearest",
            "padding_mode", sampling.outside().name().toLowerCase(Locale.ROOT),
            "align_corners", sampling.alignCorners() ? 1L : 0L);
    return call.graph().op("GridSample", attributes, call.widenedInputs());
  }
}
