package dev.cortado.io.internal.imported;

import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.imported.ImportedGraph.ValueRef;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A graph's steps, without those that depend on constants alone, and a slot for each value. */
final class StepList {
  final List<Step> steps = new ArrayList<>();
  final Map<String, Integer> variables = new HashMap<>();
  final int[] outputs;

  /** The content of each slot when a run starts, which is a constant or null. */
  final @Nullable Object[] constants;

  /** For each slot, the index of the last step that reads it, or none for an output. */
  final int[] lastUse;

  private final Map<ValueRef, Integer> slots = new HashMap<>();

  /** Schedules a graph. Its variables that are among {@code known} have those values. */
  StepList(LoadedGraph loaded, Set<ValueRef> used, Map<String, HostValue> known) {
    used.forEach(value -> slots.put(value, slots.size()));
    constants = new Object[slots.size()];
    lastUse = new int[slots.size()];
    for (Node node : loaded.graph().nodes().values()) {
      if (node.isVariable()) {
        addVariable(node, known);
      } else {
        addStep(loaded, node);
      }
    }
    outputs = loaded.graph().outputs().stream().mapToInt(this::slotOf).toArray();
    for (int slot : outputs) {
      lastUse[slot] = Step.NONE;
    }
  }

  @Nullable HostValue constant(ValueRef value) {
    int slot = slotOf(value);
    return slot == Step.NONE ? null : (HostValue) constants[slot];
  }

  private int slotOf(ValueRef value) {
    return slots.getOrDefault(value, Step.NONE);
  }

  private void addVariable(Node node, Map<String, HostValue> known) {
    int slot = slotOf(new ValueRef(node.name(), 0));
    if (slot != Step.NONE) {
      Object given = node.attributes().get(ImportedGraph.VALUE);
      constants[slot] = given instanceof HostValue ? given : known.get(node.name());
      if (constants[slot] == null) {
        variables.put(node.name(), slot);
      }
    }
  }

  private void addStep(LoadedGraph loaded, Node node) {
    Translation translation = loaded.translation(node);
    int[] inputs = node.inputs().stream().mapToInt(this::slotOf).toArray();
    int[] results = new int[loaded.usedOutputs(node)];
    for (int i = 0; i < results.length; i++) {
      results[i] = slotOf(new ValueRef(node.name(), i));
    }
    int kind = translation.pure() ? loaded.host.kindOf(node) : 0;
    Step step = new Step(node, translation, kind, inputs, results);
    List<HostValue> folded = loaded.host.fold(step, GraphRun.gather(step, constants));
    if (folded.isEmpty() || folded.size() < results.length) {
      for (int slot : inputs) {
        if (slot != Step.NONE) {
          lastUse[slot] = steps.size();
        }
      }
      steps.add(step);
      return;
    }
    for (int i = 0; i < results.length; i++) {
      if (results[i] != Step.NONE) {
        constants[results[i]] = folded.get(i);
      }
    }
  }
}
