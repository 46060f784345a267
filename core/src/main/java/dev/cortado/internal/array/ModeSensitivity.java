package dev.cortado.internal.array;

import dev.cortado.NDArray;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/**
 * Which of its caller's modes a compiled function depends on. A replay passes no operator through
 * the dispatcher, so it is checked and marked with {@link MissedModes} as one call.
 */
public final class ModeSensitivity {
  private final AtomicInteger modes = new AtomicInteger();

  /** Runs the function for a capture, and notes the modes that it uses but does not choose. */
  public <T> T learn(Supplier<T> function) {
    ThreadState state = ThreadState.current();
    ModeSensitivity outer = state.learner;
    int declared = state.declaredModes;
    state.learner = this;
    state.declaredModes = 0;
    // The dispatcher looks at modes only while it counts such a thread.
    ModeHistory.count(1);
    try {
      return function.get();
    } finally {
      ModeHistory.count(-1);
      state.declaredModes = declared;
      state.learner = outer;
    }
  }

  void note(int used) {
    modes.getAndUpdate(known -> known | used);
  }

  /** Runs a capture or a replay, and checks its inputs and marks its results. */
  public List<NDArray> call(List<NDArray> inputs, Supplier<List<NDArray>> call) {
    if (!ModeHistory.anyThreadHasModes()) {
      return call.get();
    }
    ThreadState state = ThreadState.current();
    MissedModes given = MissedModes.ofInputs(state, inputs.toArray(new NDArray[0]), true);
    List<NDArray> results = call.get();
    MissedModes mark = MissedModes.merge(given, MissedModes.ofUse(state, modes.get()));
    if (mark != null) {
      mark.mark(results.toArray(new NDArray[0]));
    }
    return results;
  }
}
