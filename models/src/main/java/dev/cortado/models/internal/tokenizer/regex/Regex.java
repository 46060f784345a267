package dev.cortado.models.internal.tokenizer.regex;

import dev.cortado.CortadoException;
import dev.cortado.io.internal.file.FileErrors;
import java.util.function.Function;

/** A compiled regular expression over code points, which is safe for many threads. */
public final class Regex {
  /** Takes the range of a match. */
  public interface Matches {
    void add(int start, int end);
  }

  private final String pattern;
  private final Function<String, CortadoException> error;
  private final Instruction[] steps;

  private Regex(String pattern, Function<String, CortadoException> error) {
    this.pattern = pattern;
    this.error = error;
    steps = new RegexParser(pattern, error).parse().toArray(Instruction[]::new);
  }

  /** Compiles a pattern; {@code error} makes an exception that names its file. */
  public static Regex compile(String pattern, Function<String, CortadoException> error) {
    return new Regex(pattern, error);
  }

  /** Finds the matches from left to right, taking {@code from} to {@code to} as the whole text. */
  public void findAll(int[] points, int from, int to, Matches matches) {
    Backtracker matcher = new Backtracker(steps, points, from, to, this::exhausted);
    int previousEnd = -1;
    for (int at = from; at <= to; ) {
      int end = matcher.match(0, at);
      if (end != Backtracker.FAILED && end != previousEnd) {
        matches.add(at, end);
        previousEnd = end;
      }
      at = end == Backtracker.FAILED ? afterFailure(points, at, to) : Math.max(end, at + 1);
    }
  }

  /**
   * Returns the next place to try. A pattern such as {@code \s+$} that fails at the start of a run
   * fails within it too, and trying there would take quadratic time.
   */
  private int afterFailure(int[] points, int at, int to) {
    int end = at;
    if (steps[0] instanceof Instruction.Characters run && run.max() == Integer.MAX_VALUE) {
      while (end < to && run.set().test(points[end])) {
        end++;
      }
    }
    return Math.max(end, at + 1);
  }

  private CortadoException exhausted() {
    return error.apply(
        "the regular expression %s backtracks too much on this text; the limit is %d steps for each character"
            .formatted(FileErrors.quote(pattern), Backtracker.STEPS_PER_CHARACTER));
  }
}
