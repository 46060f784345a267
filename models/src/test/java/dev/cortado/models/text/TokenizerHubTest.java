package dev.cortado.models.text;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.models.ModelFiles;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** A real tokenizer of each kind. The expected ids are those of tokenizers 0.23. */
@EnabledIfSystemProperty(named = "cortado.hub", matches = "true")
class TokenizerHubTest {
  private static final String TEXT = "Größere Tassen, isn't it? 咖啡 😀 ﬁne";

  @Test
  void wordPiece() {
    check(
        "sentence-transformers/all-MiniLM-L6-v2",
        "großere tassen, isn ' t it? ﬁne",
        "101 24665 2080 17499 2890 11937 14416 1010 3475 1005 1056 2009 1029 100 100 100 1984 2638 102");
  }

  @Test
  void byteLevelBpe() {
    check(
        "openai-community/gpt2",
        TEXT,
        "8642 9101 39683 567 309 562 268 11 2125 470 340 30 10263 240 244 161 243 94 30325 222 27332 105 223 710");
  }

  @Test
  void unigram() {
    check(
        "FacebookAI/xlm-roberta-base",
        TEXT.replace("ﬁ", "fi"),
        "0 66461 107 1218 7671 4 56112 25 18 442 32 6 22018 21119 5885 2");
  }

  private static void check(String model, String decoded, String expected) {
    Tokenizer tokenizer = Tokenizer.load(ModelFiles.fetch(model));
    int[] ids = tokenizer.encode(TEXT).ids();
    assertThat(ids)
        .isEqualTo(Stream.of(expected.split(" ", -1)).mapToInt(Integer::parseInt).toArray());
    assertThat(tokenizer.decode(ids)).isEqualTo(decoded);
  }
}
