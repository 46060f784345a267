package dev.cortado.graph.internal.plan;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.internal.ir.Expr;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.ir.ProgramBuilder;
import dev.cortado.internal.kernel.AttentionKernel;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.Reduction;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Storage;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;

/**
 * Builds the steps that find a batch's live rows at the start of each replay. Each reason to
 * compute a row adds to them, and the rows that remain are the padding.
 */
final class LiveMask {
  private static final String NAME = "padding";

  final RowLayout layout;

  /** The buffers that can be ready before any other step: cheap functions of unwritten inputs. */
  private final Set<Storage> early;

  private final List<PlanStep> steps = new ArrayList<>();
  private final Set<Object> reasons = new HashSet<>();

  LiveMask(Plan plan, View like, long rows) {
    layout = new RowLayout(allocate(like, DType.BOOL, Shape.of(rows)));
    early = new HashSet<>(plan.given());
    early.removeAll(plan.givenWritten());
    early.addAll(plan.constants().keySet());
    PlanEditor editor = new PlanEditor(plan);
    for (PlanStep step : plan.steps()) {
      if ((step.kernel() instanceof Kernel.Map || step.kernel() instanceof Kernel.Reduce)
          && early.containsAll(step.reads())
          && step.kernel().outputs().stream().allMatch(editor::isValue)) {
        early.addAll(step.writes());
      }
    }
    ProgramBuilder none = new ProgramBuilder();
    Program clear = none.output(none.constant(DType.BOOL, 0), DType.BOOL).build();
    steps.add(new PlanStep(NAME, new Kernel.Map(clear, List.of(), List.of(layout.flags()))));
  }

  private static View allocate(View like, DType type, Shape shape) {
    long bytes = shape.size() * type.bytes();
    return View.dense(PlanStep.bufferOf(like).pool().placeholder(bytes), type, shape);
  }

  boolean isEarly(View view) {
    return early.contains(PlanStep.bufferOf(view));
  }

  /** Adds some rows whatever the values. */
  void add(View rows) {
    add(rows, List.of(), (builder, _) -> builder.constant(DType.BOOL, 1));
  }

  /** Adds the rows where a condition holds. Its inputs are early, and constant within a row. */
  void add(View rows, List<View> inputs, BiFunction<ProgramBuilder, List<Expr>, Expr> condition) {
    ProgramBuilder builder = new ProgramBuilder();
    List<View> operands = new ArrayList<>();
    inputs.forEach(input -> operands.add(RowLayout.collapsed(input, rows)));
    Expr holds =
        condition.apply(
            builder, inputs.stream().map(input -> builder.input(input.dtype())).toList());
    Program program = builder.output(holds.or(builder.input(DType.BOOL)), DType.BOOL).build();
    operands.add(RowLayout.collapsed(rows, rows));
    if (reasons.add(List.of(program, operands.stream().map(ViewKey::of).toList()))) {
      steps.add(new PlanStep(NAME, new Kernel.Map(program, operands, List.of(operands.getLast()))));
    }
  }

  /** Adds the keys that some query may attend to, or returns false if that is not known early. */
  boolean addKeys(AttentionKernel.Problem problem) {
    View mask = problem.mask();
    View rows = layout.rowsOf(problem.key());
    if (mask == null
        || !isEarly(mask)
        || rows == null
        || RowLayout.distinct(rows) != layout.count()
        || rows.strides()[rows.shape().rank() - 1] != 0) {
      return false;
    }
    // The rows of the keys, (..., S, E), as the columns of the scores, (..., L, S).
    long[] strides = rows.strides();
    strides[strides.length - 1] = strides[strides.length - 2];
    strides[strides.length - 2] = 0;
    View columns = rows.restride(mask.shape(), strides, 0);
    if (reasons.add(List.of(ViewKey.of(mask), ViewKey.of(columns)))) {
      add(columns, List.of(anyAllowed(mask, columns)), (_, in) -> in.getFirst().ne(0));
    }
    return true;
  }

  private View anyAllowed(View mask, View columns) {
    Shape shape = mask.shape();
    long varying = RowLayout.varyingAxes(mask, shape) | RowLayout.varyingAxes(columns, shape);
    for (int axis = 0; axis < shape.rank(); axis++) {
      shape = (varying >> axis & 1) == 0 ? Shapes.withSize(shape, axis, 1) : shape;
    }
    ProgramBuilder builder = new ProgramBuilder();
    Expr value = builder.input(mask.dtype());
    Expr allowed = mask.dtype() == DType.BOOL ? value : value.ne(Double.NEGATIVE_INFINITY);
    Program program = builder.output(allowed, DType.INT32).build();
    View result = allocate(mask, DType.INT32, RowLayout.collapsed(columns, columns).shape());
    List<View> inputs = List.of(mask.restride(shape, mask.strides(), 0));
    steps.add(new PlanStep(NAME, new Kernel.Reduce(Reduction.MAX, program, shape, inputs, result)));
    return result;
  }

  /** Returns these steps before the given ones, from which those that they need move up. */
  List<PlanStep> before(List<PlanStep> others) {
    Set<Storage> needed = new HashSet<>();
    steps.forEach(step -> needed.addAll(step.reads()));
    List<PlanStep> first = new ArrayList<>();
    List<PlanStep> rest = new ArrayList<>();
    for (PlanStep step : others.reversed()) {
      boolean moves = step.writes().stream().anyMatch(needed::contains);
      (moves ? first : rest).add(step);
      needed.addAll(moves ? step.reads() : List.of());
    }
    List<PlanStep> all = new ArrayList<>(first.reversed());
    all.addAll(steps);
    all.addAll(rest.reversed());
    return all;
  }
}
