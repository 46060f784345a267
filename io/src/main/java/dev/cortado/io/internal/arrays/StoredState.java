package dev.cortado.io.internal.arrays;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.io.internal.file.ArrayChunks;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.nn.internal.LazyState;
import dev.cortado.nn.internal.NamePrefixes;
import java.io.IOException;
import java.util.AbstractMap;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A state dictionary that reads its values on demand. It is valid while its file is open. */
public final class StoredState extends AbstractMap<String, NDArray> implements LazyState {
  private final Map<String, StoredArray> arrays;

  private StoredState(Map<String, StoredArray> arrays) {
    this.arrays = arrays;
  }

  /** Returns the arrays whose names start with a prefix, with the prefix removed. */
  public static StoredState of(List<StoredArray> arrays, String prefix) {
    Map<String, StoredArray> named = new LinkedHashMap<>();
    for (StoredArray array : arrays) {
      if (array.name().startsWith(prefix)) {
        named.put(array.name().substring(prefix.length()), array);
      }
    }
    return new StoredState(named);
  }

  /** Returns arrays under other names than their own. */
  public static StoredState of(Map<String, StoredArray> arrays) {
    return new StoredState(arrays);
  }

  /** Returns the arrays by name, unread. */
  public Map<String, StoredArray> arrays() {
    return Collections.unmodifiableMap(arrays);
  }

  /** Reads all the arrays into a new map. On failure, releases those already read. */
  public Map<String, NDArray> readAll() throws IOException {
    Map<String, NDArray> state = new LinkedHashMap<>();
    try {
      for (Entry<String, StoredArray> named : arrays.entrySet()) {
        state.put(named.getKey(), named.getValue().read());
      }
      return state;
    } catch (IOException | RuntimeException | Error e) {
      state.values().forEach(NDArray::release);
      throw e;
    }
  }

  /** Reads through every value, so that damage is found before {@link #copyTo} changes anything. */
  public void verify() throws IOException {
    for (StoredArray array : arrays.values()) {
      array.verify();
    }
  }

  @Override
  public void checkValues() {
    try {
      verify();
    } catch (IOException e) {
      throw new CortadoException(FileErrors.reason(e), e);
    }
  }

  @Override
  public Shape shape(String name) {
    return stored(name).layout().shape();
  }

  @Override
  public DType dtype(String name) {
    return stored(name).layout().type().readAs;
  }

  @Override
  public StoredState select(Predicate<String> names) {
    Map<String, StoredArray> selected = new LinkedHashMap<>(arrays);
    selected.keySet().removeIf(names.negate());
    return new StoredState(selected);
  }

  @Override
  public StoredState under(String prefix) {
    return new StoredState(NamePrefixes.strip(arrays, prefix));
  }

  @Override
  public void copyTo(Map<String, NDArray> targets) {
    requireRoomForChunks(targets);
    try {
      for (Entry<String, NDArray> target : targets.entrySet()) {
        stored(target.getKey()).copyTo(target.getValue());
      }
    } catch (IOException e) {
      throw new CortadoException(
          "the file changed or failed after it was checked, so only some values were loaded: "
              + FileErrors.reason(e),
          e);
    }
  }

  /** Allocates a trial chunk on each device, so that out-of-memory cannot interrupt the load. */
  private void requireRoomForChunks(Map<String, NDArray> targets) {
    Map<Device, Long> largest = new HashMap<>();
    targets.forEach(
        (name, target) ->
            largest.merge(target.device(), target.size() * dtype(name).bytes(), Math::max));
    largest.forEach(
        (device, bytes) -> {
          try (var _ = Scope.open()) {
            var _ =
                NDArray.zeros(Shape.of(Math.min(bytes, ArrayChunks.BYTES)), DType.UINT8).to(device);
          }
        });
  }

  @Override
  public @Nullable NDArray get(Object name) {
    StoredArray array = arrays.get(name);
    try {
      return array == null ? null : array.read();
    } catch (IOException e) {
      throw new CortadoException(FileErrors.reason(e), e);
    }
  }

  @Override
  public boolean containsKey(Object name) {
    return arrays.containsKey(name);
  }

  @Override
  public int size() {
    return arrays.size();
  }

  @Override
  public Set<String> keySet() {
    return Collections.unmodifiableSet(arrays.keySet());
  }

  /** Reads every array. */
  @Override
  public Set<Entry<String, NDArray>> entrySet() {
    try {
      return Collections.unmodifiableMap(readAll()).entrySet();
    } catch (IOException e) {
      throw new CortadoException(FileErrors.reason(e), e);
    }
  }

  private StoredArray stored(String name) {
    return Objects.requireNonNull(arrays.get(name));
  }
}
