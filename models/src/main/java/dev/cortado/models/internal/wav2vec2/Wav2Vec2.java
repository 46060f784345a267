package dev.cortado.models.internal.wav2vec2;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.io.Weights;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.pretrained.ActivationNames;
import dev.cortado.models.internal.pretrained.PretrainedLayer;
import dev.cortado.nn.Dropout;
import dev.cortado.nn.LayerList;
import dev.cortado.nn.LayerNorm;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Parameter;
import dev.cortado.ops.AttentionMask;
import dev.cortado.ops.Convolutions;
import dev.cortado.ops.Rng;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The encoder of Baevski et al., "wav2vec 2.0: A Framework for Self-Supervised Learning of Speech
 * Representations" (2020). As in the paper's fine-tuning, its convolutions start frozen.
 */
public final class Wav2Vec2 extends PretrainedLayer {
  private static final String MASK_VECTOR = "masked_spec_embed";

  private final int width;
  private final boolean normFirst;
  private final double layerDrop;
  private final FeatureEncoder features;
  private final UnaryOperator<NDArray> featureNorm;
  private final Linear projection;
  private final Dropout projectionDropout;
  private final SpanMasks timeMasks;
  private final SpanMasks channelMasks;
  private final @Nullable Parameter maskVector;
  private final Positions positions;
  private final LayerNorm norm;
  private final Dropout dropout;
  private final LayerList<ContextBlock> blocks;

  public Wav2Vec2(Config config, Weights w) {
    boolean hubert = config.string("model_type").equals("hubert");
    config.require(hubert ? "conv_pos_batch_norm" : "add_adapter", false);
    width = config.size("hidden_size", 768);
    normFirst = config.flag("do_stable_layer_norm", false);
    layerDrop = probability(config, "layerdrop", 0.1);
    features = part(w, "feature_extractor", v -> new FeatureEncoder(config, v));
    features.freeze();
    featureNorm =
        !hubert || config.flag("feat_proj_layer_norm", true)
            ? layerNorm(w, "feature_projection.layer_norm", features.width(), epsilon(config))
                ::forward
            : UnaryOperator.identity();
    projection = linear(w, "feature_projection.projection", features.width(), width);
    projectionDropout =
        nested("feature_projection.dropout", dropout(config, "feat_proj_dropout", 0));
    timeMasks = SpanMasks.of(config, "time", 0.05, 2);
    channelMasks = SpanMasks.of(config, "feature", 0, 0);
    maskVector = maskVector(w);
    positions = part(w, "encoder.pos_conv_embed.conv", v -> new Positions(config, v, width));
    norm = layerNorm(w, "encoder.layer_norm", width, epsilon(config));
    dropout = nested("encoder.dropout", dropout(config, "hidden_dropout", 0.1));
    int depth = config.size("num_hidden_layers", 12);
    blocks = stack(w, "encoder.layers", depth, v -> new ContextBlock(config, v, width, normFirst));
  }

  /** Some fine-tuned models were published without the vector that stands for a hidden frame. */
  private @Nullable Parameter maskVector(Weights w) {
    if (w.has(MASK_VECTOR)) {
      return parameter(MASK_VECTOR, w.parameter(MASK_VECTOR, width));
    }
    NDArray like = projection.weight().data();
    return timeMasks.isOn()
        ? parameter(MASK_VECTOR, NDArray.zeros(Shape.of(width), like.dtype()).to(like.device()))
        : null;
  }

  public int width() {
    return width;
  }

  public int stride() {
    return features.stride();
  }

  public long frameCount(long samples) {
    return features.frameCount(samples);
  }

  /** Maps waveforms (N, samples) of the given lengths to (N, frames, width). */
  public NDArray forward(NDArray waveforms, long[] lengths) {
    long[] frames = Arrays.stream(lengths).map(this::frameCount).toArray();
    long longest = frameCount(waveforms.size(1));
    try (Scope scope = Scope.open()) {
      NDArray x = encode(waveforms, lengths, longest);
      x = projectionDropout.forward(projection.forward(featureNorm.apply(x)));
      x = isTraining() ? masked(x, frames) : x;
      AttentionMask mask = AttentionMask.none();
      if (Arrays.stream(frames).anyMatch(count -> count < longest)) {
        NDArray counts = NDArray.of(frames).to(x.device());
        // The convolution of the positions must see zeros beyond the end.
        NDArray padding = NDArray.arange(longest).to(x.device()).ge(counts.unsqueeze(1));
        x = x.maskedFill(padding.unsqueeze(2), 0.0);
        mask = AttentionMask.ofLengths(counts);
      }
      x = x.add(positions.forward(x));
      x = dropout.forward(normFirst ? x : norm.forward(x));
      for (ContextBlock block : blocks) {
        if (!isTraining() || layerDrop == 0 || Rng.generator().nextDouble() >= layerDrop) {
          NDArray y = block.forward(x, mask);
          x.release();
          x = y;
        } else {
          x = skipping(block, x);
        }
      }
      return scope.keep(normFirst ? norm.forward(x) : x);
    }
  }

