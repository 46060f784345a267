package dev.cortado.nn.internal.optim;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Tracer;
import org.jspecify.annotations.Nullable;

/** A lazily allocated state array that outlives scopes and follows a type and a device. */
public final class StateArray {
  private final Shape shape;
  private final double initial;
  private @Nullable NDArray array;

  public StateArray(Shape shape) {
    this(shape, 0);
  }

  public StateArray(Shape shape, double initial) {
    this.shape = shape;
    this.initial = initial;
  }

  public NDArray as(DType dtype, Device device) {
    if (array == null) {
      array = Tracer.outside(() -> NDArray.full(shape, initial, dtype, device).leaveScopes());
    } else if (!array.dtype().equals(dtype) || !array.device().equals(device)) {
      NDArray old = array;
      NDArray converted = Tracer.outside(() -> old.to(device).to(dtype).leaveScopes());
      array.release();
      array = converted;
    }
    return array;
  }

  boolean isAllocated() {
    return array != null;
  }

  /** Restores the initial value in place, since a compiled step may hold the array. */
  void reset() {
    if (array != null) {
      array.fill(initial);
    }
  }
}
