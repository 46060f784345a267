package dev.cortado.io.internal.imported;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Transfers;
import dev.cortado.internal.ir.Types;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A small array on the Java heap: a constant, a shape, or something computed from those. Reading it
 * waits for no device, and a compiled graph treats it as a constant. It is immutable.
 */
public final class HostValue {
  /** The most elements of a constant or a result that is kept on the host. */
  public static final int MAX_SIZE = 1024;

  private final DType dtype;
  private final Shape shape;

  /** Integers and bools themselves, or the bits of floats as doubles. */
  private final long[] elements;

  private final int hash;

  private HostValue(DType dtype, Shape shape, long[] elements) {
    this.dtype = dtype;
    this.shape = shape;
    this.elements = elements;
    hash = 31 * Arrays.hashCode(elements) + elements.length + dtype.name().hashCode();
  }

  /** Reads an array. */
  public static HostValue of(NDArray array) {
    long[] elements =
        array.dtype().isFloat()
            ? Arrays.stream(array.toDoubleArray()).mapToLong(Double::doubleToLongBits).toArray()
            : array.toLongArray();
    return new HostValue(array.dtype(), array.shape(), elements);
  }

  /** Returns an int64 vector that takes over the values. */
  public static HostValue vector(long... values) {
    return new HostValue(DType.INT64, Shape.of(values.length), values);
  }

  public static HostValue scalar(long value, DType dtype) {
    return new HostValue(dtype, Shape.of(), new long[] {value});
  }

  public DType dtype() {
    return dtype;
  }

  public Shape shape() {
    return shape;
  }

  int size() {
    return elements.length;
  }

  public long[] longs() {
    return dtype.isFloat()
        ? Arrays.stream(doubles()).mapToLong(value -> (long) value).toArray()
        : elements.clone();
  }

  public double[] doubles() {
    double[] values = new double[elements.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = dtype.isFloat() ? Double.longBitsToDouble(elements[i]) : (double) elements[i];
    }
    return values;
  }

  /** Returns a new array. */
  NDArray toArray(Device device) {
    return toArray(device, dtype);
  }

  /**
   * Returns a new array for a model that computes in another float type. Finite values stay finite,
   * since a mask of the lowest float32 must not become infinite. A scalar keeps its precision.
   */
  NDArray toArray(Device device, DType type) {
    if (!dtype.isFloat()) {
      return upload(MemorySegment.ofArray(elements), DType.INT64, dtype, device);
    }
    double[] values = doubles();
    float[] narrow = new float[values.length];
    for (int i = 0; i < values.length; i++) {
      if (Double.isFinite(values[i])) {
        values[i] = Math.clamp(values[i], -type.maxValue(), type.maxValue());
      }
      narrow[i] = (float) values[i];
    }
    DType stored = shape.rank() == 0 && !type.equals(dtype) ? Types.computed(type) : type;
    return stored.equals(DType.FLOAT64)
        ? upload(MemorySegment.ofArray(values), DType.FLOAT64, stored, device)
        : upload(MemorySegment.ofArray(narrow), DType.FLOAT32, stored, device);
  }

  private NDArray upload(MemorySegment values, DType given, DType wanted, Device device) {
    NDArray array = Transfers.upload(values, shape, given, device);
    if (given.equals(wanted)) {
      return array;
    }
    try {
      return array.to(wanted);
    } finally {
      array.release();
    }
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof HostValue that
        && hash == that.hash
        && Objects.equals(dtype, that.dtype)
        && Arrays.equals(elements, that.elements)
        && shape.equals(that.shape);
  }

  @Override
  public int hashCode() {
    return hash;
  }
}
