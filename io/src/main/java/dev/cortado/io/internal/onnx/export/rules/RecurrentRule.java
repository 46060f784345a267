package dev.cortado.io.internal.onnx.export.rules;

import dev.cortado.DType;
import dev.cortado.internal.kernel.CellType;
import dev.cortado.io.internal.onnx.export.graph.GraphBuilder;
import dev.cortado.io.internal.onnx.export.graph.OnnxValue;
import dev.cortado.ops.internal.rnn.RnnLayout;
import dev.cortado.ops.internal.rnn.RnnOperator;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Translates one recurrent layer to ONNX's LSTM, GRU or RNN. */
final class RecurrentRule {
  /** The inputs are the frames, the lengths, the initial states and the weights. */
  private static final int FIRST_STATE = 2;

  private final TracedCall<RnnLayout> call;
  private final GraphBuilder graph;
  private final RnnLayout layout;
  private final CellType cell;
  private final int states;
  private final long hiddenSize;

  private RecurrentRule(TracedCall<RnnLayout> call) {
    this.call = call;
    graph = call.graph();
    layout = call.attributes();
    cell = layout.options().cell();
    states = cell == CellType.LSTM ? 2 : 1;
    hiddenSize = call.shape(FIRST_STATE + states - 1).size(2);
  }

  /**
   * A layer that clips its state or uses float64 is unrolled instead: ONNX clips only the gates,
   * and ONNX Runtime lacks float64.
   */
  static void addTo(ExportRules rules) {
    for (var operator :
        List.of(RnnOperator.LSTM, RnnOperator.GRU, RnnOperator.TANH, RnnOperator.RELU)) {
      rules.addGeneral(
          operator,
          (layout, in) ->
              in[0].dtype() != DType.FLOAT64
                  && layout.options().clipMin() == Double.NEGATIVE_INFINITY
                  && layout.options().clipMax() == Double.POSITIVE_INFINITY,
          call -> new RecurrentRule(call).apply());
    }
  }

  private void apply() {
    OnnxValue x = call.widened(0);
    OnnxValue lengths64 = graph.cast(call.input(1), DType.INT64);
    OnnxValue aboveMin = graph.compare("GreaterOrEqual", lengths64, graph.int64(0));
    OnnxValue belowMax = graph.compare("LessOrEqual", lengths64, graph.size(x, 0));
    graph.require(graph.op("And", aboveMin, belowMax), "a length is out of range");
    if (cell != CellType.TANH) {
      requireFinite(x, lengths64);
    }
    OnnxValue lengths = graph.cast(lengths64, DType.INT32);
    OnnxValue bias =
        layout.bias() ? graph.concat(List.of(stacked(2), stacked(3)), 1) : OnnxValue.ABSENT;
    List<OnnxValue> initial =
        IntStream.range(0, states).mapToObj(i -> call.widened(FIRST_STATE + i)).toList();
    List<OnnxValue> inputs = new ArrayList<>(List.of(x, stacked(0), stacked(1), bias, lengths));
    inputs.addAll(initial);
    if (layout.projected()) {
      foldProjection(inputs);
    }
    String operator = cell.gates() == 1 ? "RNN" : cell.name();
    List<DType> types = Collections.nCopies(1 + states, x.type());
    List<OnnxValue> results = new ArrayList<>(graph.op(types, operator, attributes(), inputs));
    if (layout.projected()) {
      OnnxValue transposed = graph.transpose(projections(), List.of(0, 2, 1));
      results.set(0, graph.op("MatMul", results.get(0), transposed));
      results.set(1, graph.op("MatMul", results.get(1), transposed));
    }

    // From (T, D, N, H) to (T, N, D * H). Without allowzero, a 0 keeps the input's size.
    OnnxValue permuted = graph.transpose(results.getFirst(), List.of(0, 2, 1, 3));
    long features = layout.directions() * call.shape(FIRST_STATE).size(2);
    call.setOutput(0, graph.op("Reshape", permuted, graph.longs(0, 0, features)));

    // An empty sequence must keep its initial state, but ONNX Runtime returns zeros.
    OnnxValue hasRun =
        graph.unsqueeze(graph.compare("Greater", lengths, graph.scalar(DType.INT32, 0)), 1);
    for (int i = 0; i < states; i++) {
      call.setOutput(1 + i, graph.where(hasRun, results.get(1 + i), initial.get(i)));
    }
  }

