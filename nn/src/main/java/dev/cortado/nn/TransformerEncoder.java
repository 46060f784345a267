package dev.cortado.nn;

import dev.cortado.NDArray;
import dev.cortado.internal.check.Arguments;
import dev.cortado.ops.AttentionMask;
import org.jspecify.annotations.Nullable;

/** A stack of {@link TransformerEncoderLayer}s named "layers", and an optional final "norm". */
public final class TransformerEncoder extends Layer {
  private final LayerList<TransformerEncoderLayer> layers;
  private final @Nullable UnaryLayer norm;

  /** Creates layers with the same settings, each initialized separately. */
  public TransformerEncoder(TransformerEncoderLayer.Builder layer, int count) {
    this(layer, count, null);
  }

  /** Adds a final norm, since pre-norm layers leave their output unnormalized. */
  public TransformerEncoder(
      TransformerEncoderLayer.Builder layer, int count, @Nullable UnaryLayer norm) {
    Arguments.notNull("TransformerEncoder", "layer", layer);
    Arguments.atLeast("TransformerEncoder", "count", count, 1);
    this.layers = child("layers", LayerList.of(count, _ -> layer.build()));
    this.norm = norm == null ? null : child("norm", norm);
  }

  /** Returns the layers. */
  public LayerList<TransformerEncoderLayer> layers() {
    return layers;
  }

  /** Returns a sequence of the shape of {@code x}. */
  public NDArray forward(NDArray x) {
    return forward(x, AttentionMask.none());
  }

  /** Gives every layer the same mask. */
  public NDArray forward(NDArray x, AttentionMask mask) {
    NDArray y = x;
    for (TransformerEncoderLayer layer : layers) {
      y = TransformerLayer.replacing(y, layer.forward(y, mask), x);
    }
    return norm == null ? y : norm.forward(y);
  }
}
