package dev.cortado.graph.internal.plan;

import dev.cortado.internal.array.Backends;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Storage;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Epilogue fusion: joins a matmul to the first map that reads it, while its result is in cache. */
final class MatmulFusion {
  /** A smaller product stays in the cache beside the map's result. */
  private static final long OVERWRITTEN_BYTES = 256 << 10;

  /** Rows of such a multiple are whole vectors; a map in place finishes others in scalar code. */
  private static final int WIDEST_VECTOR = 16;

  private MatmulFusion() {}

  static Plan apply(Plan plan) {
    PlanEditor editor = new PlanEditor(plan);
    for (int index = editor.size() - 1; index >= 0; index--) {
      if (editor.get(index).kernel() instanceof Kernel.Matmul matmul
          && matmul.output().shape().rank() == 2
          && matmul.output().shape().size() > 0
          && editor.isValue(matmul.output())) {
        fuseIntoReader(editor, index, matmul);
      }
    }
    return editor.toPlan();
  }

  private static void fuseIntoReader(PlanEditor editor, int index, Kernel.Matmul matmul) {
    Storage product = PlanStep.bufferOf(matmul.output());
    Integer target = editor.readers(product).higher(index);
    if (target == null
        || !editor.canMove(index, target)
        || !Backends.of(product.pool().device()).supports(Kernel.MatmulMap.class)) {
      return;
    }
    PlanStep step = editor.get(index);
    PlanStep reader = editor.get(target);
    List<View> views = reader.viewsOf(product);
    if (reader.kernel() instanceof Kernel.Map map
        && views.size() == 1
        && Collections.disjoint(step.reads(), reader.writes())) {
      Kernel.Map overRows = reindexed(matmul.output(), map, views.getFirst());
      if (overRows != null) {
        Kernel both = new Kernel.MatmulMap(matmul, overRows);
        View result = overRows.outputs().getFirst();
        if (canOverwrite(editor, step, matmul.output(), result)) {
          both =
              both.withViews(
                  view ->
                      PlanStep.bufferOf(view).equals(product) ? view.heldBy(result.hold()) : view);
        }
        editor.set(index, null);
        editor.set(target, reader.absorbing(step, both));
      }
    }
  }

  /** Tells whether the product can be stored where the map's result then replaces it. */
  private static boolean canOverwrite(PlanEditor editor, PlanStep step, View product, View result) {
    Storage buffer = PlanStep.bufferOf(product);
    return buffer.bytes() >= OVERWRITTEN_BYTES
        && product.shape().size(1) % WIDEST_VECTOR == 0
        && editor.readers(buffer).size() == 1
        && editor.makesOnlyTemporaryValues(step)
        && editor.isValue(result)
        && ViewKey.layoutOf(result).equals(ViewKey.layoutOf(product));
  }

  /** Returns a map as a loop over the product's rows and columns, or null if it is not one. */
  static Kernel.@Nullable Map reindexed(View product, Kernel.Map map, View read) {
    View whole = read.broadcastTo(map.outputs().getFirst().shape());
    if (!whole.coversStorage() || map.program().usesPosition()) {
      return null;
    }
    return new Reindexing(whole, product).overRows(map);
  }
}
