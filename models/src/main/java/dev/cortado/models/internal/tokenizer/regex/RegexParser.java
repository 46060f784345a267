package dev.cortado.models.internal.tokenizer.regex;

import dev.cortado.CortadoException;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.internal.tokenizer.regex.Instruction.Accept;
import dev.cortado.models.internal.tokenizer.regex.Instruction.Anchor;
import dev.cortado.models.internal.tokenizer.regex.Instruction.Characters;
import dev.cortado.models.internal.tokenizer.regex.Instruction.Fork;
import dev.cortado.models.internal.tokenizer.regex.Instruction.Inner;
import dev.cortado.models.internal.tokenizer.regex.Instruction.Jump;
import dev.cortado.models.internal.tokenizer.unicode.Unicode;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Compiles a pattern by recursive descent, and refuses all syntax that it does not implement. */
final class RegexParser {
  private static final int MAX_LENGTH = 10_000;
  private static final int MAX_DEPTH = 32;
  private static final int UNBOUNDED = Integer.MAX_VALUE;
  private static final int VARIABLE = -1;

  /** Steps, whether they can match no text, and the length of all their matches if it is fixed. */
  private record Code(List<Instruction> steps, boolean nullable, int width) {
    static Code of(IntPredicate set) {
      return new Code(List.of(new Characters(new CharacterClass(set), 1, 1)), false, 1);
    }

    static Code anchor(int kind) {
      return new Code(List.of(new Anchor((char) kind)), true, 0);
    }
  }

  private final String pattern;
  private final Function<String, CortadoException> error;
  private int at;
  private int depth;
  private boolean ignoreCase;

  RegexParser(String pattern, Function<String, CortadoException> error) {
    this.pattern = pattern;
    this.error = error;
  }

  List<Instruction> parse() {
    require(pattern.length() <= MAX_LENGTH, "over " + MAX_LENGTH + " characters");
    List<Instruction> steps = new ArrayList<>(alternatives().steps);
    require(at == pattern.length(), "an unmatched )");
    steps.add(new Accept());
    return steps;
  }

  private Code alternatives() {
    require(++depth <= MAX_DEPTH, "nesting over " + MAX_DEPTH + " deep");
    boolean outerCase = ignoreCase;
    // Anywhere else, Oniguruma gives this option a scope that nobody means.
    ignoreCase |= eat("(?i)");
    List<Code> options = new ArrayList<>();
    int size = 0;
    do {
      options.add(sequence());
      size = checkSize(size + options.getLast().steps.size() + 2L);
    } while (eat("|"));
    List<Instruction> steps = new ArrayList<>();
    boolean nullable = false;
    int width = options.getFirst().width;
    for (Code option : options) {
      steps.add(new Fork(1, option.steps.size() + 2));
      int fork = steps.size() - 1;
      steps.addAll(option.steps);
      steps.add(new Jump(size - 2 - steps.size()));
      if (steps.size() == size) {
        steps.remove(fork);
        steps.removeLast();
      }
      nullable |= option.nullable;
      width = option.width == width ? width : VARIABLE;
    }
    ignoreCase = outerCase;
    depth--;
    return new Code(steps, nullable, width);
  }

  private Code sequence() {
    List<Instruction> steps = new ArrayList<>();
    boolean nullable = true;
    int width = 0;
    while (at < pattern.length() && !sees("|") && !sees(")")) {
      Code item = quantified(atom());
      checkSize((long) steps.size() + item.steps.size());
      steps.addAll(item.steps);
      nullable &= item.nullable;
      width = width == VARIABLE || item.width == VARIABLE ? VARIABLE : width + item.width;
    }
    return new Code(steps, nullable, width);
  }

  private Code atom() {
    int point = next();
    return switch (point) {
      case '(' -> group();
      case '[' -> Code.of(bracket());
      case '.' -> Code.of(other -> other != '\n');
      case '^', '$' -> Code.anchor(point);
      case '*', '+', '?', '{' -> throw unsupported("a stray " + Character.toString(point));
      default -> {
        if (point == '\\' && at < pattern.length() && "AzZbB".indexOf(pattern.charAt(at)) >= 0) {
          yield Code.anchor(next());
        }
        IntPredicate named = point == '\\' ? namedClass(CharacterClass::isWord) : null;
        int literal = named == null && point == '\\' ? escaped() : point;
        yield Code.of(named == null ? range(literal, literal) : named);
      }
    };
  }

