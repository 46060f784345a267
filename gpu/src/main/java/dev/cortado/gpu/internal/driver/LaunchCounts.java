package dev.cortado.gpu.internal.driver;

import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;

/** Counts launches by the name of the kernel or library call, to show which path served. */
public final class LaunchCounts {
  private static final ScopedValue<Boolean> UNCOUNTED = ScopedValue.newInstance();

  private final Map<String, LongAdder> counts = new ConcurrentHashMap<>();

  /** Runs work, such as a self-check, whose launches serve no operator. */
  public static boolean uncounted(BooleanSupplier work) {
    return ScopedValue.where(UNCOUNTED, true).call(work::getAsBoolean);
  }

  public void add(String name) {
    if (!UNCOUNTED.isBound()) {
      counts.computeIfAbsent(name, _ -> new LongAdder()).increment();
    }
  }

  public Map<String, Long> snapshot() {
    Map<String, Long> snapshot = new TreeMap<>();
    counts.forEach((name, count) -> snapshot.put(name, count.sum()));
    return snapshot;
  }
}
