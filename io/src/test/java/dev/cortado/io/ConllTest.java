package dev.cortado.io;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConllTest {
  @TempDir Path folder;

  private Path file(String text) throws IOException {
    return Files.writeString(folder.resolve("data.conll"), text);
  }

  private String read(String text) throws IOException {
    return joined(Conll.read(file(text)));
  }

  private static String joined(List<TaggedSentence> sentences) {
    return sentences.stream().map(Object::toString).collect(Collectors.joining(" | "));
  }

  @Test
  void everyLayoutGivesTheSameSentences() throws IOException {
    for (String text :
        List.of(
            "in\tO\nRome\tB-LOC\n\nHi\tO\n",
            "\uFEFFin O\r\nRome   B-LOC \r\n \t\r\n\r\nHi\tO",
            "word\ttag\nin\tO\t\nRome\tB-LOC\t\n\u00A0\nHi\tO\t\n",
            "-DOCSTART- -X- -X- O\n\nin IN B-PP O\nRome NNP B-NP B-LOC\n-DOCSTART-\nHi UH O O\n",
            "\"in\"\t\"O\"\n\"Rome\"\t\"B-LOC\"\n\n\"Hi\"\t\"O\"\n",
            "in IN\tO\nRome NNP\tB-LOC\n\nHi UH\tO\n",
            "in O 0\nRome B-LOC 3\n\nHi O 8\n",
            "# id 7\tdomain=en\nin _ _ O\nRome _ _ B-LOC\n\n# text = O\nHi _ _ O\n",
            "# newdoc\nin O\nRome B-LOC\n\n#\n# sent_id = 2\nHi O\n#end document\n",
            "0\tin\tO\n1\tRome\tB-LOC\n\n0\tHi\tO\n",
            "# text = in Rome\n1\tin\tO\t-\t-\n2\tRome\tB-LOC\t-\tme\n\n1\tHi\tO\t-\t-\n")) {
      assertThat(read(text)).as(text).isEqualTo("in/O Rome/B-LOC | Hi/O");
    }
  }

  @Test
  void aHashMayBeAWord() throws IOException {
    assertThat(read("# O\n1 O\n\n#tbt B-X\n# O\n")).isEqualTo("#/O 1/O | #tbt/B-X #/O");
    assertThat(read("# newpar\n# SYM\nno DET\n# SYM\n")).isEqualTo("#/SYM no/DET #/SYM");
    assertThat(read("#\tSYM\nno\tDET\n")).isEqualTo("#/SYM no/DET");
  }

  @Test
  void tabsAllowWordsWithSpacesAndBlankWords() throws IOException {
    assertThat(read("New York\tB-LOC\n \tO\nis\tO\n")).isEqualTo("New York/B-LOC /O is/O");
  }

  @Test
  void conllUGivesPartsOfSpeechOrTheColumnsAskedFor() throws IOException {
    String rest = "\t_\t_\t_\t_\t_\t_\n";
    String text =
        "# text = du\n1-2\tdu\t_\t_%s1\tde\tde\tADP%s2\tles\tle\tDET%s2.1\tx\t_\t_%s"
            .formatted(rest, rest, rest, rest);
    assertThat(read(text)).isEqualTo("de/ADP les/DET");
    assertThat(joined(Conll.read(file(text), UTF_8, 3, 4))).isEqualTo("de/ADP le/DET");
  }

  @Test
  void refusesWhatItWouldHaveToGuess() {
    assertThatThrownBy(() -> read("1\tRome\tB-LOC\tO\n2\tis\tO\tO\n"))
        .isInstanceOf(SettingNeededException.class);
    assertThatThrownBy(() -> read("O in\nB-LOC Rome\n")).hasMessageContaining("first column");
    assertThatThrownBy(() -> read("in O\n\nRome\nis O\n"))
        .hasMessageContaining("data.conll: line 3, 'Rome', has 1 column where the others have 2");
    assertThatThrownBy(() -> read("in O\n#tbt\n")).hasMessageContaining("line 2");
    assertThatThrownBy(() -> read("in\nRome\n")).hasMessageContaining("one column");
    assertThatThrownBy(() -> read("\n# nothing\n")).hasMessageContaining("no words");
    assertThatThrownBy(() -> Conll.read(file("in O\n"), UTF_8, 1, 3))
        .hasMessageContaining("no column 3");
  }
}
