package dev.cortado.nn;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.array.Scopes;
import dev.cortado.internal.check.Arguments;
import dev.cortado.internal.check.Errors;
import dev.cortado.ops.Attention;
import dev.cortado.ops.AttentionMask;
import dev.cortado.ops.KeyValueCache;
import dev.cortado.ops.Rng;
import dev.cortado.ops.Rotary;
import dev.cortado.ops.internal.attention.MaskParts;
import dev.cortado.ops.internal.quantized.QuantizedWeight;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Projects queries, keys and values, runs {@link Attention} on each head's slice, and projects the
 * joined heads.
 *
 * <p>Sequences are (length, N, width), or (N, length, width) if the layer is batch-major. A mask
 * applies to scores (N, heads, L, S) in both cases. A batch of 1, in an input or the mask,
 * broadcasts. The parameters are PyTorch's: "in_proj_weight" (3 * width, width), "in_proj_bias" and
 * "out_proj". If the keys or the values have a width of their own, or fewer heads, "q_proj_weight",
 * "k_proj_weight" and "v_proj_weight" replace the first.
 *
 * <p>In rows that are masked for every query, NaN, infinite and nearly overflowing values count as
 * 0.
 */
public final class MultiHeadAttention extends Layer {
  private static final List<String> ROLES = List.of("query", "key", "value");

  private final long[] inputWidths;
  private final long heads;
  private final long keyValueHeads;
  private final @Nullable Rotary rotary;
  private final double dropout;
  private final boolean batchMajor;

  /** One for all three projections, or one for each. */
  private final List<Parameter> weights;

  private final @Nullable Parameter bias;
  private final Linear output;

  /** Creates a float32 layer with the default settings. */
  public MultiHeadAttention(long width, long heads) {
    this(builder(width, heads));
  }

  private MultiHeadAttention(Builder builder) {
    long width = builder.width;
    inputWidths = new long[] {width, builder.keyWidth, builder.valueWidth};
    heads = builder.heads;
    keyValueHeads = builder.keyValueHeads;
    rotary = builder.rotary;
    long shared = keyValueHeads * headWidth();
    dropout = builder.dropout;
    batchMajor = builder.batchMajor;
    try (var _ = Scope.open()) {
      weights =
          builder.keyWidth == width && builder.valueWidth == width && shared == width
              ? List.of(xavier("in_proj_weight", 3 * width, width))
              : List.of(
                  xavier("q_proj_weight", width, width),
                  xavier("k_proj_weight", shared, builder.keyWidth),
                  xavier("v_proj_weight", shared, builder.valueWidth));
      bias = builder.bias ? parameter("in_proj_bias", NDArray.zeros(width + 2 * shared)) : null;
      Parameter outputBias = builder.bias ? Parameter.of(NDArray.zeros(width)) : null;
      output = child("out_proj", new Linear(DefaultInit.uniform(width, width, width), outputBias));
    }
  }

  /** Returns a builder for a float32 layer. The number of heads must divide the width. */
  public static Builder builder(long width, long heads) {
    return new Builder("MultiHeadAttention", width, heads);
  }

  /** Applies self-attention, and returns an array of the shape of {@code x}. */
  public NDArray forward(NDArray x) {
    return forward(x, AttentionMask.none());
  }

  /** Applies masked self-attention. */
  public NDArray forward(NDArray x, AttentionMask mask) {
    Arguments.notNull(label(), "x", x);
    Arguments.notNull(label(), "mask", mask);
    if (weights.size() > 1 || rotary != null) {
      return forward(x, x, x, mask);
    }
    return Scopes.keeping(() -> attendToSelf(withCleanPadding(x, mask), mask));
  }

  /** Returns an empty cache for this layer, in its type and on its device. */
  public KeyValueCache newCache(long batchSize, long capacity) {
    Arguments.atLeast(label(), "batchSize", batchSize, 1);
    Arguments.atLeast(label(), "capacity", capacity, 1);
    NDArray weight = weights.getFirst().data();
    Shape shape = Shape.of(batchSize, keyValueHeads, capacity, headWidth());
    return KeyValueCache.allocate(shape, weight.dtype(), weight.device());
  }

  /**
   * Applies causal self-attention to the positions that follow those in a cache, and appends them
   * to it. This is for decoding, so there is no dropout.
   */
  public NDArray decode(NDArray x, KeyValueCache cache) {
    return decode(x, cache, AttentionMask.none());
  }

