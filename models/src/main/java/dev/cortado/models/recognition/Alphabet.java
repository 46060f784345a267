package dev.cortado.models.recognition;

import dev.cortado.CortadoException;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.internal.decoding.Spelling;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The classes of a CTC network, and the text that each prints. Immutable.
 *
 * {@snippet :
 * Alphabet own = Alphabet.of(transcripts);
 * Alphabet pretrained =
 *     Alphabet.ofTokens(List.of("<pad>", "<unk>", "|", "E", "T"), 0)
 *         .withWordDelimiter("|")
 *         .withSpecialTokens(List.of("<unk>"));
 * }
 */
public final class Alphabet {
  private static final String OWNER = "Alphabet";

  private final List<String> tokens;
  private final Spelling spelling;

  private Alphabet(List<String> tokens, List<String> texts, int blank) {
    this.tokens = List.copyOf(tokens);
    spelling = new Spelling(texts, blank);
  }

  /** Returns the blank as class 0, and then every character of the texts in code point order. */
  public static Alphabet of(Collection<String> texts) {
    return ofCharacters("").extendedBy(texts);
  }

  /** Returns the blank as class 0, and then the characters in the given order. */
  public static Alphabet ofCharacters(String characters) {
    Arguments.notNull(OWNER, "characters", characters);
    List<String> tokens = new ArrayList<>(List.of(""));
    characters.codePoints().mapToObj(Character::toString).forEach(tokens::add);
    return new Alphabet(tokens, tokens, 0);
  }

  /**
   * Returns an alphabet with a class for each token, which may have several characters. Each prints
   * itself, except that the blank prints nothing and SentencePiece's U+2581 is a space.
   */
  public static Alphabet ofTokens(List<String> tokens, int blank) {
    Arguments.noNulls(OWNER, "tokens", tokens);
    if (blank < 0 || blank >= tokens.size()) {
      throw Arguments.invalid(
          OWNER, "blank", blank, "the index of one of the " + tokens.size() + " tokens");
    }
    List<String> texts = new ArrayList<>(tokens);
    texts.replaceAll(token -> token.replace('\u2581', ' '));
    texts.set(blank, "");
    return new Alphabet(tokens, texts, blank);
  }

  /** Returns a copy in which a token, such as "|", prints a space. */
  public Alphabet withWordDelimiter(String token) {
    return printing(Set.of(Arguments.notNull(OWNER, "token", token)), " ");
  }

  /** Returns a copy in which these tokens, such as {@code <unk>}, print nothing. */
  public Alphabet withSpecialTokens(Collection<String> special) {
    return printing(new HashSet<>(Arguments.noNulls(OWNER, "special", special)), "");
  }

  /**
   * Returns a copy with a class for each character of the texts that has none. The new classes come
   * last, in code point order, so the old ones keep their indices.
   */
  public Alphabet extendedBy(Collection<String> texts) {
    Arguments.noNulls(OWNER, "texts", texts);
    List<String> added =
        texts.stream()
            .flatMapToInt(String::codePoints)
            .distinct()
            .sorted()
            .mapToObj(Character::toString)
            .filter(character -> spelling.encode(character) == null)
            .toList();
    List<String> allTokens = new ArrayList<>(tokens);
    List<String> allTexts = texts();
    allTokens.addAll(added);
    allTexts.addAll(added);
    return new Alphabet(allTokens, allTexts, blank());
  }

  /** Returns the number of classes, with the blank. */
  public int classes() {
    return tokens.size();
  }

  /** Returns the class of the CTC blank. */
  public int blank() {
    return spelling.blank();
  }

  /** Returns each class's token. The blank of an alphabet of characters is the empty string. */
  public List<String> tokens() {
    return tokens;
  }

  /** Returns the fewest classes that print exactly this text. Throws if a character has none. */
  public int[] encode(String text) {
    int[] labels = spelling.encode(Arguments.notNull(OWNER, "text", text));
    if (labels == null) {
      // The first word of a text is a word-initial piece too.
      labels = spelling.encode(" " + text);
    }
    if (labels == null) {
      String lacking =
          text.codePoints()
              .filter(character -> !spelling.prints(character))
              .mapToObj(character -> ": it lacks '%c' (U+%04X)".formatted(character, character))
              .findFirst()
              .orElse("");
      throw new CortadoException(
          FileErrors.printable("the alphabet cannot spell " + FileErrors.quote(text) + lacking));
    }
    return labels;
  }

  /** Returns what the classes print. Repeats are not merged, and blanks print nothing. */
  public String decode(int[] labels) {
    StringBuilder text = new StringBuilder();
    for (int label : Arguments.notNull(OWNER, "labels", labels)) {
      if (label < 0 || label >= classes()) {
        throw Arguments.invalid(OWNER, "a label", label, "0 to " + (classes() - 1));
      }
      text.append(spelling.text(label));
    }
    return text.toString();
  }

  /**
   * Returns whether a word or phrase can be a hotword: whether the alphabet has all its characters,
   * in either case.
   */
  public boolean canSpell(String phrase) {
    return spelling.fold(Arguments.notNull(OWNER, "phrase", phrase)) != null;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Alphabet that
        && tokens.equals(that.tokens)
        && blank() == that.blank()
        && texts().equals(that.texts());
  }

  @Override
  public int hashCode() {
    return tokens.hashCode();
  }

  /** Returns the characters that the classes print, in their order. */
  @Override
  public String toString() {
    return String.join("", texts());
  }

  Spelling spelling() {
    return spelling;
  }

  private List<String> texts() {
    return new ArrayList<>(IntStream.range(0, classes()).mapToObj(spelling::text).toList());
  }

  private Alphabet printing(Set<String> chosen, String text) {
    for (String token : chosen) {
      if (!tokens.contains(token)) {
        throw new CortadoException(
            FileErrors.printable("the alphabet has no token " + FileErrors.quote(token)));
      }
    }
    List<String> texts = texts();
    for (int label = 0; label < classes(); label++) {
      if (label != blank() && chosen.contains(tokens.get(label))) {
        texts.set(label, text);
      }
    }
    return new Alphabet(tokens, texts, blank());
  }
}
