package dev.cortado.io;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TextsTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"})
  void readsEveryEncodingThatHasAByteOrderMark(String encoding) throws IOException {
    String text = "\uFEFF\r\n Gru\u0308ße\u00A0\t𝔉 語\r\n\r\nzwei \r\n\u001A";
    Path file = Files.write(folder.resolve("a.txt"), text.getBytes(Charset.forName(encoding)));
    assertThat(Texts.normalize(Texts.read(file))).isEqualTo("Grüße 𝔉 語 zwei");
  }

  @Test
  void keepsJoinersAndHistoricLetters() {
    assertThat(Texts.normalize("می\u200Cروم ſo ﬁ")).isEqualTo("می\u200Cروم ſo ﬁ");
  }

  @Test
  void refusesToGuessAnEncoding() throws IOException {
    Path latin = Files.writeString(folder.resolve("latin.txt"), "Grüße", ISO_8859_1);
    Path unmarked = Files.writeString(folder.resolve("wide.txt"), "YES", UTF_16LE);
    for (Path file : new Path[] {latin, unmarked}) {
      assertThatThrownBy(() -> Texts.read(file))
          .isInstanceOf(SettingNeededException.class)
          .hasMessageContainingAll(file.toString(), "UTF-8 text", "Texts.read(path, charset)");
    }
    assertThat(Texts.read(latin, ISO_8859_1)).isEqualTo("Grüße");
    assertThat(Texts.read(unmarked, UTF_16LE)).isEqualTo("YES");
  }

  @Test
  void readsAnEmptyFileAndEveryLineEnd() {
    assertThat(Texts.read(new byte[0])).isEmpty();
    assertThat(Texts.read("a\r\nb\rc\n".getBytes(ISO_8859_1))).isEqualTo("a\nb\nc\n");
  }
}