  /** ONNX Runtime's LSTM, GRU and ReLU RNN can turn NaN into numbers. Padding is not checked. */
  private void requireFinite(OnnxValue x, OnnxValue lengths) {
    OnnxValue sums = graph.reduce("ReduceSum", graph.sub(x, x), false, 2);
    OnnxValue steps = graph.unsqueeze(graph.range(graph.size(x, 0)), 1);
    OnnxValue isBad = graph.op("And", graph.isNaN(sums), graph.compare("Less", steps, lengths));
    graph.require(graph.op("Not", isBad), "the input is not finite");
  }

  /**
   * ONNX has no projection, so the state stays unprojected and the projection is multiplied into
   * the recurrent weights. The initial state is already projected, so it is passed as extra input
   * features at each direction's first step.
   */
  private void foldProjection(List<OnnxValue> inputs) {
    OnnxValue x = inputs.get(0);
    OnnxValue hiddenWeights = inputs.get(2);
    OnnxValue lengths = graph.cast(inputs.get(4), DType.INT64);
    OnnxValue steps = graph.unsqueeze(graph.range(graph.size(x, 0)), 1);
    OnnxValue zero = graph.scalar(x.type(), 0);
    List<OnnxValue> features = new ArrayList<>(List.of(x));
    List<OnnxValue> weights = new ArrayList<>(List.of(inputs.get(1)));
    OnnxValue directions = graph.unsqueeze(graph.range(graph.int64(layout.directions())), 1, 2);
    for (int direction = 0; direction < layout.directions(); direction++) {
      OnnxValue number = graph.int64(direction);
      OnnxValue first = direction == 0 ? number : graph.sub(lengths, graph.int64(1));
      OnnxValue isFirst = graph.unsqueeze(graph.compare("Equal", steps, first), 2);
      features.add(graph.where(isFirst, graph.gather(inputs.get(5), 0, number), zero));
      weights.add(graph.where(graph.compare("Equal", directions, number), hiddenWeights, zero));
    }
    inputs.set(0, graph.concat(features, 2));
    inputs.set(1, graph.concat(weights, 2));
    inputs.set(2, graph.op("MatMul", hiddenWeights, projections()));
    inputs.set(5, OnnxValue.ABSENT);
  }

  private OnnxValue projections() {
    return stacked(layout.bias() ? 4 : 2, UnaryOperator.identity());
  }

  private Map<String, Object> attributes() {
    Map<String, Object> attributes = new HashMap<>();
    attributes.put("hidden_size", hiddenSize);
    attributes.put("direction", layout.directions() == 2 ? "bidirectional" : "forward");
    if (cell == CellType.GRU) {
      attributes.put("linear_before_reset", 1);
    } else if (cell != CellType.LSTM) {
      String activation = cell == CellType.RELU ? "Relu" : "Tanh";
      attributes.put("activations", Collections.nCopies(layout.directions(), activation));
    }
    return attributes;
  }

  /** Stacks a weight over the directions. Runtimes constant-fold this when they load the model. */
  private OnnxValue stacked(int weight) {
    return stacked(weight, this::inOnnxOrder);
  }

  private OnnxValue stacked(int weight, UnaryOperator<OnnxValue> order) {
    int perDirection = (layout.bias() ? 4 : 2) + (layout.projected() ? 1 : 0);
    List<OnnxValue> directions = new ArrayList<>();
    for (int direction = 0; direction < layout.directions(); direction++) {
      OnnxValue gates = call.widened(FIRST_STATE + states + direction * perDirection + weight);
      directions.add(graph.unsqueeze(order.apply(gates), 0));
    }
    return graph.concat(directions, 0);
  }

  /** Reorders the gates from i, f, g, o to i, o, f, g, or from r, z, n to z, r, n. */
  private OnnxValue inOnnxOrder(OnnxValue gates) {
    if (cell.gates() == 1 || layout.options().onnxOrder()) {
      return gates;
    }
    List<Integer> order = cell == CellType.LSTM ? List.of(0, 3, 1, 2) : List.of(1, 0, 2);
    var parts =
        order.stream().map(i -> graph.slice(gates, 0, i * hiddenSize, (i + 1) * hiddenSize, 1));
    return graph.concat(parts.toList(), 0);
  }
}
