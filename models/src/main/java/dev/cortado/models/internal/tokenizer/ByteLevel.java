package dev.cortado.models.internal.tokenizer;

import dev.cortado.models.internal.tokenizer.unicode.Unicode;
import java.util.Arrays;

/**
 * GPT-2's pre-tokenizer. It splits a text into words, and spells each of their bytes as a printable
 * character, so that a vocabulary of 256 characters covers any text.
 */
record ByteLevel(boolean addPrefixSpace, boolean split) implements PreTokenizer {
  /** The character that stands for a space. */
  static final int SPACE = 0x120;

  private static final int[] CHARACTERS = new int[256];
  private static final int[] BYTES = new int[0x144];
  private static final String[] CONTRACTIONS = {"s", "t", "re", "ve", "m", "ll", "d"};

  private enum Kind {
    LETTER,
    NUMBER,
    WHITESPACE,
    OTHER
  }

  static {
    Arrays.fill(BYTES, -1);
    for (int b = 0, spare = 256; b < 256; b++) {
      boolean printable = (b > 0x20 && b < 0x7F) || (b > 0xA0 && b != 0xAD);
      CHARACTERS[b] = printable ? b : spare++;
      BYTES[CHARACTERS[b]] = b;
    }
  }

  /** Returns the byte that a character stands for, or -1. */
  static int toByte(char character) {
    return character < BYTES.length ? BYTES[character] : -1;
  }

  /** Returns a text that starts with a space. */
  static AlignedText withSpace(AlignedText text) {
    return text.points[0] == ' ' ? text : Normalizers.prepend(text, " ");
  }

  @Override
  public Words apply(Words words) {
    AlignedText bytes = new AlignedText(words.text().size + 8);
    Spans spans = new Spans();
    for (int w = 0; w < words.spans().size(); w++) {
      AlignedText text = words.text();
      int from = words.spans().start(w);
      int to = words.spans().end(w);
      if (addPrefixSpace) {
        text = withSpace(text.slice(from, to));
        from = 0;
        to = text.size;
      }
      while (from < to) {
        int end = split ? wordEnd(text.points, from, to) : to;
        int start = bytes.size;
        for (; from < end; from++) {
          int point = text.points[from];
          for (int b = 0; b < Utf8Bytes.length(point); b++) {
            bytes.add(CHARACTERS[Utf8Bytes.byteAt(point, b)], text, from);
          }
        }
        spans.add(start, bytes.size);
      }
    }
    return new Words(bytes, spans);
  }

  /** Matches {@code 's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+}. */
  private static int wordEnd(int[] points, int from, int to) {
    if (points[from] == '\'') {
      for (String rest : CONTRACTIONS) {
        int end = from + 1 + rest.length();
        if (end <= to
            && points[from + 1] == rest.charAt(0)
            && points[end - 1] == rest.charAt(rest.length() - 1)) {
          return end;
        }
      }
    }
    int end = points[from] == ' ' && from + 1 < to ? from + 1 : from;
    Kind kind = kind(points[end]);
    do {
      end++;
    } while (end < to && kind(points[end]) == kind);
    return kind == Kind.WHITESPACE && end < to && end - from > 1 ? end - 1 : end;
  }

  private static Kind kind(int point) {
    if (Unicode.isLetter(point)) {
      return Kind.LETTER;
    }
    return Unicode.isWhitespace(point)
        ? Kind.WHITESPACE
        : Unicode.isNumber(point) ? Kind.NUMBER : Kind.OTHER;
  }
}
