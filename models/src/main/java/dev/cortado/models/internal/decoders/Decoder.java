package dev.cortado.models.internal.decoders;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.models.internal.pretrained.PretrainedLayer;
import dev.cortado.nn.Embedding;
import dev.cortado.nn.LayerList;
import java.util.function.IntFunction;

/** Embeddings, a stack of causal blocks and a last norm. */
abstract class Decoder extends PretrainedLayer {
  /**
   * The sizes that a cache and its masks depend on.
   *
   * @param context the most tokens of a sequence
   * @param window how many tokens each sees, itself included
   */
  record Sizes(int layers, int keyValueHeads, int headSize, int context, int window) {}

  /** Attention and a feed-forward network, each on a residual connection. */
  abstract static class Block extends PretrainedLayer {
    abstract NDArray forward(NDArray x, CausalContext context);
  }

  abstract Sizes sizes();

  abstract Embedding tokens();

  abstract NDArray embed(NDArray ids, NDArray positions);

  abstract LayerList<? extends Block> blocks();

  abstract NDArray normalize(NDArray x);

  /** Converts one of the state's arrays, named as in the whole network, to its layout in a file. */
  NDArray stored(String name, NDArray array) {
    return array;
  }

  /** Maps ids (N, L) to vectors (N, L, width), given each block's context. */
  final NDArray forward(NDArray ids, IntFunction<CausalContext> contexts) {
    try (Scope outer = Scope.open()) {
      NDArray x = embed(ids, contexts.apply(0).positions());
      for (int index = 0; index < sizes().layers(); index++) {
        try (Scope inner = Scope.open()) {
          NDArray next = inner.keep(blocks().get(index).forward(x, contexts.apply(index)));
          x.release();
          x = next;
        }
      }
      return outer.keep(normalize(x));
    }
  }
}
