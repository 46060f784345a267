package dev.cortado.models.internal.sentence;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.models.internal.config.Config;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Reduces the vectors of a text's tokens in one or more ways, and joins the results. */
record Pooling(List<Mode> modes, boolean includesPrompt) {
  static final Pooling MEAN = new Pooling(List.of(Mode.MEAN), true);

  /** The modes, in the order in which the older layout's flags join them. */
  enum Mode {
    CLS("cls", "pooling_mode_cls_token"),
    MAX("max", "pooling_mode_max_tokens"),
    MEAN("mean", "pooling_mode_mean_tokens"),
    MEAN_SQRT_LENGTH("mean_sqrt_len_tokens", "pooling_mode_mean_sqrt_len_tokens"),
    WEIGHTED_MEAN("weightedmean", "pooling_mode_weightedmean_tokens"),
    LAST("lasttoken", "pooling_mode_lasttoken");

    private final String key;
    private final String flag;

    Mode(String key, String flag) {
      this.key = key;
      this.flag = flag;
    }
  }

  static Pooling of(Config config) {
    List<String> names = Arrays.stream(Mode.values()).map(mode -> mode.key).toList();
    List<String> known =
        new ArrayList<>(
            List.of(
                "pooling_mode",
                "include_prompt",
                "embedding_dimension",
                "word_embedding_dimension"));
    List<Mode> modes = new ArrayList<>();
    for (String name : config.strings("pooling_mode")) {
      if (!names.contains(name)) {
        throw config.unsupported("pooling_mode", names);
      }
      modes.add(Mode.values()[names.indexOf(name)]);
    }
    for (Mode mode : Mode.values()) {
      known.add(mode.flag);
      if (!config.has("pooling_mode") && config.flag(mode.flag, false)) {
        modes.add(mode);
      }
    }
    SentenceConfig.refuseOthers(config, known);
    return new Pooling(
        modes.isEmpty() ? MEAN.modes : List.copyOf(modes), config.flag("include_prompt", true));
  }

  /** Maps tokens (N, L, width) and a bool mask (N, L) to (N, modes * width). */
  NDArray forward(NDArray tokens, NDArray mask, int promptLength) {
    NDArray kept =
        includesPrompt || promptLength == 0
            ? mask
            : mask.and(mask.to(DType.INT32).cumsum(1).gt(promptLength));
    // The sum of hundreds of tokens can overflow float16.
    NDArray x = tokens.dtype().bytes() < 4 ? tokens.to(DType.FLOAT32) : tokens;
    List<NDArray> parts = new ArrayList<>();
    for (Mode mode : modes) {
      parts.add(pool(mode, x, kept));
    }
    return parts.size() == 1 ? parts.getFirst() : NDArray.concat(parts, 1);
  }

  private static NDArray pool(Mode mode, NDArray x, NDArray mask) {
    NDArray weights = mask.to(x.dtype()).unsqueeze(2);
    return switch (mode) {
      case CLS -> pick(x, weights.argmax(1, true));
      case LAST -> pick(x, weights.mul(positions(x)).argmax(1, true));
      case MAX -> x.maskedFill(mask.not().unsqueeze(2), -1e9).max(1);
      case MEAN -> mean(x, weights);
      case WEIGHTED_MEAN -> mean(x, weights.mul(positions(x)));
      case MEAN_SQRT_LENGTH -> x.mul(weights).sum(1).div(total(weights).sqrt());
    };
  }

  private static NDArray mean(NDArray x, NDArray weights) {
    return x.mul(weights).sum(1).div(total(weights));
  }

  /** A text without tokens gives zeros. */
  private static NDArray total(NDArray weights) {
    return weights.sum(1).maximum(1e-9);
  }

  /** Returns 1 to L, as (L, 1). */
  private static NDArray positions(NDArray x) {
    return NDArray.arange(1, x.size(1) + 1).to(x.device()).to(x.dtype()).unsqueeze(1);
  }

  private static NDArray pick(NDArray x, NDArray indices) {
    return x.gather(1, indices.broadcastTo(Shape.of(x.size(0), 1, x.size(2)))).squeeze(1);
  }
}
