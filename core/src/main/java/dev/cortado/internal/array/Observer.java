package dev.cortado.internal.array;

import dev.cortado.NDArray;
import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Stands round a thread's operator calls, to time or check them. A composite's calls nest. */
public interface Observer {
  /** Runs an operator's forward pass once, and returns its outputs. */
  NDArray[] forward(String operator, NDArray[] inputs, Supplier<NDArray[]> call);

  /** Runs an operator's gradient rule once, and returns the gradients of its inputs. */
  default @Nullable NDArray[] backward(
      String operator, @Nullable NDArray[] incoming, Supplier<@Nullable NDArray[]> call) {
    return call.get();
  }

  /** Hears a named part of the user's program begin, and returns what to run at its end. */
  default Runnable range(String name) {
    return () -> {};
  }

  /** Returns what follows the flow of values, if this observer does. Graphs then run eagerly. */
  default @Nullable Dataflow dataflow() {
    return null;
  }

  /** Hears where values come from and go, apart from what happens inside a built-in operator. */
  interface Dataflow {
    /** Hears of a finished operator, or of a factory such as that of zeros. */
    default void computed(String name, Object attributes, NDArray[] inputs, NDArray[] outputs) {}

    /** Hears of a new array with values from Java. */
    default void uploaded(NDArray array, MemorySegment values) {}

    /** Hears of a write in place, which either replaces the target's values or builds on them. */
    default void written(String name, boolean replaces, NDArray target, NDArray source) {}

    /** Hears that values are about to be read into Java. */
    default void reading(NDArray array) {}

    default void detaching(NDArray array) {}
  }
}
