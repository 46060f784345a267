package dev.cortado.internal.array;

import dev.cortado.CortadoException;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The random numbers that a thread draws, kept so that a recomputation gets them again. Rewinding a
 * generator would not do, since the code may use several, and other threads may share them.
 *
 * <p>The log is a linked list of which the thread holds only the end, so an entry is garbage once
 * no recomputation starts before it.
 */
public final class DrawLog {
  private final long value;
  private @Nullable DrawLog next;

  private DrawLog(long value) {
    this.value = value;
  }

  /** Returns a generator's next number, or in a recomputation the one that the first run got. */
  public static long draw(LongSupplier generator) {
    ThreadState state = ThreadState.current();
    DrawLog last = state.lastDraw;
    if (last == null) {
      return generator.getAsLong();
    }
    DrawLog entry = state.repeatingDraws ? last.next : new DrawLog(generator.getAsLong());
    if (entry == null) {
      throw new CortadoException(
          "the function's second run drew more random numbers than its first; expected it to do"
              + " the same again");
    }
    last.next = entry;
    state.lastDraw = entry;
    return entry.value;
  }

  /** Tells whether draws come from the log, in which case no generator may be changed. */
  public static boolean isRepeating() {
    return ThreadState.current().repeatingDraws;
  }

  /**
   * Returns code that, on any thread and each time that it runs, gets the numbers which this thread
   * draws from now until its outermost {@link ModeBlock} closes.
   */
  public static <T> Supplier<T> repeating(Supplier<T> code) {
    ThreadState now = ThreadState.current();
    DrawLog start = now.lastDraw != null ? now.lastDraw : new DrawLog(0);
    if (now.blockDepth > 0) {
      now.lastDraw = start;
    }
    return () -> {
      ThreadState state = ThreadState.current();
      DrawLog last = state.lastDraw;
      boolean wasRepeating = state.repeatingDraws;
      state.lastDraw = start;
      state.repeatingDraws = true;
      try {
        return code.get();
      } finally {
        state.lastDraw = last;
        state.repeatingDraws = wasRepeating;
      }
    };
  }
}
