package dev.cortado.models.internal.ngram;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The n-grams of one order, as a level of a trie in sorted arrays. An n-gram is its last word and
 * its context, which is an index into the level below. All unigrams have context 0.
 *
 * <p>A pruned model may list an n-gram without its context. Such a context gets an index after the
 * listed n-grams, and has no probability.
 */
final class NgramLevel {
  /** The n-grams of context c are those from start c to start c + 1, sorted by word. */
  final int[] starts;

  final int[] words;

  /** Logarithms to base 10. */
  final float[] probabilities;

  /** Empty at the highest order. */
  final float[] backoffs;

  private final Map<Key, Integer> unlistedIndices = new HashMap<>();
  private final List<Key> unlisted = new ArrayList<>();

  private record Key(int context, int word) {}

  NgramLevel(int[] starts, int[] words, float[] probabilities, float[] backoffs) {
    this.starts = starts;
    this.words = words;
    this.probabilities = probabilities;
    this.backoffs = backoffs;
  }

  int listed() {
    return words.length;
  }

  /** Returns the number of indices, with those of unlisted contexts. */
  int size() {
    return words.length + unlisted.size();
  }

  /** Returns an n-gram's index, or a negative number. */
  int find(int context, int word) {
    int index =
        context + 1 < starts.length
            ? Arrays.binarySearch(words, starts[context], starts[context + 1], word)
            : -1;
    return index >= 0 || unlisted.isEmpty()
        ? index
        : unlistedIndices.getOrDefault(new Key(context, word), -1);
  }

  int findOrAddUnlisted(int context, int word) {
    int index = find(context, word);
    if (index < 0) {
      index = size();
      unlisted.add(new Key(context, word));
      unlistedIndices.put(unlisted.getLast(), index);
    }
    return index;
  }

  float backoff(int index) {
    return index < backoffs.length ? backoffs[index] : 0;
  }

  int wordOf(int index) {
    return index < listed() ? words[index] : unlisted.get(index - listed()).word;
  }

  int contextOf(int index) {
    if (index >= listed()) {
      return unlisted.get(index - listed()).context;
    }
    // The last context that starts at or before the index; empty ones share their start.
    int low = 0;
    for (int high = starts.length - 1; high - low > 1; ) {
      int middle = (low + high) >>> 1;
      if (starts[middle] <= index) {
        low = middle;
      } else {
        high = middle;
      }
    }
    return low;
  }
}
