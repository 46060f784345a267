package dev.cortado;

/** The side of {@link NDArray} that faces the tape, which {@code Autograd.record()} turns on. */
public sealed interface ArrayGradients permits NDArray {
  /**
   * Asks for the gradient of this float array, and returns the array itself. A recorded result
   * stays as it is.
   */
  NDArray requireGrad();

  /** Tells whether this array asked for its gradient, or was recorded from one that did. */
  boolean requiresGrad();

  /** Tells whether {@link #grad()} has something to return. */
  boolean hasGrad();

  /**
   * Returns the sum of the gradients since they were last cleared, in this array's shape and type,
   * or throws if there is none. It is not a copy: later backward passes add to it in place.
   */
  NDArray grad();

  /** Makes the gradient absent. */
  void clearGrad();

  /** Returns a view of the same values that is off the tape. */
  NDArray detach();

  /** Adds the gradient of this recorded, one-value array to each array that asked for it. */
  void backward();

  /** Like {@link #backward()} for any shape: the gradient is that of {@code mul(seed).sum()}. */
  void backward(NDArray seed);
}
