package dev.cortado.io.internal.onnx;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.internal.ir.Instruction;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.Reduction;
import dev.cortado.internal.kernel.ScanKernel;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.kernel.SortKernel;
import dev.cortado.internal.kernel.View;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Writes the kernels that every backend must have as nodes. */
final class KernelNodes {
  private final Nodes nodes;
  private final Bindings bindings;
  private final Refusals refusals;

  KernelNodes(Nodes nodes, Bindings bindings, Refusals refusals) {
    this.nodes = nodes;
    this.bindings = bindings;
    this.refusals = refusals;
  }

  void add(Kernel kernel) {
    switch (kernel) {
      case Kernel.Map map -> map(map);
      case Kernel.Reduce reduce -> store(reduce.output(), reduce(reduce));
      case Kernel.Gather gather -> store(gather.output(), gather(gather));
      case Kernel.ScatterAdd scatter -> store(scatter.output(), scatterAdd(scatter));
      case ScanKernel scan when scan.links() == null -> store(scan.output(), scan(scan));
      case SortKernel sort -> store(sort.indices(), sort(sort));
      case Kernel.Check _ -> {} // ONNX has no way to fail.
      default -> refusals.addUnsupported();
    }
  }

  private void store(View output, Value value) {
    bindings.write(output, nodes.cast(value, output.dtype()));
  }

  private void map(Kernel.Map map) {
    List<Value> results = run(map.program(), map.inputs(), map.outputs().getFirst().shape());
    for (int i = 0; i < results.size(); i++) {
      store(map.outputs().get(i), results.get(i));
    }
  }

  /** Returns a program's outputs, each with the whole shape. */
  private List<Value> run(Program program, List<View> inputs, Shape shape) {
    List<Value> values = inputs.stream().map(bindings::read).toList();
    if (!ProgramNodes.canWrite(program)) {
      refusals.addUnsupported();
      return program.outputs().stream().map(output -> nodes.zeros(output.type(), shape)).toList();
    }
    List<Value> results = ProgramNodes.outputs(nodes, program, values, shape);
    List<Shape> reached = new ArrayList<>();
    for (Instruction step : program.code()) {
      reached.add(
          switch (step.opcode()) {
            case INPUT -> inputs.get((int) step.immediate()).shape();
            case POSITION -> shape;
            default ->
                step.operands().stream().map(reached::get).reduce(Shape.of(), Shapes::broadcast);
          });
    }
    return IntStream.range(0, results.size())
        .mapToObj(
            i ->
                reached.get(program.outputs().get(i).value()).equals(shape)
                    ? results.get(i)
                    : nodes.expand(results.get(i), shape))
        .toList();
  }

  private Value reduce(Kernel.Reduce reduce) {
    Shape shape = reduce.shape();
    Shape kept = reduce.output().shape();
    Value terms = run(reduce.program(), reduce.inputs(), shape).getFirst();
    long[] axes =
        IntStream.range(0, shape.rank())
            .filter(axis -> kept.size(axis) != shape.size(axis))
            .asLongStream()
            .toArray();
    Value result = nodes.reduce(operatorFor(reduce.reduction()), terms, true, axes);
    Shape wanted = bindings.arrayShape(reduce.output());
    return wanted.equals(kept) ? result : nodes.reshape(result, wanted.toArray());
  }

  private static String operatorFor(Reduction reduction) {
    return switch (reduction) {
      case SUM -> "ReduceSum";
      case PRODUCT -> "ReduceProd";
      case MAX -> "ReduceMax";
      case MIN -> "ReduceMin";
    };
  }

  private Value gather(Kernel.Gather gather) {
    return nodes.add(
        "GatherElements",
        Map.of("axis", gather.axis()),
        bindings.read(gather.source()),
        bindings.read(gather.indices()));
  }

  private Value scatterAdd(Kernel.ScatterAdd scatter) {
    Value sums = nodes.asNumber(bindings.read(scatter.output()));
    Value updates =
        nodes.cast(bindings.read(scatter.updates()), Types.computed(scatter.output().dtype()));
    return nodes.add(
        "ScatterElements",
        Map.of("axis", scatter.axis(), "reduction", "add"),
        sums,
        bindings.read(scatter.indices()),
        nodes.asNumber(updates));
  }

  private Value scan(ScanKernel scan) {
    int axis = scan.axis();
    Value x = nodes.asNumber(nodes.cast(bindings.read(scan.source()), scan.output().dtype()));
    DType type = x.type();
    return switch (scan.combination()) {
      case SUM ->
          nodes.add("CumSum", Map.of("reverse", scan.reverse() ? 1 : 0), x, nodes.whole(axis));
      case PRODUCT -> prefixes(scan, x, "ReduceProd", nodes.whole(type, 1));
      case MAX -> prefixes(scan, x, "ReduceMax", nodes.unsqueeze(x, axis + 1));
      case MIN -> prefixes(scan, x, "ReduceMin", nodes.unsqueeze(x, axis + 1));
      case LOG_SUM_EXP ->
          prefixes(scan, x, "ReduceLogSumExp", nodes.real(type, Double.NEGATIVE_INFINITY));
    };
  }

  /** ONNX has only the running sum, so this reduces a triangle, with a harmless value outside. */
  private Value prefixes(ScanKernel scan, Value x, String reduction, Value outside) {
    int axis = scan.axis();
    long[] later = LongStream.range(1, scan.source().shape().rank() - axis).toArray();
    Value sources = nodes.unsqueeze(nodes.range(nodes.size(x, axis)), later);
    Value targets = nodes.unsqueeze(sources, 1);
    Value inside =
        nodes.compare(scan.reverse() ? "GreaterOrEqual" : "LessOrEqual", sources, targets);
    Value triangle = nodes.where(inside, nodes.unsqueeze(x, axis), outside);
    return nodes.reduce(reduction, triangle, false, axis + 1);
  }

  private Value sort(SortKernel sort) {
    Value x = nodes.asNumber(bindings.read(sort.source()));
    List<Value> inputs = List.of(x, nodes.longs(sort.indices().shape().size(sort.axis())));
    var settings = Map.of("axis", sort.axis(), "largest", sort.descending() ? 1 : 0);
    return nodes
        .add(new Node("TopK", inputs, settings, List.of(x.type(), DType.INT64), null))
        .getLast();
  }
}
