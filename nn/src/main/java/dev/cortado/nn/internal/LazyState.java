package dev.cortado.nn.internal;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import java.util.Map;
import java.util.function.Predicate;

/**
 * A state whose values stay in a file until they are needed. {@link NamedArrays} checks and loads
 * it without making its arrays. To other code it is an ordinary map, whose {@code get} reads a new
 * array on every call.
 */
public interface LazyState extends Map<String, NDArray> {
  /** Returns the shape of an array that is there. */
  Shape shape(String name);

  /** Returns the type of an array that is there. */
  DType dtype(String name);

  /** Returns the arrays whose names pass a test, still unread. */
  LazyState select(Predicate<String> names);

  /** Streams each target's values into it, converted to its type. The shapes are known to match. */
  void copyTo(Map<String, NDArray> targets);
}
