package dev.cortado.io;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ManifestTest {
  @TempDir Path folder;

  private Path write(String text) throws IOException {
    return Files.writeString(folder.resolve("list.txt"), text);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "path,text\nsub/a.wav,Grüße 語\n/b.wav,12\n",
        "Corpus,final\n\npath,text\nsub/a.wav,Grüße 語\npath,text\n,\n/b.wav,12\n",
        "Corpus\npath,text\nsub/a.wav,Grüße 語\n/b.wav,12\n",
        "Corpus,\npath,text\nsub/a.wav,Grüße 語\n/b.wav,12\n",
        "Corpus, final\npath,text\nsub/a.wav,Grüße 語\n/b.wav,12\n",
        "Recordings\n\nSentence\tAudio\n Gru\u0308ße\u00A0 語\tsub\\a.wav\n12\t/b.wav\n",
        "{\"audio_filepath\": \"sub/a.wav\", \"text\": \"Grüße\\n語\", \"offset\": 0}\n"
            + "{\"audio_filepath\": \"/b.wav\", \"text\": 12}"
      })
  void resolvesFilesAndNormalisesTranscripts(String text) throws IOException {
    assertThat(Manifest.read(write(text)).entries())
        .extracting(Manifest.Entry::file, Manifest.Entry::text)
        .containsExactly(
            tuple(folder.resolve("sub/a.wav"), "Grüße 語"), tuple(Path.of("/b.wav"), "12"));
  }

  @Test
  void leavesAChoiceOfColumnsToTheUser() throws IOException {
    Path list = write("image,text,label\na.png,one,two\n");
    assertThatThrownBy(() -> Manifest.read(list))
        .hasMessageContainingAll("list.txt", "text or label", "fileColumn");
    assertThat(Manifest.read(list, Table.reader(), "image", "text").entries())
        .extracting(Manifest.Entry::text)
        .containsExactly("one");
    assertThat(Manifest.of(Table.read(list), "image", "label", Path.of("lines")).entries())
        .extracting(Manifest.Entry::file, Manifest.Entry::text)
        .containsExactly(tuple(Path.of("lines/a.png"), "two"));
  }

  @Test
  void takesAReadersSettingsAndKeepsTheSplit() throws IOException {
    Path list = Files.writeString(folder.resolve("a.csv"), "a.wav|Füße|Test\n", ISO_8859_1);
    Table.Reader reader = Table.reader().charset(ISO_8859_1).columns("path", "text", "split");
    assertThat(Manifest.read(list, reader).entries())
        .extracting(Manifest.Entry::text, Manifest.Entry::split)
        .containsExactly(tuple("Füße", "Test"));
  }

  @Test
  void passesOverNoRowAboveTheHeaderThatCouldBeAnEntry() {
    assertThatThrownBy(() -> Manifest.read(write("a.wav,yes\npath,text\nb.wav,no\n")))
        .hasMessageContaining("headerLine");
  }

  @Test
  void refusesRowsThatNameNoWholeFile() {
    assertThatThrownBy(() -> Manifest.read(write("path,text\na,x\n,y\n")))
        .hasMessageContaining("line 3 names no file");
    assertThatThrownBy(() -> Manifest.read(write("path,text,offset\na,x,2.5\n")))
        .hasMessageContaining("parts of files");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      "more": 1          | no value
      "text": null       | no value
      "text": ["x"]      | an object or an array
      "text": "x\\u0007" | a control character
      """)
  void refusesATranscriptThatIsNotText(String member, String found) {
    String text = "{\"path\": \"a\", \"text\": \"\"}\n{\"path\": \"b\", " + member + "}";
    assertThatThrownBy(() -> Manifest.read(write(text)))
        .hasMessageContaining("line 2 has " + found + " for 'text'");
  }
}
