package dev.cortado.internal.cpu.loop;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * Counts the threads that are running kernels, so that {@link Workers} leaves them their cores. A
 * pool thread that shares a core holds up its whole kernel, and spins away the other's time.
 */
public final class Callers {
  /** Callers that overlapped this recently are probably just between two kernels. */
  private static final long MEMORY_NANOS = 2_000_000;

  private static final AtomicInteger ACTIVE = new AtomicInteger();

  // The latest overlap. Races are benign.
  private static volatile int crowd = 1;
  private static volatile long crowdTime;

  private Callers() {}

  /** Starts a kernel or a replay. The caller must call {@link #exit} in a finally. */
  public static void enter() {
    note(ACTIVE.incrementAndGet());
  }

  public static void exit() {
    note(ACTIVE.getAndDecrement());
  }

  private static void note(int active) {
    if (active > 1) {
      crowd = active;
      crowdTime = System.nanoTime();
    }
  }

  /** Returns how many threads besides the calling one want a core. */
  static int others() {
    if (crowd > 1 && System.nanoTime() - crowdTime > MEMORY_NANOS) {
      crowd = 1;
    }
    return Math.max(crowd, ACTIVE.get()) - 1;
  }
}
