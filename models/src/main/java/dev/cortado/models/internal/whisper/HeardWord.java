package dev.cortado.models.internal.whisper;

import java.util.Locale;

/**
 * A word, and its place in samples.
 *
 * @param attached whether it follows the word before with no space, as in Chinese
 */
public record HeardWord(String text, long start, long end, double confidence, boolean attached) {
  long middle() {
    return (start + end) / 2;
  }

  HeardWord at(long from, long to) {
    return new HeardWord(text, from, to, confidence, attached);
  }

  /**
   * Returns the letters and digits of a text in lower case, by which two spellings are compared.
   */
  static String letters(String text) {
    StringBuilder letters = new StringBuilder();
    text.toLowerCase(Locale.ROOT)
        .codePoints()
        .filter(Character::isLetterOrDigit)
        .forEach(letters::appendCodePoint);
    return letters.toString();
  }
}
