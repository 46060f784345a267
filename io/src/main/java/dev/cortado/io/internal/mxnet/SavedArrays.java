package dev.cortado.io.internal.mxnet;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Matches the arrays of a parameter file with the variables of a symbol. */
public final class SavedArrays {
  private static final int MAX_LISTED = 20;

  private SavedArrays() {}

  /** Returns a name without the dots, which in a layer would stand for children. */
  public static String layerName(String variable) {
    return variable.replace('.', '_');
  }

  /**
   * Returns the arrays by the names of their variables, or throws with all that does not fit.
   *
   * @param bound the variables that have values already
   */
  public static Map<String, NDArray> match(
      Network network, Set<String> bound, Map<String, NDArray> arrays) {
    Map<String, NDArray> unused = new LinkedHashMap<>();
    arrays.forEach(
        (key, array) -> {
          if (unused.put(layerName(key.replaceFirst("^(arg|aux):", "")), array) != null) {
            throw new CortadoException("'" + key + "' is the second array for one variable");
          }
        });
    Map<String, NDArray> matched = new LinkedHashMap<>();
    List<String> missing = new ArrayList<>();
    List<String> wrong = new ArrayList<>();
    for (Variable variable : network.variables()) {
      NDArray array = unused.remove(layerName(variable.name()));
      if (array == null) {
        if (variable.mustBeSaved() && !bound.contains(variable.name())) {
          missing.add(variable.name());
        }
      } else if (!variable.fits(array.shape())) {
        wrong.add(
            "%s is %s, not %s".formatted(variable.name(), array.shape(), variable.declaredSizes()));
      } else if (!variable.isLabel()) {
        matched.put(variable.name(), array);
      }
    }
    // A mistyped name must not leave a parameter with its old values.
    boolean mistyped = !unused.isEmpty() && !matched.keySet().containsAll(bound);
    if (!missing.isEmpty() || !wrong.isEmpty() || mistyped) {
      throw new CortadoException(
          "the arrays do not fit the symbol."
              + sentence("Missing", missing)
              + sentence("Wrong shape", wrong)
              + sentence("Unexpected", unused.keySet()));
    }
    return matched;
  }

  /** Lists the first of some names, and counts the rest. */
  public static String list(Collection<String> names) {
    String first = names.stream().limit(MAX_LISTED).collect(Collectors.joining(", "));
    int rest = names.size() - MAX_LISTED;
    return "[" + first + (rest > 0 ? " and " + rest + " more]" : "]");
  }

  private static String sentence(String heading, Collection<String> names) {
    return names.isEmpty() ? "" : " " + heading + ": " + list(names) + ".";
  }
}
