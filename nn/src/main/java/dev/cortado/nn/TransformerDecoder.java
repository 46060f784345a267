package dev.cortado.nn;

import dev.cortado.NDArray;
import dev.cortado.internal.check.Arguments;
import dev.cortado.ops.AttentionMask;
import org.jspecify.annotations.Nullable;

/** A stack of {@link TransformerDecoderLayer}s named "layers", and an optional final "norm". */
public final class TransformerDecoder extends Layer {
  private final LayerList<TransformerDecoderLayer> layers;
  private final @Nullable UnaryLayer norm;

  /** Creates layers with the same settings, each initialized separately. */
  public TransformerDecoder(TransformerDecoderLayer.Builder layer, int count) {
    this(layer, count, null);
  }

  /** Adds a final norm, since pre-norm layers leave their output unnormalized. */
  public TransformerDecoder(
      TransformerDecoderLayer.Builder layer, int count, @Nullable UnaryLayer norm) {
    Arguments.notNull("TransformerDecoder", "layer", layer);
    Arguments.atLeast("TransformerDecoder", "count", count, 1);
    this.layers = child("layers", LayerList.of(count, _ -> layer.build()));
    this.norm = norm == null ? null : child("norm", norm);
  }

  /** Returns the layers. */
  public LayerList<TransformerDecoderLayer> layers() {
    return layers;
  }

  /**
   * Attends to a memory of any length, with the batch size and width of {@code x}, and returns a
   * sequence of the shape of {@code x}; the mask is usually a causal one.
   */
  public NDArray forward(NDArray x, NDArray memory, AttentionMask mask) {
    return forward(x, memory, mask, AttentionMask.none());
  }

  /** Gives every layer the same memory and masks. */
  public NDArray forward(NDArray x, NDArray memory, AttentionMask mask, AttentionMask memoryMask) {
    NDArray y = x;
    for (TransformerDecoderLayer layer : layers) {
      y = TransformerLayer.replacing(y, layer.forward(y, memory, mask, memoryMask), x);
    }
    return norm == null ? y : norm.forward(y);
  }
}
