package dev.cortado.internal.array;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/**
 * Which modes one thread's blocks had on at each moment, as far back as a {@link MissedModes} mark
 * can matter to it.
 *
 * <p>The clock is odd once a mark has read it, and even once a block has. It thus stands still, and
 * no history grows, unless some threads work without blocks while others change theirs.
 */
public final class ModeHistory {
  static final int RECORDING = 1;
  static final int TRAINING = 2;
  static final int AUTOCAST = 4;
  static final int ALL = RECORDING | TRAINING | AUTOCAST;

  /** Bounds the memory of a block that stays open for a whole run, while others serve. */
  private static final int MOST_CHANGES = 1 << 14;

  private static final AtomicLong CLOCK = new AtomicLong();
  private static final AtomicInteger THREADS_WITH_MODES = new AtomicInteger();

  /** Each thread that has opened a block. An entry goes when its thread does. */
  private static final Map<Thread, ModeHistory> ALL_THREADS =
      Collections.synchronizedMap(new WeakHashMap<>());

  private record Change(long time, int modes) {}

  private final List<Change> changes = new ArrayList<>();
  private volatile int modes;
  private boolean listed;
  private boolean hasRunBackward;

  /** Marks of recording count from the first time, and those of the other modes from the second. */
  private long recordingSince;

  private long outermostSince;

  /** When the outermost block turned training mode or autocast on, or -1 if it has not. */
  private long modesSince = -1;

  private boolean hasWorked;
  private boolean lingers;

  ModeHistory() {}

  /** Tells whether any thread has a mode on. While none has, marks are neither made nor read. */
  public static boolean anyThreadHasModes() {
    return THREADS_WITH_MODES.get() != 0;
  }

  static void count(int change) {
    THREADS_WITH_MODES.addAndGet(change);
  }

  boolean anotherThreadHasModes() {
    return THREADS_WITH_MODES.get() > (modes == 0 ? 0 : 1) + (lingers ? 1 : 0);
  }

  /** Returns the other threads that have a mode on. */
  static Stream<Thread> threadsWith(int mode) {
    List<Thread> threads = new ArrayList<>();
    ALL_THREADS.forEach(
        (thread, history) -> {
          if ((history.modes & mode) != 0 && !thread.equals(Thread.currentThread())) {
            threads.add(thread);
          }
        });
    return threads.stream();
  }

  static long timeOfMark() {
    return tick(1);
  }

  private static long tick(int parity) {
    long time = CLOCK.get();
    if ((time & 1) == parity) {
      return time;
    }
    // If this fails, another thread has made the same step.
    CLOCK.compareAndSet(time, time + 1);
    return time + 1;
  }

  int modes() {
    return modes;
  }

  void set(int next) {
    if (next == modes) {
      return;
    }
    if (!listed) {
      listed = true;
      ALL_THREADS.put(Thread.currentThread(), this);
    }
    long now = tick(0);
    if (!changes.isEmpty() && changes.getLast().time == now) {
      changes.removeLast();
    } else if (changes.size() == MOST_CHANGES) {
      changes.subList(0, MOST_CHANGES / 2).clear();
    }
    changes.add(new Change(now, next));
    if (modesSince < 0 && (next & (TRAINING | AUTOCAST)) != 0) {
      modesSince = now;
    }
    if (modes == 0 || next == 0) {
      count(next == 0 ? -1 : 1);
    }
    modes = next;
  }

  /** A loss may be built in several blocks, so the earlier ones count until a backward pass. */
  void beginRecording() {
    if (hasRunBackward) {
      hasRunBackward = false;
      recordingSince = tick(0);
      if (modes == 0 && outermostSince >= lastChange()) {
        changes.clear();
      }
    }
  }

  private long lastChange() {
    return changes.isEmpty() ? 0 : changes.getLast().time;
  }

  /** Hears that the thread has finished a step, after which its earlier blocks do not count. */
  public void noteBackwardPass() {
    hasRunBackward = true;
  }

  /** Hears that the thread calls an operator or a graph. */
  void noteWork() {
    hasWorked |= modesSince >= 0;
  }

  /**
   * A block in which the thread computed nothing can only have been meant for other threads. If
   * they made marks meanwhile, it counts until the end of the next block, and so keeps checks on.
   */
  void endOutermostBlock() {
    long now = tick(0);
    boolean delegated = !hasWorked && modesSince >= 0 && now > modesSince;
    if (delegated != lingers) {
      lingers = delegated;
      count(delegated ? 1 : -1);
    }
    outermostSince = delegated ? outermostSince : now;
    modesSince = -1;
    hasWorked = false;
  }

  /** Tells whether a mode was on at the time of a mark, in a block that still counts. */
  boolean wasOn(int mode, long time) {
    if (time <= (mode == RECORDING ? recordingSince : outermostSince)) {
      return false;
    }
    for (Change change : changes.reversed()) {
      if (change.time < time) {
        return (change.modes & mode) != 0;
      }
    }
    return false;
  }
}
