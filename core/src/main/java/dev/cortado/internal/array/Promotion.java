package dev.cortado.internal.array;

import dev.cortado.DType;
import dev.cortado.NDArray;

/** PyTorch's rules for the type in which arrays of different types meet. */
public final class Promotion {
  private static final int LITERAL = 0;
  private static final int ZERO_D = 1;
  private static final int WITH_AXES = 2;

  private Promotion() {}

  /**
   * Returns the common type. Floats beat integers, which beat bools. Within the winning kind,
   * arrays with axes decide if there are any, then 0-d arrays, then Java numbers.
   */
  public static DType common(NDArray... arrays) {
    DType common = arrays[0].dtype();
    int best = say(arrays[0]);
    for (int i = 1; i < arrays.length; i++) {
      int say = say(arrays[i]);
      if (say >= best) {
        common = say > best ? arrays[i].dtype() : wider(common, arrays[i].dtype());
        best = say;
      }
    }
    // A Java double keeps all its digits beside an integer array, but the result is float32.
    return best == 3 * kind(DType.FLOAT64) + LITERAL ? DType.FLOAT32 : common;
  }

  private static int say(NDArray array) {
    int standing = Array.of(array).isLiteral() ? LITERAL : array.rank() == 0 ? ZERO_D : WITH_AXES;
    return 3 * kind(array.dtype()) + standing;
  }

  /** Returns the narrowest type that holds both, ignoring how many axes the arrays have. */
  public static DType wider(DType a, DType b) {
    if (a == b || kind(a) != kind(b)) {
      return kind(a) >= kind(b) ? a : b;
    }
    if (a.bytes() == b.bytes()) {
      return a.isFloat() ? DType.FLOAT32 : DType.INT32;
    }
    return a.bytes() > b.bytes() ? a : b;
  }

  /** Returns 0 for bool, 1 for integers and 2 for floats. */
  public static int kind(DType type) {
    return type.isFloat() ? 2 : type.isInteger() ? 1 : 0;
  }
}
