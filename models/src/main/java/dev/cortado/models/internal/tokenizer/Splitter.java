package dev.cortado.models.internal.tokenizer;

import dev.cortado.models.internal.config.Config;
import java.util.List;

/** Splits words at the matches of a pattern, or with {@code invert} at all that does not match. */
record Splitter(Finder finder, Behavior behavior, boolean invert) implements PreTokenizer {
  /** What becomes of a delimiter. */
  enum Behavior {
    REMOVED,
    ISOLATED,
    MERGED_WITH_PREVIOUS,
    MERGED_WITH_NEXT,
    CONTIGUOUS;

    private static final List<String> NAMES =
        List.of("Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous");

    static Behavior of(Config part) {
      int index = NAMES.indexOf(part.string("behavior", "Isolated"));
      if (index < 0) {
        throw part.unsupported("behavior", NAMES);
      }
      return values()[index];
    }
  }

  @Override
  public Words apply(Words words) {
    Spans out = new Spans();
    Spans matches = new Spans();
    for (int w = 0; w < words.spans().size(); w++) {
      int from = words.spans().start(w);
      int to = words.spans().end(w);
      matches.clear();
      finder.find(words.text().points, from, to, matches);
      split(from, to, matches, out);
    }
    return new Words(words.text(), out);
  }

  /** Goes through the gaps and the matches in turn, and cuts before each that joins no word. */
  private void split(int from, int to, Spans matches, Spans out) {
    int wordStart = from;
    int at = from;
    boolean previous = false;
    for (int step = 0; step <= 2 * matches.size(); step++) {
      boolean match = step % 2 == 1;
      int m = step / 2;
      int end = match ? matches.end(m) : m < matches.size() ? matches.start(m) : to;
      if (!match && end == at) {
        continue;
      }
      boolean delimiter = match != invert;
      if (!joins(previous, delimiter)) {
        out.addUnlessEmpty(wordStart, at);
        wordStart = delimiter && behavior == Behavior.REMOVED ? end : at;
      }
      previous = delimiter;
      at = end;
    }
    out.addUnlessEmpty(wordStart, to);
  }

  private boolean joins(boolean previousIsDelimiter, boolean delimiter) {
    return switch (behavior) {
      case REMOVED, ISOLATED -> false;
      case MERGED_WITH_PREVIOUS -> delimiter && !previousIsDelimiter;
      case MERGED_WITH_NEXT -> previousIsDelimiter && !delimiter;
      case CONTIGUOUS -> previousIsDelimiter == delimiter;
    };
  }
}
