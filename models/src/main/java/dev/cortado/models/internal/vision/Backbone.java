package dev.cortado.models.internal.vision;

import dev.cortado.NDArray;
import dev.cortado.models.internal.pretrained.PretrainedLayer;

/** An image network without its head. */
abstract class Backbone extends PretrainedLayer {
  /** Maps pixel values (N, channels, height, width) to (N, {@link #features}). */
  abstract NDArray forward(NDArray pixels);

  abstract int features();
}
