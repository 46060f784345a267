package dev.cortado.models.internal.tokenizer;

import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.internal.config.Config;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Byte-pair encoding (Sennrich et al., 2016): a word starts as its characters, and the adjacent
 * pair whose merge was learned first is joined until none is left.
 */
final class Bpe implements TokenModel {
  private static final int CACHE_SIZE = 1 << 15;
  private static final int MAX_CACHED_LENGTH = 32;

  /** A word and its tokens, as triples of an id and a range of the word. */
  private static final class Cached {
    final int[] word;
    final int[] tokens;

    Cached(int[] word, int[] tokens) {
      this.word = word;
      this.tokens = tokens;
    }
  }

  private final Trie trie;
  private final PairTable ranks;
  private final int[] merged;
  private final int continuation;
  private final String suffix;
  private final int unknown;
  private final boolean fuseUnknown;
  private final boolean wholeWords;
  private final int @Nullable [] byteIds;

  // Threads race on the slots, which is safe because an entry's fields are final.
  private final @Nullable Cached[] cache = new Cached[CACHE_SIZE];

  /** Takes the merges in order, each as two items: its left and its right token. */
  Bpe(Config config, TokenTable vocabulary, List<String> merges) {
    config.require("dropout", 0);
    trie = vocabulary.trie();
    String prefix = config.string("continuing_subword_prefix", "");
    continuation = trie.walk(Trie.ROOT, prefix);
    suffix = config.string("end_of_word_suffix", "");
    unknown = config.has("unk_token") ? vocabulary.id(config.string("unk_token")) : Trie.NONE;
    if (config.has("unk_token") && unknown == Trie.NONE) {
      throw config.invalid("unk_token", "a token of the vocabulary");
    }
    fuseUnknown = config.flag("fuse_unk", false);
    wholeWords = config.flag("ignore_merges", false);
    byteIds = config.flag("byte_fallback", false) ? vocabulary.byteIds() : null;
    merged = new int[merges.size() / 2];
    ranks = new PairTable(merged.length);
    for (int rank = 0; rank < merged.length; rank++) {
      learn(rank, merges.get(2 * rank), merges.get(2 * rank + 1), prefix, vocabulary);
    }
  }

  private void learn(int rank, String left, String right, String prefix, TokenTable vocabulary) {
    int node = trie.walk(Trie.ROOT, left);
    int rightId = vocabulary.id(right);
    merged[rank] =
        right.startsWith(prefix)
            ? trie.id(trie.walk(node, right.substring(prefix.length())))
            : Trie.NONE;
    if (trie.id(node) == Trie.NONE || rightId == Trie.NONE || merged[rank] == Trie.NONE) {
      throw vocabulary.error(
          "the merge " + FileErrors.quote(left + " " + right) + " is not in the vocabulary");
    }
    ranks.put(trie.id(node), rightId, rank);
  }

  @Override
  public void tokenize(AlignedText text, int from, int to, TokenList out) {
    int[] tokens =
        to - from > MAX_CACHED_LENGTH
            ? split(Arrays.copyOfRange(text.points, from, to))
            : cached(text.points, from, to);
    for (int i = 0; i < tokens.length; i += 3) {
      out.add(tokens[i], text, from + tokens[i + 1], from + tokens[i + 2]);
    }
  }

  private int[] cached(int[] points, int from, int to) {
    int hash = 0;
    for (int i = from; i < to; i++) {
      hash = (hash + points[i]) * 0x9E3779B1;
    }
    int slot = (hash >>> 16) & (CACHE_SIZE - 1);
    Cached entry = cache[slot];
    if (entry == null || !Arrays.equals(entry.word, 0, entry.word.length, points, from, to)) {
      int[] word = Arrays.copyOfRange(points, from, to);
      entry = new Cached(word, split(word));
      cache[slot] = entry;
    }
    return entry.tokens;
  }

  private int[] split(int[] word) {
    if (wholeWords) {
      int node = Trie.ROOT;
      for (int point : word) {
        node = trie.next(node, point);
      }
      if (trie.id(node) != Trie.NONE) {
        return new int[] {trie.id(node), 0, word.length};
      }
    }
    BpeWord symbols = characters(word);
    symbols.merge(ranks, merged);
    return symbols.tokens(word);
  }

  private BpeWord characters(int[] word) {
    int bytes = 0;
    for (int point : word) {
      bytes += Utf8Bytes.length(point);
    }
    BpeWord symbols = new BpeWord(byteIds == null ? word.length : bytes);
    boolean afterUnknown = false;
    for (int i = 0; i < word.length; i++) {
      int node = trie.next(i == 0 ? Trie.ROOT : continuation, word[i]);
      int id = trie.id(i == word.length - 1 ? trie.walk(node, suffix) : node);
      int length = Utf8Bytes.length(word[i]);
      boolean known = id != Trie.NONE || (byteIds != null && Utf8Bytes.covers(byteIds, word[i]));
      if (id != Trie.NONE) {
        symbols.add(id, length);
      } else if (known && byteIds != null) {
        for (int b = 0; b < length; b++) {
          symbols.add(byteIds[Utf8Bytes.byteAt(word[i], b)], 1);
        }
      } else if (unknown != Trie.NONE && fuseUnknown && afterUnknown) {
        symbols.extendLast(length);
      } else if (unknown != Trie.NONE) {
        symbols.add(unknown, length);
      }
      afterUnknown = !known;
    }
    return symbols;
  }
}
