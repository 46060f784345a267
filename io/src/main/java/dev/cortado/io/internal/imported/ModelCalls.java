package dev.cortado.io.internal.imported;

import dev.cortado.CortadoException;
import dev.cortado.io.internal.file.FileErrors;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** The checks and messages that the public classes of imported models share. */
public final class ModelCalls {
  private static final int MAX_LISTED = 20;

  private ModelCalls() {}

  /** Runs code, and puts some words before the message of its failure. */
  public static <T> T withContext(String context, Supplier<T> code) {
    try {
      return code.get();
    } catch (CortadoException e) {
      throw new CortadoException(FileErrors.printable(context + ": " + e.getMessage()), e);
    }
  }

  /** Lists the first few names for an error message, and counts the rest. */
  public static String list(Collection<String> names) {
    String first = names.stream().limit(MAX_LISTED).collect(Collectors.joining(", "));
    int rest = names.size() - MAX_LISTED;
    return "[" + first + (rest > 0 ? " and " + rest + " more]" : "]");
  }

  /** Throws if a call has a name that is not accepted, or lacks one that is required. */
  public static void checkNames(
      Map<String, ?> given,
      Predicate<String> accepted,
      List<String> inputs,
      List<String> required) {
    List<String> unexpected =
        given.keySet().stream().filter(name -> name == null || !accepted.test(name)).toList();
    if (!unexpected.isEmpty()) {
      throw new CortadoException(
          "no input is named %s; expected %s".formatted(list(unexpected), list(inputs)));
    }
    List<String> missing = required.stream().filter(name -> given.get(name) == null).toList();
    if (!missing.isEmpty()) {
      throw new CortadoException("these inputs are missing: " + list(missing));
    }
  }

  /** Returns the name of the input of a model that must have one input and one output. */
  public static String onlyInput(List<String> inputs, List<String> outputs) {
    if (inputs.size() != 1 || outputs.size() != 1) {
      throw new CortadoException(
          "the inputs are %s and the outputs %s; expected one of each, or a map"
              .formatted(list(inputs), list(outputs)));
    }
    return inputs.getFirst();
  }
}
