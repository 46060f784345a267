package dev.cortado.models.internal.tokenizer;

import java.util.concurrent.ThreadLocalRandom;

/** A hash table from a pair of non-negative integers to one, with no object for an entry. */
final class PairTable {
  static final int ABSENT = -1;

  // Random, so that no file can be made to collide. Results do not depend on it.
  private final long multiplier = ThreadLocalRandom.current().nextLong() | 1;

  /** Slots of three: the first key plus one, or 0 if free; the second key; the value. */
  private int[] slots;

  private int mask;
  private int size;

  PairTable(int expected) {
    mask = 4 * Integer.highestOneBit(Math.max(expected * 3 / 4, 4)) - 1;
    slots = new int[3 * (mask + 1)];
  }

  int get(int first, int second) {
    int at = find(first, second);
    return slots[at] == 0 ? ABSENT : slots[at + 2];
  }

  void put(int first, int second, int value) {
    int at = find(first, second);
    slots[at + 2] = value;
    if (slots[at] == 0) {
      slots[at] = first + 1;
      slots[at + 1] = second;
      if (++size > mask / 3 * 2) {
        grow();
      }
    }
  }

  private int find(int first, int second) {
    long hash = (((long) first << 32) + second) * multiplier;
    hash = (hash ^ (hash >>> 32)) * 0x9E3779B97F4A7C15L;
    for (int slot = (int) (hash >>> 32); ; slot++) {
      int at = 3 * (slot & mask);
      if (slots[at] == 0 || (slots[at] == first + 1 && slots[at + 1] == second)) {
        return at;
      }
    }
  }

  private void grow() {
    int[] old = slots;
    slots = new int[2 * old.length];
    mask = 2 * mask + 1;
    size = 0;
    for (int at = 0; at < old.length; at += 3) {
      if (old[at] != 0) {
        put(old[at] - 1, old[at + 1], old[at + 2]);
      }
    }
  }
}
