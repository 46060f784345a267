package dev.cortado.models.internal.whisper;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.io.Weights;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.pretrained.ActivationNames;
import dev.cortado.models.internal.pretrained.ModelLoader;
import dev.cortado.models.internal.pretrained.PretrainedLayer;
import dev.cortado.nn.Conv;
import dev.cortado.nn.Dropout;
import dev.cortado.nn.Embedding;
import dev.cortado.nn.LayerList;
import dev.cortado.nn.LayerNorm;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Parameter;
import dev.cortado.ops.Activations;
import dev.cortado.ops.Attention;
import dev.cortado.ops.AttentionMask;
import dev.cortado.ops.KeyValueCache;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Whisper (Radford et al., 2022): two convolutions and a transformer encoder over log-mel frames,
 * and a transformer decoder over tokens, both with pre-norm blocks. Arrays are on its device.
 */
public final class Whisper extends PretrainedLayer {
  private static final double EPSILON = 1e-5;
  private static final String TOKENS = "model.decoder.embed_tokens";
  private static final String HEAD = "proj_out.weight";

  /** The last two results of the convolutions depend on this many frames. */
  private static final int STEM_REACH = 6;

  /** The convolutions run on at most this many different lengths, since each needs a plan. */
  private static final int STEM_LENGTHS = 12;

  /** The keys and values (N, heads, S, E) that an attention layer looks at. */
  record Memory(NDArray keys, NDArray values) {}

  /** The decoder's vectors (N, L, width), and each block's queries to the sound, in that shape. */
  record Decoded(NDArray vectors, List<NDArray> queries) {}

  private final WhisperSizes sizes;
  private final Conv first;
  private final Conv second;
  private final Embedding times;
  private final LayerList<Block> encoder;
  private final LayerNorm encoderNorm;
  private final Embedding tokens;
  private final Embedding positions;
  private final LayerList<Block> decoder;
  private final LayerNorm decoderNorm;
  private final Linear head;
  private final Dropout dropout;

  static Whisper load(ModelFiles files, Config config, Device device, DType dtype) {
    return ModelLoader.load(files, device, dtype, Pattern.compile(""), w -> new Whisper(config, w));
  }

  private Whisper(Config config, Weights stored) {
    sizes = WhisperSizes.of(config);
    boolean tied = config.flag("tie_word_embeddings", true);
    // A file may be of the model without its head, and of two tied weights may have kept either.
    Weights all =
        stored.renamed(name -> name.matches("(en|de)coder\\..*") ? "model." + name : name);
    String table = TOKENS + ".weight";
    Weights w =
        tied && !all.has(table) ? all.renamed(name -> name.equals(HEAD) ? table : name) : all;
    int width = sizes.width();
    first = convolution(w, "model.encoder.conv1", sizes.bands(), 1);
    second = convolution(w, "model.encoder.conv2", width, 2);
    times = embedding(w, "model.encoder.embed_positions", sizes.frames() / 2, width);
    times.weight().freeze(); // They are sinusoids.
    encoder =
        stack(
            w,
            "model.encoder.layers",
            sizes.encoderLayers(),
            b -> new Block(config, b, sizes, false));
    encoderNorm = layerNorm(w, "model.encoder.layer_norm", width, EPSILON);
    tokens = embedding(w, TOKENS, sizes.vocabulary(), width);
    positions = embedding(w, "model.decoder.embed_positions", sizes.context(), width);
    decoder =
        stack(
            w,
            "model.decoder.layers",
            sizes.decoderLayers(),
            b -> new Block(config, b, sizes, true));
    decoderNorm = layerNorm(w, "model.decoder.layer_norm", width, EPSILON);
    head = child("proj_out", new Linear(headWeight(w, HEAD, tokens.weight(), tied), null));
    dropout = child("dropout", new Dropout(config.number("dropout", 0)));
  }

