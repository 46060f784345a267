package dev.cortado.checks;

import java.lang.classfile.ClassModel;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.classfile.constantpool.Utf8Entry;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds which classes use which, and the cycles that this makes among groups of them. */
final class Dependencies {
  /** One top-level class names another. */
  record Use(String from, String to) {
    @Override
    public String toString() {
      return from + " uses " + to;
    }
  }

  /** Matches a name by itself, or inside a descriptor or a generic signature. */
  private static final Pattern CLASS_NAME = Pattern.compile("dev/cortado/[\\w/]+");

  private Dependencies() {}

  /** Reads the constant pools, which name every class that code, signatures and constants use. */
  static List<Use> of(Collection<ClassModel> classes) {
    List<Use> uses = new ArrayList<>();
    for (ClassModel model : classes) {
      String from = MainClasses.nameOf(model).replaceFirst("\\$.*", "");
      Set<String> named = new TreeSet<>();
      for (PoolEntry entry : model.constantPool()) {
        if (entry instanceof Utf8Entry text) {
          for (Matcher name = CLASS_NAME.matcher(text); name.find(); ) {
            named.add(name.group().replace('/', '.'));
          }
        }
      }
      named.forEach(to -> uses.add(new Use(from, to)));
    }
    return uses;
  }

  static String packageOf(String className) {
    return className.substring(0, className.lastIndexOf('.'));
  }

  /** Returns the shortest cycle through each group that is on one, with a use for each step. */
  static List<List<Use>> cycles(Collection<Use> uses, UnaryOperator<String> groupOf) {
    Map<String, Map<String, Use>> steps = new TreeMap<>();
    for (Use use : uses) {
      String from = groupOf.apply(use.from);
      String to = groupOf.apply(use.to);
      if (!from.equals(to)) {
        steps.computeIfAbsent(from, _ -> new TreeMap<>()).putIfAbsent(to, use);
      }
    }
    return steps.keySet().stream()
        .map(group -> wayBack(group, steps))
        .filter(way -> !way.isEmpty())
        .toList();
  }

  private static List<Use> wayBack(String start, Map<String, Map<String, Use>> steps) {
    Map<String, List<Use>> ways = new HashMap<>();
    Queue<String> reached = new ArrayDeque<>(List.of(start));
    while (!reached.isEmpty() && !ways.containsKey(start)) {
      String group = reached.remove();
      List<Use> wayHere = ways.getOrDefault(group, List.of());
      steps
          .getOrDefault(group, Map.of())
          .forEach(
              (next, use) -> {
                List<Use> way = new ArrayList<>(wayHere);
                way.add(use);
                if (ways.putIfAbsent(next, way) == null) {
                  reached.add(next);
                }
              });
    }
    return ways.getOrDefault(start, List.of());
  }
}
