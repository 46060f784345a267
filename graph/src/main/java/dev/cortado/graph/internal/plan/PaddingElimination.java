package dev.cortado.graph.internal.plan;

import dev.cortado.Shape;
import dev.cortado.internal.array.Backends;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.kernel.AttentionKernel;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.NormKernel;
import dev.cortado.internal.kernel.PaddedKernel;
import dev.cortado.internal.kernel.Reduction;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Storage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes kernels skip the tokens that attention masks, wherever no result depends on them. It is a
 * liveness analysis by rows: from the last step to the first, it finds what each buffer's readers
 * need of its padding. Which rows are padding is found at each replay, by a {@link LiveMask}.
 */
final class PaddingElimination {
  /** With fewer tokens, reading the weights takes the time. */
  private static final int MIN_ROWS = 64;

  /** What a buffer's padding must hold. */
  private enum Need {
    NOTHING,
    /** Any computed values. Leftover memory could hold NaN or subnormals, which are slow. */
    DEFINED,
    /** Finite values, since they are multiplied by 0. */
    FINITE,
    EXACT
  }

  private final PlanEditor editor;
  private final Plan plan;
  private final LiveMask live;
  private final RowLayout layout;
  private final ZeroRows zeros;
  private final @Nullable RowStep[] rowSteps;
  private final Set<Storage> tokens = new HashSet<>();
  private final Map<Storage, Need> needs = new HashMap<>();

  private PaddingElimination(Plan plan, LiveMask live) {
    this.plan = plan;
    this.live = live;
    layout = live.layout;
    editor = new PlanEditor(plan);
    zeros = new ZeroRows(plan, editor, live);
    rowSteps = new RowStep[editor.size()];
  }

  static Plan apply(Plan plan) {
    // An operator's Java code may read or write any array.
    if (plan.steps().stream().anyMatch(PlanStep::isOpaque)) {
      return plan;
    }
    Map<Long, View> batches = new LinkedHashMap<>();
    for (PlanStep step : plan.steps()) {
      if (step.kernel() instanceof AttentionKernel attention
          && attention.problem().mask() != null
          && Backends.of(attention.device()).supports(PaddedKernel.class)) {
        Shape key = attention.problem().key().shape();
        long rows = key.rank() < 3 ? 0 : key.size(0) * key.size(-2);
        if (rows >= MIN_ROWS && rows <= Integer.MAX_VALUE / 2) {
          batches.putIfAbsent(rows, attention.problem().key());
        }
      }
    }
    Plan result = plan;
    for (Map.Entry<Long, View> batch : batches.entrySet()) {
      LiveMask live = new LiveMask(result, batch.getValue(), batch.getKey());
      result = new PaddingElimination(result, live).run();
    }
    return result;
  }

  private Plan run() {
    findTokens();
    for (int index = 0; index < rowSteps.length; index++) {
      if (rowSteps[index] != null) {
        zeros.visit(index, rowSteps[index]);
      }
      for (Storage buffer : editor.get(index).writes()) {
        var writers = editor.writers(buffer);
        if (tokens.contains(buffer) && writers.size() > 1 && writers.last() == index) {
          zeros.visitPieces(buffer);
        }
      }
    }
    Stream.concat(plan.given().stream(), plan.kept().stream())
        .forEach(buffer -> needs.put(buffer, Need.EXACT));
    List<PlanStep> steps = new ArrayList<>();
    for (int index = rowSteps.length - 1; index >= 0; index--) {
      steps.add(visit(index));
    }
    boolean changed = !steps.reversed().equals(plan.steps());
    return changed ? plan.with(live.before(steps.reversed())) : plan;
  }

  /** Finds the buffers and steps that are joined, row by row, to the keys of masked attention. */
  private void findTokens() {
    @Nullable RowStep[] all = new RowStep[rowSteps.length];
    for (int index = 0; index < all.length; index++) {
      Kernel kernel = editor.get(index).kernel();
      if (kernel instanceof AttentionKernel attention
          && editor.isComputed(attention.problem().key())
          && live.addKeys(attention.problem())) {
        tokens.add(PlanStep.bufferOf(attention.problem().key()));
      }
      boolean early = kernel.outputs().stream().allMatch(live::isEarly);
      all[index] = early ? null : RowStep.of(kernel, layout);
    }
    for (int known = 0; known < tokens.size(); ) {
      known = tokens.size();
      for (int turn = 0; turn < 2 * all.length; turn++) {
        int index = Math.min(turn, 2 * all.length - 1 - turn);
        RowStep step = all[index];
        if (step != null && rowSteps[index] == null) {
          List<Storage> buffers =
              Stream.concat(step.reads().stream(), step.writes().stream())
                  .map(PlanStep::bufferOf)
                  .toList();
          if (!Collections.disjoint(tokens, buffers)) {
            tokens.addAll(buffers);
            rowSteps[index] = step;
          }
        }
      }
    }
  }

  /** Records what a step needs of its inputs, and returns it in the form that it will run in. */
  private PlanStep visit(int index) {
    PlanStep step = editor.get(index);
    Kernel kernel = step.kernel();
    RowStep rows = rowSteps[index];
    Map<View, Need> lesser = new HashMap<>();
    Kernel result = kernel;
    if (kernel instanceof AttentionKernel attention) {
      ignoreMaskedKeys(attention.problem(), lesser);
    }
    if (rows != null && rows.skipping() != null && canSkip(index, rows, lesser)) {
      result = skipping(rows.skipping(), rows, lesser);
    } else if (rows != null && isUnneeded(kernel)) {
      rows.reads().forEach(view -> lesser.put(view, Need.DEFINED));
    } else if (kernel instanceof Kernel.Map map) {
      ignoreMasked(map.program(), map.inputs(), map.outputs().getFirst().shape(), false, lesser);
    } else if (kernel instanceof Kernel.Reduce reduce) {
      boolean summed = reduce.reduction() == Reduction.SUM;
      ignoreMasked(reduce.program(), reduce.inputs(), reduce.shape(), summed, lesser);
    } else if (sumsZeros(kernel, index, lesser)) {
      result = new PaddedKernel(kernel, layout.flags(), true, List.of());
    }
    for (View view : kernel.inputs()) {
      Need need = lesser.containsKey(view) ? lesser.get(view) : needOfSlice(view);
      needs.merge(PlanStep.bufferOf(view), need, (a, b) -> a.compareTo(b) > 0 ? a : b);
    }
    return result instanceof PaddedKernel ? new PlanStep(step.operator(), result) : step;
  }

