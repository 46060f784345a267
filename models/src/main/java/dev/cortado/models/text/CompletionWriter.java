package dev.cortado.models.text;

import dev.cortado.models.internal.generation.StopFilter;
import java.util.List;
import java.util.function.Predicate;

/** Turns generated ids into the text that follows a prompt, and streams it to a listener. */
final class CompletionWriter {
  private final DecodeStream decoder;
  private final StopFilter filter;
  private final Predicate<String> listener;
  private final StringBuilder text = new StringBuilder();

  /** The end of the prompt that the decoder still holds back, which is not to be repeated. */
  private String promptRest;

  private boolean canceled;

  /** Decodes the prompt too, since a SentencePiece decoder drops a text's first space. */
  CompletionWriter(
      Tokenizer tokenizer, int[] prompt, List<String> stops, Predicate<String> listener) {
    this.listener = listener;
    filter = new StopFilter(stops);
    decoder = tokenizer.decodeStream();
    int decoded = 0;
    for (int id : prompt) {
      decoded += decoder.add(id).length();
    }
    promptRest = tokenizer.decode(prompt).substring(decoded);
  }

  /** Takes the next id, and returns whether more are wanted. */
  boolean add(int id) {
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
        text.toString(), ids, promptTokens, filter.isStopped() ? Completion.STOP : reason);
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
