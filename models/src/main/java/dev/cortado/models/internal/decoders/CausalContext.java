package dev.cortado.models.internal.decoders;

import dev.cortado.NDArray;
import dev.cortado.ops.Attention;
import dev.cortado.ops.AttentionMask;
import dev.cortado.ops.KeyValueCache;
import org.jspecify.annotations.Nullable;

/**
 * Where a block's tokens stand, and which others they may see.
 *
 * @param positions (L) or (N, L)
 * @param mask what is hidden besides later tokens
 * @param cache the block's earlier keys and values, or null for a whole sequence
 */
record CausalContext(NDArray positions, AttentionMask mask, @Nullable KeyValueCache cache) {
  /** Splits (N, L, heads * size) into (N, heads, L, size). */
  static NDArray heads(NDArray x, long size) {
    return x.unflatten(2, x.size(2) / size, size).transpose(1, 2);
  }

  /** Attends causally, and joins the heads again. */
  NDArray attend(NDArray query, NDArray key, NDArray value, double dropout, double scale) {
    NDArray attended =
        cache != null
            ? cache.attend(query, key, value, mask, scale)
            : Attention.groupedScaledDotProduct(
                query, key, value, AttentionMask.causal().and(mask), dropout, scale);
    return attended.transpose(1, 2).flatten(2);
  }
}