  /** Decodes with a further mask, such as for padding, on scores (N, heads, L, capacity). */
  public NDArray decode(NDArray x, KeyValueCache cache, AttentionMask mask) {
    Arguments.notNull(label(), "x", x);
    Arguments.notNull(label(), "cache", cache);
    Arguments.notNull(label(), "mask", mask);
    var _ = checkedBatchSize(x, x, x);
    return Scopes.keeping(
        () -> {
          NDArray[] in = project(List.of(x, x, x));
          if (rotary != null) {
            NDArray positions = cache.nextPositions(in[0].size(2));
            in[0] = rotary.apply(in[0], positions);
            in[1] = rotary.apply(in[1], positions);
          }
          return joinHeads(cache.attend(in[0], in[1], in[2], mask));
        });
  }

  /** Zeroes the padding values that would put NaN into a gradient. */
  NDArray withCleanPadding(NDArray x, AttentionMask mask) {
    long batch = checkedBatchSize(x, x, x);
    // These masks never hide a whole row.
    boolean unpadded = mask.equals(AttentionMask.none()) || mask.equals(AttentionMask.causal());
    return unpadded || x.size() == 0 ? x : padding(batch, x, x, mask).cleanKeys(x);
  }

  /** The input must come from {@link #withCleanPadding}. */
  NDArray attendToSelf(NDArray x, AttentionMask mask) {
    return Scopes.keeping(
        () -> {
          NDArray all =
              Linear.apply(x, weights.getFirst().data(), bias == null ? null : bias.data());
          NDArray split = all.reshape(x.size(0), x.size(1), ROLES.size(), heads, headWidth());
          NDArray packed = batchMajor ? split.permute(2, 0, 3, 1, 4) : split.permute(2, 1, 3, 0, 4);
          return joinHeads(Attention.packedScaledDotProduct(packed, mask, dropoutRate()));
        });
  }

  /** Attends from L queries to S keys and values. The result has the query's shape. */
  public NDArray forward(NDArray query, NDArray key, NDArray value) {
    return forward(query, key, value, AttentionMask.none());
  }

  /** Attends from L queries to S keys and values, with a mask. */
  public NDArray forward(NDArray query, NDArray key, NDArray value, AttentionMask mask) {
    Arguments.notNull(label(), "query", query);
    Arguments.notNull(label(), "key", key);
    Arguments.notNull(label(), "value", value);
    Arguments.notNull(label(), "mask", mask);
    long batch = checkedBatchSize(query, key, value);
    return Scopes.keeping(
        () -> {
          NDArray[] in = project(withCleanPadding(batch, query, key, value, mask));
          if (rotary != null) {
            Shape scores = Shape.of(batch, heads, in[0].size(2), in[1].size(2));
            NDArray queries = Factories.arange(scores.size(2), query.device());
            var offset = MaskParts.of(mask).offset(() -> scores, query.device());
            in[0] = rotary.apply(in[0], offset.map(queries::add).orElse(queries));
            in[1] = rotary.apply(in[1], Factories.arange(scores.size(3), key.device()));
          }
          return joinHeads(
              Attention.groupedScaledDotProduct(in[0], in[1], in[2], mask, dropoutRate()));
        });
  }

  /** Returns the query, the key and the value, each split into its heads. */
  private NDArray[] project(List<NDArray> inputs) {
    long shared = keyValueHeads * headWidth();
    long[] widths = {inputWidths[0], shared, shared};
    List<NDArray> matrices =
        weights.size() == 1
            ? splitRows(weights.getFirst().data(), widths)
            : weights.stream().map(Parameter::data).toList();
    List<NDArray> biases = bias == null ? null : bias.data().split(0, widths);
    NDArray[] projected = new NDArray[ROLES.size()];
    for (int i = 0; i < projected.length; i++) {
      projected[i] =
          splitHeads(
              Linear.apply(inputs.get(i), matrices.get(i), biases == null ? null : biases.get(i)));
    }
    return projected;
  }

  private static List<NDArray> splitRows(NDArray weight, long[] counts) {
    QuantizedWeight quantized = QuantizedWeight.of(weight);
    if (quantized == null) {
      return weight.split(0, counts);
    }
    List<NDArray> parts = new ArrayList<>();
    long start = 0;
    for (long count : counts) {
      parts.add(quantized.slice(start, start + count).standIn(weight.dtype()));
      start += count;
    }
    return parts;
  }

  @SuppressWarnings("ReferenceEquality") // One array in two roles has one padding.
  private List<NDArray> withCleanPadding(
      long batch, NDArray query, NDArray key, NDArray value, AttentionMask mask) {
    if (mask.equals(AttentionMask.none()) || query.size() + key.size() == 0) {
      return List.of(query, key, value);
    }
    PaddedRows padding = padding(batch, query, key, mask);
    NDArray keys = padding.cleanKeys(key);
    return List.of(
        query == key ? keys : padding.cleanQueries(query),
        keys,
        value == key ? keys : padding.cleanKeys(value));
  }

