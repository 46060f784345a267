package dev.cortado.models.internal.whisper;

import dev.cortado.models.internal.config.Config;
import dev.cortado.models.text.Tokenizer;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/**
 * The ids of the tokens that are not text. Timestamps follow {@code noTimestamps}.
 *
 * @param languages by token, such as {@code <|de|>}; empty for a model of English alone
 * @param noSpeech -1 if the vocabulary lacks it
 */
record SpecialTokens(
    int start,
    int end,
    int transcribe,
    int translate,
    int noSpeech,
    int noTimestamps,
    int lastTimestamp,
    Map<String, Integer> languages) {
  /** The models of English alone have one token less. */
  private static final int MULTILINGUAL_VOCABULARY = 51_865;

  /** Takes each id from generation_config.json, and from the tokenizer where old files lack it. */
  static SpecialTokens of(
      Config generation, Config model, Tokenizer tokenizer, WhisperSizes sizes) {
    Ids ids = new Ids(tokenizer, sizes.vocabulary());
    Config tasks = generation.object("task_to_id");
    int start = ids.of(generation, "decoder_start_token_id", "startoftranscript");
    int translate = ids.of(tasks, "translate", "translate");
    int noTimestamps = ids.of(generation, "no_timestamps_token_id", "notimestamps");
    Map<String, Integer> languages = new LinkedHashMap<>();
    Config listed = generation.object("lang_to_id");
    listed.keys().forEach(token -> languages.put(token, ids.of(listed, token, token)));
    if (languages.isEmpty()) {
      IntStream.range(start + 1, translate)
          .forEach(id -> tokenizer.token(id).ifPresent(token -> languages.put(token, id)));
    }
    boolean looksMultilingual =
        generation.has("lang_to_id")
            || sizes.vocabulary() >= MULTILINGUAL_VOCABULARY
            || forcesOneOf(generation, languages)
            || forcesOneOf(model, languages);
    int noSpeech = tokenizer.id("<|nospeech|>").orElse(tokenizer.id("<|nocaptions|>").orElse(-1));
    return new SpecialTokens(
        start,
        ids.of(generation, "eos_token_id", "endoftext"),
        ids.of(tasks, "transcribe", "transcribe"),
        translate,
        noSpeech < sizes.vocabulary() ? noSpeech : -1,
        noTimestamps,
        Math.min(noTimestamps + 1 + sizes.frames() / 2, sizes.vocabulary() - 1),
        generation.flag("is_multilingual", looksMultilingual)
            ? Collections.unmodifiableMap(languages)
            : Map.of());
  }

  private static boolean forcesOneOf(Config config, Map<String, Integer> languages) {
    return config.list("forced_decoder_ids").stream()
        .anyMatch(
            item ->
                item instanceof List<?> pair
                    && pair.size() == 2
                    && languages.containsValue(pair.get(1)));
  }

  boolean multilingual() {
    return !languages.isEmpty();
  }

  boolean isTimestamp(int id) {
    return id > noTimestamps && id <= lastTimestamp;
  }

  boolean isText(int id) {
    return id != end && (id < start || id > lastTimestamp);
  }

  /** Returns the code of a language's token, and "en" for any other number. */
  String code(int language) {
    return languages.entrySet().stream()
        .filter(entry -> entry.getValue() == language)
        .map(entry -> entry.getKey().replaceAll("[<|>]", ""))
        .findFirst()
        .orElse("en");
  }

  private record Ids(Tokenizer tokenizer, int vocabulary) {
    int of(Config config, String key, String name) {
      OptionalInt id =
          config.has(key)
              ? IntStream.of(config.integers(key)).findFirst()
              : tokenizer.id("<|" + name + "|>");
      if (id.isEmpty() || id.getAsInt() < 0 || id.getAsInt() >= vocabulary) {
        throw config.invalid(key, "the id of <|%s|>, below %d".formatted(name, vocabulary));
      }
      return id.getAsInt();
    }
  }
}
