package dev.cortado.models.internal.tokenizer;

import dev.cortado.CortadoException;
import java.util.Arrays;
import java.util.function.IntPredicate;

/**
 * Code points, each with the range of the caller's string that it came from. A normalizer fills a
 * new one and leaves its input as it is.
 */
final class AlignedText {
  /** The most heap that all steps together take for a code point, or a byte of byte-level BPE. */
  private static final int HEAP_PER_POINT = 128;

  /** Bounds a text and what normalizers make of it, so that it is refused before the heap fills. */
  private static final int MAX_SIZE =
      (int)
          Math.min(4 * Pipeline.MAX_TEXT_LENGTH, Runtime.getRuntime().maxMemory() / HEAP_PER_POINT);

  int[] points;
  int[] starts;
  int[] ends;
  int size;

  AlignedText(int capacity) {
    checkSize(capacity);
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

  private static void checkSize(int size) {
    if (size > MAX_SIZE) {
      throw new CortadoException(
          "the text grows to over %d symbols in the tokenizer, the limit for this Java heap; split it"
              .formatted(MAX_SIZE));
    }
  }

  private void grow() {
    checkSize(size + 1);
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
