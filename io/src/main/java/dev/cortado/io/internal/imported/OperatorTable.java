package dev.cortado.io.internal.imported;

import dev.cortado.io.internal.imported.ImportedGraph.Node;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;

/** The operators of one file format, by name and version. */
public final class OperatorTable<A extends Attributes> {
  private final Map<String, NavigableMap<Integer, Function<A, Translation>>> entries =
      new HashMap<>();

  /** Defines an operator from a version of the format until the next version that is added. */
  public void add(String name, int sinceVersion, Function<A, Translation> translator) {
    entries.computeIfAbsent(name, _ -> new TreeMap<>()).put(sinceVersion, translator);
  }

  /** Returns a copy of this table in which a user's operators hold for every version. */
  public OperatorTable<A> with(Map<String, Function<Attributes, Translation>> operators) {
    OperatorTable<A> copy = new OperatorTable<>();
    entries.forEach((name, versions) -> copy.entries.put(name, new TreeMap<>(versions)));
    copy.entries.keySet().removeAll(operators.keySet());
    operators.forEach((name, translator) -> copy.add(name, 0, translator::apply));
    return copy;
  }

  /** Returns a node's translation, or reports that the table has no entry for it. */
  Optional<Translation> translate(A attributes, LoadProblems problems) {
    Node node = attributes.node();
    if (node.attributes().get(ImportedGraph.TRANSLATION) instanceof Translation own) {
      return Optional.of(own);
    }
    var versions = entries.get(node.operator());
    var entry = versions == null ? null : versions.floorEntry(node.version());
    if (entry == null) {
      problems.addOperator(node.operator() + (versions == null ? "" : " v" + node.version()));
      return Optional.empty();
    }
    Translation translation = entry.getValue().apply(attributes);
    for (String name : attributes.unread()) {
      problems.add(node, "the attribute '" + name + "' is not supported");
    }
    return Optional.of(translation);
  }
}
