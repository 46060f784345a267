package dev.cortado.nn;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.Launch;
import dev.cortado.internal.array.Leaf;
import dev.cortado.internal.array.Tracer;
import dev.cortado.internal.check.Arguments;
import dev.cortado.internal.ir.Types;
import dev.cortado.nn.internal.BookkeepingScope;
import dev.cortado.nn.internal.ParameterVersions;
import dev.cortado.nn.internal.QuantizedParameters;
import dev.cortado.ops.internal.quantized.QuantizedWeight;
import java.util.List;

/**
 * An array of a layer that keeps its identity while it is loaded, converted and frozen. It and its
 * gradient outlive every scope.
 */
public final class Parameter {
  private final boolean buffer;
  private volatile NDArray data;

  /** The buffers that hold a quantized weight, whose data is then a stand-in. Otherwise empty. */
  private volatile List<Parameter> parts = List.of();

  /** A stand-in takes no gradient either way, so it cannot tell. */
  private volatile boolean frozenWhileQuantized;

  static {
    QuantizedParameters.install((parameter, data) -> ((Parameter) parameter).replace(data));
  }

  private Parameter(QuantizedWeight weight, DType dtype) {
    buffer = false;
    parts = weight.arrays().stream().map(Parameter::buffer).toList();
    data = standIn(dtype);
  }

  private Parameter(NDArray array, boolean buffer) {
    this.buffer = buffer;
    // A view such as a broadcast could not be updated in place.
    data =
        (array.isContiguous() ? array.detach() : Launch.cast(array, array.dtype())).leaveScopes();
  }

  /**
   * Returns a trainable parameter on a float array. A contiguous array shares its storage with the
   * parameter, and its gradient too if it requires one; any other is copied. If the gradient is
   * already a parameter's, this returns that parameter, which ties the two uses together.
   */
  public static Parameter of(NDArray array) {
    Arguments.notNull("Parameter.of", "array", array);
    DType dtype = array.dtype();
    Arguments.require(dtype.isFloat(), "Parameter.of", "the array", dtype, "a float type");
    QuantizedWeight quantized = QuantizedWeight.of(array);
    if (quantized != null) {
      return new Parameter(quantized, dtype);
    }
    Leaf shared = array.isContiguous() ? Leaf.of(array) : null;
    if (shared != null && shared.owner() instanceof Parameter owner) {
      return owner;
    }
    Parameter parameter = new Parameter(array, false);
    Leaf leaf = shared != null ? shared : new Leaf();
    leaf.setOwner(parameter);
    Array.of(parameter.data).setLink(leaf);
    return parameter;
  }

  static Parameter buffer(NDArray array) {
    return new Parameter(array, true);
  }

  /**
   * Returns the values themselves, not a copy. Call this in each forward pass, because converting
   * or freezing the layer replaces this array. That of a {@linkplain #isQuantized quantized} weight
   * has no values.
   */
  public NDArray data() {
    NDArray current = data;
    Tracer tracer = Tracer.current();
    if (tracer != null) {
      tracer.dependsOn(
          this, "a layer was converted, frozen or unfrozen", () -> data.equals(current));
    }
    return current;
  }

  /** Returns whether a backward pass has reached this parameter since the last step or clear. */
  public boolean hasGrad() {
    return data().hasGrad();
  }

  /**
   * Returns the gradient, not a copy, in the shape and type of the data, still multiplied by any
   * loss scale.
   *
   * @throws dev.cortado.CortadoException if it is absent
   */
  public NDArray grad() {
    return data().grad();
  }

  /** Writes new values into the data in place, frozen or not. */
  public void initialize(Initializer initializer) {
    Arguments.notNull("Parameter.initialize", "initializer", initializer);
    try (var _ = BookkeepingScope.open()) {
      prepareInitialization(initializer).run();
    }
  }

  /**
   * Disables this parameter's gradient in every layer that shares it. An existing one is hidden
   * until {@link #unfreeze}, unless a step or a clear drops it first. Unlike {@link
   * Layer#freeze()}, this changes no layer's mode.
   */
  public void freeze() {
    setFrozen(true);
  }

  /** Makes this parameter trainable again, unless it is a buffer. */
  public void unfreeze() {
    setFrozen(false);
  }

  /** Returns whether this gets no gradient: it was frozen, or is a buffer. */
  public boolean isFrozen() {
    return isQuantized() ? frozenWhileQuantized : !data().requiresGrad();
  }

