package dev.cortado.models.internal.tokenizer;

import java.util.Arrays;

/** A map from strings to ids that is walked one code point at a time. */
final class Trie {
  static final int ROOT = 0;
  static final int NONE = PairTable.ABSENT;

  private final PairTable edges;

  /** Each node's id plus one. */
  private int[] ids = new int[64];

  private int nodes = 1;

  Trie(int expectedStrings) {
    edges = new PairTable(2 * expectedStrings);
  }

  /** Adds a string, or replaces its id. */
  void put(String string, int id) {
    int node = ROOT;
    for (int i = 0; i < string.length(); ) {
      int point = string.codePointAt(i);
      i += Character.charCount(point);
      int next = edges.get(node, point);
      if (next == NONE) {
        next = nodes++;
        edges.put(node, point, next);
      }
      node = next;
    }
    if (nodes > ids.length) {
      ids = Arrays.copyOf(ids, nodes + nodes / 2);
    }
    ids[node] = id + 1;
  }

  /** Returns the node after a code point; {@link #NONE} leads to itself. */
  int next(int node, int point) {
    return node == NONE ? NONE : edges.get(node, point);
  }

  int walk(int node, String string) {
    for (int i = 0; i < string.length(); ) {
      int point = string.codePointAt(i);
      i += Character.charCount(point);
      node = next(node, point);
    }
    return node;
  }

  /** Returns the id of the string that ends at a node, or {@link #NONE}. */
  int id(int node) {
    return node == NONE ? NONE : ids[node] - 1;
  }
}
