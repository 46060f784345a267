package dev.cortado.models.internal.encoders;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.io.Weights;
import dev.cortado.models.internal.pretrained.PretrainedLayer;
import dev.cortado.nn.LayerList;
import dev.cortado.nn.Linear;
import dev.cortado.ops.AttentionMask;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Embeddings and a stack of blocks. Inputs are arrays (N, L) on its device; the mask is bool. */
public abstract class Encoder extends PretrainedLayer {
  private final EncoderConfig config;
  private final InputEmbeddings embeddings;
  private final LayerList<EncoderBlock> blocks;

  Encoder(
      Weights w,
      EncoderConfig config,
      InputEmbeddings.Tables tables,
      String stackName,
      EncoderBlock.Names names) {
    this.config = config;
    embeddings = part(w, "embeddings", inner -> new InputEmbeddings(inner, config, tables));
    blocks = stack(w, stackName, config.layers(), inner -> new EncoderBlock(inner, config, names));
  }

  /** Returns how this architecture classifies. */
  abstract ClassifierNetwork.Heads heads();

  /** Returns what is added to the attention scores of the first {@code queries} tokens. */
  AttentionMask positionBias(long queries, long keys) {
    return AttentionMask.none();
  }

  /** Returns every token's vector, as (N, L, width). */
  public final NDArray tokens(NDArray ids, NDArray mask, @Nullable NDArray typeIds) {
    return forward(ids, mask, typeIds, ids.size(1), UnaryOperator.identity());
  }

  /** Returns the first token's vector, as (N, width), which saves most of the last block. */
  final NDArray firstToken(NDArray ids, NDArray mask, @Nullable NDArray typeIds) {
    return forward(ids, mask, typeIds, 1, UnaryOperator.identity()).squeeze(1);
  }

  /**
   * Returns the vectors (K, width) of the tokens at some places, counted over all N * L. The others
   * skip most of the last block.
   */
  final NDArray tokensAt(NDArray ids, NDArray mask, NDArray places) {
    return forward(ids, mask, null, ids.size(1), x -> x.reshape(-1, width()).take(0, places));
  }

  private NDArray forward(
      NDArray ids,
      NDArray mask,
      @Nullable NDArray typeIds,
      long wanted,
      UnaryOperator<NDArray> select) {
    try (Scope scope = Scope.open()) {
      long length = ids.size(1);
      AttentionMask padding = AttentionMask.of(mask.unsqueeze(1).unsqueeze(1));
      AttentionMask all = padding.and(positionBias(length, length));
      NDArray x = embeddings.forward(ids, typeIds);
      for (int index = 0; index < config.layers(); index++) {
        EncoderBlock block = blocks.get(index);
        boolean last = index == config.layers() - 1;
        NDArray next =
            !last || wanted == length
                ? block.forward(x, x, all, last ? select : UnaryOperator.identity())
                : block.forward(
                    x.slice(1, 0, wanted), x, padding.and(positionBias(wanted, length)));
        x.release();
        x = next;
      }
      return scope.keep(x);
    }
  }

  /** Registers a layer of a head that the files keep inside the encoder, as BERT's pooler. */
  final Linear adopt(String name, Linear layer) {
    return nested(name, layer);
  }

  public final int width() {
    return config.width();
  }

  final double dropout() {
    return config.dropout();
  }

  /** Returns the most tokens for which it has positions. */
  public final int maxLength() {
    return embeddings.tables().maxLength();
  }

  public final Device device() {
    return embeddings.device();
  }

  public final DType dtype() {
    return embeddings.dtype();
  }
}
