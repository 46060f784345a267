package dev.cortado.models.internal.tokenizer;

import dev.cortado.CortadoException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How texts are cut to a length.
 *
 * @param maxLength the most tokens, special ones included
 * @param strategy which text of a pair is cut: one of {@link #STRATEGIES}
 * @param left whether a text loses its start, and not its end
 */
public record Truncation(int maxLength, String strategy, boolean left) {
  public static final List<String> STRATEGIES =
      List.of("longest_first", "only_first", "only_second");

  /** Cuts a text or a pair, and joins it with the special tokens. */
  public Template.Joined join(Template template, TokenList first, @Nullable TokenList second) {
    int room = maxLength - template.added(second != null);
    int other = second == null ? 0 : second.size;
    if (first.size + other <= room) {
      return template.join(first, second);
    }
    int keepFirst;
    if (second == null) {
      keepFirst = room;
    } else if (strategy.equals("longest_first")) {
      // The shorter text stays whole if it fits half the room; the longer gets an odd token.
      int shorter = Math.min(Math.min(first.size, other), room / 2);
      keepFirst = first.size > other ? room - shorter : shorter;
    } else {
      keepFirst = strategy.equals("only_first") ? room - other : first.size;
    }
    int keepSecond = room - keepFirst;
    if (keepFirst < Math.min(first.size, 1) || keepSecond < Math.min(other, 1)) {
      String sizes =
          second == null ? "a text of " + first.size : "a pair of " + first.size + " and " + other;
      throw new CortadoException(
          "cannot cut %s tokens, with %d special ones, to %d by %s: nothing would be left of a text; raise the length"
              .formatted(sizes, template.added(second != null), maxLength, strategy));
    }
    return template.join(cut(first, keepFirst), second == null ? null : cut(second, keepSecond));
  }

  private TokenList cut(TokenList tokens, int keep) {
    return left ? tokens.slice(tokens.size - keep, tokens.size) : tokens.slice(0, keep);
  }
}