  private Conv convolution(Weights w, String name, int inputs, int stride) {
    Parameter weight = w.parameter(name + ".weight", sizes.width(), inputs, 3);
    Conv.Builder builder = Conv.builder(inputs, sizes.width(), 3).stride(stride).padding(1);
    return nested(name, builder.build(weight, w.parameter(name + ".bias", sizes.width())));
  }

  public WhisperSizes sizes() {
    return sizes;
  }

  public Device device() {
    return head.weight().data().device();
  }

  boolean isTied() {
    return head.weight().equals(tokens.weight());
  }

  /** Maps features (N, frames, bands) and ids (N, L) to logits (N, L, vocabulary). */
  public NDArray forward(NDArray features, NDArray ids) {
    return logits(decode(ids, encode(features, features.size(1)), null).vectors);
  }

  /**
   * Encodes features (N, frames, bands), and returns what each block of the decoder looks at.
   *
   * @param varying how many frames come before those of the padding, which are all equal
   */
  List<Memory> encode(NDArray features, long varying) {
    NDArray x;
    try (Scope scope = Scope.open()) {
      NDArray stem = convolve(features.to(head.weight().data().dtype()), varying);
      x = scope.keep(dropout.forward(stem.add(firstRows(times, Long.MAX_VALUE))));
    }
    for (Block block : encoder) {
      try (Scope scope = Scope.open()) {
        NDArray input = x;
        x = scope.keep(block.feedForward(block.attendToSelf(input, null)));
        input.release();
      }
    }
    NDArray encoded = encoderNorm.forward(x);
    List<Memory> memories = new ArrayList<>();
    decoder.forEach(block -> memories.add(block.sound().memory(encoded)));
    return memories;
  }

  /** Over the padding, all results but the last are equal, so only a few are computed. */
  private NDArray convolve(NDArray features, long varying) {
    long frames = features.size(1);
    long step = 2 * Math.ceilDiv(frames, 2 * STEM_LENGTHS);
    long length = Math.min(frames, Math.ceilDiv(varying + STEM_REACH, step) * step);
    NDArray bands = features.slice(1, 0, length).transpose(1, 2);
    NDArray stem =
        Activations.gelu(second.forward(Activations.gelu(first.forward(bands)))).transpose(1, 2);
    if (length == frames) {
      return stem.contiguous();
    }
    Shape skipped = Shape.of(stem.size(0), (frames - length) / 2, stem.size(2));
    NDArray padding = stem.slice(1, -2, -1).broadcastTo(skipped);
    return NDArray.concat(List.of(stem.slice(1, 0, -1), padding, stem.slice(1, -1, length)), 1);
  }

  /** Reads ids (N, L), after those in the caches if there are any. All N may share one sound. */
  Decoded decode(NDArray ids, List<Memory> memories, @Nullable List<KeyValueCache> caches) {
    NDArray places =
        caches == null
            ? firstRows(positions, ids.size(1))
            : positions.forward(caches.getFirst().nextPositions(ids.size(1)));
    NDArray x = dropout.forward(tokens.forward(ids).add(places));
    List<NDArray> queries = new ArrayList<>();
    for (int i = 0; i < decoder.size(); i++) {
      Block block = decoder.get(i);
      x = block.attendToSelf(x, caches == null ? null : caches.get(i));
      queries.add(block.sound().query(x));
      x = block.feedForward(x.add(block.sound().attend(queries.getLast(), memories.get(i))));
    }
    return new Decoded(decoderNorm.forward(x), queries);
  }

  NDArray logits(NDArray vectors) {
    return head.forward(vectors);
  }

  /** Returns an empty cache for each block of the decoder, for some sequences. */
  List<KeyValueCache> newCaches(int rows) {
    Shape shape = Shape.of(rows, sizes.decoderHeads(), sizes.context(), sizes.headSize());
    List<KeyValueCache> caches = new ArrayList<>();
    decoder.forEach(
        _ -> caches.add(KeyValueCache.allocate(shape, head.weight().data().dtype(), device())));
    return caches;
  }

