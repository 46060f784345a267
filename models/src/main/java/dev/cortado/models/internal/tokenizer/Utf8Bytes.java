package dev.cortado.models.internal.tokenizer;

/** The bytes of one code point, without an array. */
final class Utf8Bytes {
  private Utf8Bytes() {}

  static int length(int point) {
    return point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
  }

  static int byteAt(int point, int index) {
    int length = length(point);
    int bits = point >> (6 * (length - 1 - index));
    return length == 1
        ? point
        : index > 0 ? 0x80 | (bits & 0x3F) : ((0xF00 >> length) & 0xFF) | bits;
  }

  /** Returns whether each byte of a code point has a token, given the ids by byte. */
  static boolean covers(int[] byteIds, int point) {
    for (int b = 0; b < length(point); b++) {
      if (byteIds[byteAt(point, b)] == Trie.NONE) {
        return false;
      }
    }
    return true;
  }
}
