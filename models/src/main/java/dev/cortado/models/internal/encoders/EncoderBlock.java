package dev.cortado.models.internal.encoders;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.io.Weights;
import dev.cortado.models.internal.pretrained.PretrainedLayer;
import dev.cortado.nn.Dropout;
import dev.cortado.nn.LayerNorm;
import dev.cortado.nn.Linear;
import dev.cortado.ops.Attention;
import dev.cortado.ops.AttentionMask;
import java.util.function.UnaryOperator;

/** Self-attention and a feed-forward network, each followed by a residual sum and a norm. */
final class EncoderBlock extends PretrainedLayer {
  /** What an architecture calls the parts of a block. */
  record Names(
      String query,
      String key,
      String value,
      String output,
      String attentionNorm,
      String expand,
      String contract,
      String outputNorm) {}

  private final EncoderConfig config;
  private final Linear query;
  private final Linear key;
  private final Linear value;
  private final Linear output;
  private final Dropout attentionDropout;
  private final LayerNorm attentionNorm;
  private final Linear expand;
  private final Linear contract;
  private final Dropout outputDropout;
  private final LayerNorm outputNorm;

  EncoderBlock(Weights w, EncoderConfig config, Names names) {
    this.config = config;
    int width = config.width();
    query = linear(w, names.query(), width, width);
    key = linear(w, names.key(), width, width);
    value = linear(w, names.value(), width, width);
    output = linear(w, names.output(), width, width);
    attentionDropout = nested("attention.dropout", new Dropout(config.attentionOutputDropout()));
    attentionNorm = layerNorm(w, names.attentionNorm(), width, config.epsilon());
    expand = linear(w, names.expand(), width, config.hidden());
    contract = linear(w, names.contract(), config.hidden(), width);
    outputDropout = child("dropout", new Dropout(config.dropout()));
    outputNorm = layerNorm(w, names.outputNorm(), width, config.epsilon());
  }

  /**
   * Returns the next vectors of {@code rows}, which are all or some of the tokens of x. After the
   * attention, goes on with only the tokens that {@code select} picks.
   */
  NDArray forward(NDArray rows, NDArray x, AttentionMask mask, UnaryOperator<NDArray> select) {
    try (Scope scope = Scope.open()) {
      NDArray attended = attend(rows, x, mask, UnaryOperator.identity(), select);
      return scope.keep(finish(select.apply(rows), attended));
    }
  }

  /** Maps packed tokens to packed tokens. Only the attention sees padding. */
  NDArray forward(NDArray x, AttentionMask mask, PackedTokens tokens) {
    try (Scope scope = Scope.open()) {
      return scope.keep(finish(x, attend(x, x, mask, tokens::unpack, tokens::pack)));
    }
  }

  private NDArray attend(
      NDArray rows,
      NDArray x,
      AttentionMask mask,
      UnaryOperator<NDArray> spread,
      UnaryOperator<NDArray> select) {
    try (Scope scope = Scope.open()) {
      NDArray attended =
          Attention.scaledDotProduct(
              splitHeads(spread.apply(query.forward(rows))),
              splitHeads(spread.apply(key.forward(x))),
              splitHeads(spread.apply(value.forward(x))),
              mask,
              isTraining() ? config.attentionDropout() : 0);
      return scope.keep(output.forward(select.apply(attended.transpose(1, 2).flatten(2))));
    }
  }

  private NDArray finish(NDArray x, NDArray attended) {
    NDArray y = attentionNorm.forward(x.add(attentionDropout.forward(attended)));
    NDArray update = contract.forward(config.activation().apply(expand.forward(y)));
    return outputNorm.forward(y.add(outputDropout.forward(update)));
  }

  /** Views (N, L, width) as (N, heads, L, width / heads). */
  private NDArray splitHeads(NDArray x) {
    return x.unflatten(2, config.heads(), config.width() / config.heads()).transpose(1, 2);
  }
}
