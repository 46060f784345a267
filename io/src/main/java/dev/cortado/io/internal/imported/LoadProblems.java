package dev.cortado.io.internal.imported;

import dev.cortado.CortadoException;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Collects all that keeps a graph from loading, so that the user learns it from one error. */
public final class LoadProblems {
  private static final int MAX_MESSAGES = 100;

  private final Map<String, Integer> unsupportedOperators = new TreeMap<>();

  /** Where each type was first found. */
  private final Map<String, String> unsupportedTypes = new TreeMap<>();

  /** Keyed by operator and reason, so that a problem of many nodes is listed at its first. */
  private final Map<List<String>, String> messages = new LinkedHashMap<>();

  /** Runs a check of one node, and records its failure. */
  public void check(Node node, Runnable check) {
    try {
      check.run();
    } catch (CortadoException e) {
      add(node, String.valueOf(e.getMessage()));
    }
  }

  public void throwIfAny() {
    List<String> operators = new ArrayList<>();
    unsupportedOperators.forEach(
        (name, count) -> operators.add(name + " (" + count + (count == 1 ? " node)" : " nodes)")));
    List<String> all = new ArrayList<>(messages.values());
    List<String> types = new ArrayList<>();
    unsupportedTypes.forEach((type, place) -> types.add(type + " (" + place + ")"));
    if (!types.isEmpty()) {
      all.addFirst("these types are not supported: " + String.join(", ", types));
    }
    if (!operators.isEmpty()) {
      all.addFirst("these operators are not supported: " + String.join(", ", operators));
    }
    if (!all.isEmpty()) {
      throw new CortadoException(String.join(". Also ", all));
    }
  }

  public void addType(String type, String place) {
    unsupportedTypes.putIfAbsent(type, place);
  }

  void addOperator(String name) {
    unsupportedOperators.merge(name, 1, Integer::sum);
  }

  /** Records a problem of the whole model. */
  public void add(String reason) {
    messages.put(List.of(reason), reason);
  }

  void add(Node node, String reason) {
    if (messages.size() < MAX_MESSAGES) {
      messages.putIfAbsent(List.of(node.operator(), reason), node.label() + ": " + reason);
    }
  }
}