  private Code group() {
    String kind = "";
    for (String prefix : List.of("?:", "?i:", "?=", "?!", "?<=", "?<!", "?>")) {
      kind = kind.isEmpty() && eat(prefix) ? prefix : kind;
    }
    require(!sees("?"), "this kind of group");
    boolean outerCase = ignoreCase;
    ignoreCase |= kind.equals("?i:");
    Code body = alternatives();
    ignoreCase = outerCase;
    require(eat(")"), "an unmatched (");
    return switch (kind) {
      case "?=", "?!" -> inner(body, 0, kind.endsWith("!"), false);
      case "?<=", "?<!" -> {
        require(body.width != VARIABLE, "a look-behind of varying length");
        yield inner(body, body.width, kind.endsWith("!"), false);
      }
      case "?>" -> inner(body, 0, false, true);
      default -> body;
    };
  }

  private static Code inner(Code body, int back, boolean negated, boolean consumes) {
    List<Instruction> steps = new ArrayList<>(body.steps);
    steps.addFirst(new Inner(steps.size() + 1, back, negated, consumes));
    steps.add(new Accept());
    return new Code(steps, !consumes || body.nullable, consumes ? body.width : 0);
  }

  private Code quantified(Code atom) {
    if (eat("{")) {
      int min = sees(",") ? 0 : number();
      boolean exact = !eat(",");
      int max = exact ? min : sees("}") ? UNBOUNDED : number();
      require(eat("}") && min <= max, "a malformed count");
      Code counted = repeat(atom, min, max, !exact && eat("?"));
      // After a count these are quantifiers of their own, unlike in Java.
      return sees("+") || sees("?") ? quantified(counted) : counted;
    }
    if (!sees("*") && !sees("+") && !sees("?")) {
      return atom;
    }
    int symbol = next();
    boolean lazy = eat("?");
    Code code = repeat(atom, symbol == '+' ? 1 : 0, symbol == '?' ? 1 : UNBOUNDED, lazy);
    return !lazy && eat("+") ? inner(code, 0, false, true) : code;
  }

  private Code repeat(Code body, int min, int max, boolean lazy) {
    boolean nullable = min == 0 || body.nullable;
    int width =
        min == max && body.width != VARIABLE ? checkSize((long) min * body.width) : VARIABLE;
    int size = body.steps.size();
    if (!lazy && size == 1 && body.width == 1 && body.steps.getFirst() instanceof Characters one) {
      return new Code(List.of(new Characters(one.set(), min, max)), nullable, width);
    }
    require(max <= 1 || !body.nullable, "a repeat of what can be empty");
    int optional = max == UNBOUNDED ? 1 : max - min;
    int end = checkSize((long) min * size + optional * (size + 1L) + (max == UNBOUNDED ? 1 : 0));
    List<Instruction> steps = new ArrayList<>();
    for (int i = 0; i < min + optional; i++) {
      if (i >= min) {
        int skip = end - steps.size();
        steps.add(lazy ? new Fork(skip, 1) : new Fork(1, skip));
      }
      steps.addAll(body.steps);
    }
    if (max == UNBOUNDED) {
      steps.add(new Jump(-size - 1));
    }
    return new Code(steps, nullable, width);
  }

  private IntPredicate bracket() {
    require(++depth <= MAX_DEPTH, "nesting over " + MAX_DEPTH + " deep");
    boolean negated = eat("^");
    BitSet listed = new BitSet();
    List<IntPredicate> sets = new ArrayList<>();
    do {
      require(!sees("&&") && !sees("[:"), "an intersection or a POSIX class");
      int point = next();
      IntPredicate set =
          point == '['
              ? bracket()
              : point == '\\' ? namedClass(CharacterClass::isListedWord) : null;
      if (set != null) {
        sets.add(set);
        continue;
      }
      int first = point == '\\' ? escaped() : point;
      int last = !sees("-]") && eat("-") ? (eat("\\") ? escaped() : next()) : first;
      require(first <= last, "an empty range");
      if (ignoreCase) {
        sets.add(range(first, last));
      } else {
        listed.set(first, last + 1);
      }
      require(sets.size() <= MAX_DEPTH, "over " + MAX_DEPTH + " classes in one");
    } while (!eat("]"));
    depth--;
    IntPredicate[] all = sets.toArray(IntPredicate[]::new);
    return point -> {
      boolean found = listed.get(point);
      for (int i = 0; i < all.length && !found; i++) {
        found = all[i].test(point);
      }
      return found != negated;
    };
  }

