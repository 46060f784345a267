package dev.cortado.models.internal.tokenizer;

import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** A growing list of tokens, with their offsets and words. */
public final class TokenList {
  int[] ids;
  int[] starts;
  int[] ends;
  int[] words;
  int size;

  /** The word that the next tokens belong to. */
  int word;

  /** Ids that a model must spell with other tokens: the special ones, where they count as text. */
  @Nullable BitSet avoided;

  TokenList(int capacity) {
    ids = new int[capacity];
    starts = new int[capacity];
    ends = new int[capacity];
    words = new int[capacity];
  }

  /** Returns the id at a node of a trie, unless it is one to avoid. */
  int allowedId(Trie trie, int node) {
    int id = trie.id(node);
    return id != Trie.NONE && avoided != null && avoided.get(id) ? Trie.NONE : id;
  }

  /** Adds the token for the code points {@code from} to {@code to} of a text. */
  void add(int id, AlignedText text, int from, int to) {
    add(id, text.starts[from], text.ends[to - 1], word);
  }

  void add(int id, int start, int end, int wordIndex) {
    if (size == ids.length) {
      int capacity = 2 * size + 8;
      ids = Arrays.copyOf(ids, capacity);
      starts = Arrays.copyOf(starts, capacity);
      ends = Arrays.copyOf(ends, capacity);
      words = Arrays.copyOf(words, capacity);
    }
    ids[size] = id;
    starts[size] = start;
    ends[size] = end;
    words[size++] = wordIndex;
  }

  void addAll(TokenList other, int from, int to) {
    for (int i = from; i < to; i++) {
      add(other.ids[i], other.starts[i], other.ends[i], other.words[i]);
    }
  }

  public TokenList slice(int from, int to) {
    if (from == 0 && to == size) {
      return this;
    }
    TokenList part = new TokenList(to - from);
    part.addAll(this, from, to);
    return part;
  }

  public int size() {
    return size;
  }

  public int[] ids() {
    return Arrays.copyOf(ids, size);
  }

  public int[] starts() {
    return Arrays.copyOf(starts, size);
  }

  public int[] ends() {
    return Arrays.copyOf(ends, size);
  }

  public int[] words() {
    return Arrays.copyOf(words, size);
  }
}
