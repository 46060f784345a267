package dev.cortado.io.internal.onnx.export;

import dev.cortado.NDArray;
import dev.cortado.Shape;
import java.lang.StackWalker.Option;
import java.lang.StackWalker.StackFrame;
import java.util.Set;

/** Walks the stack to distinguish Cortado's operators and layers from the user's code. */
final class Callers {
  private static final StackWalker WALKER =
      StackWalker.getInstance(Set.of(Option.RETAIN_CLASS_REFERENCE, Option.SHOW_HIDDEN_FRAMES));

  /** Like a layer, it computes only simple formulas of a size. Its package uses this one. */
  private static final String LOG_MEL = "dev.cortado.io.LogMel";

  private Callers() {}

  /** Returns whether the current read of a size comes from the user's code. */
  static boolean userReadsSize() {
    return WALKER.walk(
        frames ->
            frames
                .dropWhile(frame -> frame.getDeclaringClass() != Shape.class)
                .filter(frame -> !forwardsSize(frame))
                .findFirst()
                .map(frame -> !isLibrary(frame) && !frame.getClassName().equals(LOG_MEL))
                .orElse(true));
  }

  /** Returns the file and line of the innermost frame outside the operators and layers. */
  static String userLocation() {
    return WALKER.walk(
        frames ->
            frames
                .filter(frame -> !isJdk(frame) && !isLibrary(frame) && frame.getFileName() != null)
                .findFirst()
                .map(frame -> frame.getFileName() + ":" + frame.getLineNumber())
                .orElse("an unknown place"));
  }

  private static boolean forwardsSize(StackFrame frame) {
    Class<?> type = frame.getDeclaringClass();
    return type == Shape.class
        || (type == NDArray.class && frame.getMethodName().equals("size"))
        || isJdk(frame);
  }

  private static boolean isJdk(StackFrame frame) {
    return frame.getDeclaringClass().getClassLoader() == null;
  }

  private static boolean isLibrary(StackFrame frame) {
    String name = frame.getDeclaringClass().getPackageName();
    return name.equals(NDArray.class.getPackageName())
        || name.startsWith(Callers.class.getPackageName())
        || name.startsWith("dev.cortado.internal.")
        || name.startsWith("dev.cortado.ops")
        || name.equals("dev.cortado.nn");
  }
}
