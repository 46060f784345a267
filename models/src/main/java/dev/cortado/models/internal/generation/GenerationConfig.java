package dev.cortado.models.internal.generation;

import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalInt;

/**
 * The options of a model's generation_config.json, or of its config.json if it has none, that
 * change greedy text. Those of sampling are not read, since the caller decides on that.
 */
public final class GenerationConfig {
  public static final String FILE = "generation_config.json";

  private static final int DEFAULT_MAX_TOKENS = 256;

  private static final List<String> UNSUPPORTED =
      List.of(
          "bad_words_ids",
          "constraints",
          "dola_layers",
          "exponential_decay_length_penalty",
          "force_words_ids",
          "forced_bos_token_id",
          "forced_decoder_ids",
          "forced_eos_token_id",
          "max_time",
          "sequence_bias",
          "watermarking_config");

  private final OptionalInt start;
  private final List<Integer> ends;
  private final List<Integer> suppressed;
  private final List<Integer> suppressedFirst;
  private final List<String> stops;
  private final double repetitionPenalty;
  private final int ngramSize;
  private final int minLength;
  private final int minNewTokens;
  private final int maxLength;
  private final int maxNewTokens;

  public GenerationConfig(ModelFiles files, Config model, int vocabulary) {
    this(files.find(FILE).map(Config::read).orElse(model), model, vocabulary);
  }

  /** Takes options that have been read already. */
  public GenerationConfig(Config config, Config model, int vocabulary) {
    refuseUnsupported(config);
    start =
        ids(config.has("bos_token_id") ? config : model, "bos_token_id", vocabulary).stream()
            .mapToInt(id -> id)
            .findFirst();
    ends = ids(config.has("eos_token_id") ? config : model, "eos_token_id", vocabulary);
    suppressed = ids(config, "suppress_tokens", vocabulary);
    suppressedFirst = ids(config, "begin_suppress_tokens", vocabulary);
    stops = config.strings("stop_strings");
    if (stops.contains("")) {
      throw config.invalid("stop_strings", "strings that are not empty");
    }
    repetitionPenalty = config.number("repetition_penalty", 1);
    if (!(repetitionPenalty > 0 && Double.isFinite(repetitionPenalty))) {
      throw config.invalid("repetition_penalty", "a positive number");
    }
    ngramSize = config.integer("no_repeat_ngram_size", 0);
    minLength = config.has("min_new_tokens") ? 0 : config.integer("min_length", 0);
    minNewTokens = config.integer("min_new_tokens", 0);
    maxLength = config.has("max_new_tokens") ? 0 : config.integer("max_length", 0);
    maxNewTokens = config.size("max_new_tokens", DEFAULT_MAX_TOKENS);
  }

  private static void refuseUnsupported(Config config) {
    UNSUPPORTED.stream().filter(key -> !config.list(key).isEmpty()).forEach(config::require);
    config.require("num_beams", 1);
    config.require("num_beam_groups", 1);
    config.require("penalty_alpha", 0);
    config.require("guidance_scale", 1);
    config.require("encoder_repetition_penalty", 1);
    config.require("encoder_no_repeat_ngram_size", 0);
    config.require("token_healing", false);
  }

  /** An id that the network never gives has no effect, and small models often inherit one. */
  private static List<Integer> ids(Config config, String key, int vocabulary) {
    return Arrays.stream(config.integers(key))
        .filter(id -> id >= 0 && id < vocabulary)
        .boxed()
        .toList();
  }

  public OptionalInt start() {
    return start;
  }

  public boolean isEnd(int id) {
    return ends.contains(id);
  }

  public List<String> stops() {
    return stops;
  }

  public double repetitionPenalty() {
    return repetitionPenalty;
  }

  /** Returns the limit on a completion for a caller who sets none. */
  public int maxTokens(int promptLength) {
    return maxLength > promptLength ? maxLength - promptLength : maxNewTokens;
  }

  /**
   * Lowers the logits of tokens that have occurred (Keskar et al., 2019), and bans those that may
   * not come next.
   *
   * @param tokens the prompt, and the completion so far
   */
  public void adjust(float[] logits, List<Integer> tokens, int promptLength, double penalty) {
    if (penalty != 1) {
      for (int id : new HashSet<>(tokens)) {
        logits[id] = (float) (logits[id] < 0 ? logits[id] * penalty : logits[id] / penalty);
      }
    }
    int length = tokens.size();
    for (int end = ngramSize - 1; ngramSize > 0 && end < length; end++) {
      if (tokens
          .subList(end - ngramSize + 1, end)
          .equals(tokens.subList(length - ngramSize + 1, length))) {
        logits[tokens.get(end)] = Float.NEGATIVE_INFINITY;
      }
    }
    ban(logits, suppressed);
    if (length == promptLength) {
      ban(logits, suppressedFirst);
    }
    if (isTooShort(length, promptLength)) {
      ban(logits, ends);
    }
  }

  /** Tells whether {@link #adjust} may change the logits that follow so many tokens. */
  public boolean adjusts(int length, int promptLength, double penalty) {
    return penalty != 1
        || ngramSize > 0
        || !suppressed.isEmpty()
        || (length == promptLength && !suppressedFirst.isEmpty())
        || isTooShort(length, promptLength);
  }

  private boolean isTooShort(int length, int promptLength) {
    return length < minLength || length - promptLength < minNewTokens;
  }

  private static void ban(float[] logits, List<Integer> ids) {
    ids.forEach(id -> logits[id] = Float.NEGATIVE_INFINITY);
  }
}
