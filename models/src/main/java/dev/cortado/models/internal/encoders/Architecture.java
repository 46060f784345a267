package dev.cortado.models.internal.encoders;

import dev.cortado.io.Weights;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.pretrained.ModelLoader;
import java.util.List;
import java.util.function.BiFunction;
import java.util.regex.Pattern;

/**
 * A member of the BERT family.
 *
 * @param type its {@code model_type}
 * @param className how its entries in {@code architectures} start
 * @param prefix the encoder's name in the weights of a model with a head
 */
public record Architecture(
    String type,
    String className,
    String prefix,
    BiFunction<Config, Weights, Encoder> constructor) {

  /** The weights that a task may leave unread: the heads of other tasks, and constant buffers. */
  public static final Pattern UNUSED =
      Pattern.compile(
          "(cls|lm_head|vocab_(transform|layer_norm|projector)|qa_outputs|(pre_)?classifier)\\..*"
              + "|(\\w+\\.)?(pooler\\.dense\\.\\w+|embeddings\\.(position|token_type)_ids)");

  private static final List<Architecture> ALL =
      List.of(
          new Architecture("bert", "Bert", "bert", Bert::new),
          new Architecture("camembert", "Camembert", "roberta", Roberta::new),
          new Architecture("distilbert", "DistilBert", "distilbert", DistilBert::new),
          new Architecture("mpnet", "MPNet", "mpnet", MpNet::new),
          new Architecture("roberta", "Roberta", "roberta", Roberta::new),
          new Architecture("xlm-roberta", "XLMRoberta", "roberta", Roberta::new));

  /** Returns a config's architecture, and refuses the options that none of them implements. */
  public static Architecture of(Config config) {
    String type = config.string("model_type", "");
    Architecture found =
        ALL.stream()
            .filter(architecture -> architecture.type.equals(type))
            .findAny()
            .orElseThrow(
                () -> config.unsupported("model_type", ALL.stream().map(a -> a.type).toList()));
    config.require("position_embedding_type", "absolute");
    config.require("is_decoder", false);
    config.require("is_causal", false);
    config.require("add_cross_attention", false);
    return found;
  }

  /** Returns the encoder's part of weights that were saved with or without a head. */
  public Weights backbone(Weights weights) {
    return ModelLoader.backbone(weights, prefix);
  }

  /** Builds the encoder from weights that were saved with or without a head. */
  public Encoder encoder(Config config, Weights weights) {
    return constructor.apply(config, backbone(weights));
  }

  /** Returns the config to save for a network of a kind, such as {@code ForTokenClassification}. */
  public Config saved(Config config, String kind) {
    return config.with("architectures", List.of(className + kind));
  }
}
