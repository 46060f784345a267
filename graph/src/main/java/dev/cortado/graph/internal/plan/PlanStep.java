package dev.cortado.graph.internal.plan;

import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Hold;
import dev.cortado.internal.memory.Storage;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * One kernel of a plan. Its views are on buffers: placeholder storages without memory.
 *
 * @param operator what the user called, for messages and listings
 */
public record PlanStep(String operator, Kernel kernel) {
  private static final int MAX_NAME_LENGTH = 60;

  public static Storage bufferOf(View view) {
    return view.hold().storage();
  }

  public List<Storage> reads() {
    return kernel.inputs().stream().map(PlanStep::bufferOf).distinct().toList();
  }

  public List<Storage> writes() {
    return kernel.outputs().stream().map(PlanStep::bufferOf).distinct().toList();
  }

  /** Returns the views through which the kernel reads a buffer, each once. */
  List<View> viewsOf(Storage buffer) {
    Map<ViewKey, View> views = new LinkedHashMap<>();
    for (View view : kernel.inputs()) {
      if (bufferOf(view).equals(buffer)) {
        views.putIfAbsent(ViewKey.of(view), view);
      }
    }
    return List.copyOf(views.values());
  }

  boolean hasEffects() {
    return kernel instanceof Kernel.Check || kernel instanceof Kernel.Host;
  }

  /** Returns whether this runs an operator's Java code, which may use arrays besides its inputs. */
  public boolean isOpaque() {
    return kernel instanceof Kernel.Host && !kernel.inputs().isEmpty();
  }

  /** Returns this step with some buffers replaced by others of the same size. */
  PlanStep replacing(Map<Storage, Hold> replacements) {
    if (kernel.inputs().stream().noneMatch(view -> replacements.containsKey(bufferOf(view)))) {
      return this;
    }
    return new PlanStep(
        operator,
        kernel.withViews(
            view -> view.heldBy(replacements.getOrDefault(bufferOf(view), view.hold()))));
  }

  /** Returns the step for a kernel that fuses an earlier step into this one. */
  PlanStep absorbing(PlanStep earlier, Kernel both) {
    String name =
        operator.startsWith(earlier.operator) ? operator : earlier.operator + ", " + operator;
    return new PlanStep(
        name.length() > MAX_NAME_LENGTH ? name.substring(0, MAX_NAME_LENGTH) + "..." : name, both);
  }
}
