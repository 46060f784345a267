package dev.cortado.internal.array;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Hold;
import java.lang.foreign.MemorySegment;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Callbacks through which graph capture and ONNX export record a thread's kernels, and everything
 * else that a replay must repeat or check. Code with Java-side state uses the static methods.
 */
public interface Tracer {
  /** Called before memory is taken for a new array, which an exception prevents. */
  default void allocating(Shape shape) {}

  void allocated(View view);

  /**
   * Called when a view starts sharing another array's storage, so that a replay keeps the storage
   * alive as long as either is in use.
   */
  void shared(View view, Hold share);

  /** Called when code checks whether an array is tracked, since it may branch on the answer. */
  void linkAccessed(Array array);

  void launching(Kernel kernel);

  /** Called after a kernel, unless it threw. */
  void launched(Kernel kernel);

  /** Called after a new array is filled with Java values. */
  void uploaded(View view, MemorySegment values);

  /** Called for a new 0-d random key, with the way to draw a fresh one at each replay. */
  void keyDrawn(View view, long key, LongSupplier draw);

  /** Called before values are read on the host. Throws unless an operator is the reader. */
  void reading();

  NDArray[] runForward(UnaryOperator<NDArray[]> forward, NDArray[] inputs);

  /**
   * Runs user code untraced, now and at each replay, so that it may do whatever eager code may. Its
   * result must keep its shape and type.
   */
  default NDArray callAtEachReplay(UnaryOperator<NDArray> code, NDArray input) {
    return code.apply(input);
  }

  /** Called before a leaf's gradient is read or changed. */
  void gradientAccessed(Leaf leaf, @Nullable NDArray gradient, @Nullable NDArray scale);

  /** Called for a new tape node, with the action that frees its saved arrays. */
  void recorded(Runnable release);

  /** Adds a guard that must hold for a replay. Only the first for each owner is kept. */
  void dependsOn(Object owner, String change, BooleanSupplier holds);

  /**
   * Called before code chooses its kernels by the values of arrays. Returns whether it may read
   * them, outside this tracer, because nothing that is recorded will be replayed.
   */
  default boolean giveUp(String reason) {
    return false;
  }

  /** Returns the thread's tracer, or null if it is not capturing. */
  static @Nullable Tracer current() {
    return ThreadState.current().tracer();
  }

  /** Runs code that a replay must not repeat, such as setting up state on its first use. */
  static <T> T outside(Supplier<T> code) {
    ThreadState state = ThreadState.current();
    Tracer tracer = state.tracer();
    state.setTracer(null);
    try {
      return code.get();
    } finally {
      state.setTracer(tracer);
    }
  }

  /** Throws if the thread is capturing, for a call that a replay could not repeat. */
  static void refuse(String call, String advice) {
    if (current() != null) {
      throw new CortadoException(
          "Graph: cannot capture " + call + ", since a replay runs no Java code; " + advice);
    }
  }
}