  /** Self-attention, in the decoder attention to the sound, and a feed-forward network. */
  private static final class Block extends PretrainedLayer {
    private final Heads self;
    private final @Nullable Heads sound;
    private final LayerNorm norm;
    private final Linear up;
    private final Linear down;
    private final UnaryOperator<NDArray> activation;
    private final Dropout innerDropout;
    private final Dropout dropout;

    Block(Config config, Weights w, WhisperSizes sizes, boolean decodes) {
      int width = sizes.width();
      int heads = decodes ? sizes.decoderHeads() : sizes.encoderHeads();
      int inner = config.size(decodes ? "decoder_ffn_dim" : "encoder_ffn_dim", 1536);
      dropout = child("dropout", new Dropout(config.number("dropout", 0)));
      self = new Heads(config, w, "self_attn", width, heads);
      sound = decodes ? new Heads(config, w, "encoder_attn", width, heads) : null;
      norm = layerNorm(w, "final_layer_norm", width, EPSILON);
      up = linear(w, "fc1", width, inner);
      down = linear(w, "fc2", inner, width);
      activation = ActivationNames.of(config, "activation_function", "gelu");
      innerDropout = child("inner_dropout", new Dropout(config.number("activation_dropout", 0)));
    }

    Heads sound() {
      return Objects.requireNonNull(sound);
    }

    NDArray attendToSelf(NDArray x, @Nullable KeyValueCache cache) {
      return x.add(self.attendToSelf(x, sound != null, cache));
    }

    NDArray feedForward(NDArray x) {
      NDArray hidden = innerDropout.forward(activation.apply(up.forward(norm.forward(x))));
      return x.add(dropout.forward(down.forward(hidden)));
    }

    /** One attention layer of the block, with the norm before it. */
    private final class Heads {
      private final int count;
      private final double rate;
      private final LayerNorm norm;
      private final Linear query;
      private final Linear key;
      private final Linear value;
      private final Linear output;

      Heads(Config config, Weights w, String name, int width, int count) {
        this.count = count;
        rate = config.number("attention_dropout", 0);
        norm = layerNorm(w, name + "_layer_norm", width, EPSILON);
        query = linear(w, name + ".q_proj", width, width);
        key = linear(w, name + ".k_proj", width, width, false);
        value = linear(w, name + ".v_proj", width, width);
        output = linear(w, name + ".out_proj", width, width);
      }

      NDArray attendToSelf(NDArray x, boolean causal, @Nullable KeyValueCache cache) {
        NDArray normed = norm.forward(x);
        NDArray q = split(query.forward(normed));
        NDArray k = split(key.forward(normed));
        NDArray v = split(value.forward(normed));
        AttentionMask mask = causal ? AttentionMask.causal() : AttentionMask.none();
        return join(cache != null ? cache.attend(q, k, v) : attend(q, k, v, mask), x.shape());
      }

      /** Each step reads all of a memory, so a head's rows are made to lie together. */
      Memory memory(NDArray encoded) {
        try (Scope scope = Scope.open()) {
          NDArray keys = scope.keep(split(key.forward(encoded)).contiguous());
          return new Memory(keys, scope.keep(split(value.forward(encoded)).contiguous()));
        }
      }

      NDArray query(NDArray x) {
        return query.forward(norm.forward(x));
      }

      /** Sequences that share one sound attend as one, so that its memory is read once. */
      NDArray attend(NDArray queries, Memory memory) {
        NDArray q = split(queries.reshape(memory.keys.size(0), -1, queries.size(2)));
        return join(attend(q, memory.keys, memory.values, AttentionMask.none()), queries.shape());
      }

      private NDArray attend(NDArray q, NDArray k, NDArray v, AttentionMask mask) {
        return Attention.scaledDotProduct(q, k, v, mask, isTraining() ? rate : 0);
      }

      private NDArray split(NDArray x) {
        return x.unflatten(2, count, -1).transpose(1, 2);
      }

      private NDArray join(NDArray attended, Shape shape) {
        return dropout.forward(output.forward(attended.transpose(1, 2).reshape(shape)));
      }
    }
  }
}
