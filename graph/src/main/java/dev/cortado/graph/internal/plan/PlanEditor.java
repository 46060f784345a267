package dev.cortado.graph.internal.plan;

import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Storage;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * A mutable plan, indexed by the readers and writers of each buffer. Passes only move work to the
 * index of a later step, so the order stays valid and no cycle can form.
 */
final class PlanEditor {
  private final Plan plan;
  private final @Nullable PlanStep[] steps;
  private final Map<Storage, NavigableSet<Integer>> readers = new HashMap<>();
  private final Map<Storage, NavigableSet<Integer>> writers = new HashMap<>();
  private final NavigableSet<Integer> opaque = new TreeSet<>();

  PlanEditor(Plan plan) {
    this.plan = plan;
    steps = new PlanStep[plan.steps().size()];
    for (int index = 0; index < steps.length; index++) {
      set(index, plan.steps().get(index));
      if (get(index).isOpaque()) {
        opaque.add(index);
      }
    }
  }

  int size() {
    return steps.length;
  }

  /** Returns the step at an index, which must not have been removed. */
  PlanStep get(int index) {
    return Objects.requireNonNull(steps[index]);
  }

  /** Replaces the step at an index, or removes it if given null. */
  void set(int index, @Nullable PlanStep step) {
    PlanStep old = steps[index];
    if (old != null) {
      old.reads().forEach(buffer -> readers(buffer).remove(index));
      old.writes().forEach(buffer -> writers(buffer).remove(index));
    }
    steps[index] = step;
    if (step != null) {
      step.reads().forEach(buffer -> readers(buffer).add(index));
      step.writes().forEach(buffer -> writers(buffer).add(index));
    }
  }

  NavigableSet<Integer> readers(Storage buffer) {
    return readers.computeIfAbsent(buffer, _ -> new TreeSet<>());
  }

  NavigableSet<Integer> writers(Storage buffer) {
    return writers.computeIfAbsent(buffer, _ -> new TreeSet<>());
  }

  /** Returns the last step before an index that may have changed a buffer, or -1. */
  int lastChange(Storage buffer, int index) {
    return Math.max(
        Objects.requireNonNullElse(writers(buffer).lower(index), -1),
        Objects.requireNonNullElse(opaque.lower(index), -1));
  }

  /** Returns whether an output is the only write to its buffer and covers it, like an SSA value. */
  boolean isValue(View output) {
    Storage buffer = PlanStep.bufferOf(output);
    return !plan.given().contains(buffer) && writers(buffer).size() == 1 && output.coversStorage();
  }

  /** Returns whether only the plan's steps fill a view's buffer. */
  boolean isComputed(View view) {
    Storage buffer = PlanStep.bufferOf(view);
    return !plan.given().contains(buffer) && !writers(buffer).isEmpty();
  }

  /** Returns whether a step has no effects, and its outputs are values read only by other steps. */
  boolean makesOnlyTemporaryValues(PlanStep step) {
    return !step.hasEffects()
        && step.kernel().outputs().stream()
            .allMatch(view -> isValue(view) && !plan.kept().contains(PlanStep.bufferOf(view)));
  }

  /** Returns whether a step can move to a later index without crossing a dependency. */
  boolean canMove(int from, int to) {
    PlanStep step = get(from);
    return !isBetween(opaque, from, to)
        && step.reads().stream().noneMatch(buffer -> isBetween(writers(buffer), from, to))
        && step.writes().stream()
            .noneMatch(
                buffer ->
                    isBetween(writers(buffer), from, to) || isBetween(readers(buffer), from, to));
  }

  private static boolean isBetween(NavigableSet<Integer> places, int from, int to) {
    Integer next = places.higher(from);
    return next != null && next < to;
  }

  Plan toPlan() {
    return plan.with(Arrays.stream(steps).filter(Objects::nonNull).toList());
  }
}
