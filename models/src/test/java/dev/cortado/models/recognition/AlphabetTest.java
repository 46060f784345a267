package dev.cortado.models.recognition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;

class AlphabetTest {
  @Test
  void numbersCodePointsInOrderAndKeepsThemWhenExtended() {
    Alphabet alphabet = Alphabet.of(List.of("b 𝔞", "db"));
    assertThat(alphabet.tokens()).containsExactly("", " ", "b", "d", "𝔞");
    Alphabet extended = alphabet.extendedBy(List.of("cab"));
    assertThat(extended.encode("bad 𝔞c")).containsExactly(2, 5, 3, 1, 4, 6);
    assertThat(extended.decode(new int[] {2, 0, 2, 4})).isEqualTo("bb𝔞");
    assertThat(alphabet.extendedBy(List.of("bd"))).isEqualTo(alphabet).isNotEqualTo(extended);
    assertThatThrownBy(() -> alphabet.encode("bad"))
        .hasMessageContainingAll("'bad'", "'a' (U+0061)");
  }

  @Test
  void hasTokensOfAnyLengthADelimiterAndSpecialTokens() {
    Alphabet alphabet =
        Alphabet.ofTokens(List.of("A", "AB", "BC", "|", "<unk>", "<pad>"), 5)
            .withWordDelimiter("|")
            .withSpecialTokens(List.of("<unk>"));
    assertThat(alphabet.encode("AB ABC")).containsExactly(1, 3, 0, 2);
    assertThat(alphabet.decode(new int[] {1, 4, 3, 5, 0})).isEqualTo("AB A");
    assertThat(alphabet.extendedBy(List.of("A A")).classes()).isEqualTo(6);
    assertThat(Alphabet.ofTokens(List.of("_", "▁a", "b"), 0).encode("ab a"))
        .containsExactly(1, 2, 1);
    assertThatThrownBy(() -> alphabet.withWordDelimiter("_")).hasMessageContaining("no token '_'");
  }

  @Test
  void spellsEitherCaseAndEitherNormalForm() {
    Alphabet alphabet = Alphabet.ofCharacters("AEÉS' ");
    assertThat(List.of("ae", "é’s", "e\u0301 \t a", "aß")).allMatch(alphabet::canSpell);
    assertThat(List.of("b", "a-e", "à")).noneMatch(alphabet::canSpell);
  }
}
