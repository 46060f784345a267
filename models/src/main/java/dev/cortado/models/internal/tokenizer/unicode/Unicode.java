package dev.cortado.models.internal.tokenizer.unicode;

/** Classes of characters. */
public final class Unicode {
  private Unicode() {}

  public static boolean isWhitespace(int point) {
    return point < 0x80
        ? point == ' ' || (point >= '\t' && point <= '\r')
        : point == 0x85 || Character.isSpaceChar(point);
  }

  public static boolean isLetter(int point) {
    return Character.isLetter(point);
  }

  public static boolean isNumber(int point) {
    int t = Character.getType(point);
    return t >= 9 && t <= 11;
  }

  public static boolean isNumeric(int point) {
    return isNumber(point);
  }

  public static boolean isWord(int point) {
    return Character.isLetterOrDigit(point) || point == '_';
  }

  public static boolean isMark(int point) {
    int t = Character.getType(point);
    return t >= 6 && t <= 8;
  }

  public static boolean isNonspacingMark(int point) {
    return Character.getType(point) == 6;
  }

  public static boolean isControl(int point) {
    int t = Character.getType(point);
    return t == 15 || t == 16 || t == 18;
  }

  public static boolean isPunctuation(int point) {
    int t = Character.getType(point);
    return point < 0x80
        ? point > ' ' && point < 0x7F && !Character.isLetterOrDigit(point)
        : (t >= 20 && t <= 24) || t >= 29;
  }

  public static int toLowerCase(int point) {
    return Character.toLowerCase(point);
  }
}
