package dev.cortado.checks;

import dev.cortado.NDArray;
import dev.cortado.nn.Conv;
import dev.cortado.nn.Layer;
import dev.cortado.nn.LayerNorm;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Lstm;
import dev.cortado.nn.TransformerEncoderLayer;

/** A small recogniser that goes through each of the CPU's special kernels but pooling. */
final class SoakModel extends Layer {
  static final int FEATURES = 16;
  static final int CLASSES = 6;

  final Conv front = child("front", Conv.builder(FEATURES, 32, 3).padding(1).build());
  final Lstm lstm =
      child("lstm", Lstm.builder(32, 32).layers(2).bidirectional(true).dropout(0.1).build());
  final TransformerEncoderLayer attention =
      child("attention", TransformerEncoderLayer.builder(64, 2).feedForward(64).build());
  final LayerNorm norm = child("norm", new LayerNorm(64));
  final Linear head = child("head", new Linear(64, CLASSES));

  /** Maps (T, N, features) to logits (T, N, classes). */
  NDArray forward(NDArray x, NDArray lengths) {
    NDArray local = front.forward(x.permute(1, 2, 0)).relu().permute(2, 0, 1);
    return head.forward(norm.forward(attention.forward(lstm.forward(local, lengths).output())));
  }
}
