package dev.cortado.graph.internal.capture;

import dev.cortado.graph.internal.state.JavaState;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Snapshots one function's Java state, and backs off from capturing while it keeps changing: a
 * capture that is never replayed is much slower than an eager call.
 */
final class JavaStateWatcher {
  /** A capture has paid for itself after about this many replays. */
  private static final int USEFUL_REPLAYS = 8;

  private static final int MAX_WASTED_CAPTURES = 4;
  private static final int MAX_BACKOFF_EXPONENT = 10;

  /**
   * The state after a capture.
   *
   * @param problem why the capture cannot be replayed even in that state, or null if it can
   */
  record FinalState(JavaState state, @Nullable String problem) {}

  /** Null if the state is assumed to be constant. */
  private final @Nullable Object function;

  private final AtomicInteger replays = new AtomicInteger();
  private JavaState latest = JavaState.NONE;
  private @Nullable String cause;
  private int wastedCaptures;
  private int eagerCallsLeft;
  private boolean warned;

  JavaStateWatcher(@Nullable Object function) {
    this.function = function;
  }

  /** Returns the state at the start of a capture. The last snapshot is reused if still valid. */
  synchronized JavaState beforeCapture() {
    cause = latest.change();
    if (function != null
        && (cause != null || latest.equals(JavaState.NONE) || latest.obstacle() != null)) {
      latest = JavaState.of(function);
    }
    return latest;
  }

  /**
   * A replay skips the function's writes, so it is exact only if they changed nothing.
   *
   * @param obstacle why the kernels that the function launched depend on values, or null
   */
  synchronized FinalState afterCapture(JavaState before, @Nullable String obstacle) {
    if (obstacle != null) {
      cause = obstacle;
      wastedCaptures++;
      backOff("Compile only the parts of it whose shapes and branches do not depend on values");
      return new FinalState(before, obstacle);
    }
    JavaState after = before;
    if (function != null && (before.change() != null || before.canBeNarrowed())) {
      after = latest = JavaState.of(function);
    }
    String written = after.differenceFrom(before);
    String problem =
        after.obstacle() != null || written == null
            ? after.obstacle()
            : written + " changed during the call";
    cause = problem != null ? problem : cause;
    boolean wasted = replays.getAndSet(0) < USEFUL_REPLAYS;
    wastedCaptures = cause == null ? 0 : wasted ? wastedCaptures + 1 : 1;
    if (after.obstacle() != null || wastedCaptures >= MAX_WASTED_CAPTURES) {
      backOff(
          "To have it replayed, pass what varies in as arrays, or use assumingConstantState() if"
              + " that cannot affect it");
    }
    return new FinalState(after, problem);
  }

  private void backOff(String advice) {
    eagerCallsLeft = 1 << Math.clamp(wastedCaptures, MAX_WASTED_CAPTURES, MAX_BACKOFF_EXPONENT);
    if (!warned) {
      warned = true;
      LoggerFactory.getLogger("dev.cortado.graph.Graph")
          .warn("A compiled function runs eagerly, since {}. {}", cause, advice);
    }
  }

  void countReplay() {
    if (replays.get() < USEFUL_REPLAYS) {
      replays.incrementAndGet();
    }
  }

  /** Returns why a cache miss should run eagerly, or null to capture it. */
  synchronized @Nullable String whyEager() {
    if (eagerCallsLeft == 0) {
      return null;
    }
    eagerCallsLeft--;
    return cause;
  }
}
