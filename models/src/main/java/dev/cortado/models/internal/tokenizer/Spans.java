package dev.cortado.models.internal.tokenizer;

import java.util.Arrays;

/** A growing list of half-open ranges. */
final class Spans {
  private int[] bounds = new int[32];
  private int size;

  int size() {
    return size;
  }

  int start(int index) {
    return bounds[2 * index];
  }

  int end(int index) {
    return bounds[2 * index + 1];
  }

  void add(int start, int end) {
    if (2 * size == bounds.length) {
      bounds = Arrays.copyOf(bounds, 4 * size);
    }
    bounds[2 * size] = start;
    bounds[2 * size++ + 1] = end;
  }

  void addUnlessEmpty(int start, int end) {
    if (start < end) {
      add(start, end);
    }
  }

  void clear() {
    size = 0;
  }
}
