package dev.cortado.io.internal.imported;

import dev.cortado.NDArray;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.ThreadState;
import dev.cortado.internal.memory.ScopeFrame;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An immutable sequence of arrays in one run. Sequences that are prefixes of each other share their
 * elements, so that a loop that appends takes linear time. The last to be released frees them.
 */
public final class ArraySequence {
  private static final class Store {
    final List<NDArray> arrays = new ArrayList<>();
    final @Nullable ScopeFrame scope;
    int holders;

    Store(@Nullable ScopeFrame scope) {
      this.scope = scope;
    }

    void add(NDArray array) {
      try (var _ = ThreadState.current().switchScope(scope)) {
        arrays.add(Array.alias(array));
      }
    }
  }

  private final Store store;
  private final int size;

  private ArraySequence(Store store, int size) {
    this.store = store;
    this.size = size;
  }

  /** Returns a sequence with its own references to the arrays, in a scope that outlives it. */
  static ArraySequence of(List<?> arrays, @Nullable ScopeFrame scope) {
    Store store = new Store(scope);
    arrays.forEach(array -> store.add((NDArray) array));
    return new ArraySequence(store, arrays.size());
  }

  public int size() {
    return size;
  }

  /** Returns a new reference to an element. */
  public NDArray get(int index) {
    return Array.alias(store.arrays.get(Objects.checkIndex(index, size)));
  }

  /** Returns the elements, which the caller must not release. */
  public List<NDArray> arrays() {
    return List.copyOf(store.arrays.subList(0, size));
  }

  public ArraySequence insert(int index, NDArray array) {
    if (index == store.arrays.size()) {
      store.add(array);
      return new ArraySequence(store, size + 1);
    }
    List<NDArray> arrays = new ArrayList<>(arrays());
    arrays.add(index, array);
    return of(arrays, store.scope);
  }

  public ArraySequence erase(int index) {
    List<NDArray> arrays = new ArrayList<>(arrays());
    arrays.remove(index);
    return of(arrays, store.scope);
  }

  ArraySequence retain() {
    store.holders++;
    return this;
  }

  void release() {
    if (--store.holders == 0) {
      store.arrays.forEach(NDArray::release);
    }
  }
}
