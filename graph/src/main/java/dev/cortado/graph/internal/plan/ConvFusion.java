package dev.cortado.graph.internal.plan;

import dev.cortado.Shape;
import dev.cortado.internal.array.Backends;
import dev.cortado.internal.kernel.ConvKernel;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Storage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Epilogue fusion: joins a convolution to the first map that reads it, such as a batch norm with
 * the residual sum and the activation after it.
 */
final class ConvFusion {
  private final Plan plan;
  private final PlanEditor editor;

  private ConvFusion(Plan plan) {
    this.plan = plan;
    editor = new PlanEditor(plan);
  }

  static Plan apply(Plan plan) {
    ConvFusion fusion = new ConvFusion(plan);
    for (int index = plan.steps().size() - 1; index >= 0; index--) {
      // The steps that fusion has removed are maps.
      if (plan.steps().get(index).kernel() instanceof ConvKernel.Forward conv
          && conv.result().shape().size() > 0
          && fusion.editor.isValue(conv.result())
          && Backends.of(conv.device()).supports(Kernel.ConvMap.class)) {
        fusion.fuseIntoReader(index, conv);
      }
    }
    return fusion.editor.toPlan();
  }

  private void fuseIntoReader(int index, ConvKernel.Forward conv) {
    Storage sums = PlanStep.bufferOf(conv.result());
    Integer target = editor.readers(sums).higher(index);
    View rows = asRows(conv.result());
    if (target == null || rows == null || !editor.canMove(index, target)) {
      return;
    }
    PlanStep step = editor.get(index);
    PlanStep reader = editor.get(target);
    List<View> views = reader.viewsOf(sums);
    if (!(reader.kernel() instanceof Kernel.Map given)
        || views.size() != 1
        || !Collections.disjoint(step.reads(), reader.writes())
        || !Collections.disjoint(reader.reads(), reader.writes())) {
      return;
    }
    Kernel.Map map = MatmulFusion.reindexed(rows, given, views.getFirst());
    if (map == null) {
      return;
    }
    Kernel both = new Kernel.ConvMap(conv, takeConstants(target, conv), map);
    View output = map.outputs().getFirst();
    if (editor.readers(sums).size() == 1
        && !plan.kept().contains(sums)
        && editor.isValue(output)
        && ViewKey.layoutOf(output).equals(ViewKey.layoutOf(rows))) {
      // Nothing else needs the sums, so the map overwrites them, and less memory is touched.
      both = both.withViews(v -> PlanStep.bufferOf(v).equals(sums) ? v.heldBy(output.hold()) : v);
    }
    editor.set(index, null);
    editor.set(target, reader.absorbing(step, both));
  }

  /** Returns a result as a matrix with a row for each pixel, or null if it is not channels-last. */
  private static @Nullable View asRows(View result) {
    Shape shape = result.shape();
    long channels = shape.size(1);
    long[] strides = result.strides();
    long expected = channels;
    for (int axis = strides.length - 1; axis >= 0; axis--) {
      if (shape.size(axis) > 1 && strides[axis] != (axis == 1 ? 1 : expected)) {
        return null;
      }
      expected *= axis == 1 ? 1 : shape.size(axis);
    }
    return View.dense(result.hold(), result.dtype(), Shape.of(shape.size() / channels, channels));
  }

  /** Removes and returns the maps that compute a value per channel, from weights, for one step. */
  private List<Kernel.Map> takeConstants(int target, ConvKernel.Forward conv) {
    List<Kernel.Map> constants = new ArrayList<>();
    for (Storage buffer : editor.get(target).reads()) {
      Integer index = editor.writers(buffer).lower(target);
      if (index != null
          && editor.get(index).kernel() instanceof Kernel.Map map
          && map.outputs().size() == 1
          && map.outputs().getFirst().shape().size() <= conv.result().shape().size(1)
          && !map.inputs().isEmpty()
          && editor.get(index).reads().stream().allMatch(this::isWeight)
          && editor.makesOnlyTemporaryValues(editor.get(index))
          && editor.readers(buffer).size() == 1
          && editor.canMove(index, target)) {
        constants.add(map);
        editor.set(index, null);
      }
    }
    return constants;
  }

  private boolean isWeight(Storage buffer) {
    return plan.given().contains(buffer) && editor.writers(buffer).isEmpty();
  }
}
