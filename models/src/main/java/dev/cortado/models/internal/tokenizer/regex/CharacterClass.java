package dev.cortado.models.internal.tokenizer.regex;

import dev.cortado.models.internal.tokenizer.unicode.Unicode;
import java.util.List;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** A set of code points, with a table for ASCII. */
final class CharacterClass implements IntPredicate {
  /** The general categories, in the order of their numbers in {@link Character}. */
  private static final List<String> CATEGORIES =
      List.of(
          "Cn Lu Ll Lt Lm Lo Mn Me Mc Nd Nl No Zs Zl Zp Cc Cf -- Co Cs Pd Ps Pe Pc Po Sm Sc Sk So Pi Pf"
              .split(" ", -1));

  private final IntPredicate members;
  private final boolean[] ascii = new boolean[0x80];

  CharacterClass(IntPredicate members) {
    this.members = members;
    for (int point = 0; point < ascii.length; point++) {
      ascii[point] = members.test(point);
    }
  }

  @Override
  public boolean test(int point) {
    return point < ascii.length ? ascii[point] : members.test(point);
  }

  /** Returns the general category or the script of a name, if there is one. */
  static @Nullable IntPredicate property(String name) {
    int mask = 0;
    for (int i = 0; i < CATEGORIES.size(); i++) {
      mask |= !name.isEmpty() && CATEGORIES.get(i).startsWith(name) ? 1 << i : 0;
    }
    int categories = mask;
    if (categories != 0) {
      return point -> ((categories >> Unicode.category(point)) & 1) != 0;
    }
    for (Character.UnicodeScript script : Character.UnicodeScript.values()) {
      if (script.name().equalsIgnoreCase(name)) {
        return point ->
            Unicode.category(point) != Character.UNASSIGNED
                && Character.UnicodeScript.of(point) == script;
      }
    }
    return null;
  }

  /** Returns whether a character matches {@code \w} inside brackets. */
  static boolean isListedWord(int point) {
    return Unicode.isWord(point) && point != 0x200C && point != 0x200D;
  }

  /**
   * Returns whether a character matches {@code \w}, which takes in Latin-1's ², ³, ¹ and ¼ to ¾.
   */
  static boolean isWord(int point) {
    return isListedWord(point) || (point < 0x100 && Unicode.isNumber(point));
  }

  /**
   * Returns a set with both cases of its ASCII letters. The Kelvin sign is a k, and a long s an s.
   */
  static IntPredicate ignoringCase(IntPredicate set) {
    return point -> {
      int letter = point == 0x212A ? 'k' : point == 0x17F ? 's' : point;
      return letter < 0x80
          && (set.test(Character.toLowerCase(letter)) || set.test(Character.toUpperCase(letter)));
    };
  }
}