  /**
   * Returns whether this weight is stored in 8 or 4 bits. Its {@link #data} then has a shape, a
   * type and a device, but only {@code Functional.linear} and {@code Functional.embedding} take it.
   * The arrays that hold it are among its layer's buffers, and an optimizer refuses it unless it is
   * frozen.
   */
  public boolean isQuantized() {
    return QuantizedWeight.of(data()) != null;
  }

  @Override
  public String toString() {
    return (parts.isEmpty() ? "Parameter " : "Quantized parameter ")
        + data.dtype()
        + " "
        + data.shape()
        + " on "
        + data.device();
  }

  boolean isBuffer() {
    return buffer;
  }

  /** Returns what a state holds of this: itself, or the buffers of a quantized weight. */
  List<Parameter> stored() {
    return parts.isEmpty() ? List.of(this) : parts;
  }

  private void replace(NDArray next) {
    Tracer.refuse("Quantization", "call it before the compiled function");
    boolean frozen = isFrozen();
    data.clearGrad();
    QuantizedWeight weight = QuantizedWeight.of(next);
    if (weight == null) {
      Leaf leaf = new Leaf();
      leaf.setOwner(this);
      Array floats = Array.of(next.detach());
      floats.setLink(leaf);
      parts = List.of();
      switchTo(floats);
    } else {
      parts = weight.arrays().stream().map(Parameter::buffer).toList();
      data = standIn(next.dtype());
    }
    setFrozen(frozen);
  }

  private NDArray standIn(DType dtype) {
    return new QuantizedWeight(parts.get(0).data, parts.get(1).data, parts.get(2).data)
        .standIn(dtype);
  }

  void setFrozen(boolean frozen) {
    Tracer.refuse(
        "freeze() or unfreeze()",
        "call it before the compiled function, or limit the pass with Backward.only()");
    Leaf leaf = Leaf.of(data);
    if (!parts.isEmpty()) {
      frozenWhileQuantized = frozen;
      // Compiled graphs watch the data.
      data = standIn(data.dtype());
    } else if (frozen && leaf != null) {
      data = Array.of(data).freeze(leaf).leaveScopes();
    } else if (!frozen && !buffer) {
      data.requireGrad();
    }
  }

  /** Allocates the values in the current scope, and returns the action that writes them. */
  Runnable prepareInitialization(Initializer initializer) {
    Array.of(data).hold().checkLive();
    Shape shape = data.shape();
    NDArray values = initializer.values(shape, data.dtype());
    if (!values.shape().equals(shape)) {
      throw Arguments.invalid("initialize", "the values' shape", values.shape(), shape.toString());
    }
    NDArray staged = values.to(data.device()).to(data.dtype());
    return () -> {
      data.assign(staged);
      ParameterVersions.advance(this);
    };
  }

  /** Converts in the current scope, and returns the action that commits the result. */
  Runnable prepareMove(DType dtype) {
    DType floatType = buffer ? Types.computed(dtype) : dtype;
    return prepareMove(data.dtype().isFloat() ? floatType : data.dtype(), data.device());
  }

  Runnable prepareMove(Device device) {
    return prepareMove(data.dtype(), device);
  }

  private Runnable prepareMove(DType dtype, Device device) {
    if (dtype.equals(data.dtype()) && device.equals(data.device())) {
      return () -> {};
    }
    if (!parts.isEmpty()) {
      List<Runnable> moves =
          parts.stream()
              .map(
                  part ->
                      device.equals(data.device())
                          ? part.prepareMove(dtype)
                          : part.prepareMove(device))
              .toList();
      return () -> {
        moves.forEach(Runnable::run);
        data = standIn(dtype);
      };
    }
    Array moved = Array.of(data.to(device).to(dtype));
    Leaf leaf = Array.of(data).leaf();
    if (leaf == null) {
      return () -> switchTo(moved);
    }
    Leaf movedLeaf = new Leaf();
    movedLeaf.setOwner(this);
    moved.setLink(movedLeaf);
    NDArray gradient = leaf.gradient();
    NDArray scale = leaf.scale();
    if (gradient != null) {
      movedLeaf.set(gradient.to(device).to(dtype), scale == null ? null : scale.to(device).copy());
    }
    return () -> {
      leaf.handOver(new Leaf.Successor(movedLeaf, dtype, device));
      switchTo(leaf.isFrozen() ? moved.freeze(movedLeaf) : moved);
    };
  }

  private void switchTo(NDArray moved) {
    data = moved.leaveScopes();
    ParameterVersions.advance(this);
  }
}
