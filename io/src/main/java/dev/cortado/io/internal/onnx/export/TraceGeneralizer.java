package dev.cortado.io.internal.onnx.export;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.io.internal.onnx.export.TraceSamples.SampledNumber;
import dev.cortado.io.internal.onnx.export.graph.GraphBuilder;
import dev.cortado.io.internal.onnx.export.graph.GraphSource;
import dev.cortado.io.internal.onnx.export.graph.OnnxNode;
import dev.cortado.io.internal.onnx.export.graph.OnnxValue;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Merges traces of one structure into one graph, with formulas for the constants that vary. */
final class TraceGeneralizer {
  /** No formula fits a varying constant. */
  static final class NoFormulaException extends Exception {
    /** The axes that the constant depends on. */
    final transient Set<String> axes;

    NoFormulaException(String message, Set<String> axes) {
      super(message);
      this.axes = axes;
    }
  }

  private final TraceSamples.Subset traces;
  private final Map<String, AxisDomain> domains;
  private final List<String> sweptAxes;
  private final TracedGraph reference;
  private final GraphBuilder graph = GraphBuilder.deduplicating();
  private final SizeFormulas formulas = new SizeFormulas(graph);
  private final FusionBarriers barriers = new FusionBarriers(graph);
  private final List<List<OnnxValue>> remapped = new ArrayList<>();
  private final InputGuards guards;

  TraceGeneralizer(
      ExportRequest request,
      TraceSamples.Subset traces,
      Map<String, AxisDomain> domains,
      List<String> sweptAxes) {
    this.traces = traces;
    this.domains = domains;
    this.sweptAxes = sweptAxes;
    reference = traces.reference();
    guards = new InputGuards(graph, request, domains);
  }

  /** Returns the merged graph, which fails at sizes outside the domains. */
  TracedGraph generalize() throws NoFormulaException {
    for (int id = 0; id < reference.nodes().count(); id++) {
      OnnxNode node = reference.nodes().get(id);
      graph.setOrigin(new GraphBuilder.Origin(reference.nodes().originOf(id).name(), List.of()));
      remapped.add(
          switch (node.source()) {
            case GraphSource.Input(int index) -> List.of(guards.input(index));
            case GraphSource.Constant constant -> List.of(constant(id, constant));
            case null, default -> copy(id, node);
          });
      reference.nodes().outputsOf(id).forEach(this::addCandidates);
    }
    graph.setOrigin(GraphBuilder.Origin.NONE);
    reference.nodes().checks().stream().map(this::remapped).forEach(graph.checks()::add);
    return TracedGraph.of(
        graph,
        reference.outputs().stream().map(output -> graph.afterChecks(remapped(output))).toList());
  }

  /** Replaces an always empty result with a constant, as ONNX Runtime's optimizer mishandles it. */
  private List<OnnxValue> copy(int id, OnnxNode node) {
    OnnxValue value = node.outputs(id).getFirst();
    Shape shape = reference.nodes().shapeOf(value);
    if (node.types().size() == 1
        && shape != null
        && shape.size() == 0
        && IntStream.range(0, shape.rank()).noneMatch(axis -> traces.size(value, axis).varies)) {
      return List.of(graph.constant(value.type(), shape, MemorySegment.ofArray(new byte[0])));
    }
    OnnxNode copy = node.withInputs(this::remapped);
    if (node.operator().equals("MatMul")) {
      copy = withEmptyBatchesBroadcast(node, copy);
    }
    return graph.addNode(barriers.insertBefore(copy));
  }

  /** ONNX Runtime's MatMul cannot broadcast a batch axis of size 1 to size 0, so Expand does. */
  private OnnxNode withEmptyBatchesBroadcast(OnnxNode traced, OnnxNode copy) {
    List<OnnxValue> operands = new ArrayList<>(copy.inputs());
    // One matrix on the right is no batch: it multiplies all the rows on the left at once.
    Shape right = reference.nodes().shapeOf(traced.inputs().getLast());
    for (int i = 0; right != null && right.rank() > 2 && i < 2; i++) {
      if (broadcastsToEmpty(traced.inputs().get(i), traced.inputs().get(1 - i))) {
        OnnxValue batch = graph.sizes(copy.inputs().get(1 - i), 0, -2);
        OnnxValue sizes = graph.concat(List.of(batch, graph.longs(1, 1)), 0);
        operands.set(i, graph.op("Expand", operands.get(i), sizes));
      }
    }
    return new OnnxNode(copy.operator(), operands, copy.attributes(), copy.types(), null);
  }

