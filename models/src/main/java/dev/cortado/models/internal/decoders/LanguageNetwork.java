package dev.cortado.models.internal.decoders;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.io.Weights;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.pretrained.ModelLoader;
import dev.cortado.models.internal.pretrained.PretrainedLayer;
import dev.cortado.nn.Linear;
import dev.cortado.ops.AttentionMask;
import dev.cortado.ops.KeyValueCache;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A decoder with the layer that gives the next token's logits. Arrays are on its device. */
public final class LanguageNetwork extends PretrainedLayer {
  private static final String HEAD = "lm_head.weight";

  /** The values of model_type, with the classes that {@code transformers} saves them from. */
  private static final Map<String, String> CLASSES =
      new TreeMap<>(
          Map.of(
              "gpt2", "GPT2LMHeadModel",
              "llama", "LlamaForCausalLM",
              "mistral", "MistralForCausalLM",
              "qwen2", "Qwen2ForCausalLM",
              "qwen3", "Qwen3ForCausalLM"));

  /** Constants that older files hold, and a second head that GPT-2 may have. */
  private static final Pattern UNUSED =
      Pattern.compile(
          ".*\\.attn\\.(masked_)?bias|(.*\\.)?rotary_emb\\.inv_freq|multiple_choice_head\\..*");

  private final Config config;
  private final Decoder decoder;
  private final Linear head;

  /** Returns whether a config is that of a language model which can be loaded. */
  public static boolean supports(Config config) {
    return CLASSES.containsKey(config.string("model_type", ""));
  }

  /** Loads the architecture that a config names. */
  public static LanguageNetwork load(ModelFiles files, Config config, Device device, DType dtype) {
    if (!CLASSES.containsKey(config.string("model_type"))) {
      throw config.unsupported("model_type", CLASSES.keySet());
    }
    config.require("is_causal", true);
    config.require("is_encoder_decoder", false);
    return ModelLoader.load(files, device, dtype, UNUSED, w -> new LanguageNetwork(config, w));
  }

  private LanguageNetwork(Config config, Weights all) {
    String type = config.string("model_type");
    boolean gpt2 = type.equals("gpt2");
    String prefix = gpt2 ? "transformer" : "model";
    boolean tied = config.flag("tie_word_embeddings", gpt2);
    // Of two tied weights, a file may have kept either.
    String table = prefix + (gpt2 ? ".wte.weight" : ".embed_tokens.weight");
    boolean headOnly = tied && !all.has(table) && !all.under(prefix).names().isEmpty();
    Weights w = headOnly ? all.renamed(name -> name.equals(HEAD) ? table : name) : all;
    Weights inner = ModelLoader.backbone(w, prefix);
    decoder =
        child(prefix, gpt2 ? new Gpt2(config, inner) : new Llama(LlamaConfig.of(config), inner));
    head = child("lm_head", new Linear(headWeight(w, HEAD, decoder.tokens().weight(), tied), null));
    this.config =
        config
            .with("architectures", List.of(CLASSES.get(type)))
            .with("tie_word_embeddings", isTied());
  }

  private boolean isTied() {
    return head.weight().equals(decoder.tokens().weight());
  }

  /** Returns the config.json that describes this network. */
  public Config config() {
    return config;
  }

  /** Converts the state to the arrays of a file. */
  public Map<String, NDArray> stored(Map<String, NDArray> state) {
    Map<String, NDArray> arrays = new LinkedHashMap<>();
    state.forEach((name, array) -> arrays.put(name, decoder.stored(name, array)));
    return arrays;
  }

  /** Returns the most tokens of a sequence. */
  public int context() {
    return decoder.sizes().context();
  }

  public int vocabulary() {
    return (int) head.weight().data().size(0);
  }

  public Device device() {
    return head.weight().data().device();
  }

  /**
   * Returns logits (N, L, vocabulary) for ids (N, L). Padding, where the bool mask is false, takes
   * no position, so a text's logits are the same on whichever side it is.
   */
  public NDArray forward(NDArray ids, NDArray mask) {
    try (Scope scope = Scope.open()) {
      NDArray positions = mask.to(DType.INT64).cumsum(1).sub(1).maximum(0);
      AttentionMask visible = AttentionMask.of(mask.unsqueeze(1).unsqueeze(1));
      if (ids.size(1) > decoder.sizes().window()) {
        visible = visible.and(window(positions.unsqueeze(1), positions.unsqueeze(1).unsqueeze(1)));
      }
      CausalContext context = new CausalContext(positions, visible, null);
      return scope.keep(head.forward(decoder.forward(ids, _ -> context)));
    }
  }

  /** Returns an empty cache for each block, for one sequence. */
  public List<KeyValueCache> newCaches(int capacity) {
    Decoder.Sizes sizes = decoder.sizes();
    Shape shape = Shape.of(1, sizes.keyValueHeads(), capacity, sizes.headSize());
    DType type = head.weight().data().dtype();
    return Stream.generate(() -> KeyValueCache.allocate(shape, type, device()))
        .limit(sizes.layers())
        .toList();
  }

  /** Appends ids (1, L) to the caches, and returns the last one's vector, as (1, width). */
  public NDArray read(NDArray ids, List<KeyValueCache> caches) {
    try (Scope scope = Scope.open()) {
      NDArray positions = caches.getFirst().nextPositions(ids.size(1));
      long capacity = caches.getFirst().capacity();
      AttentionMask mask =
          capacity > decoder.sizes().window()
              ? window(
                  positions,
                  NDArray.ones(Shape.of(capacity), DType.INT64, device()).cumsum(0).sub(1))
              : AttentionMask.none();
      NDArray all = decoder.forward(ids, i -> new CausalContext(positions, mask, caches.get(i)));
      return scope.keep(all.select(1, -1));
    }
  }

  /** Maps vectors from {@link #read} to logits. */
  public NDArray logits(NDArray vectors) {
    return head.forward(vectors);
  }

  private AttentionMask window(NDArray queries, NDArray keys) {
    return AttentionMask.of(keys.gt(queries.sub(decoder.sizes().window()).unsqueeze(-1)));
  }
}
