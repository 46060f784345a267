package dev.cortado.io.internal.onnx.export.rules;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Axes;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.op.None;
import dev.cortado.internal.operators.CopyOperators;
import dev.cortado.internal.operators.DiagonalOperators;
import dev.cortado.internal.operators.FunctionOperators;
import dev.cortado.internal.operators.IndexOperators;
import dev.cortado.internal.operators.MathOperators;
import dev.cortado.internal.operators.MatmulOperator;
import dev.cortado.internal.operators.PadOperators;
import dev.cortado.internal.operators.ProductOperators;
import dev.cortado.internal.operators.RepeatOperators;
import dev.cortado.internal.operators.RoundingOperators;
import dev.cortado.internal.operators.ScatterOperators;
import dev.cortado.io.internal.onnx.export.graph.GraphBuilder;
import dev.cortado.io.internal.onnx.export.graph.OnnxValue;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.LongStream;

/** Array operators whose composites would give many nodes, or depend on sizes. */
final class ArrayRules {
  private ArrayRules() {}

  static void addTo(ExportRules rules) {
    Predicate<NDArray[]> sameFloatType =
        in -> Arrays.stream(in).allMatch(x -> x.dtype().isFloat() && x.dtype() == in[0].dtype());
    rules.add(CopyOperators.TRANSFER, call -> call.input(0));
    rules.add(
        CopyOperators.CONCAT,
        call -> call.graph().concat(call.promotedInputs(), call.attributes()));
    rules.add(CopyOperators.STACK, ArrayRules::stack);
    rules.add(IndexOperators.TAKE, ArrayRules::take);
    // ONNX infers a size of 1 for a backward slice of an empty axis.
    rules.addIf(RepeatOperators.FLIP, in -> in[0].size() > 0, ArrayRules::flip);
    rules.add(PadOperators.CONSTANT, ArrayRules::pad);
    rules.add(MatmulOperator.MATMUL, ArrayRules::matmul);
    rules.addIf(ProductOperators.EINSUM, sameFloatType, ArrayRules::einsum);
    rules.addIf(
        MathOperators.RELU, sameFloatType, call -> call.graph().op("Relu", call.widened(0)));
    rules.add(FunctionOperators.ATAN2, call -> elementwise(call, PortableFunctions::atan2));
    rules.addIf(
        RoundingOperators.FLOOR_DIV,
        in -> in[0].dtype().isFloat() || in[1].dtype().isFloat(),
        call -> elementwise(call, PortableFunctions::floorDiv));
    rules.add(DiagonalOperators.TRIL, call -> triangle(call, "LessOrEqual"));
    rules.add(DiagonalOperators.TRIU, call -> triangle(call, "GreaterOrEqual"));
    rules.add(RepeatOperators.ROLL, ArrayRules::roll);
    rules.addIf(ProductOperators.TENSORDOT, sameFloatType, ArrayRules::tensordot);
    rules.addIf(ProductOperators.DOT, sameFloatType, ArrayRules::matmul);
    rules.add(ScatterOperators.SCATTER, call -> scatter(call, call.input(1), call.input(2)));
    rules.add(ScatterOperators.INDEX_COPY, ArrayRules::indexCopy);
  }

  private static OnnxValue take(TracedCall<Integer> call) {
    GraphBuilder graph = call.graph();
    return graph.gather(call.input(0), call.attributes(), graph.checkedIndices(call.input(1)));
  }

  /** Multiplies a call's first two inputs. */
  static OnnxValue matmul(TracedCall<None> call) {
    GraphBuilder graph = call.graph();
    // The shapes tell later whether a batch axis can be empty.
    OnnxValue a = graph.setShape(call.widened(0), call.shape(0));
    OnnxValue b = graph.setShape(call.widened(1), call.shape(1));
    if (call.rank(1) > 2 && call.shape(0).size(-1) == 0) {
      // Over an empty axis, ONNX Runtime clears only the first matrix of a batch. Add a term of 0.
      OnnxValue zero = graph.scalar(a.type(), 0);
      a = graph.op("Pad", a, graph.longs(0, 1), zero, graph.longs(-1));
      b = graph.op("Pad", b, graph.longs(0, 1), zero, graph.longs(-2));
    }
    return graph.matmul(a, call.rank(0), b, call.rank(1));
  }

  private static OnnxValue triangle(TracedCall<Long> call, String comparison) {
    GraphBuilder graph = call.graph();
    OnnxValue x = call.widened(0);
    OnnxValue rows = graph.unsqueeze(graph.range(graph.size(x, call.axis(-2))), 1);
    OnnxValue diagonals = graph.sub(graph.range(graph.size(x, call.axis(-1))), rows);
    OnnxValue isKept = graph.compare(comparison, diagonals, graph.int64(call.attributes()));
    return graph.where(isKept, x, graph.scalar(x.type(), 0));
  }