  /** Returns whether, in some trace, one operand lacks a batch axis that is empty in the other. */
  private boolean broadcastsToEmpty(OnnxValue operand, OnnxValue other) {
    Shape own = reference.nodes().shapeOf(operand);
    Shape theirs = reference.nodes().shapeOf(other);
    for (int back = 3; own != null && theirs != null && back <= theirs.rank(); back++) {
      long[] sizes = traces.size(other, theirs.rank() - back).values;
      for (int trace = 0; trace < sizes.length; trace++) {
        if (sizes[trace] == 0
            && (back > own.rank() || traces.size(operand, own.rank() - back).values[trace] == 1)) {
          return true;
        }
      }
    }
    return false;
  }

  private OnnxValue remapped(OnnxValue value) {
    return remapped.get(value.node()).get(value.index());
  }

  private void addCandidates(OnnxValue value) {
    Shape shape = reference.nodes().shapeOf(value);
    for (int axis = 0; shape != null && axis < shape.rank(); axis++) {
      formulas.addSize(traces.size(value, axis), remapped(value), axis);
    }
  }

  private OnnxValue constant(int id, GraphSource.Constant constant) throws NoFormulaException {
    DType type = constant.type();
    OnnxValue value = new OnnxValue(id, 0, type);
    List<SampledNumber> elements =
        IntStream.range(0, TraceSamples.mayVary(constant) ? (int) constant.shape().size() : 0)
            .mapToObj(index -> traces.element(value, index))
            .toList();
    if (elements.stream().noneMatch(element -> element.varies)) {
      return graph.source(type, constant);
    }
    // An operator computes from its own inputs' sizes, so prefer those to equal sizes elsewhere.
    reference.nodes().originOf(id).operands().forEach(this::addCandidates);
    List<OnnxValue> parts = new ArrayList<>();
    for (SampledNumber element : elements) {
      OnnxValue part = formulaFor(element, type).orElseThrow(() -> noFormula(id, element, type));
      parts.add(graph.cast(part, type));
    }
    OnnxValue vector = graph.concat(parts, 0);
    return constant.shape().rank() == 1
        ? vector
        : graph.reshape(vector, constant.shape().toArray());
  }

  /** Prefers a lookup table, which is exact, to a float formula, which rounds. */
  private Optional<OnnxValue> formulaFor(SampledNumber number, DType type) {
    if (!type.isFloat()) {
      return formulas.fitInteger(number.values).or(() -> table(number, type));
    }
    double[] floats = Arrays.stream(number.values).mapToDouble(Double::longBitsToDouble).toArray();
    return formulas
        .fitIntegralFloat(floats, type)
        .or(() -> table(number, type))
        .or(() -> formulas.fitPower(floats, type));
  }

  /** Builds a lookup table for a number that depends only on one swept axis. */
  private Optional<OnnxValue> table(SampledNumber number, DType type) {
    for (String axis : sweptAxes) {
      Map<Long, Long> bySize = new HashMap<>();
      long[] sizes = traces.axis(axis).values;
      if (IntStream.range(0, sizes.length)
          .allMatch(
              i -> bySize.computeIfAbsent(sizes[i], _ -> number.values[i]) == number.values[i])) {
        AxisDomain domain = Objects.requireNonNull(domains.get(axis));
        long[] entries = new long[(int) (domain.max() - domain.min() + 1)];
        if (bySize.size() < entries.length - domain.gaps().cardinality()) {
          continue;
        }
        bySize.forEach((size, entry) -> entries[(int) (size - domain.min())] = entry);
        DType wide = type.isFloat() ? DType.FLOAT64 : DType.INT64;
        OnnxValue table =
            graph.constant(wide, Shape.of(entries.length), MemorySegment.ofArray(entries));
        return Optional.of(
            graph.gather(table, 0, graph.sub(guards.size(axis), graph.longs(domain.min()))));
      }
    }
    return Optional.empty();
  }

  private NoFormulaException noFormula(int id, SampledNumber number, DType type) {
    Map<Long, String> examples = new LinkedHashMap<>();
    Set<String> causes = new HashSet<>();
    for (int i = 0; i < number.values.length; i++) {
      int trace = i;
      long value = number.values[trace];
      List<String> changed =
          domains.keySet().stream()
              .filter(axis -> traces.axis(axis).values[trace] != traces.axis(axis).values[0])
              .toList();
      if (value != number.values[0] && changed.stream().noneMatch(causes::contains)) {
        causes.addAll(changed);
      }
      if (examples.size() < 4) {
        String sizes =
            domains.keySet().stream()
                .map(axis -> axis + "=" + traces.axis(axis).values[trace])
                .collect(Collectors.joining(", ", " at {", "}"));
        examples.putIfAbsent(
            value, type.isFloat() ? Double.longBitsToDouble(value) + sizes : value + sizes);
      }
    }
    return new NoFormulaException(
        "a number that goes to %s is %s; expected one that follows one dynamic size, or a simple formula of several (compute it with operators, from NDArray.scalar(size))"
            .formatted(reference.originNear(id), String.join(", ", examples.values())),
        causes);
  }
}
