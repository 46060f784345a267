package dev.cortado.internal.cpu.emit;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.locks.LockSupport;

/**
 * Gets one kernel compiled as soon as it is worth it, without any JVM option.
 *
 * <p>HotSpot compiles a method after 5,000 calls. Interpreted vector code is so slow that these can
 * take seconds, in which the JIT also compiles the Vector API's own fallbacks, and each of the
 * kernel's loops separately. So once a kernel has run for 4 ms, most of those calls are made with
 * its body skipped, and its callers then pause to leave the processor to the compiler.
 *
 * <p>Nothing here affects a result. On a JVM that counts differently it ends after a bounded wait.
 */
final class WarmUp {
  /** What {@link KernelClass} adds to each kernel. */
  interface Kernel {
    /** Returns what {@code run} does. */
    int mode();

    void setMode(int mode);

    /** Calls {@code run} with zeros and nulls. */
    void repeat(int calls);
  }

  // The modes: the body, the body and then afterCall, nothing, or no-ops that compilers remove.
  static final int BODY = 0;
  static final int TIMED = 1;
  static final int EMPTY = 2;
  static final int PADDING = 3;

  /** Compiling takes 5 to 100 ms of another core, which a kernel that soon stops does not repay. */
  private static final long FIRST_ROUND_NANOS = 4_000_000;

  /** Real work between two rounds of empty calls, from which the JIT learns the loops' lengths. */
  private static final long ROUND_NANOS = 1_000_000;

  /** Under the JIT's threshold, so that its profile includes real work whenever that begins. */
  private static final int ROUND_CALLS = 4096;

  /** By now a profile has begun. The threshold rises with the JIT's backlog, so rounds grow too. */
  private static final int SHORT_ROUNDS = 5;

  private static final int LONG_ROUND_CALLS = 4 * ROUND_CALLS;

  private static final int TIMED_CALLS = 32;

  /** Polls also keep a kernel in the JIT's queue, which drops a method that is no longer called. */
  private static final long POLL_NANOS = 500_000;

  private static final long MAX_PAUSE_NANOS = 80_000_000;
  private static final long MAX_TOTAL_PAUSE_NANOS = 1_000_000_000;

  /** Native and global, as the kernels' memory is, so that the profiles see nothing else. */
  private static final MemorySegment CELL = Arena.global().allocate(Long.BYTES);

  /** The instance on which a timed call runs the body. */
  final Kernel untimed;

  private final Kernel idle;
  private volatile long roundEnd = System.nanoTime();

  /** The real work that is left before the next round. An update that is lost only delays it. */
  private long untilRound = FIRST_ROUND_NANOS;

  private long paused;
  private int rounds;

  /** Takes two more instances of the kernel's class. */
  WarmUp(Kernel untimed, Kernel idle) {
    this.untimed = untimed;
    this.idle = idle;
  }

  /** Tells whether a kernel's calls should be short, since one that starts interpreted ends so. */
  static boolean isUnderWay(Object kernel) {
    return ((Kernel) kernel).mode() == TIMED;
  }

  /** Called by the kernel after a real call that began at a time, until it is compiled. */
  void afterCall(Kernel kernel, long start) {
    // A call that overlapped the last round may not have been profiled.
    long worked = start - roundEnd < 0 ? 0 : System.nanoTime() - start;
    untilRound -= worked;
    if (untilRound < 0) {
      round(kernel);
    }
  }

  /** The other threads of a parallel job pause by waiting for the lock. */
  private synchronized void round(Kernel kernel) {
    if (untilRound >= 0) {
      return;
    }
    // Only compiled code that has survived real work ends the warm-up: the JIT may discard it.
    if (paused > MAX_TOTAL_PAUSE_NANOS || isCompiled()) {
      kernel.setMode(BODY);
      untilRound = Long.MAX_VALUE;
      return;
    }
    profileAccess();
    idle.setMode(EMPTY);
    idle.repeat(++rounds <= SHORT_ROUNDS ? ROUND_CALLS : LONG_ROUND_CALLS);
    // The first round only starts the profile. Pauses then double, so a small job waits little.
    if (rounds > 1) {
      pause(Math.min((ROUND_NANOS - untilRound) << Math.min(rounds - 1, 6), MAX_PAUSE_NANOS));
    }
    roundEnd = System.nanoTime();
    untilRound = ROUND_NANOS;
  }

  private void pause(long nanos) {
    long start = System.nanoTime();
    while (!isCompiled() && System.nanoTime() - start < nanos) {
      LockSupport.parkNanos(POLL_NANOS);
      profileAccess();
    }
    paused += System.nanoTime() - start;
  }

  /**
   * C2 inlines the last step of a scalar access only after it has profiled 1,000 of them, and a
   * kernel that is compiled sooner keeps a call in its loop. Floats and doubles share that step
   * with ints and longs.
   */
  private static void profileAccess() {
    for (int i = 0; i < 1500; i++) {
      CELL.set(JAVA_FLOAT_UNALIGNED, 0, CELL.get(JAVA_FLOAT_UNALIGNED, 0));
      CELL.set(JAVA_LONG_UNALIGNED, 0, CELL.get(JAVA_LONG_UNALIGNED, 0));
    }
  }

  /** No interpreter runs five bytecodes in a nanosecond. */
  private boolean isCompiled() {
    return time(PADDING) - time(EMPTY) < TIMED_CALLS * KernelClass.PADDING_BYTES / 5;
  }

  /** Returns the best of two timings, since the thread may be descheduled in one. */
  private long time(int mode) {
    idle.setMode(mode);
    long best = Long.MAX_VALUE;
    for (int i = 0; i < 2; i++) {
      long start = System.nanoTime();
      idle.repeat(TIMED_CALLS);
      best = Math.min(best, System.nanoTime() - start);
    }
    return best;
  }
}
