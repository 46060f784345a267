package dev.cortado.nn.internal;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.internal.array.Launch;
import dev.cortado.internal.check.Arguments;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Saves and restores the named state of a layer, an optimizer or a loss scaler. */
public final class NamedArrays {
  private NamedArrays() {}

  /** Returns copies in the same order, off the tape and outside every scope. */
  public static Map<String, NDArray> snapshot(Map<String, NDArray> arrays) {
    Map<String, NDArray> copies = new LinkedHashMap<>();
    arrays.forEach(
        (name, array) -> copies.put(name, Launch.cast(array, array.dtype()).leaveScopes()));
    return copies;
  }

  /** Writes each source into the target of the same name, or throws and writes nothing. */
  public static void load(
      String owner, Map<String, NDArray> targets, Map<String, NDArray> sources) {
    checkFit(owner, targets, sources);
    // Copying everything first means that running out of memory changes nothing, and that a source
    // may be another name's target.
    try (var _ = Workspace.open()) {
      List<Runnable> writes = new ArrayList<>();
      targets.forEach(
          (name, target) -> {
            NDArray source = Objects.requireNonNull(sources.get(name));
            NDArray staged = Launch.cast(source.to(target.device()), target.dtype());
            writes.add(() -> target.assign(staged));
          });
      writes.forEach(Runnable::run);
    }
  }

  /** Throws unless the sources have the names, shapes and kinds of type of the targets. */
  public static void checkFit(
      String owner, Map<String, NDArray> targets, Map<String, NDArray> sources) {
    Arguments.notNull(owner + ".load", "state", sources);
    List<String> missing = new ArrayList<>();
    List<String> released = new ArrayList<>();
    List<String> wrongShape = new ArrayList<>();
    List<String> wrongType = new ArrayList<>();
    targets.forEach(
        (name, target) -> {
          NDArray source = sources.get(name);
          if (source == null) {
            missing.add(name);
          } else if (source.isReleased()) {
            released.add(name);
          } else if (!source.shape().equals(target.shape())) {
            wrongShape.add(name + " is " + source.shape() + ", expected " + target.shape());
          } else if (source.dtype().isFloat() != target.dtype().isFloat()) {
            wrongType.add(name + " is " + source.dtype() + ", expected " + target.dtype());
          }
        });
    List<String> unexpected =
        sources.keySet().stream().filter(name -> !targets.containsKey(name)).sorted().toList();
    String problems =
        sentence("Missing", missing)
            + sentence("Unexpected", unexpected)
            + sentence("Wrong shape", wrongShape)
            + sentence("Wrong type", wrongType)
            + sentence("Already released", released);
    if (!problems.isEmpty()) {
      throw new CortadoException(
          owner + ".load: the state does not fit, so nothing was changed." + problems);
    }
  }

  /** Returns a 0-d integer from a state that {@link #checkFit} has passed. */
  public static long number(Map<String, NDArray> state, String name) {
    return Objects.requireNonNull(state.get(name)).toLongArray()[0];
  }

  private static String sentence(String heading, List<String> items) {
    return items.isEmpty() ? "" : " " + heading + ": " + String.join("; ", items) + ".";
  }
}