  private static OnnxValue roll(TracedCall<RepeatOperators.Along> call) {
    GraphBuilder graph = call.graph();
    OnnxValue x = call.input(0);
    int axis = call.axis(call.attributes().axis());
    OnnxValue size = graph.sizeVector(x, axis);
    OnnxValue divisor =
        graph.where(graph.compare("Equal", size, graph.longs(0)), graph.longs(1), size);
    OnnxValue split =
        graph.sub(size, graph.op("Mod", graph.longs(call.attributes().amount()), divisor));
    OnnxValue axes = graph.longs(axis);
    OnnxValue tail = graph.op("Slice", x, split, size, axes);
    OnnxValue head = graph.op("Slice", x, graph.longs(0), split, axes);
    return graph.concat(List.of(tail, head), axis);
  }

  /** The composite drops axes of size 1, so its graph would differ at that size. */
  private static OnnxValue tensordot(TracedCall<ProductOperators.Pairs> call) {
    GraphBuilder graph = call.graph();
    List<OnnxValue> kept = new ArrayList<>();
    OnnxValue[] matrices = call.widenedInputs();
    for (int side = 0; side < 2; side++) {
      Shape shape = call.shape(side);
      List<Integer> paired =
          (side == 0 ? call.attributes().first() : call.attributes().second())
              .stream().map(axis -> Shapes.axis(axis, shape)).toList();
      OnnxValue permuted =
          graph.transpose(matrices[side], ViewRules.permutationEndingIn(shape.rank(), paired));
      int free = shape.rank() - paired.size();
      kept.add(graph.sizes(permuted, 0, free));
      matrices[side] = graph.op("Flatten", Map.of("axis", free), permuted);
    }
    return graph.reshape(graph.op("Gemm", Map.of("transB", 1), matrices), graph.concat(kept, 0));
  }

  /** For duplicate indices ONNX Runtime keeps the last value, as Cortado does. */
  private static OnnxValue scatter(TracedCall<Integer> call, OnnxValue indices, OnnxValue values) {
    GraphBuilder graph = call.graph();
    DType type = call.outputs().getFirst().dtype();
    return graph.op(
        "ScatterElements",
        Map.of("axis", call.axis(call.attributes())),
        graph.cast(call.input(0), type),
        graph.checkedIndices(indices),
        graph.op("Expand", graph.cast(values, type), graph.shape(indices)));
  }

  private static OnnxValue indexCopy(TracedCall<Integer> call) {
    GraphBuilder graph = call.graph();
    int axis = call.axis(call.attributes());
    int rank = call.rank(0);
    OnnxValue before = graph.sizes(call.input(0), 0, axis);
    OnnxValue after = graph.sizes(call.input(0), axis + 1, rank);
    OnnxValue flat = graph.op("Reshape", call.input(1), graph.longs(-1));
    OnnxValue valuesShape = graph.concat(List.of(before, graph.shape(call.input(1)), after), 0);
    OnnxValue flatShape = graph.concat(List.of(before, graph.shape(flat), after), 0);
    OnnxValue indices = graph.unsqueeze(flat, LongStream.range(1, rank - axis).toArray());
    return scatter(
        call,
        graph.op("Expand", indices, flatShape),
        graph.reshape(graph.op("Expand", call.input(2), valuesShape), flatShape));
  }

  private static OnnxValue stack(TracedCall<Integer> call) {
    GraphBuilder graph = call.graph();
    int axis = call.attributes();
    return graph.concat(
        call.promotedInputs().stream().map(x -> graph.unsqueeze(x, axis)).toList(), axis);
  }

  private static OnnxValue flip(TracedCall<Axes> call) {
    OnnxValue x = call.input(0);
    for (long axis : ReductionNodes.reducedAxes(call.attributes(), call.shape(0))) {
      x = ViewRules.flip(call.graph(), x, (int) axis);
    }
    return x;
  }

  private static OnnxValue pad(TracedCall<PadOperators.Filled> call) {
    GraphBuilder graph = call.graph();
    OnnxValue x = call.widened(0);
    if (call.attributes().margins().isEmpty()) {
      return x;
    }
    int rank = call.rank(0);
    long[] pads = new long[2 * rank];
    for (PadOperators.Margin margin : call.attributes().margins()) {
      pads[call.axis(margin.axis())] = margin.before();
      pads[rank + call.axis(margin.axis())] = margin.after();
    }
    Number value = call.attributes().value();
    OnnxValue fill =
        value instanceof Long integer
            ? graph.scalar(x.type(), integer)
            : graph.scalar(x.type(), value.doubleValue());
    return graph.op("Pad", x, graph.longs(pads), fill);
  }

  private static OnnxValue einsum(TracedCall<String> call) {
    String equation = call.attributes().replaceAll("\\s", "");
    return call.graph().op("Einsum", Map.of("equation", equation), call.widenedInputs());
  }

  private static OnnxValue elementwise(TracedCall<None> call, Function<DType, Program> program) {
    List<OnnxValue> inputs = call.promotedInputs().stream().map(call.graph()::widen).toList();
    return ProgramNodes.function(call.graph(), program.apply(inputs.getFirst().type()), inputs);
  }
}
