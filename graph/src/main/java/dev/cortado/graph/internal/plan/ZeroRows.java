package dev.cortado.graph.internal.plan;

import dev.cortado.internal.ir.Instruction;
import dev.cortado.internal.ir.Opcode;
import dev.cortado.internal.kernel.AttentionKernel;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.NormKernel;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Storage;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Finds the buffers that are 0 on padding: masked values, and the gradients that flow back from a
 * loss that leaves the padding out. It is given the steps in order.
 */
final class ZeroRows {
  private final Plan plan;
  private final PlanEditor editor;
  private final LiveMask live;
  private final RowLayout layout;

  /** The step that last writes each such buffer. */
  private final Map<Storage, Integer> since = new HashMap<>();

  ZeroRows(Plan plan, PlanEditor editor, LiveMask live) {
    this.plan = plan;
    this.editor = editor;
    this.live = live;
    layout = live.layout;
  }

  /** Tells whether a view's buffer is 0 on padding once the steps before an index have run. */
  boolean holds(View view, int index) {
    return since.getOrDefault(PlanStep.bufferOf(view), index) < index;
  }

  /** Looks at a step that works row by row. */
  void visit(int index, RowStep step) {
    Set<View> zero = new HashSet<>();
    step.reads().stream().filter(view -> holds(view, index)).forEach(zero::add);
    List<View> results =
        switch (editor.get(index).kernel()) {
          case Kernel.Map map -> outputsOf(map, zero);
          case Kernel.Matmul matmul -> keepsZero(matmul, zero) ? step.writes() : List.of();
          case Kernel.MatmulMap both -> outputsOf(both, zero);
          case NormKernel.Backward backward when zero.contains(backward.outputGradient()) ->
              step.writes();
          case AttentionKernel.Backward backward
              when zero.contains(backward.outputGradient())
                  && step.skipping() != null
                  && live.addKeys(backward.problem()) ->
              step.writes();
          default -> List.of();
        };
    for (View view : results) {
      Storage buffer = PlanStep.bufferOf(view);
      boolean wholly =
          step.writes().stream()
              .filter(other -> PlanStep.bufferOf(other).equals(buffer))
              .allMatch(results::contains);
      if (wholly && !plan.given().contains(buffer) && editor.writers(buffer).size() == 1) {
        since.put(buffer, index);
      }
    }
  }

  private static boolean keepsZero(Kernel.Matmul matmul, Set<View> zero) {
    return matmul.bias() == null && zero.contains(matmul.a());
  }

  private List<View> outputsOf(Kernel.MatmulMap both, Set<View> zero) {
    View product = both.matmul().output();
    boolean zeroProduct = keepsZero(both.matmul(), zero);
    both.map().inputs().stream()
        .filter(view -> zeroProduct && PlanStep.bufferOf(view).equals(PlanStep.bufferOf(product)))
        .forEach(zero::add);
    List<View> results = outputsOf(both.map(), zero);
    results.addAll(zeroProduct ? List.of(product) : List.of());
    return results;
  }

  private List<View> outputsOf(Kernel.Map map, Set<View> zero) {
    List<View> results = new ArrayList<>();
    View rows = layout.rowsOf(map.outputs().getFirst());
    if (rows != null) {
      BitSet outputs =
          new MaskedProgram(map.program(), map.inputs(), rows, live)
              .zeroOutputs(view -> zero.contains(view) || isZeroConstant(view));
      outputs.stream().mapToObj(map.outputs()::get).forEach(results::add);
    }
    return results;
  }

  private boolean isZeroConstant(View view) {
    var bytes = plan.constants().get(PlanStep.bufferOf(view));
    if (bytes == null || bytes.capacity() > Long.BYTES) {
      return false;
    }
    return BitSet.valueOf(bytes.duplicate().clear()).isEmpty();
  }

  /** Looks at a buffer with several writers, such as zeros into which one slice is then written. */
  void visitPieces(Storage buffer) {
    List<View> pieces = new ArrayList<>();
    for (int writer : editor.writers(buffer)) {
      Kernel kernel = editor.get(writer).kernel();
      if (kernel instanceof Kernel.Map map && fillsZeros(map)) {
        continue;
      } else if (!(kernel instanceof Kernel.Map || kernel instanceof Kernel.MatmulMap)) {
        return;
      }
      for (View output : kernel.outputs()) {
        if (PlanStep.bufferOf(output).equals(buffer)) {
          View rows = layout.fewRowsOf(output);
          if (rows == null) {
            return;
          }
          pieces.add(rows);
        }
      }
    }
    if (!plan.given().contains(buffer)) {
      pieces.forEach(live::add);
      since.put(buffer, editor.writers(buffer).last());
    }
  }

  private boolean fillsZeros(Kernel.Map map) {
    return map.inputs().stream().allMatch(this::isZeroConstant)
        && map.program().code().stream().allMatch(ZeroRows::keepsZeroBits);
  }

  private static boolean keepsZeroBits(Instruction step) {
    return step.opcode() == Opcode.CAST
        || step.opcode() == Opcode.INPUT
        || (step.opcode() == Opcode.CONSTANT && step.immediate() == 0);
  }
}
