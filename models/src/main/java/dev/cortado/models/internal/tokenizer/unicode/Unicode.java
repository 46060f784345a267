package dev.cortado.models.internal.tokenizer.unicode;

/** Classes of characters. Each method answers for ASCII without loading a table. */
public final class Unicode {
  private static final int ASCII = 0x80;

  private Unicode() {}

  /** Returns the general category that regular expressions see, as {@link Character#getType}. */
  public static int category(int point) {
    return point < ASCII || PropertyTables.ASSIGNED.get(point)
        ? Character.getType(point)
        : Character.UNASSIGNED;
  }

  /** Returns whether a character has the property White_Space. */
  public static boolean isWhitespace(int point) {
    return point < ASCII
        ? point == ' ' || (point >= '\t' && point <= '\r')
        : point == 0x85 || Character.isSpaceChar(point);
  }

  /** Returns whether a character matches {@code \p{L}}. */
  public static boolean isLetter(int point) {
    int category = category(point);
    return category >= Character.UPPERCASE_LETTER && category <= Character.OTHER_LETTER;
  }

  /** Returns whether a character matches {@code \p{N}}. */
  public static boolean isNumber(int point) {
    int category = category(point);
    return category >= Character.DECIMAL_DIGIT_NUMBER && category <= Character.OTHER_NUMBER;
  }

  /** Returns whether the pre-tokenizer Digits splits at a character. */
  public static boolean isNumeric(int point) {
    return point < ASCII ? Character.isDigit(point) : PropertyTables.NUMERIC.get(point);
  }

  /** Returns whether a character is alphabetic, a mark, a digit, a connector or a joiner. */
  public static boolean isWord(int point) {
    return point < ASCII
        ? Character.isLetterOrDigit(point) || point == '_'
        : PropertyTables.WORD.get(point);
  }

  public static boolean isMark(int point) {
    return point >= ASCII && PropertyTables.MARK.get(point);
  }

  public static boolean isNonspacingMark(int point) {
    return point >= ASCII && PropertyTables.NONSPACING.get(point);
  }

  /** Returns whether a character joins the grapheme cluster of a letter before it. */
  public static boolean isExtending(int point) {
    return point >= ASCII && PropertyTables.EXTENDING.get(point);
  }

  /** Returns whether BERT's cleaning drops a character. */
  public static boolean isControl(int point) {
    return point < ASCII
        ? Character.isISOControl(point) && point != '\t' && point != '\n' && point != '\r'
        : PropertyTables.CONTROL.get(point);
  }

  /** Returns whether a character is punctuation to BERT, which counts all of ASCII's symbols. */
  public static boolean isPunctuation(int point) {
    return point < ASCII
        ? point > ' ' && point < 0x7F && !Character.isLetterOrDigit(point)
        : PropertyTables.PUNCTUATION.get(point);
  }

  public static int toLowerCase(int point) {
    if (point >= ASCII && PropertyTables.NEWER_UPPERCASE.get(point)) {
      return PropertyTables.NEWER_LOWERCASE.getOrDefault(point, point);
    }
    // A later JDK may know case pairs that the reference does not.
    return category(point) == Character.UNASSIGNED ? point : Character.toLowerCase(point);
  }
}
