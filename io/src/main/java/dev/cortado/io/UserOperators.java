package dev.cortado.io;

import dev.cortado.io.internal.imported.Attributes;
import dev.cortado.io.internal.imported.Translation;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;

/**
 * The functions that a user's operators have bound to the nodes of one model. A compiled graph does
 * not look inside an imported model, but finds them here, and guards their Java state.
 */
final class UserOperators {
  private final Collection<Object> functions = new ConcurrentLinkedQueue<>();

  /** Returns entries for an operator table. */
  Map<String, Function<Attributes, Translation>> bind(Map<String, ImportedOperator> operators) {
    Map<String, Function<Attributes, Translation>> entries = new HashMap<>();
    operators.forEach(
        (name, operator) ->
            entries.put(name, node -> new ImportedNode(node).translate(operator, functions::add)));
    return entries;
  }
}
