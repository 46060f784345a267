package dev.cortado.models.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.Shape;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TokenizerTest {
  private static final String TEXT = "The barista pulled two shots, and didn't spill a drop.";

  private final Tokenizer bert = TinyTokenizers.load("bert");

  @Test
  void padsOnEitherSide() {
    Encoding one = bert.encode("a");
    Encoding two = bert.encode("a", "a");
    long a = bert.id("a").orElseThrow();
    TokenBatch right = bert.pad(List.of(one, two));
    assertThat(right.ids().shape()).isEqualTo(Shape.of(2, 5));
    assertThat(right.ids().toLongArray()).containsExactly(2, a, 3, 0, 0, 2, a, 3, a, 3);
    assertThat(right.mask().toLongArray()).containsExactly(1, 1, 1, 0, 0, 1, 1, 1, 1, 1);
    assertThat(right.typeIds().toLongArray()).containsExactly(0, 0, 0, 0, 0, 0, 0, 0, 1, 1);
    assertThat(bert.withPaddingSide("left").pad(List.of(one), 4).ids().toLongArray())
        .containsExactly(0, 2, a, 3);
    assertThat(bert.encodeBatch(List.of()).ids().shape()).isEqualTo(Shape.of(0, 0));
    assertThatThrownBy(() -> bert.pad(List.of(two), 4)).hasMessageContaining("length");
  }

  @Test
  void llamaPadsOnTheLeftWithItsEndToken() {
    Tokenizer llama = TinyTokenizers.load("llama");
    TokenBatch batch = llama.pad(List.of(llama.encode("")), 2);
    assertThat(batch.ids().toLongArray())
        .containsExactly(
            llama.specialId("eos").orElseThrow(), llama.specialId("bos").orElseThrow());
    assertThat(batch.mask().toLongArray()).containsExactly(0, 1);
  }

  @Test
  void llamaKeepsALeadingSpaceAsSentencePieceDoes() {
    assertThat(TinyTokenizers.load("llama").encode(" a").tokens())
        .containsExactly("<s>", "▁", "▁a");
  }

  @Test
  void cutsOnlyWhenAsked(@TempDir Path scratch) throws IOException {
    String stored = "{`max_length`: 4, `strategy`: `LongestFirst`, `stride`: 0}";
    assertThat(
            TinyTokenizers.changed("bert", scratch, "truncation", stored)
                .encode("a ".repeat(9))
                .size())
        .isEqualTo(9);
    Encoding whole = bert.encode(TEXT.repeat(9));
    assertThat(whole.size()).isGreaterThan(bert.maxLength());
    assertThat(whole.truncatedTokens()).isZero();
    Encoding cut = bert.withTruncation(5).encode(TEXT.repeat(9));
    assertThat(cut.specialTokenMask()).containsExactly(true, false, false, false, true);
    assertThat(cut.truncatedTokens()).isEqualTo(whole.size() - 5);
  }

  @Test
  void refusesACutThatLeavesNothingOfAText() {
    assertThatThrownBy(() -> bert.withTruncation(2).encode(TEXT))
        .hasMessageContaining("nothing would be left");
    assertThatThrownBy(() -> bert.withTruncation(8, "only_second").encode(TEXT, "a"))
        .hasMessageContaining("only_second");
    assertThatThrownBy(() -> bert.withTruncation(8, "first")).hasMessageContaining("longest_first");
  }

  @Test
  void windowsOfAPairRepeatTheFirstText() {
    List<Encoding> windows = bert.windows(bert.encode("s", "a b c d e"), 7, 1);
    assertThat(windows)
        .map(Encoding::toString)
        .containsExactly("[[CLS], s, [SEP], a, b, c, [SEP]]", "[[CLS], s, [SEP], c, d, e, [SEP]]");
    assertThat(windows.get(1).starts()).containsExactly(0, 0, 0, 4, 6, 8, 0);
    assertThat(windows.get(1).textIndices()).containsExactly(-1, 0, -1, 1, 1, 1, -1);
    assertThat(bert.windows(bert.encode(""), 9, 3)).hasSize(1);
    assertThatThrownBy(() -> bert.windows(bert.encode(TEXT), 5, 3))
        .hasMessageContaining("maxLength");
  }

  @ParameterizedTest
  @ValueSource(strings = {"bert", "roberta", "llama", "xlm-roberta"})
  void wordsGetTheTokensThatTheyHaveInAText(String name) {
    Tokenizer tokenizer = TinyTokenizers.load(name).withoutSpecialTokens();
    Encoding words = tokenizer.encodeWords(List.of("two", "", "shots"));
    String text = name.equals("roberta") ? " two shots" : "two shots";
    assertThat(words.ids()).isEqualTo(tokenizer.encode(text).ids());
    assertThat(words.wordIndices()).containsOnly(0, 2).isSorted();
    assertThat(words.starts()).startsWith(0);
    assertThat(words.ends()).endsWith(5);
  }

  @ParameterizedTest
  @ValueSource(strings = {"bert", "roberta", "llama", "xlm-roberta"})
  void textCannotSpellASpecialTokenIfAsked(String name) {
    Tokenizer tokenizer = TinyTokenizers.load(name).withoutSpecialTokens();
    int end = tokenizer.specialId(name.equals("bert") ? "sep" : "eos").orElseThrow();
    String text = "a " + tokenizer.token(end).orElseThrow();
    assertThat(tokenizer.encode(text).ids()).contains(end);
    assertThat(tokenizer.withSpecialTokensAsText().encode(text).ids()).doesNotContain(end);
  }

  @ParameterizedTest
  @ValueSource(strings = {"bert", "roberta", "llama", "xlm-roberta"})
  void aLoneSurrogateIsAReplacementCharacter(String name) {
    Tokenizer tokenizer = TinyTokenizers.load(name);
    assertThat(tokenizer.encode("a\uDE00\uD83D b\uD83D"))
        .extracting(Encoding::ids, Encoding::ends)
        .containsExactly(
            tokenizer.encode("a\uFFFD\uFFFD b\uFFFD").ids(),
            tokenizer.encode("a\uFFFD\uFFFD b\uFFFD").ends());
  }

  @ParameterizedTest
  @ValueSource(strings = {"roberta", "llama"})
  void streamsAnyTextBackInWholeCharactersOnManyThreads(String name) {
    Tokenizer tokenizer = TinyTokenizers.load(name);
    IntStream.range(0, 300)
        .parallel()
        .forEach(
            seed -> {
              String text = "a" + randomText(new Random(seed));
              DecodeStream stream = tokenizer.decodeStream();
              List<String> pieces = new ArrayList<>();
              Arrays.stream(tokenizer.encode(text).ids())
                  .mapToObj(stream::add)
                  .forEach(pieces::add);
              pieces.add(stream.finish());
              assertThat(String.join("", pieces)).isEqualTo(text);
              assertThat(pieces).allMatch(StandardCharsets.UTF_8.newEncoder()::canEncode);
              assertThatThrownBy(() -> stream.add(0)).hasMessageContaining("finished");
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"bert", "roberta", "llama", "xlm-roberta"})
  void offsetsNeverSplitACharacter(String name) {
    Random random = new Random(1);
    for (int i = 0; i < 200; i++) {
      String text = randomText(random);
      Encoding encoding = TinyTokenizers.load(name).withoutSpecialTokens().encode(text);
      for (int t = 0; t < encoding.size(); t++) {
        String part = text.substring(encoding.starts()[t], encoding.ends()[t]);
        assertThat(StandardCharsets.UTF_8.newEncoder().canEncode(part)).isTrue();
      }
    }
  }

  /** Work that is quadratic would take minutes on these, and recursion would overflow. */
  @ParameterizedTest
  @ValueSource(strings = {"bert", "roberta", "llama", "xlm-roberta"})
  void takesLongRuns(String name) {
    for (String unit : List.of("th", "\u0301\u0323", " ", "<mas", "e\u0301")) {
      String text = unit.repeat(100_000 / unit.length()) + " a";
      int[] ends = TinyTokenizers.load(name).withoutSpecialTokens().encode(text).ends();
      assertThat(ends[ends.length - 1]).isEqualTo(text.length());
    }
  }

  @Test
  void refusesATextOverTheLimitAndANegativeId() {
    assertThatThrownBy(() -> bert.encode("a".repeat((1 << 24) + 1)))
        .isInstanceOf(CortadoException.class)
        .hasMessageContaining("limit of 16777216");
    assertThatThrownBy(() -> bert.decode(new int[] {-100})).hasMessageContaining("-100");
    assertThat(bert.decode(new int[] {bert.vocabularySize()})).isEmpty();
  }

  private static String randomText(Random random) {
    int[] starts = {' ', ' ', 'a', 'a', 'p', 0xE0, 0x300, 0x915, 0x4E00, 0xAC00, 0x1F600};
    StringBuilder text = new StringBuilder();
    for (int i = random.nextInt(16); i > 0; i--) {
      text.appendCodePoint(starts[random.nextInt(starts.length)] + random.nextInt(1 + i / 2));
    }
    return text.toString();
  }
}
