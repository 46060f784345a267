package dev.cortado.models.internal.encoders;

import dev.cortado.NDArray;
import dev.cortado.io.Weights;
import dev.cortado.models.internal.config.Config;
import dev.cortado.nn.Embedding;
import dev.cortado.ops.AttentionMask;

/**
 * MPNet (Song et al., 2020): RoBERTa without token types, whose blocks share T5's bias on attention
 * for the distance between two tokens.
 */
final class MpNet extends Encoder {
  private static final int BUCKETS = 32;

  /** Where each bucket of distances starts: singly up to 8, then growing by a factor of √2. */
  private static final int[] STARTS = {0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 23, 32, 46, 64, 91};

  private static final EncoderBlock.Names NAMES =
      new EncoderBlock.Names(
          "attention.attn.q",
          "attention.attn.k",
          "attention.attn.v",
          "attention.attn.o",
          "attention.LayerNorm",
          "intermediate.dense",
          "output.dense",
          "output.LayerNorm");

  private final Embedding bias;

  MpNet(Config config, Weights w) {
    // The reference assumes these two values, whatever the config says.
    config.require("relative_attention_num_buckets", BUCKETS);
    var tables = InputEmbeddings.Tables.afterPadding(config.with("pad_token_id", 1), 30527, 0);
    EncoderConfig sizes = EncoderConfig.of(config);
    super(w, sizes, tables, "encoder.layer", NAMES);
    bias = embedding(w, "encoder.relative_attention_bias", BUCKETS, sizes.heads());
  }

  @Override
  AttentionMask positionBias(long queries, long keys) {
    int[] buckets = new int[Math.toIntExact(queries * keys)];
    for (int query = 0, at = 0; query < queries; query++) {
      for (int key = 0; key < keys; key++) {
        buckets[at++] = bucket(Math.abs(key - query)) + (key > query ? BUCKETS / 2 : 0);
      }
    }
    NDArray indices = NDArray.of(buckets, queries, keys).to(device());
    return AttentionMask.of(bias.forward(indices).permute(2, 0, 1).contiguous());
  }

  private static int bucket(int distance) {
    int bucket = STARTS.length - 1;
    while (STARTS[bucket] > distance) {
      bucket--;
    }
    return bucket;
  }

  @Override
  ClassifierNetwork.Heads heads() {
    return Roberta.heads(dropout());
  }
}
