package dev.cortado.internal.cpu.loop;

import dev.cortado.internal.cpu.memory.HostAllocator;
import dev.cortado.internal.memory.Storage;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The CPU thread pool. The calling thread works too. The pool's daemon threads spin for 0.3 ms
 * before they sleep, so back-to-back kernels start within a microsecond.
 *
 * <p>Only one caller uses the pool at a time. Other callers run their tasks on their own threads,
 * which gives the same results and avoids oversubscription. The pool leaves a core to each of the
 * {@link Callers}.
 */
public final class Workers {
  public interface Task {
    void run(int index, long scratch);
  }

  /** Work of fewer instructions than this finishes before another thread could join in. */
  private static final long PARALLEL_COST = 200_000;

  private static final long SPIN_NANOS = 300_000;

  /** Waking a thread can take most of a millisecond, so one that waits for another yields. */
  private static final long YIELD_NANOS = 3_000_000;

  private static final long PARK_NANOS = 50_000;
  private static final AtomicBoolean IN_USE = new AtomicBoolean();

  /** Guarded by IN_USE. */
  private static final List<PoolThread> POOL_THREADS = new ArrayList<>();

  private static final int CORES = Runtime.getRuntime().availableProcessors();

  private static volatile int threads = Math.max(1, Integer.getInteger("cortado.threads", CORES));

  private Workers() {}

  public static int threads() {
    return threads;
  }

  public static void setThreads(int count) {
    threads = count;
  }

  /** Returns how many threads to use for work of this many instructions: 1 if the pool is busy. */
  public static int threadsFor(double cost) {
    int wanted = IN_USE.get() ? 1 : (int) Math.min(threads, 2 * cost / PARALLEL_COST);
    return wanted <= 1 ? 1 : Math.clamp(Math.max(threads, CORES) - Callers.others(), 1, wanted);
  }

  /** Runs tasks on up to this many threads, each of which gets scratch memory of its own. */
  public static void run(int tasks, int wantedThreads, long scratchBytes, Task task) {
    run(tasks, wantedThreads, scratchBytes, HostAllocator.POOL::borrow, task);
  }

  /**
   * Runs the tasks of an elementwise kernel. Its small scratch memory may exceed the memory limit,
   * so that a series of in-place updates never fails halfway.
   */
  static void runElementwise(int tasks, int wantedThreads, long scratchBytes, Task task) {
    run(tasks, wantedThreads, scratchBytes, HostAllocator.POOL::borrowBeyondLimit, task);
  }

  private static void run(
      int tasks, int wantedThreads, long scratchBytes, LongFunction<Storage> memory, Task task) {
    boolean parallel = Math.min(tasks, wantedThreads) > 1 && IN_USE.compareAndSet(false, true);
    int count = parallel ? Math.min(tasks, wantedThreads) : 1;
    long scratchStride = (scratchBytes + 63) & -64;
    try (Storage scratch = scratchStride == 0 ? null : memory.apply(scratchStride * count)) {
      long address = scratch == null ? 0 : scratch.address();
      if (parallel) {
        new Job(task, tasks, count, address, scratchStride).execute();
      } else {
        for (int i = 0; i < tasks; i++) {
          task.run(i, address);
        }
      }
    } finally {
      if (parallel) {
        IN_USE.set(false);
      }
    }
  }

  /** Busy-waits briefly, or returns false once it is time to sleep. */
  @SuppressWarnings("ThreadPriorityCheck") // The awaited thread may need this very core.
  private static boolean spinOrYield(long since, boolean forAnotherThread) {
    long waited = System.nanoTime() - since;
    if (waited < SPIN_NANOS) {
      Thread.onSpinWait();
    } else if (forAnotherThread && waited < YIELD_NANOS) {
      Thread.yield();
    } else {
      return false;
    }
    return true;
  }

  /**
   * Each thread starts on its own range of tasks, then steals from the others. Consecutive kernels
   * thus give a thread the same part of an array, which is still in its cache.
   */
  private static final class Job {
    /** Keeps each range's counter in its own cache line. */
    private static final int SPACING = 16;