  private IntPredicate range(int first, int last) {
    IntPredicate set = point -> point >= first && point <= last;
    require(!ignoreCase || last < 0x80, "ignoring case outside ASCII");
    return ignoreCase ? CharacterClass.ignoringCase(set) : set;
  }

  /** Reads what follows a backslash, if it names a class. */
  private @Nullable IntPredicate namedClass(IntPredicate word) {
    if (at == pattern.length() || "sSdDwWpP".indexOf(pattern.charAt(at)) < 0) {
      return null;
    }
    int letter = next();
    IntPredicate set =
        switch (Character.toLowerCase(letter)) {
          case 's' -> Unicode::isWhitespace;
          case 'd' -> point -> Unicode.category(point) == Character.DECIMAL_DIGIT_NUMBER;
          case 'w' -> word;
          default -> property();
        };
    return Character.isUpperCase(letter) ? set.negate() : set;
  }

  private IntPredicate property() {
    int end = pattern.indexOf('}', at);
    require(eat("{") && end >= 0, "a property without braces");
    String name = pattern.substring(at, end);
    IntPredicate set = CharacterClass.property(name);
    if (set == null || (ignoreCase && Set.of("Lu", "Ll", "Lt").contains(name))) {
      throw unsupported("the property " + FileErrors.quote(name));
    }
    at = end + 1;
    return set;
  }

  /** Reads what follows a backslash as one character. */
  private int escaped() {
    int point = next();
    int control = "tnrfvae".indexOf(point);
    if (control >= 0) {
      return "\t\n\r\f\013\007\033".charAt(control);
    }
    if (point != 'x' && point != 'u') {
      require(
          point >= 0x80 || !Character.isLetterOrDigit(point),
          "the escape \\" + Character.toString(point));
      return point;
    }
    boolean braced = point == 'x' && eat("{");
    int start = at;
    int most = braced ? 6 : point == 'u' ? 4 : 2;
    while (at < pattern.length() && at - start < most && HexFormat.isHexDigit(pattern.charAt(at))) {
      at++;
    }
    int value = HexFormat.fromHexDigits(pattern, start, at);
    // Two digits stand for a byte of UTF-8, not for a character.
    int limit = most == 2 ? 0x7F : Character.MAX_CODE_POINT;
    require(at > start && value <= limit && (!braced || eat("}")), "this hexadecimal escape");
    return value;
  }

  private int number() {
    int start = at;
    while (at < pattern.length()
        && at - start < 5
        && "0123456789".indexOf(pattern.charAt(at)) >= 0) {
      at++;
    }
    require(at > start, "a malformed count");
    return Integer.parseInt(pattern, start, at, 10);
  }

  private int next() {
    require(at < pattern.length(), "an unfinished class or escape");
    int point = pattern.codePointAt(at);
    at += Character.charCount(point);
    return point;
  }

  private boolean sees(String text) {
    return pattern.startsWith(text, at);
  }

  private boolean eat(String text) {
    boolean seen = sees(text);
    at += seen ? text.length() : 0;
    return seen;
  }

  private int checkSize(long steps) {
    require(steps <= MAX_LENGTH, "over " + MAX_LENGTH + " steps");
    return (int) steps;
  }

  private void require(boolean condition, String otherwise) {
    if (!condition) {
      throw unsupported(otherwise);
    }
  }

  private CortadoException unsupported(String what) {
    return error.apply(
        "the regular expression %s has %s near index %d, which is not supported; supported: classes, categories, scripts, groups, alternatives, repeats, anchors, look-around and (?i:)"
            .formatted(FileErrors.quote(pattern), what, at));
  }
}
