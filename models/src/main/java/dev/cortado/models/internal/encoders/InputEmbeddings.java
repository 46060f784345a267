package dev.cortado.models.internal.encoders;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.io.Weights;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.pretrained.PretrainedLayer;
import dev.cortado.nn.Dropout;
import dev.cortado.nn.Embedding;
import dev.cortado.nn.LayerNorm;
import dev.cortado.nn.Parameter;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** The normalized sum of each token's vectors for its word, its type and its position. */
final class InputEmbeddings extends PretrainedLayer {
  /**
   * The sizes of the tables.
   *
   * @param types 0 if the model has no token types
   * @param padding the padding token, whose vector is never trained
   * @param countsFromPadding whether positions skip padding tokens and start after its id, as in
   *     RoBERTa
   */
  record Tables(
      int words, int types, int positions, OptionalInt padding, boolean countsFromPadding) {

    /** Positions 0, 1, 2 and so on. */
    static Tables absolute(Config config, int types) {
      int words = config.size("vocab_size", 30522);
      // An explicit null means that there is no padding token.
      boolean none = config.keys().contains("pad_token_id") && !config.has("pad_token_id");
      OptionalInt padding = none ? OptionalInt.empty() : OptionalInt.of(padding(config, 0, words));
      return new Tables(words, types, config.size("max_position_embeddings", 512), padding, false);
    }

    static Tables afterPadding(Config config, int defaultWords, int types) {
      int words = config.size("vocab_size", defaultWords);
      int positions = config.size("max_position_embeddings", 512);
      int padding = padding(config, 1, Math.min(words, positions - 1));
      return new Tables(words, types, positions, OptionalInt.of(padding), true);
    }

    private static int padding(Config config, int fallback, int limit) {
      int padding = config.integer("pad_token_id", fallback);
      if (padding < 0 || padding >= limit) {
        throw config.invalid("pad_token_id", "0 to " + (limit - 1));
      }
      return padding;
    }

    int maxLength() {
      return countsFromPadding ? positions - padding.getAsInt() - 1 : positions;
    }
  }

  private final Tables tables;
  private final Embedding words;
  private final Embedding positions;
  private final @Nullable Embedding types;
  private final LayerNorm norm;
  private final Dropout dropout;

  InputEmbeddings(Weights w, EncoderConfig config, Tables tables) {
    this.tables = tables;
    int width = config.width();
    words = table(w, "word_embeddings", tables.words(), width, tables.padding());
    OptionalInt unused = tables.countsFromPadding() ? tables.padding() : OptionalInt.empty();
    positions = table(w, "position_embeddings", tables.positions(), width, unused);
    types =
        tables.types() == 0 ? null : embedding(w, "token_type_embeddings", tables.types(), width);
    norm = layerNorm(w, "LayerNorm", width, config.epsilon());
    dropout = child("dropout", new Dropout(config.dropout()));
  }

  private Embedding table(Weights w, String name, int count, int width, OptionalInt padding) {
    Parameter weight = w.parameter(name + ".weight", count, width);
    return child(
        name,
        padding.isPresent() ? new Embedding(weight, padding.getAsInt()) : new Embedding(weight));
  }

  Tables tables() {
    return tables;
  }

  Device device() {
    return words.weight().data().device();
  }

  DType dtype() {
    return words.weight().data().dtype();
  }

  /** Maps ids (N, L) to (N, L, width). Without type ids, every token has type 0. */
  NDArray forward(NDArray ids, @Nullable NDArray typeIds) {
    try (Scope scope = Scope.open()) {
      NDArray x = words.forward(ids);
      if (types != null) {
        // Some models with a single type come with a tokenizer that gives a pair two.
        boolean single = tables.types() == 1;
        x =
            x.add(
                typeIds == null || single
                    ? firstRows(types, 1).get(0)
                    : types.forward(typeIds.to(ids.device())));
      }
      return scope.keep(dropout.forward(norm.forward(x.add(positionVectors(ids)))));
    }
  }

  private NDArray positionVectors(NDArray ids) {
    if (!tables.countsFromPadding()) {
      return firstRows(positions, ids.size(1));
    }
    int padding = tables.padding().getAsInt();
    NDArray real = ids.ne(padding).to(DType.INT64);
    return positions.forward(real.cumsum(1).mul(real).add(padding));
  }
}
