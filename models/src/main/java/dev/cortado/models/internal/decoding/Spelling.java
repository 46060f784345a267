package dev.cortado.models.internal.decoding;

import dev.cortado.CortadoException;
import java.text.Normalizer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What each class of a network prints, and how a text is written with the classes. Immutable. */
public final class Spelling {
  private final List<String> texts;
  private final int blank;
  private final Map<String, Integer> labels = new HashMap<>();
  private final BitSet printed = new BitSet();
  private final int longest;
  private final int[][] characters;
  private final boolean[] delimiters;
  private final boolean cased;

  /**
   * Takes each class's text: a space for a word delimiter, and none for a blank or special token.
   */
  public Spelling(List<String> texts, int blank) {
    this.texts = List.copyOf(texts);
    this.blank = blank;
    for (int label = 0; label < texts.size(); label++) {
      labels.putIfAbsent(texts.get(label), label);
      texts.get(label).codePoints().forEach(printed::set);
    }
    longest = texts.stream().mapToInt(String::length).max().orElse(0);
    characters = texts.stream().map(text -> text.codePoints().toArray()).toArray(int[][]::new);
    delimiters = new boolean[characters.length];
    for (int label = 0; label < delimiters.length; label++) {
      delimiters[label] =
          characters[label].length > 0
              && Arrays.stream(characters[label]).allMatch(WordBreaks::isSpace);
    }
    cased =
        printed.stream()
            .anyMatch(
                letter ->
                    Character.toLowerCase(letter) != letter
                        && prints(Character.toLowerCase(letter)));
  }

  public int classes() {
    return texts.size();
  }

  public int blank() {
    return blank;
  }

  public String text(int label) {
    return texts.get(label);
  }

  /** Returns the characters that the classes print, in code point order. */
  public String printedCharacters() {
    int[] all = printed.stream().toArray();
    return new String(all, 0, all.length);
  }

  int[] characters(int label) {
    return characters[label];
  }

  boolean isDelimiter(int label) {
    return delimiters[label];
  }

  /** Returns whether it has punctuation besides the apostrophes and hyphens that are in words. */
  boolean hasPunctuation() {
    return printed.stream()
        .anyMatch(mark -> WordBreaks.isPunctuation(mark) && "'\u2019-".indexOf(mark) < 0);
  }

  /** Returns whether some class prints a character. */
  public boolean prints(int character) {
    return printed.get(character);
  }

  /** Returns the fewest classes that print exactly this text, or null if none do. */
  public int @Nullable [] encode(String text) {
    // From the end, since the longest token at one place may leave a rest that cannot be written.
    int[] count = new int[text.length() + 1];
    int[] choice = new int[text.length()];
    Arrays.fill(count, 0, text.length(), -1);
    for (int start = text.length() - 1; start >= 0; start--) {
      for (int end = Math.min(text.length(), start + longest); end > start; end--) {
        Integer label = count[end] < 0 ? null : labels.get(text.substring(start, end));
        if (label != null && (count[start] < 0 || count[end] + 1 < count[start])) {
          count[start] = count[end] + 1;
          choice[start] = label;
        }
      }
    }
    if (count[0] < 0) {
      return null;
    }
    int[] encoded = new int[count[0]];
    for (int i = 0, start = 0; i < encoded.length; start += text(encoded[i++]).length()) {
      encoded[i] = choice[start];
    }
    return encoded;
  }

  /**
   * Returns a word or phrase as the classes would print it, or null if they cannot. A character
   * that the alphabet lacks is tried in its other case, decomposed, and as a plain apostrophe or
   * hyphen. White space becomes single spaces, or nothing in an alphabet that has no space.
   */
  public @Nullable String fold(String phrase) {
    StringBuilder folded = new StringBuilder(phrase.length());
    String composed = Normalizer.normalize(phrase, Normalizer.Form.NFC);
    boolean spaceDue = false;
    for (int i = 0; i < composed.length(); ) {
      int character = composed.codePointAt(i);
      i += Character.charCount(character);
      if (WordBreaks.isSpace(character) || character == '\uFEFF') {
        spaceDue |= character != '\uFEFF' && !folded.isEmpty() && prints(' ');
        continue;
      }
      folded.append(spaceDue ? " " : "");
      spaceDue = false;
      if (!appendFolded(character, folded)) {
        return null;
      }
    }
    return folded.toString();
  }

  /**
   * Returns the ways to print a word or phrase, with its own first, or none if it cannot be
   * spelled. An alphabet with both cases may capitalize it.
   *
   * @param anyCase whether its capitals mean nothing, as in a list that has only capitals
   */
  public List<String> forms(String phrase, boolean anyCase) {
    String own = fold(phrase);
    if (own == null || own.isEmpty() || !cased) {
      return own == null || own.isEmpty() ? List.of() : List.of(own);
    }
    String base = anyCase ? own.toLowerCase(Locale.ROOT) : own;
    String title =
        String.join(" ", Arrays.stream(base.split(" ")).map(Spelling::capitalize).toList());
    return Stream.of(own, base, capitalize(base), title, base.toUpperCase(Locale.ROOT))
        .distinct()
        .filter(form -> form.codePoints().allMatch(this::prints))
        .toList();
  }

  public static boolean hasNoLowerCase(String word) {
    return word.codePoints().noneMatch(Character::isLowerCase);
  }

  private static String capitalize(String word) {
    int first = word.codePointAt(0);
    return Character.toString(Character.toTitleCase(first))
        + word.substring(Character.charCount(first));
  }

  private boolean appendFolded(int character, StringBuilder folded) {
    int plain =
        switch (character) {
          case '\u2019', '\u02BC' -> '\'';
          case '\'' -> '\u2019';
          case '\u2010', '\u2011' -> '-';
          default -> Character.toUpperCase(character);
        };
    int lower = Character.toLowerCase(character);
    if (prints(character) || prints(plain) || prints(lower)) {
      folded.appendCodePoint(prints(character) ? character : prints(plain) ? plain : lower);
      return true;
    }
    String text = Character.toString(character);
    String upper = text.toUpperCase(Locale.ROOT);
    for (String cased : List.of(text, upper, upper.toLowerCase(Locale.ROOT))) {
      String decomposed = Normalizer.normalize(cased, Normalizer.Form.NFD);
      if (decomposed.codePoints().allMatch(this::prints)) {
        folded.append(decomposed);
        return true;
      }
    }
    return false;
  }

  /** Throws unless the values are whole frames of log-probabilities. */
  void checkFrames(float[] logProbabilities) {
    if (logProbabilities.length % classes() != 0) {
      throw new CortadoException(
          "%d log-probabilities are not whole frames of the alphabet's %d classes"
              .formatted(logProbabilities.length, classes()));
    }
    for (int row = 0; row < logProbabilities.length; row += classes()) {
      float best = Float.NEGATIVE_INFINITY;
      for (int i = row; i < row + classes(); i++) {
        best = Math.max(best, logProbabilities[i]);
      }
      if (!Float.isFinite(best)) {
        throw new CortadoException(
            "the network's output is not finite; check its weights and input, or use float32");
      }
    }
  }
}