  private PaddedRows padding(long batch, NDArray query, NDArray key, AttentionMask mask) {
    int time = batchMajor ? 1 : 0;
    Shape scores = Shape.of(batch, heads, query.size(time), key.size(time));
    return Errors.naming(label(), () -> PaddedRows.of(mask, scores, batchMajor, query.device()));
  }

  private double dropoutRate() {
    return isTraining() ? dropout : 0;
  }

  private long headWidth() {
    return inputWidths[0] / heads;
  }

  private NDArray joinHeads(NDArray attended) {
    NDArray rows = batchMajor ? attended.transpose(1, 2) : attended.permute(2, 0, 1, 3);
    return output.forward(rows.reshape(rows.size(0), rows.size(1), inputWidths[0]));
  }

  /** Returns a view (N, heads, length, width / heads). */
  private NDArray splitHeads(NDArray x) {
    NDArray split = x.reshape(x.size(0), x.size(1), x.size(2) / headWidth(), headWidth());
    return batchMajor ? split.transpose(1, 2) : split.permute(1, 2, 0, 3);
  }

  private long checkedBatchSize(NDArray... inputs) {
    int axis = batchMajor ? 0 : 1;
    long batch = 1;
    for (int i = 0; i < inputs.length; i++) {
      NDArray x = inputs[i];
      if (x.rank() == 3 && batch == 1) {
        batch = x.size(axis);
      }
      if (x.rank() != 3
          || x.size(2) != inputWidths[i]
          || (x.size(axis) != batch && x.size(axis) != 1)) {
        String samples = i == 0 || batch == 1 ? "N" : Long.toString(batch);
        String axes = batchMajor ? samples + ", length" : "length, " + samples;
        throw Arguments.invalid(
            label(),
            "the " + ROLES.get(i) + "'s shape",
            x.shape(),
            "(" + axes + ", " + inputWidths[i] + ")");
      }
    }
    return batch;
  }

  private Parameter xavier(String name, long rows, long columns) {
    double bound = Math.sqrt(6.0 / (rows + columns));
    return parameter(name, Rng.uniform(Shape.of(rows, columns), -bound, bound, DType.FLOAT32));
  }

  /** The settings of a {@link MultiHeadAttention}. */
  public static final class Builder {
    private final String owner;
    private final long width;
    private final long heads;
    private long keyValueHeads;
    private @Nullable Rotary rotary;
    private long keyWidth;
    private long valueWidth;
    private double dropout;
    private boolean bias = true;
    private boolean batchMajor;

    Builder(String owner, long width, long heads) {
      this.owner = owner;
      this.width = Arguments.atLeast(owner, "width", width, 1);
      boolean divides = heads > 0 && width % heads == 0;
      Arguments.require(divides, owner, "heads", heads, "a divisor of the width, " + width);
      this.heads = heads;
      keyValueHeads = heads;
      keyWidth = width;
      valueWidth = width;
    }

    /** Sets a smaller number of key/value heads, for grouped-query attention. */
    public Builder keyValueHeads(long count) {
      boolean divides = count > 0 && heads % count == 0;
      Arguments.require(divides, owner, "keyValueHeads", count, "a divisor of the heads, " + heads);
      keyValueHeads = count;
      return this;
    }

    /**
     * Rotates queries and keys by their positions. Keys count from 0, and queries from the causal
     * mask's offset, if it has one.
     */
    public Builder rotary(Rotary rotary) {
      this.rotary = Arguments.notNull(owner, "rotary", rotary);
      return this;
    }

    /** Sets the width of the input keys; the layer's by default. */
    public Builder keyWidth(long keyWidth) {
      this.keyWidth = Arguments.atLeast(owner, "keyWidth", keyWidth, 1);
      return this;
    }

    /** Sets the width of the input values; the layer's by default. */
    public Builder valueWidth(long valueWidth) {
      this.valueWidth = Arguments.atLeast(owner, "valueWidth", valueWidth, 1);
      return this;
    }

    /** Sets the dropout probability of the attention weights in training mode; 0 by default. */
    public Builder dropout(double probability) {
      this.dropout = Arguments.probability(owner, "dropout", probability);
      return this;
    }

    /** Sets whether the projections have biases; true by default. */
    public Builder bias(boolean bias) {
      this.bias = bias;
      return this;
    }

    /** Sets whether sequences are (N, length, width), not (length, N, width); false by default. */
    public Builder batchMajor(boolean batchMajor) {
      this.batchMajor = batchMajor;
      return this;
    }

    /** Creates the layer, initialized from the thread's generator. */
    public MultiHeadAttention build() {
      return new MultiHeadAttention(this);
    }
  }
}
