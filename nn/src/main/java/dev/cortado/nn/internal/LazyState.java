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
  Shape shape(String name);

  DType dtype(String name);

  /** Filters by name, without reading any values. */
  LazyState select(Predicate<String> names);

  /** Returns the names that start with a prefix, without it, and reads no values. */
  LazyState under(String prefix);

  /** Reads through the values, and throws if any are damaged. */
  void checkValues();

  /** Streams each target's values into it, converted to its type. The shapes are known to match. */
  void copyTo(Map<String, NDArray> targets);
}