    private final Task task;
    private final int tasks;
    private final int ranges;
    private final long scratch;
    private final long scratchStride;
    private final AtomicIntegerArray claimed;
    private final AtomicInteger finished = new AtomicInteger();
    private volatile boolean allClaimed;
    private volatile @Nullable Throwable failure;

    Job(Task task, int tasks, int threads, long scratch, long scratchStride) {
      this.task = task;
      this.tasks = tasks;
      this.ranges = threads;
      this.scratch = scratch;
      this.scratchStride = scratchStride;
      claimed = new AtomicIntegerArray(threads * SPACING);
    }

    void execute() {
      while (POOL_THREADS.size() < ranges - 1) {
        POOL_THREADS.add(PoolThread.start(POOL_THREADS.size() + 1));
      }
      for (int i = 0; i < ranges - 1; i++) {
        POOL_THREADS.get(i).offer(this);
      }
      work(0);
      awaitTasks();
      for (int i = 0; i < ranges - 1; i++) {
        POOL_THREADS.get(i).offered = null;
      }
      Throwable thrown = failure;
      if (thrown instanceof Error error) {
        throw error;
      } else if (thrown instanceof RuntimeException exception) {
        throw exception;
      }
    }

    void work(int slot) {
      int done = 0;
      for (int turn = 0; turn < ranges && !allClaimed; turn++) {
        int range = (slot + turn) % ranges;
        int first = (int) ((long) tasks * range / ranges);
        int count = (int) ((long) tasks * (range + 1) / ranges) - first;
        while (claimed.get(range * SPACING) < count) {
          int index = claimed.getAndIncrement(range * SPACING);
          if (index < count) {
            attempt(first + index, slot);
            done++;
          }
        }
      }
      allClaimed = true;
      finished.addAndGet(done);
    }

    private void attempt(int index, int slot) {
      try {
        task.run(index, scratch + slot * scratchStride);
      } catch (RuntimeException | Error e) {
        failure = e;
      }
    }

    /** Ignores interrupts, since pool threads are still writing to the caller's memory. */
    private void awaitTasks() {
      long start = System.nanoTime();
      while (finished.get() < tasks) {
        if (!spinOrYield(start, true)) {
          LockSupport.parkNanos(PARK_NANOS);
        }
      }
    }
  }

  /**
   * Sleeps by returning to its executor. An idle thread then refers to none of Cortado's classes,
   * so their class loader can be collected, at which point the executor ends the thread.
   */
  private static final class PoolThread implements Runnable {
    private final int slot;
    private final Executor thread;
    private final AtomicBoolean sleeping = new AtomicBoolean();
    private volatile @Nullable Job offered;

    private PoolThread(int slot) {
      this.slot = slot;
      thread =
          Executors.newSingleThreadExecutor(
              Thread.ofPlatform()
                  .name("cortado-cpu-" + slot)
                  .daemon()
                  .inheritInheritableThreadLocals(false)
                  .factory());
    }

    static PoolThread start(int slot) {
      PoolThread created = new PoolThread(slot);
      created.thread.execute(created);
      return created;
    }

    void offer(Job job) {
      offered = job;
      if (sleeping.get() && sleeping.compareAndSet(true, false)) {
        thread.execute(this);
      }
    }

    @Override
    public void run() {
      long idleSince = System.nanoTime();
      boolean wasBusy = false;
      while (true) {
        boolean busy = offered != null;
        if (tryWork() || busy != wasBusy) {
          idleSince = System.nanoTime();
          wasBusy = busy;
        } else if (!spinOrYield(idleSince, busy)) {
          sleeping.set(true);
          // A job offered just before the flag was set would not wake this thread.
          if (!hasWork() || !sleeping.compareAndSet(true, false)) {
            return;
          }
        }
      }
    }

    private boolean hasWork() {
      Job job = offered;
      return job != null && !job.allClaimed;
    }

    private boolean tryWork() {
      Job job = offered;
      if (job == null || job.allClaimed) {
        return false;
      }
      job.work(slot);
      return true;
    }
  }
}
