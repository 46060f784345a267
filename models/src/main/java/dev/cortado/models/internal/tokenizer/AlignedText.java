package dev.cortado.models.internal.tokenizer;

import dev.cortado.CortadoException;
import java.util.Arrays;
import java.util.function.IntPredicate;

/**
 * Code points, each with the range of the caller's string that it came from. A normalizer fills a
 * new one and leaves its input as it is.
 */
final class AlignedText {
  /** Bounds what a chain of normalizers can make of a text. */
  private static final int MAX_SIZE = 4 * Pipeline.MAX_TEXT_LENGTH;

  int[] points;
  int[] starts;
  int[] ends;
  int size;

  AlignedText(int capacity) {
    points = new int[capacity];
    starts = new int[capacity];
    ends = new int[capacity];
  }

  /** Decodes a string. A lone surrogate has no UTF-8 form, and becomes U+FFFD. */
  static AlignedText of(String string) {
    AlignedText text = new AlignedText(string.length());
    for (int i = 0; i < string.length(); ) {
      int point = string.codePointAt(i);
      int end = i + Character.charCount(point);
      text.add(point >> 11 == 0xD800 >> 11 ? 0xFFFD : point, i, end);
      i = end;
    }
    return text;
  }

  void add(int point, int start, int end) {
    if (size == points.length) {
      grow();
    }
    points[size] = point;
    starts[size] = start;
    ends[size++] = end;
  }

  /** Adds a code point that stands for the one at an index of another text. */
  void add(int point, AlignedText source, int index) {
    add(point, source.starts[index], source.ends[index]);
  }

  void addAll(AlignedText source, int from, int to) {
    for (int i = from; i < to; i++) {
      add(source.points[i], source, i);
    }
  }

  private void grow() {
    if (size >= MAX_SIZE) {
      throw new CortadoException(
          "the tokenizer expands this text to over " + MAX_SIZE + " characters; split the text");
    }
    int capacity = Math.min(2 * size + 16, MAX_SIZE);
    points = Arrays.copyOf(points, capacity);
    starts = Arrays.copyOf(starts, capacity);
    ends = Arrays.copyOf(ends, capacity);
  }

  /**
   * Gives offsets to a rewritten text whose starts hold, until now, how many characters of the
   * source each code point accounts for. One that accounts for none shares those before it.
   */
  AlignedText alignByCounts(AlignedText source) {
    for (int i = 0, used = 0; i < size; i++) {
      int count = starts[i];
      int index = count > 0 ? used : Math.max(used - 1, 0);
      starts[i] = source.starts[index];
      ends[i] = source.ends[index];
      used += count;
    }
    return this;
  }

  AlignedText slice(int from, int to) {
    if (from == 0 && to == size) {
      return this;
    }
    AlignedText part = new AlignedText(to - from);
    part.addAll(this, from, to);
    return part;
  }

  /** Returns the code points that pass a test. */
  AlignedText filter(IntPredicate keep) {
    AlignedText kept = new AlignedText(size);
    for (int i = 0; i < size; i++) {
      if (keep.test(points[i])) {
        kept.add(points[i], this, i);
      }
    }
    return kept;
  }

  boolean allBelow(int limit) {
    for (int i = 0; i < size; i++) {
      if (points[i] >= limit) {
        return false;
      }
    }
    return true;
  }

  @Override
  public String toString() {
    return new String(points, 0, size);
  }
}
