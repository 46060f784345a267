package dev.cortado.models.text;

import dev.cortado.internal.check.Arguments;
import dev.cortado.models.internal.generation.StopFilter;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.Predicate;

/** Turns generated ids into the text that follows a prompt, and streams it to a listener. */
final class CompletionWriter {
  private final Tokenizer tokenizer;
  private final List<String> stops;
  private final DecodeStream decoder;
  private final StopFilter filter;
  private final Predicate<String> listener;
  private final StringBuilder text = new StringBuilder();

  /** The end of the prompt that the decoder still holds back, which is not to be repeated. */
  private String promptRest;

  private boolean canceled;
  private boolean metStopToken;

  /** Decodes the prompt too, since a SentencePiece decoder drops a text's first space. */
  CompletionWriter(
      Tokenizer tokenizer, int[] prompt, List<String> stops, Predicate<String> listener) {
    this.tokenizer = tokenizer;
    this.stops = stops;
    this.listener = listener;
    filter = new StopFilter(stops);
    decoder = tokenizer.decodeStream();
    int decoded = 0;
    for (int id : prompt) {
      decoded += decoder.add(id).length();
    }
    promptRest = tokenizer.decode(prompt).substring(decoded);
  }

  /** Special tokens give no text, so a stop sequence can be one of them but not contain one. */
  static void checkStop(String owner, Tokenizer tokenizer, String stop) {
    boolean whole = !stop.isEmpty() && StandardCharsets.UTF_8.newEncoder().canEncode(stop);
    Arguments.require(whole, owner, "a sequence", '"' + stop + '"', "one or more whole characters");
    for (int id : tokenizer.withoutSpecialTokens().encode(stop).ids()) {
      String token = tokenizer.token(id).orElse(stop);
      if (stop.contains(token) && !stop.equals(token) && isSpecial(tokenizer, id)) {
        throw Arguments.invalid(
            owner,
            "a sequence",
            '"' + stop + '"',
            "the special token " + token + " alone, or text without it");
      }
    }
  }

  private static boolean isSpecial(Tokenizer tokenizer, int id) {
    int[] ids = {id};
    return !tokenizer.decode(ids).equals(tokenizer.decodeWithSpecialTokens(ids));
  }

  /** Takes the next id, and returns whether more are wanted. */
  boolean add(int id) {
    if (tokenizer.token(id).filter(stops::contains).isPresent() && isSpecial(tokenizer, id)) {
      metStopToken = true;
      return false;
    }
    emit(filter.add(afterPrompt(decoder.add(id))));
    return !canceled && !filter.isStopped();
  }

  /** Ends the text. A stop sequence or the listener takes precedence over the given reason. */
  Completion finish(int[] ids, int promptTokens, String reason) {
    if (canceled && !filter.isStopped()) {
      return new Completion(text.toString(), ids, promptTokens, Completion.CANCELED);
    }
    emit(filter.add(afterPrompt(decoder.finish())) + filter.held());
    return new Completion(
        text.toString(),
        ids,
        promptTokens,
        metStopToken || filter.isStopped() ? Completion.STOP : reason);
  }

  private String afterPrompt(String piece) {
    if (promptRest.startsWith(piece)) {
      promptRest = promptRest.substring(piece.length());
      return "";
    }
    // They differ where the prompt ends within a character, which the completion finishes.
    int same = 0;
    while (same < promptRest.length() && promptRest.codePointAt(same) == piece.codePointAt(same)) {
      same = piece.offsetByCodePoints(same, 1);
    }
    promptRest = "";
    return piece.substring(same);
  }

  private void emit(String piece) {
    if (!piece.isEmpty()) {
      text.append(piece);
      canceled = !listener.test(piece);
    }
  }
}
