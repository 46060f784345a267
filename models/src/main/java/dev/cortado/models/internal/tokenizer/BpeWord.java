package dev.cortado.models.internal.tokenizer;

/**
 * The symbols of one word while they merge: a linked list, with a heap of the pairs that can merge,
 * so that a word of n characters takes n log n steps.
 */
final class BpeWord {
  private final int[] ids;

  /** Each symbol's length in UTF-8, or 0 once it has merged into the one before it. */
  private final int[] lengths;

  private int size;

  /** Candidates as a rank above a position, so that the earliest merge, leftmost, is on top. */
  private long[] heap = new long[0];

  private int pending;

  BpeWord(int capacity) {
    ids = new int[capacity];
    lengths = new int[capacity];
  }

  void add(int id, int length) {
    ids[size] = id;
    lengths[size++] = length;
  }

  void extendLast(int length) {
    lengths[size - 1] += length;
  }

  void merge(PairTable ranks, int[] merged) {
    int[] previous = new int[size + 1];
    int[] next = new int[size];
    // Each merge takes one candidate and offers two.
    heap = new long[2 * size];
    for (int i = 0; i < size; i++) {
      previous[i] = i - 1;
      next[i] = i + 1;
      offer(ranks, i, i + 1);
    }
    while (pending > 0) {
      long top = poll();
      int left = (int) top;
      int right = next[left];
      if (lengths[left] == 0 || right == size) {
        continue;
      }
      int id = merged[(int) (top >> 32)];
      int rank = ranks.get(ids[left], ids[right]);
      if (rank == PairTable.ABSENT || merged[rank] != id) {
        continue;
      }
      ids[left] = id;
      lengths[left] += lengths[right];
      lengths[right] = 0;
      next[left] = next[right];
      previous[next[left]] = left;
      offer(ranks, previous[left], left);
      offer(ranks, left, next[left]);
    }
  }

  private void offer(PairTable ranks, int left, int right) {
    int rank = left < 0 || right == size ? PairTable.ABSENT : ranks.get(ids[left], ids[right]);
    if (rank == PairTable.ABSENT) {
      return;
    }
    long item = ((long) rank << 32) | left;
    int at = pending++;
    for (; at > 0 && heap[(at - 1) / 2] > item; at = (at - 1) / 2) {
      heap[at] = heap[(at - 1) / 2];
    }
    heap[at] = item;
  }

  private long poll() {
    long top = heap[0];
    long item = heap[--pending];
    int at = 0;
    for (int child = 1; child < pending; at = child, child = 2 * at + 1) {
      if (child + 1 < pending && heap[child + 1] < heap[child]) {
        child++;
      }
      if (heap[child] >= item) {
        break;
      }
      heap[at] = heap[child];
    }
    heap[at] = item;
    return top;
  }

  /** Returns each token's id and the range of the word's code points that its bytes touch. */
  int[] tokens(int[] word) {
    int count = 0;
    for (int i = 0; i < size; i++) {
      count += lengths[i] > 0 ? 1 : 0;
    }
    int[] tokens = new int[3 * count];
    int point = 0;
    int used = 0;
    for (int i = 0, at = 0; i < size; i++) {
      if (lengths[i] > 0) {
        tokens[at++] = ids[i];
        tokens[at++] = point;
        used += lengths[i];
        while (used > 0 && used >= Utf8Bytes.length(word[point])) {
          used -= Utf8Bytes.length(word[point++]);
        }
        tokens[at++] = used > 0 ? point + 1 : point;
      }
    }
    return tokens;
  }
}
