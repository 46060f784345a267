package dev.cortado.models.internal.decoding;

import java.lang.Character.UnicodeScript;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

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

  private static final Pattern NOT_SPACE = Pattern.compile("\\S+");

  private WordBreaks() {}

  /** Returns whether a character starts a new word, given the current one's last letter or 0. */
  static boolean startsWord(int lastLetter, int character) {
    return lastLetter != 0
        && (isUnspaced(lastLetter) || isUnspaced(character))
        && Character.isLetterOrDigit(character);
  }

  /** Returns a word's last letter or digit after one more character. */
  static int lastLetter(int lastLetter, int character) {
    return Character.isLetterOrDigit(character) ? character : isSpace(character) ? 0 : lastLetter;
  }

  /** Returns whether an entry of a vocabulary may end between two characters. */
  static boolean separates(int before, int after, boolean atPunctuation) {
    return isSpace(before)
        || isSpace(after)
        || (atPunctuation && (isPunctuation(before) || isPunctuation(after)))
        || ((isUnspaced(before) || isUnspaced(after)) && !isCombining(after));
  }

  /** Splits at ASCII white space alone, as the tools for n-gram models do. */
  public static List<String> splitAtSpaces(String text) {
    return NOT_SPACE.matcher(text).results().map(MatchResult::group).toList();
  }

  /** Returns the words of a text. */
  public static List<String> split(String text) {
    List<String> words = new ArrayList<>();
    int letter = 0;
    int start = 0;
    for (int i = 0; i <= text.length(); ) {
      int character = i < text.length() ? text.codePointAt(i) : ' ';
      int next = i + Character.charCount(character);
      if (startsWord(letter, character) || isSpace(character)) {
        if (i > start) {
          words.add(text.substring(start, i));
        }
        start = isSpace(character) ? next : i;
      }
      letter = lastLetter(letter, character);
      i = next;
    }
    return words;
  }

  static boolean isSpace(int character) {
    return Character.isWhitespace(character) || Character.isSpaceChar(character);
  }

  /** Symbols count too. */
  static boolean isPunctuation(int character) {
    return !Character.isLetterOrDigit(character) && !isSpace(character) && !isCombining(character);
  }

  /** Also true of the joiners that Persian and Indic words hold. */
  private static boolean isCombining(int character) {
    return switch (Character.getType(character)) {
      case Character.NON_SPACING_MARK,
          Character.COMBINING_SPACING_MARK,
          Character.ENCLOSING_MARK,
          Character.FORMAT ->
          true;
      default -> false;
    };
  }

  private static boolean isUnspaced(int character) {
    return character >= FIRST_UNSPACED && UNSPACED.contains(UnicodeScript.of(character));
  }
}
