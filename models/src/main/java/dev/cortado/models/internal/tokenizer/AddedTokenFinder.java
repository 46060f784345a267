package dev.cortado.models.internal.tokenizer;

import dev.cortado.models.internal.tokenizer.unicode.Unicode;
import java.util.BitSet;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Finds added tokens in a text: the leftmost, and of those the longest. */
final class AddedTokenFinder {
  /** A token and the range that it takes, with any white space that it strips. */
  record Match(int id, int start, int end) {}

  private final Map<Integer, AddedToken> tokens;
  private final Trie trie = new Trie(16);
  private final BitSet firstPoints = new BitSet();

  /** Takes the tokens by id, and looks for those to which {@code spelling} gives any text. */
  AddedTokenFinder(Map<Integer, AddedToken> tokens, Function<AddedToken, String> spelling) {
    this.tokens = tokens;
    for (Map.Entry<Integer, AddedToken> token : tokens.entrySet()) {
      String pattern = spelling.apply(token.getValue());
      if (!pattern.isEmpty() && trie.id(trie.walk(Trie.ROOT, pattern)) == Trie.NONE) {
        trie.put(pattern, token.getKey());
        firstPoints.set(pattern.codePointAt(0));
      }
    }
  }

  /** Returns the first match at or after {@code from}, if there is one. */
  @Nullable Match next(AlignedText text, int from, boolean skipSpecial) {
    int[] points = text.points;
    for (int start = from; start < text.size; start++) {
      if (!firstPoints.get(points[start])) {
        continue;
      }
      int id = Trie.NONE;
      int end = start;
      for (int i = start, node = Trie.ROOT; i < text.size && node != Trie.NONE; i++) {
        node = trie.next(node, points[i]);
        if (trie.id(node) != Trie.NONE) {
          id = trie.id(node);
          end = i + 1;
        }
      }
      AddedToken token = tokens.get(id);
      if (token == null) {
        continue;
      }
      if ((skipSpecial && token.special()) || (token.singleWord() && inWord(text, start, end))) {
        start = end - 1;
        continue;
      }
      while (token.leftStrip() && start > from && Unicode.isWhitespace(points[start - 1])) {
        start--;
      }
      while (token.rightStrip() && end < text.size && Unicode.isWhitespace(points[end])) {
        end++;
      }
      return new Match(id, start, end);
    }
    return null;
  }

  private static boolean inWord(AlignedText text, int start, int end) {
    return (start > 0 && Unicode.isWord(text.points[start - 1]))
        || (end < text.size && Unicode.isWord(text.points[end]));
  }
}
