package dev.cortado.models.recognition;

import dev.cortado.NDArray;
import dev.cortado.nn.Linear;

/** A network of a user's own, which looks at one step at a time. */
final class SmallNetwork extends CtcNetwork {
  final Linear head;

  SmallNetwork(int classes, int size) {
    super(classes, 1);
    head = child("out", new Linear(size, classes));
  }

  @Override
  public NDArray forward(NDArray features, NDArray lengths) {
    return head.forward(features);
  }
}
