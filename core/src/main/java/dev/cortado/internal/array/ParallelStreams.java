package dev.cortado.internal.array;

import java.util.List;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether a pool's thread is working for a parallel stream that was started in a block. The
 * caller does a share of such a stream itself, so the results would be a mixture of two modes, and
 * a task may turn its result into a Java value that no {@link MissedModes} mark can follow.
 *
 * <p>The JDK keeps no link from a task to its caller, so this compares the two threads' stacks.
 */
final class ParallelStreams {
  /** Reading stacks costs tens of microseconds, which a thread that serves must not pay often. */
  private static final long INTERVAL_NANOS = 2_000_000;

  private final long[] nextLook = {System.nanoTime(), System.nanoTime()};

  /** Tells whether this thread runs a task of a stream that a thread with a mode on waits for. */
  boolean callerHas(int mode) {
    int slot = mode == ModeHistory.TRAINING ? 0 : 1;
    if (!(Thread.currentThread() instanceof ForkJoinWorkerThread)
        || System.nanoTime() - nextLook[slot] < 0) {
      return false;
    }
    List<StackTraceElement> own = outermostFirst(Thread.currentThread());
    String task = taskClass(own, find(own, "doExec"));
    if (task != null
        && ModeHistory.threadsWith(mode).anyMatch(thread -> runsStream(thread, task))) {
      return true;
    }
    nextLook[slot] = System.nanoTime() + INTERVAL_NANOS;
    return false;
  }

  /** Tells whether a class has started a stream on a thread, or is that stream's task there. */
  private static boolean runsStream(Thread thread, String task) {
    List<StackTraceElement> stack = outermostFirst(thread);
    int invoke = find(stack, "invoke");
    return invoke > 0
        && isInStreams(stack.get(invoke - 1))
        && (task.equals(taskClass(stack, invoke))
            || task.equals(firstOutsideJdk(stack.subList(0, invoke).reversed().stream())));
  }

  private static List<StackTraceElement> outermostFirst(Thread thread) {
    return List.of(thread.getStackTrace()).reversed();
  }

  /** Returns the place of the outermost call of a method of {@link ForkJoinTask}, or -1. */
  private static int find(List<StackTraceElement> stack, String method) {
    for (int i = 0; i < stack.size(); i++) {
      if (stack.get(i).getMethodName().equals(method)
          && stack.get(i).getClassName().equals(ForkJoinTask.class.getName())) {
        return i;
      }
    }
    return -1;
  }

  /** Returns the class that a stream calls from a place in a stack on, or null if none does. */
  private static @Nullable String taskClass(List<StackTraceElement> stack, int from) {
    List<StackTraceElement> inner = stack.subList(Math.max(from, 0), stack.size());
    return inner.stream().takeWhile(ParallelStreams::isInJdk).anyMatch(ParallelStreams::isInStreams)
        ? firstOutsideJdk(inner.stream())
        : null;
  }

  private static @Nullable String firstOutsideJdk(Stream<StackTraceElement> frames) {
    return frames
        .filter(frame -> !isInJdk(frame))
        .map(StackTraceElement::getClassName)
        .findFirst()
        .orElse(null);
  }

  /** Another thread's stack also shows the hidden classes of lambdas, which stand for no source. */
  private static boolean isInJdk(StackTraceElement frame) {
    return "java.base".equals(frame.getModuleName()) || frame.getClassName().contains("$$Lambda");
  }

  private static boolean isInStreams(StackTraceElement frame) {
    return frame.getClassName().startsWith("java.util.stream.");
  }
}