  private Need needOf(View view) {
    return needs.getOrDefault(PlanStep.bufferOf(view), Need.NOTHING);
  }

  private boolean isToken(View view) {
    return tokens.contains(PlanStep.bufferOf(view)) && !live.isEarly(view);
  }

  /** A reader of a few rows, such as each text's first, makes those live and needs no others. */
  private Need needOfSlice(View view) {
    View rows = isToken(view) ? layout.fewRowsOf(view) : null;
    if (rows == null) {
      return Need.EXACT;
    }
    live.add(rows);
    return Need.NOTHING;
  }

  private void ignoreMaskedKeys(AttentionKernel.Problem problem, Map<View, Need> lesser) {
    View rows = layout.rowsOf(problem.key());
    if (rows != null
        && isToken(problem.key())
        && RowStep.sameRows(List.of(problem.value()), rows, layout)
        && live.addKeys(problem)) {
      lesser.put(problem.key(), Need.DEFINED);
      lesser.put(problem.value(), Need.DEFINED);
    }
  }

  private boolean canSkip(int index, RowStep rows, Map<View, Need> lesser) {
    Kernel kernel = editor.get(index).kernel();
    boolean suits =
        switch (kernel) {
          case AttentionKernel.Forward(var problem) ->
              lesser.containsKey(problem.key()) && needOf(problem.statistics()) == Need.NOTHING;
          case NormKernel.Forward forward -> needOf(forward.norm().statistics()) == Need.NOTHING;
          // A row with a gradient adds to the gradients of other rows, or of the parameters.
          case AttentionKernel.Backward backward ->
              lesser.containsKey(backward.problem().key())
                  && zeros.holds(backward.outputGradient(), index);
          case NormKernel.Backward backward -> zeros.holds(backward.outputGradient(), index);
          default -> true;
        };
    return suits
        && rows.writes().stream()
            .allMatch(
                view ->
                    editor.writers(PlanStep.bufferOf(view)).size() == 1
                        && (needOf(view) != Need.EXACT || zeros.holds(view, index + 1)));
  }

  private Kernel skipping(Kernel kernel, RowStep rows, Map<View, Need> lesser) {
    // Attention skips only the padding at the end of a sequence.
    Need need = kernel instanceof AttentionKernel ? Need.DEFINED : Need.NOTHING;
    rows.reads().forEach(view -> lesser.put(view, need));
    if (kernel instanceof AttentionKernel.Backward backward) {
      lesser.put(backward.outputGradient(), Need.EXACT);
      lesser.put(backward.problem().statistics(), Need.NOTHING);
    } else if (kernel instanceof NormKernel.Backward backward) {
      lesser.put(backward.norm().statistics(), Need.NOTHING);
    }
    Map<Storage, View> cleared = new LinkedHashMap<>();
    for (View view : rows.writes()) {
      if (needOf(view) != Need.NOTHING) {
        cleared.put(PlanStep.bufferOf(view), layout.matrixOf(view));
      }
    }
    return new PaddedKernel(kernel, layout.flags(), false, List.copyOf(cleared.values()));
  }

  /** Tells whether a kernel that runs on all rows may compute anything on padding. */
  private boolean isUnneeded(Kernel kernel) {
    boolean independent =
        !(kernel instanceof AttentionKernel.Backward || kernel instanceof NormKernel.Backward);
    return independent
        && kernel.outputs().stream().allMatch(view -> needOf(view).compareTo(Need.FINITE) < 0);
  }

  private void ignoreMasked(
      Program program, List<View> inputs, Shape shape, boolean summed, Map<View, Need> lesser) {
    for (int i = 0; i < inputs.size(); i++) {
      View view = inputs.get(i);
      View rows = isToken(view) ? layout.rowsOf(view.broadcastTo(shape)) : null;
      if (rows != null
          && RowLayout.distinct(rows) == layout.count()
          && Collections.frequency(inputs, view) == 1
          && new MaskedProgram(program, inputs, rows, live).ignores(i, summed)) {
        lesser.put(view, summed ? Need.FINITE : Need.DEFINED);
      }
    }
  }

  /** Tells whether a product sums over the rows and has no terms on padding, as for a weight. */
  private boolean sumsZeros(Kernel kernel, int index, Map<View, Need> lesser) {
    Kernel first = kernel instanceof Kernel.MatmulMap both ? both.matmul() : kernel;
    if (!(first instanceof Kernel.Matmul(View a, View b, _, _)) || a.shape().rank() != 2) {
      return false;
    }
    long[] strides = a.strides();
    Shape shape = Shape.of(a.shape().size(1), a.shape().size(0));
    View transposed = a.restride(shape, new long[] {strides[1], strides[0]}, 0);
    if (!layout.hasRowsFirst(transposed)
        || !layout.hasRowsFirst(b)
        || !(zeros.holds(a, index) || zeros.holds(b, index))) {
      return false;
    }
    lesser.put(zeros.holds(a, index) ? b : a, Need.FINITE);
    return true;
  }
}
