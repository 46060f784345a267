package dev.cortado.models.recognition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SphinxCorpusTest {
  @TempDir Path folder;

  @BeforeEach
  void writeCorpus() throws IOException {
    Files.createDirectory(folder.resolve("etc"));
    write("my_train.fileids", "\uFEFFann/1\r\n\r\nbob\\1\r\n");
    write("my_train.transcription", "<s> YES <sil> A(2) </s> (1)\n++COUGH++ NO (bob/1)\n\n");
    write("my_test.fileids", "eve/2");
    write("my_test.transcription", "GO  ON\t(2) ");
  }

  @Test
  void keepsOnlyTheSpokenWords() {
    assertThat(SphinxCorpus.isIn(folder)).isTrue();
    assertThat(SphinxCorpus.isIn(folder.resolve("etc"))).isFalse();
    Corpus listing = Corpus.readRecordings(folder);
    assertThat(listing.training())
        .map(Sample::toString)
        .containsExactly(
            folder.resolve("wav/ann/1.wav") + ": YES A", folder.resolve("wav/bob/1.wav") + ": NO");
    assertThat(listing.test())
        .map(Sample::toString)
        .containsExactly(folder.resolve("wav/eve/2.wav") + ": GO ON");
  }

  @Test
  void namesALineThatBelongsToAnotherRecording() throws IOException {
    write("my_test.transcription", "\nGO ON (3)");
    assertThatThrownBy(() -> Corpus.readRecordings(folder))
        .hasMessageContainingAll("my_test.transcription, line 2", "WORDS (2)", "GO ON (3)");
  }

  @Test
  void refusesListsOfDifferentLengths() throws IOException {
    write("my_test.fileids", "eve/2\neve/3");
    assertThatThrownBy(() -> Corpus.readRecordings(folder))
        .hasMessageContainingAll("my_test.fileids has 2 lines", "my_test.transcription has 1");
  }

  @Test
  void refusesToTestOnATrainingRecording() throws IOException {
    write("my_test.fileids", "ann/1");
    write("my_test.transcription", "YES A (1)");
    assertThatThrownBy(() -> Corpus.readRecordings(folder))
        .hasMessageEndingWith("1.wav is listed for both training and testing");
  }

  @Test
  void reportsARecordingThatNoListNames() throws IOException {
    Path ann = Files.createDirectories(folder.resolve("wav/ann"));
    Files.createFile(ann.resolve("1.wav"));
    Path stray = Files.createFile(ann.resolve("9.wav"));
    assertThat(Corpus.readRecordings(folder).leftOut())
        .singleElement()
        .asString()
        .startsWith(stray + " ");
  }

  @Test
  void listsAn4() {
    Path an4 = Path.of("../../shared/data/an4");
    assumeTrue(Files.isDirectory(an4), "AN4 is not at " + an4);
    Corpus listing = Corpus.readRecordings(an4);
    assertThat(listing.training()).hasSize(948).allMatch(entry -> entry.text().matches("[A-Z ]+"));
    assertThat(listing.test()).hasSize(130).allMatch(entry -> Files.exists(entry.file().get()));
    assertThat(listing.withHeldOut(0.1, 0.1).toString())
        .matches(
            "1,078 samples, of which 9\\.\\d% \\(8 new speakers\\) .* 12.1% \\(10 new speakers\\) .*");
  }

  private void write(String name, String text) throws IOException {
    Files.writeString(folder.resolve("etc", name), text);
  }
}
