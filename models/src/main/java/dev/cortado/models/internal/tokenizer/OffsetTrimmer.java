package dev.cortado.models.internal.tokenizer;

import dev.cortado.models.internal.tokenizer.unicode.Unicode;

/**
 * Takes the spaces at both ends of a token out of its offsets.
 *
 * @param prefixSpace whether a first token's one space was added, and so is not in the text
 */
record OffsetTrimmer(boolean prefixSpace) {
  /** Trims the token at an index, given how it is spelled and the text that it came from. */
  void trim(TokenList tokens, int index, String token, String text) {
    int leading = 0;
    while (leading < token.length() && isSpace(token.charAt(leading))) {
      leading++;
    }
    int trailing = 0;
    while (trailing < token.length() && isSpace(token.charAt(token.length() - 1 - trailing))) {
      trailing++;
    }
    int start = tokens.starts[index];
    int end = tokens.ends[index];
    if (prefixSpace && leading == 1 && (index == 0 || start == 0)) {
      leading = 0;
    }
    for (; leading > 0 && start < end; leading--) {
      start = text.offsetByCodePoints(start, 1);
    }
    for (; trailing > 0 && start < end; trailing--) {
      end = text.offsetByCodePoints(end, -1);
    }
    tokens.starts[index] = start;
    tokens.ends[index] = end;
  }

  private static boolean isSpace(char character) {
    return character == ByteLevel.SPACE || Unicode.isWhitespace(character);
  }
}
