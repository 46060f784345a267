package dev.cortado.models.internal.tokenizer;

import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.tokenizer.regex.Regex;
import java.util.Arrays;
import java.util.function.IntPredicate;

/** Finds the matches of a pattern, from left to right. */
interface Finder {
  /** Adds the matches within {@code from} to {@code to}, which it takes as a whole text. */
  void find(int[] points, int from, int to, Spans matches);

  /** Returns a finder of single characters. */
  static Finder each(IntPredicate test) {
    return (points, from, to, matches) -> {
      for (int i = from; i < to; i++) {
        if (test.test(points[i])) {
          matches.add(i, i + 1);
        }
      }
    };
  }

  /** Reads the key "pattern" of a part: a string or a regular expression. */
  static Finder of(Config part) {
    Config pattern = part.object("pattern");
    if (pattern.has("Regex")) {
      Regex regex = Regex.compile(pattern.string("Regex"), pattern::error);
      return (points, from, to, matches) -> regex.findAll(points, from, to, matches::add);
    }
    int[] literal = literal(pattern, "String").codePoints().toArray();
    return (points, from, to, matches) -> {
      for (int i = from, n = literal.length; i + n <= to; i++) {
        if (points[i] == literal[0] && Arrays.equals(points, i, i + n, literal, 0, n)) {
          matches.add(i, i + n);
          i += n - 1;
        }
      }
    };
  }

  /** Reads a string to search for. */
  static String literal(Config config, String key) {
    String literal = config.string(key);
    if (literal.isEmpty() || literal.length() > TokenTable.MAX_TOKEN_LENGTH) {
      throw config.invalid(key, "1 to " + TokenTable.MAX_TOKEN_LENGTH + " characters");
    }
    return literal;
  }
}
