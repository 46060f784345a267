package dev.cortado.nn.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.CharRange;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;

class ErrorRateTest {
  @Test
  void poolsErrorsOverAllReferences() {
    ErrorRate rate = ErrorRate.characters().add("sitting", "kitten").add("ab", "a b").add("x", "x");

    assertThat(rate.errors()).isEqualTo(4);
    assertThat(rate.referenceLength()).isEqualTo(10);
    assertThat(rate.value()).isEqualTo(0.4);
  }

  @Test
  void countsASurrogatePairAsOneCharacter() {
    assertThat(ErrorRate.characters().add("a𝔉b", "a😀𝔉b").value()).isEqualTo(0.25);
  }

  @Test
  void splitsWordsAtAnyWhiteSpace() {
    ErrorRate rate = ErrorRate.words().add("the hat sat", "  the\tcat\u00a0sat\u3000down\n");

    assertThat(rate.value()).isEqualTo(0.5);
  }

  @Test
  void emptyTextsGiveFiniteRates() {
    assertThat(ErrorRate.words().value()).isZero();
    assertThat(ErrorRate.words().add("", " ").value()).isZero();
    assertThat(ErrorRate.words().add("one two", "").value()).isEqualTo(2);
    assertThat(ErrorRate.characters().add("", "abc").value()).isOne();
  }

  @Test
  void forgetsItsTextsOnReset() {
    ErrorRate rate = ErrorRate.characters().add("abcdef", "x");
    rate.reset();
    assertThat(rate.add("abc", "abcd").value()).isEqualTo(0.25);
  }

  @Property(tries = 200, seed = "1")
  void equalsTheRecursiveDefinition(
      @ForAll @CharRange(from = 'a', to = 'c') @StringLength(max = 6) String a,
      @ForAll @CharRange(from = 'a', to = 'c') @StringLength(max = 6) String b) {
    assertThat(ErrorRate.characters().add(a, b).errors()).isEqualTo(distance(a, b));
  }

  private static int distance(String a, String b) {
    if (a.isEmpty() || b.isEmpty()) {
      return a.length() + b.length();
    }
    int matched = distance(a.substring(1), b.substring(1)) + (a.charAt(0) == b.charAt(0) ? 0 : 1);
    return Math.min(
        matched, 1 + Math.min(distance(a.substring(1), b), distance(a, b.substring(1))));
  }
}
