package dev.cortado.models.internal.decoding;

import java.util.Arrays;
import java.util.Collection;

/**
 * A trie of code points in two arrays. Nodes are numbered breadth first from the root, which is 0,
 * so a node's children are consecutive and come after it. Immutable.
 */
final class CharacterTrie {
  static final int ROOT = 0;
  static final int NONE = -1;

  private final int[] characters;
  private final int[] firstChildren;

  CharacterTrie(Collection<String> texts) {
    int[][] keys = texts.stream().map(text -> text.codePoints().toArray()).toArray(int[][]::new);
    Arrays.sort(keys, Arrays::compare);
    int size = 1;
    for (int i = 0; i < keys.length; i++) {
      int shared = i == 0 ? 0 : Arrays.mismatch(keys[i - 1], keys[i]);
      size += shared < 0 ? 0 : keys[i].length - shared;
    }
    characters = new int[size];
    firstChildren = new int[size + 1];
    // A node stands for a range of the sorted keys, which agree up to its depth.
    int[] starts = new int[size];
    int[] ends = new int[size];
    int[] depths = new int[size];
    ends[ROOT] = keys.length;
    int next = 1;
    for (int node = ROOT; node < size; node++) {
      firstChildren[node] = next;
      int depth = depths[node];
      for (int i = starts[node]; i < ends[node]; i++) {
        if (keys[i].length > depth) {
          if (next == firstChildren[node] || characters[next - 1] != keys[i][depth]) {
            characters[next] = keys[i][depth];
            starts[next] = i;
            depths[next++] = depth + 1;
          }
          ends[next - 1] = i + 1;
        }
      }
    }
    firstChildren[size] = size;
  }

  int size() {
    return characters.length;
  }

  /** Returns the character that leads to a node. */
  int character(int node) {
    return characters[node];
  }

  /** The children of a node end where those of the next node start. */
  int firstChild(int node) {
    return firstChildren[node];
  }

  /** Returns a node's child, or {@code NONE}, which has no children either. */
  int child(int node, int character) {
    if (node == NONE) {
      return NONE;
    }
    int end = firstChildren[node + 1];
    return Math.max(NONE, Arrays.binarySearch(characters, firstChildren[node], end, character));
  }

  int find(String text) {
    return text.codePoints().reduce(ROOT, this::child);
  }
}
