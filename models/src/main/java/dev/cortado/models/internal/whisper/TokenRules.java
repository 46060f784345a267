package dev.cortado.models.internal.whisper;

import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.generation.GenerationConfig;
import java.util.Arrays;
import java.util.List;

/** Says which tokens may come next, and when a text is caught in a loop. */
final class TokenRules {
  /** A loop has this many tokens and turns, which people hardly say in one breath. */
  private static final int LOOP_TOKENS = 48;

  private static final int LOOP_TURNS = 4;

  private final SpecialTokens tokens;
  private final GenerationConfig options;
  private final int latestFirstTimestamp;

  TokenRules(SpecialTokens tokens, Config generation, Config model, int vocabulary) {
    this.tokens = tokens;
    // The prompt has the forced ids, and a Decoding has the beam.
    Config rest = generation.with("forced_decoder_ids", null).with("num_beams", null);
    options = new GenerationConfig(rest, model, vocabulary);
    if (!options.stops().isEmpty()) {
      throw generation.unsupported("stop_strings", List.of());
    }
    latestFirstTimestamp =
        Math.clamp(generation.integer("max_initial_timestamp_index", vocabulary), 0, vocabulary);
  }

  boolean isEnd(int id) {
    return id == tokens.end() || options.isEnd(id);
  }

  /** Changes the logits of the token after some ids, of which the first are the prompt. */
  void adjust(float[] logits, List<Integer> ids, int promptLength, boolean timestamps) {
    options.adjust(logits, ids, promptLength, options.repetitionPenalty());
    if (timestamps) {
      keepTimestampsInOrder(logits, ids.subList(promptLength, ids.size()));
    }
  }

  /** A segment of text lies between two timestamps, and time does not go back. */
  private void keepTimestampsInOrder(float[] logits, List<Integer> ids) {
    int zero = tokens.noTimestamps() + 1;
    int count = ids.size();
    ban(logits, tokens.noTimestamps(), zero);
    if (count == 0) {
      ban(logits, 0, zero);
      ban(logits, zero + latestFirstTimestamp + 1, logits.length);
      return;
    }
    boolean afterTime = ids.getLast() >= zero;
    boolean endsSegment = afterTime && count > 1 && ids.get(count - 2) < zero;
    int latest = ids.stream().mapToInt(id -> id).max().orElseThrow();
    ban(logits, zero, endsSegment ? latest : afterTime ? logits.length : latest + 1);
    double likeliestText = Double.NEGATIVE_INFINITY;
    if (endsSegment) {
      ban(logits, 0, tokens.end());
    }
    for (int id = 0; id < zero; id++) {
      likeliestText = Math.max(likeliestText, logits[id]);
    }
    // The probability that a timestamp comes is spread over many tokens.
    double odds = 0;
    for (int id = zero; id < logits.length; id++) {
      odds += Math.exp(logits[id] - likeliestText);
    }
    if (odds > 1) {
      ban(logits, 0, zero);
    }
  }

  private static void ban(float[] logits, int from, int to) {
    if (from < Math.min(to, logits.length)) {
      Arrays.fill(logits, from, Math.min(to, logits.length), Float.NEGATIVE_INFINITY);
    }
  }

  /** Returns how many tokens at the end of a text repeat the first turn of a loop, or 0. */
  static int loopedTokens(int[] text) {
    for (int period = 1; period * LOOP_TURNS <= text.length; period++) {
      int repeated = 0;
      for (int i = text.length - 1; i >= period && text[i] == text[i - period]; i--) {
        repeated++;
      }
      if (repeated + period >= Math.max(LOOP_TOKENS, LOOP_TURNS * period)) {
        return repeated;
      }
    }
    return 0;
  }
}
