package dev.cortado.internal.memory;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * A thread-local value that does not keep Cortado's class loader alive.
 *
 * <p>A {@link ThreadLocal} in a static field leaks the loader for as long as a host's pool thread
 * lives: the thread holds the value, and the value's class holds the key. Here the thread holds
 * only a weak handle, and this object holds the value until the handle has gone with its thread.
 *
 * @param <T> the type of the value
 */
public final class WeakThreadLocal<T> {
  /** Where the loader lasts as long as the JVM, every operator is spared the handle. */
  private static final boolean UNLOADABLE = Unloading.isPossible();

  private final Supplier<T> initial;
  private final ThreadLocal<T> strong;
  private final ThreadLocal<WeakReference<T>> handles = ThreadLocal.withInitial(this::newHandle);
  private final Map<Reference<?>, T> values = new ConcurrentHashMap<>();
  private final ReferenceQueue<Object> endedThreads = new ReferenceQueue<>();

  public WeakThreadLocal(Supplier<T> initial) {
    this.initial = initial;
    strong = ThreadLocal.withInitial(initial);
  }

  public T get() {
    return UNLOADABLE ? Objects.requireNonNull(handles.get().get()) : strong.get();
  }

  private WeakReference<T> newHandle() {
    for (Reference<?> ended = endedThreads.poll(); ended != null; ended = endedThreads.poll()) {
      values.remove(ended);
    }
    T value = initial.get();
    WeakReference<T> handle = new WeakReference<>(value);
    values.put(new WeakReference<>(handle, endedThreads), value);
    return handle;
  }
}
