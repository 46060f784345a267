package dev.cortado.models.internal.decoding;

import java.lang.Character.UnicodeScript;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * Says where words end: at white space, and around each letter of a script that is written without
 * spaces. Punctuation and combining marks stay with their word.
 */
public final class WordBreaks {
  private static final int FIRST_UNSPACED = 0xE00;
  private static final Set<UnicodeScript> UNSPACED =
      EnumSet.of(
          UnicodeScript.HAN,
          UnicodeScript.HIRAGANA,
          UnicodeScript.KATAKANA,
          UnicodeScript.THAI,
          UnicodeScript.LAO,
          UnicodeScript.KHMER,
          UnicodeScript.MYANMAR,
          UnicodeScript.TIBETAN);

  /** The last letter or digit of the current word, or 0. */
  private int lastLetter;

  /** Reads a character, and returns whether it starts a word that no space precedes. */
  boolean startsWord(int character) {
    if (isSpace(character)) {
      lastLetter = 0;
    }
    if (!Character.isLetterOrDigit(character)) {
      return false;
    }
    boolean starts = lastLetter != 0 && (isUnspaced(lastLetter) || isUnspaced(character));
    lastLetter = character;
    return starts;
  }

  /** Returns the words of a text. */
  public static List<String> split(String text) {
    List<String> words = new ArrayList<>();
    WordBreaks breaks = new WordBreaks();
    int start = 0;
    for (int i = 0; i <= text.length(); ) {
      int character = i < text.length() ? text.codePointAt(i) : ' ';
      int next = i + Character.charCount(character);
      if (breaks.startsWord(character) || isSpace(character)) {
        if (i > start) {
          words.add(text.substring(start, i));
        }
        start = isSpace(character) ? next : i;
      }
      i = next;
    }
    return words;
  }

  static boolean isSpace(int character) {
    return Character.isWhitespace(character) || Character.isSpaceChar(character);
  }

  static boolean isUnspaced(int character) {
    return character >= FIRST_UNSPACED && UNSPACED.contains(UnicodeScript.of(character));
  }
}
