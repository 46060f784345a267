package dev.cortado.internal.operators;

import dev.cortado.NDArray;
import dev.cortado.internal.kernel.Shapes;
import java.util.Arrays;
import java.util.function.BiFunction;

/**
 * Runs a function along one axis of an array. Like PyTorch, this takes axis 0 or -1 of a 0-d array
 * to mean its one value.
 */
final class Along {
  private Along() {}

  /** The function gets an axis counted from the front, and keeps the rank. */
  static NDArray one(NDArray x, int axis, BiFunction<NDArray, Integer, NDArray> function) {
    return all(x, axis, (array, at) -> new NDArray[] {function.apply(array, at)})[0];
  }

  /** Like {@link #one}, with several results. */
  static NDArray[] all(NDArray x, int axis, BiFunction<NDArray, Integer, NDArray[]> function) {
    if (x.rank() > 0 || (axis != 0 && axis != -1)) {
      return function.apply(x, Shapes.axis(axis, x.shape()));
    }
    return Arrays.stream(function.apply(x.reshape(1), 0))
        .map(y -> y.size() == 1 ? y.squeeze(0) : y)
        .toArray(NDArray[]::new);
  }
}
