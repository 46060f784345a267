package dev.cortado.models.internal.generation;

import java.util.List;

/**
 * Passes text on up to the first stop sequence that is complete, and holds back what may begin one.
 * It works a character at a time, so the result does not depend on how the text is cut into pieces.
 */
public final class StopFilter {
  private final List<String> stops;
  private String held = "";
  private boolean stopped;

  public StopFilter(List<String> stops) {
    this.stops = stops;
  }

  /** Takes the next piece, and returns the text that is now known to precede any stop sequence. */
  public String add(String piece) {
    StringBuilder passed = new StringBuilder();
    for (int at = 0; at < piece.length() && !stopped; at = piece.offsetByCodePoints(at, 1)) {
      String text = held + Character.toString(piece.codePointAt(at));
      int match = stops.stream().filter(text::endsWith).mapToInt(String::length).max().orElse(0);
      stopped = match > 0;
      int safe = stopped ? text.length() - match : possibleStart(text);
      passed.append(text, 0, safe);
      held = stopped ? "" : text.substring(safe);
    }
    return passed.toString();
  }

  private int possibleStart(String text) {
    for (int start = 0; start < text.length(); start = text.offsetByCodePoints(start, 1)) {
      for (String stop : stops) {
        if (stop.regionMatches(0, text, start, text.length() - start)) {
          return start;
        }
      }
    }
    return text.length();
  }

  public boolean isStopped() {
    return stopped;
  }

  /** Returns the text that is held back, which is no stop sequence if no more follows. */
  public String held() {
    return held;
  }
}
