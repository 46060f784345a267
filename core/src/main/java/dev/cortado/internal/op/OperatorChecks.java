package dev.cortado.internal.op;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.Launch;
import dev.cortado.internal.kernel.Kernel;

/** Validation shared by operators. Each message gives the actual and the expected value. */
public final class OperatorChecks {
  private OperatorChecks() {}

  public static void isFloat(String name, NDArray array) {
    if (!array.dtype().isFloat()) {
      throw new CortadoException(
          name + " is " + array.dtype() + "; expected a float type (convert it with to())");
    }
  }

  /**
   * Throws unless a bool array is true everywhere. This is a kernel, so it can be captured in a
   * graph. Operators read values on the host only if their result's shape depends on them.
   */
  public static void everywhere(NDArray condition, String message) {
    try (var _ = Scope.open()) {
      boolean isFinal = condition.rank() == 0 && condition.dtype() == DType.BOOL;
      Launch.run(new Kernel.Check(Array.viewOf(isFinal ? condition : condition.all()), message));
    }
  }

  /** Checks for int32 or int64. */
  public static void isIndex(String name, NDArray array) {
    if (array.dtype() != DType.INT32 && array.dtype() != DType.INT64) {
      throw new CortadoException(
          "the type of " + name + " is " + array.dtype() + "; expected int32 or int64");
    }
  }

  public static void sameType(String name, NDArray array, String otherName, NDArray other) {
    if (array.dtype() != other.dtype()) {
      throw new CortadoException(
          String.format(
              "%s is %s but %s is %s; expected one type (convert one with to(); Autocast"
                  + " does so for all but float64)",
              name, array.dtype(), otherName, other.dtype()));
    }
  }

  /** Checks the number of axes; the layout names them for the message. */
  public static void hasRank(String name, NDArray array, int rank, String layout) {
    if (array.rank() != rank) {
      throw new CortadoException(
          "the shape of " + name + " is " + array.shape() + "; expected " + layout);
    }
  }

  public static void hasShape(String name, NDArray array, Shape expected, String layout) {
    if (!array.shape().equals(expected)) {
      throw new CortadoException(
          "the shape of %s is %s; expected %s, which is %s"
              .formatted(name, array.shape(), expected, layout));
    }
  }
}
