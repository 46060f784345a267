package dev.cortado.models.internal.ngram;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/** Numbers words from 0. It is keyed by UTF-8 bytes, so that reading a file creates no strings. */
final class NgramVocabulary {
  private byte[] text = new byte[1 << 10];

  /** Word i is the text from offset i to offset i + 1. */
  private int[] offsets = new int[33];

  /** An open-addressing table of ids plus 1, at most half full. */
  private int[] slots = new int[64];

  private int size;

  int size() {
    return size;
  }

  String word(int id) {
    return new String(text, offsets[id], offsets[id + 1] - offsets[id], UTF_8);
  }

  /** Returns a word's id, or -1. */
  int find(String word) {
    byte[] bytes = word.getBytes(UTF_8);
    return find(bytes, 0, bytes.length);
  }

  int find(byte[] bytes, int from, int to) {
    return slots[slotOf(bytes, from, to)] - 1;
  }

  /** Returns a word's id, which is the next one if the word is new. */
  int add(String word) {
    byte[] bytes = word.getBytes(UTF_8);
    int slot = slotOf(bytes, 0, bytes.length);
    if (slots[slot] != 0) {
      return slots[slot] - 1;
    }
    int end = Math.addExact(offsets[size], bytes.length);
    if (end > text.length) {
      text = Arrays.copyOf(text, Math.max(end, 2 * text.length));
    }
    System.arraycopy(bytes, 0, text, offsets[size], bytes.length);
    offsets[++size] = end;
    slots[slot] = size;
    if (size + 1 == offsets.length) {
      offsets = Arrays.copyOf(offsets, 2 * size + 1);
      slots = new int[4 * size];
      for (int id = 0; id < size; id++) {
        slots[slotOf(text, offsets[id], offsets[id + 1])] = id + 1;
      }
    }
    return size - 1;
  }

  private int slotOf(byte[] bytes, int from, int to) {
    long hash = 0;
    for (int i = from; i < to; i++) {
      hash = (hash + bytes[i]) * 0x9E3779B97F4A7C15L;
    }
    int mask = slots.length - 1;
    for (int slot = (int) (hash >>> 32) & mask; ; slot = (slot + 1) & mask) {
      int next = slots[slot];
      if (next == 0 || Arrays.equals(text, offsets[next - 1], offsets[next], bytes, from, to)) {
        return slot;
      }
    }
  }
}
