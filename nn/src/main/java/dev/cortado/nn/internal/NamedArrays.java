package dev.cortado.nn.internal;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.Launch;
import dev.cortado.internal.memory.Storage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;

/** Saves and restores the named state of a layer, an optimizer or a loss scaler. */
public final class NamedArrays {
  private NamedArrays() {}

  /** Returns detached copies in the same order, outside every scope. */
  public static Map<String, NDArray> snapshot(Map<String, NDArray> arrays) {
    Map<String, NDArray> copies = new LinkedHashMap<>();
    arrays.forEach(
        (name, array) -> copies.put(name, Launch.cast(array, array.dtype()).leaveScopes()));
    return copies;
  }

  /** Filters a state by name, without reading a lazy one. */
  public static Map<String, NDArray> select(Map<String, NDArray> state, Predicate<String> names) {
    if (state instanceof LazyState lazy) {
      return lazy.select(names);
    }
    Map<String, NDArray> selected = new LinkedHashMap<>(state);
    selected.keySet().removeIf(name -> name != null && !names.test(name));
    return selected;
  }

  /** Returns the names that start with a prefix, without it. A lazy state is not read. */
  public static Map<String, NDArray> under(Map<String, NDArray> state, String prefix) {
    return state instanceof LazyState lazy ? lazy.under(prefix) : NamePrefixes.strip(state, prefix);
  }

  /** Writes each source into the target of the same name, or throws and writes nothing. */
  public static void load(
      String owner, Map<String, NDArray> targets, Map<String, NDArray> sources) {
    checkFit(owner, targets, sources);
    try (var _ = BookkeepingScope.open()) {
      if (sources instanceof LazyState lazy) {
        lazy.copyTo(targets);
        return;
      }
      Set<Storage> written = Collections.newSetFromMap(new IdentityHashMap<>());
      targets.values().forEach(target -> written.add(storageOf(target)));
      // Any copies are made before the first write, so running out of memory changes nothing.
      List<Runnable> writes = new ArrayList<>();
      targets.forEach(
          (name, target) -> {
            NDArray source = Objects.requireNonNull(sources.get(name)).to(target.device());
            // A source may be another name's target.
            NDArray staged =
                written.contains(storageOf(source)) ? Launch.cast(source, target.dtype()) : source;
            writes.add(() -> target.assign(staged));
          });
      writes.forEach(Runnable::run);
    }
  }

  /** Throws unless the sources have the names, shapes and kinds of type of the targets. */
  public static void checkFit(
      String owner, Map<String, NDArray> targets, Map<String, NDArray> sources) {
    StateFit fit = StateFit.of(owner + ".load", targets, sources);
    if (!fit.isExact()) {
      throw new CortadoException(
          owner + ".load: the state does not fit, so nothing was changed." + fit.problems());
    }
  }

  /** The state must have passed {@link #checkFit}. */
  public static long number(Map<String, NDArray> state, String name) {
    return Objects.requireNonNull(state.get(name)).toLongArray()[0];
  }

  private static Storage storageOf(NDArray array) {
    return Array.of(array).hold().storage();
  }
}
