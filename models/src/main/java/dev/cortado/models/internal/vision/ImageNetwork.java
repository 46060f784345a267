package dev.cortado.models.internal.vision;

import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.internal.check.Arguments;
import dev.cortado.nn.Flatten;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Sequential;
import dev.cortado.nn.UnaryLayer;

/** A backbone and a linear head, under the names that {@code transformers} gives them. */
public final class ImageNetwork extends UnaryLayer {
  private static final String NAME = "ImageClassifier.network";

  private final int channels;
  private final Backbone backbone;
  private final Linear head;

  ImageNetwork(String name, int channels, Backbone backbone, Linear head) {
    this.channels = channels;
    this.backbone = child(name, backbone);
    this.head = head;
    child("classifier", backbone instanceof ResNet ? new Sequential(new Flatten(), head) : head);
  }

  /** Returns where the network is now. */
  public Device device() {
    return head.weight().data().device();
  }

  /** Maps pixel values (N, channels, height, width) of any float type to logits (N, labels). */
  @Override
  public NDArray forward(NDArray pixels) {
    Arguments.notNull(NAME, "pixels", pixels);
    if (pixels.rank() != 4 || pixels.size(1) != channels || !pixels.dtype().isFloat()) {
      throw Arguments.invalid(
          NAME,
          "the input",
          pixels.dtype() + " " + pixels.shape(),
          "floats (N, " + channels + ", height, width), such as a stack of what preprocess gives");
    }
    try (Scope scope = Scope.open()) {
      return scope.keep(head.forward(backbone.forward(pixels.to(head.weight().data().dtype()))));
    }
  }
}
