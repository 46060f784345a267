package dev.cortado.models.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Files that are unsupported, damaged, or saved in another way. */
class TokenizerFilesTest {
  @TempDir private Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          normalizer; {`type`: `Phonetic`}; normalizer.type is 'Phonetic', which is not supported
          normalizer; {`type`: `Precompiled`, `precompiled_charsmap`: `AAAAQA==`}; precompiled_charsmap
          pre_tokenizer; {`type`: `UnicodeScripts`}; supported: BertPreTokenizer
          pre_tokenizer; {`type`: `Punctuation`, `behavior`: `Twice`}; 'Twice'
          post_processor; {`type`: `Other`}; TemplateProcessing
          decoder; {`type`: `CTC`}; 'CTC'
          model; {`type`: `WordLevel`, `vocab`: {`a`: 0}}; supported: WordPiece, BPE, Unigram
          model; {`vocab`: {`a`: 0}, `merges`: [], `dropout`: 0.1}; model.dropout
          model; {`vocab`: {`a`: 0}, `merges`: [`a b`]}; the merge 'a b' is not in the vocabulary
          model; {`vocab`: {`a`: 0, `b`: 0}, `merges`: []}; share id 0
          model; {`vocab`: {`a`: 2000000000}, `merges`: []}; expected 0 to 4194303
          model; {`vocab`: [[`a`]]}; a token and its score
          model; {}; no vocabulary
          """)
  void refusesByName(String key, String json, String message) {
    assertThatThrownBy(() -> TinyTokenizers.changed("roberta", folder, key, json))
        .isInstanceOf(CortadoException.class)
        .hasMessageContainingAll("tokenizer.json", message);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "(a)\\\\1",
        "(?<=a+)b",
        "(a*)*",
        "[a",
        "a)",
        "\\\\p{Emoji}",
        "(?x)a",
        "((ab){99}){999}"
      })
  void refusesARegularExpressionThatItDoesNotImplement(String pattern) {
    assertThatThrownBy(() -> splitting(pattern))
        .isInstanceOf(CortadoException.class)
        .hasMessageContaining("not supported");
  }

  @Test
  void stopsARegularExpressionThatBacktracksWithoutEnd() throws IOException {
    Tokenizer nested = splitting("(a+)+b");
    assertThatThrownBy(() -> nested.encode("a".repeat(60)))
        .hasMessageContaining("backtracks too much");
    assertThat(splitting("(?:a|e)+").encode("ae".repeat(50_000)).wordIndices()).containsOnly(0);
    assertThat(splitting("a+$").encode("a".repeat(50_000) + "e").wordIndices()).containsOnly(0);
  }

  @Test
  void readsAVocabularyWithAByteOrderMarkAndWindowsLineEnds() throws IOException {
    Files.writeString(folder.resolve("config.json"), "{\"type_vocab_size\": 2}");
    Files.writeString(
        folder.resolve("vocab.txt"), "\uFEFF[UNK]\r\n[CLS]\r\n[SEP]\r\ncup \r\n##s\r\n\r\n");
    assertThat(load().encode("Cups?").ids()).containsExactly(1, 3, 4, 0, 2);
  }

  @Test
  void refusesMergesThatWereCutShort() throws IOException {
    Config whole = Config.read(TinyTokenizers.FOLDER.resolve("roberta/tokenizer.json"));
    Files.write(folder.resolve("vocab.json"), whole.object("model").object("vocab").toJson());
    Files.writeString(folder.resolve("config.json"), "{\"model_type\": \"gpt2\"}");
    Files.writeString(folder.resolve("merges.txt"), "#version: 0.2\n");
    assertThatThrownBy(this::load).hasMessageContainingAll("merges.txt", "only 0 merges");
  }

  @Test
  void saysWhichFilesItNeeds() throws IOException {
    Files.writeString(folder.resolve("vocab.txt"), "[UNK]");
    assertThatThrownBy(this::load).hasMessageContaining("has no tokenizer.json");
    Files.writeString(
        folder.resolve("tokenizer_config.json"),
        "{\"tokenizer_class\": \"BertJapaneseTokenizer\"}");
    assertThatThrownBy(this::load)
        .hasMessageContainingAll("BertJapaneseTokenizer", "supported: BertTokenizer");
  }

  @ParameterizedTest
  @ValueSource(strings = {"bert", "roberta", "llama", "xlm-roberta"})
  void aDamagedFileLoadsOrGivesOneLine(String name) throws IOException {
    byte[] whole =
        Files.readAllBytes(TinyTokenizers.FOLDER.resolve(name).resolve("tokenizer.json"));
    Random random = new Random(0);
    int refused = 0;
    for (int i = 0; i < Integer.getInteger("cortado.mutations", 16); i++) {
      byte[] damaged =
          Arrays.copyOf(whole, i % 8 == 0 ? random.nextInt(1, whole.length) : whole.length);
      damaged[random.nextInt(Math.min(damaged.length, i % 2 == 0 ? 1500 : 99_999))] =
          (byte) "09-A\"[]{},".charAt(random.nextInt(10));
      Files.write(folder.resolve("tokenizer.json"), damaged);
      try {
        Tokenizer tokenizer = load();
        assertThat(tokenizer.decode(tokenizer.encode("ﬁne cafe\u0301 <s> 😀", "T½").ids()))
            .isNotNull();
      } catch (CortadoException e) {
        assertThat(e.getMessage()).hasLineCount(1);
        refused++;
      }
    }
    assertThat(refused).isPositive();
  }

  private Tokenizer load() {
    return Tokenizer.load(ModelFiles.of(folder));
  }

  private Tokenizer splitting(String pattern) throws IOException {
    String split = "{`type`: `Split`, `pattern`: {`Regex`: `" + pattern + "`}}";
    return TinyTokenizers.changed("roberta", folder, "pre_tokenizer", split);
  }
}
