package dev.cortado.nn;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.check.Arguments;
import dev.cortado.ops.Activations;

/** A leaky ReLU that learns its slopes, "weight" of shape (channels), which start at 0.25. */
public final class Prelu extends UnaryLayer {
  private final Parameter weight;

  /** Creates a float32 layer with one slope for all channels. */
  public Prelu() {
    this(1);
  }

  /** Creates a float32 layer with a slope for each channel. */
  public Prelu(long channels) {
    Arguments.atLeast("Prelu", "channels", channels, 1);
    weight = parameter("weight", NDArray.full(Shape.of(channels), 0.25, DType.FLOAT32));
  }

  /** Maps {@code x} of shape (N, channels, ...), or any with one slope, to the same shape. */
  @Override
  public NDArray forward(NDArray x) {
    return Activations.prelu(x, weight.data());
  }

  /** Returns the slopes, of shape (channels). */
  public Parameter weight() {
    return weight;
  }
}
