package dev.cortado.models.internal.decoders;

import dev.cortado.NDArray;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.pretrained.ActivationNames;
import dev.cortado.ops.Rotary;
import java.util.Arrays;
import java.util.List;
import java.util.function.DoubleUnaryOperator;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The config.json of Llama, Mistral, Qwen2 or Qwen3.
 *
 * @param padding the id whose embedding gets no gradient from being looked up
 * @param inputBias whether the projections to queries, keys and values have biases
 * @param headNorms whether each head's query and key are normalized
 */
record LlamaConfig(
    Decoder.Sizes sizes,
    int vocabulary,
    @Nullable Integer padding,
    int width,
    int inner,
    int heads,
    double epsilon,
    double dropout,
    boolean inputBias,
    boolean outputBias,
    boolean feedForwardBias,
    boolean headNorms,
    UnaryOperator<NDArray> activation,
    Rotary rotary) {

  static LlamaConfig of(Config config) {
    String type = config.string("model_type");
    boolean llama = type.equals("llama");
    boolean qwen = type.startsWith("qwen");
    boolean qwen3 = type.equals("qwen3");
    int width = config.size("hidden_size", 4096);
    int heads = config.size("num_attention_heads", 32);
    Decoder.Sizes sizes = sizes(config, type, heads, qwen3 ? 128 : width / heads);
    boolean bias = (llama || qwen3) && config.flag("attention_bias", false);
    int vocabulary = config.size("vocab_size", qwen ? 151_936 : 32_000);
    Integer padding = config.has("pad_token_id") ? config.integer("pad_token_id") : null;
    if (padding != null && (padding < -vocabulary || padding >= vocabulary)) {
      throw config.invalid("pad_token_id", "an id below " + vocabulary);
    }
    return new LlamaConfig(
        sizes,
        vocabulary,
        padding,
        width,
        config.size("intermediate_size", llama ? 11_008 : qwen ? 22_016 : 14_336),
        heads,
        config.number("rms_norm_eps", 1e-6),
        config.number("attention_dropout", 0),
        bias || type.equals("qwen2"),
        bias,
        llama && config.flag("mlp_bias", false),
        qwen3,
        ActivationNames.of(config, "hidden_act", "silu"),
        Rotary.halfSplit(frequencies(config, sizes)));
  }

  private static Decoder.Sizes sizes(Config config, String type, int heads, int usualHeadSize) {
    boolean mistral = type.equals("mistral");
    config.require("use_sliding_window", false);
    if (!config.strings("layer_types").stream().allMatch("full_attention"::equals)) {
      throw config.unsupported("layer_types", List.of("full_attention"));
    }
    int keyValueHeads =
        config.size(
            "num_key_value_heads",
            mistral && !config.keys().contains("num_key_value_heads") ? 8 : heads);
    if (heads % keyValueHeads != 0) {
      throw config.invalid("num_key_value_heads", "a divisor of the heads, " + heads);
    }
    int headSize = config.size("head_dim", usualHeadSize);
    if (headSize % 2 != 0) {
      throw config.invalid("head_dim", "an even size for rotary positions, not " + headSize);
    }
    int context =
        config.size(
            "max_position_embeddings", mistral ? 131_072 : type.equals("llama") ? 2048 : 32_768);
    // A window of null is unlimited, but one that is left out is Mistral 7B's.
    int usualWindow = config.keys().contains("sliding_window") ? context : 4096;
    int window = mistral ? config.size("sliding_window", usualWindow) : context;
    return new Decoder.Sizes(
        config.size("num_hidden_layers", 32), keyValueHeads, headSize, context, window);
  }

  /** Newer files gather rope_theta and rope_scaling in rope_parameters. */
  private static double[] frequencies(Config config, Decoder.Sizes sizes) {
    boolean older = !config.object("rope_scaling").keys().isEmpty();
    Config rope = config.object(older ? "rope_scaling" : "rope_parameters");
    config.require("rope_interleaved", false);
    config.require("partial_rotary_factor", 1);
    rope.require("partial_rotary_factor", 1);
    Config withBase = rope.has("rope_theta") ? rope : config;
    double base = withBase.has("rope_theta") ? positive(withBase, "rope_theta") : 10_000;
    String key = rope.has("rope_type") ? "rope_type" : "type";
    DoubleUnaryOperator scaling =
        switch (rope.string(key, "default")) {
          case "default" -> frequency -> frequency;
          case "linear" -> frequency -> frequency / positive(rope, "factor");
          case "llama3" -> frequency -> llama3(frequency, rope, sizes.context());
          default -> throw rope.unsupported(key, List.of("default", "linear", "llama3"));
        };
    return Arrays.stream(Rotary.frequencies(sizes.headSize(), base)).map(scaling).toArray();
  }

  /** Slows the pairs that turn few times in the original context, with a ramp to the fast ones. */
  private static double llama3(double frequency, Config rope, int context) {
    double turns =
        rope.size("original_max_position_embeddings", context) * frequency / (2 * Math.PI);
    double low = positive(rope, "low_freq_factor");
    double high = positive(rope, "high_freq_factor");
    double kept = turns < low ? 0 : turns >= high ? 1 : (turns - low) / (high - low);
    return frequency * (kept + (1 - kept) / positive(rope, "factor"));
  }

  private static double positive(Config config, String key) {
    double value = config.number(key, 0);
    if (!(value > 0 && Double.isFinite(value))) {
      throw config.invalid(key, "a positive number");
    }
    return value;
  }
}
