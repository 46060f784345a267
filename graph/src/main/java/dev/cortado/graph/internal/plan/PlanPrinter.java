package dev.cortado.graph.internal.plan;

import static java.util.stream.Collectors.joining;

import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.PaddedKernel;
import dev.cortado.internal.memory.Storage;
import java.util.HashMap;
import java.util.Map;

/** Prints plans as text and as Graphviz DOT. */
public final class PlanPrinter {
  private final Map<Storage, String> names;
  private final Map<Character, Integer> counts = new HashMap<>();

  /** Starts with the names of the given buffers. Others are numbered as they appear. */
  public PlanPrinter(Map<Storage, String> given) {
    names = new HashMap<>(given);
  }

  /** Returns a line for each kernel. */
  public String text(Plan plan) {
    StringBuilder text = new StringBuilder();
    for (PlanStep step : plan.steps()) {
      Kernel kernel = step.kernel();
      String inputs =
          step.reads().stream().map(buffer -> nameOf(plan, buffer)).collect(joining(", "));
      String outputs =
          kernel.outputs().stream()
              .map(
                  view -> nameOf(plan, PlanStep.bufferOf(view)) + " " + view.dtype() + view.shape())
              .collect(joining(", "));
      text.append(
          "  %s%s(%s)  # %s\n"
              .formatted(
                  outputs.isEmpty() ? "" : outputs + " = ",
                  kindOf(kernel),
                  inputs,
                  step.operator()));
    }
    return text.toString();
  }

  /** Returns a cluster with a box for each kernel, and an edge for each buffer that it reads. */
  public String dot(String title, Plan plan, Map<Storage, String> lastWriters) {
    StringBuilder dot =
        new StringBuilder("  subgraph cluster_%s {\n    label=%s;\n".formatted(title, title));
    StringBuilder edges = new StringBuilder();
    for (int index = 0; index < plan.steps().size(); index++) {
      PlanStep step = plan.steps().get(index);
      String node = title + index;
      dot.append(
          "    %s [shape=box, label=%s];\n"
              .formatted(node, quoted(kindOf(step.kernel()) + "\n" + step.operator())));
      for (Storage buffer : step.reads()) {
        String name = quoted(nameOf(plan, buffer));
        String writer = lastWriters.get(buffer);
        edges.append(
            writer == null
                ? "  %s -> %s;\n".formatted(name, node)
                : "  %s -> %s [label=%s];\n".formatted(writer, node, name));
      }
      for (Storage buffer : step.writes()) {
        lastWriters.put(buffer, node);
        if (plan.kept().contains(buffer)) {
          edges.append("  %s -> %s;\n".formatted(node, quoted(nameOf(plan, buffer))));
        }
      }
    }
    return dot.append("  }\n").append(edges).toString();
  }

  private String nameOf(Plan plan, Storage buffer) {
    char kind =
        plan.kept().contains(buffer) ? 'r' : plan.constants().containsKey(buffer) ? 'c' : 't';
    return names.computeIfAbsent(
        buffer, _ -> kind + "" + (counts.merge(kind, 1, Integer::sum) - 1));
  }

  private static String kindOf(Kernel kernel) {
    if (kernel instanceof PaddedKernel padded) {
      return "Unpadded" + kindOf(padded.kernel());
    }
    String name = kernel.getClass().getName();
    return name.substring(name.lastIndexOf('.') + 1).replace("Kernel", "").replace("$", "");
  }

  private static String quoted(String text) {
    return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n") + '"';
  }
}