  /** Gives a dropped block a gradient of zero, or the optimizer would warn that it is unused. */
  private static NDArray skipping(ContextBlock block, NDArray x) {
    return block.parameters().values().stream()
        .map(Parameter::data)
        .filter(NDArray::requiresGrad)
        .map(weight -> weight.mean().mul(0).to(x.dtype()))
        .reduce(NDArray::add)
        .map(x::add)
        .orElse(x);
  }

  /** Encodes each waveform on its own, since a group norm would count the padding. */
  private NDArray encode(NDArray waveforms, long[] lengths, long longest) {
    DType dtype = projection.weight().data().dtype();
    List<NDArray> rows = new ArrayList<>();
    for (int i = 0; i < lengths.length; i++) {
      NDArray row =
          frameCount(lengths[i]) == 0
              ? NDArray.zeros(Shape.of(0, features.width()), dtype).to(waveforms.device())
              : features.forward(waveforms.slice(0, i, i + 1L).slice(1, 0, lengths[i]).to(dtype));
      rows.add(row.to(dtype).pad(0, 0, longest - row.size(0)));
    }
    return NDArray.stack(rows, 0);
  }

  private NDArray masked(NDArray x, long[] frames) {
    NDArray y = x;
    if (timeMasks.isOn() && maskVector != null) {
      NDArray hidden = timeMasks.draw(frames, x.size(1)).to(x.device()).unsqueeze(2);
      y = NDArray.where(hidden, maskVector.data().to(x.dtype()), y);
    }
    if (channelMasks.isOn()) {
      long[] widths = Arrays.stream(frames).map(_ -> width).toArray();
      y = y.maskedFill(channelMasks.draw(widths, width).to(x.device()).unsqueeze(1), 0.0);
    }
    return y;
  }

  static double epsilon(Config config) {
    return config.number("layer_norm_eps", 1e-5);
  }

  public static Dropout dropout(Config config, String key, double fallback) {
    return new Dropout(probability(config, key, fallback));
  }

  static double probability(Config config, String key, double fallback) {
    double value = config.number(key, fallback);
    if (!(value >= 0 && value <= 1)) {
      throw config.invalid(key, "a probability");
    }
    return value;
  }

  /** Relative positions from a wide, grouped convolution with weight normalization. */
  private static final class Positions extends PretrainedLayer {
    private final Parameter magnitude;
    private final Parameter direction;
    private final Parameter bias;
    private final Convolutions.Options options;
    private final UnaryOperator<NDArray> activation;

    Positions(Config config, Weights stored, int width) {
      Weights w =
          stored.renamed(
              name ->
                  name.replace("parametrizations.weight.original0", "weight_g")
                      .replace("parametrizations.weight.original1", "weight_v"));
      int kernel = config.size("num_conv_pos_embeddings", 128);
      int groups = config.size("num_conv_pos_embedding_groups", 16);
      if (width % groups != 0) {
        throw config.invalid("num_conv_pos_embedding_groups", "a divisor of hidden_size");
      }
      magnitude = parameter("weight_g", w.parameter("weight_g", 1, 1, kernel));
      direction = parameter("weight_v", w.parameter("weight_v", width, width / groups, kernel));
      bias = parameter("bias", w.parameter("bias", width));
      options = Convolutions.Options.defaults().padding(kernel / 2).groups(groups);
      activation = ActivationNames.of(config, "feat_extract_activation", "gelu");
    }

    NDArray forward(NDArray x) {
      try (Scope scope = Scope.open()) {
        DType dtype = direction.data().dtype();
        // A sum of so many squares would overflow float16.
        NDArray v = direction.data().to(dtype == DType.FLOAT64 ? dtype : DType.FLOAT32);
        NDArray scale = magnitude.data().to(v.dtype()).mul(v.square().sum(0, 1).rsqrt());
        NDArray y =
            Convolutions.conv(
                x.transpose(1, 2).to(dtype), v.mul(scale).to(dtype), bias.data(), options);
        // An even kernel gives one frame too many.
        return scope.keep(activation.apply(y.slice(2, 0, x.size(1))).transpose(1, 2));
      }
    }
  }
}
