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

  /**
   * Returns every token's vector, as (N, L, width). If the tokens are packed, those of padding are
   * copies of others.
   */
  public final NDArray tokens(
      NDArray ids, NDArray mask, @Nullable NDArray typeIds, @Nullable PackedTokens packed) {
    return throughBlocks(config.layers(), ids, mask, typeIds, packed);
  }

  /** Returns the first token's vector, as (N, width), which saves most of the last block. */
  final NDArray firstToken(
      NDArray ids, NDArray mask, @Nullable NDArray typeIds, @Nullable PackedTokens packed) {
    try (Scope scope = Scope.open()) {
      NDArray x = throughBlocks(config.layers() - 1, ids, mask, typeIds, packed);
      EncoderBlock last = blocks.get(config.layers() - 1);
      return scope.keep(
          last.forward(x.slice(1, 0, 1), x, attentionMask(mask, 1), UnaryOperator.identity())
              .squeeze(1));
    }
  }

  /**
   * Returns the vectors (K, width) of the tokens at some places, counted over all N * L. The others
   * skip most of the last block.
   */
  final NDArray tokensAt(NDArray ids, NDArray mask, NDArray places) {
    try (Scope scope = Scope.open()) {
      NDArray x = throughBlocks(config.layers() - 1, ids, mask, null, null);
      EncoderBlock last = blocks.get(config.layers() - 1);
      AttentionMask all = attentionMask(mask, ids.size(1));
      return scope.keep(last.forward(x, x, all, y -> y.reshape(-1, width()).take(0, places)));
    }
  }

  private NDArray throughBlocks(
      int count,
      NDArray ids,
      NDArray mask,
      @Nullable NDArray typeIds,
      @Nullable PackedTokens packed) {
    try (Scope scope = Scope.open()) {
      AttentionMask all = attentionMask(mask, ids.size(1));
      NDArray embedded = embeddings.forward(ids, typeIds);
      NDArray x = packed == null ? embedded : packed.pack(embedded);
      for (int index = 0; index < count; index++) {
        EncoderBlock block = blocks.get(index);
        NDArray next =
            packed == null
                ? block.forward(x, x, all, UnaryOperator.identity())
                : block.forward(x, all, packed);
        x.release();
        x = next;
      }
      return scope.keep(packed == null ? x : packed.unpack(x));
    }
  }

  private AttentionMask attentionMask(NDArray mask, long queries) {
    return AttentionMask.of(mask.unsqueeze(1).unsqueeze(1))
        .and(positionBias(queries, mask.size(1)));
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
