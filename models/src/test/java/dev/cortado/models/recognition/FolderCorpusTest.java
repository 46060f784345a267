package dev.cortado.models.recognition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FolderCorpusTest {
  @TempDir Path folder;

  @Test
  void holdsOutEveryTenthInPathOrder() throws IOException {
    for (int i = 34; i >= 10; i--) {
      write("book" + i / 7 + "/" + i + ".png", "");
      write("book" + i / 7 + "/" + i + ".txt", "line " + i + "\n");
    }
    Corpus listing = Corpus.readLines(folder).withHeldOut(0, 0.1);
    assertThat(listing.test())
        .extracting(Sample::text)
        .containsExactly("line 10", "line 20", "line 30");
    assertThat(listing.training()).hasSize(22).doesNotContainAnyElementsOf(listing.test());
  }

  @Test
  void pairsFilesAsOcrToolsNameThem() throws IOException {
    write("a.bin.png", "");
    write("a.nrm.png", "");
    write("a.txt", "guess");
    write("a.gt.txt", "truth");
    write("b 1.2%.JPG", "");
    write("b 1.2%.TXT", "capitals");
    write("c.png", "");
    write("f.webp", "");
    write("d.png", "");
    write("d.txt", " \r\n");
    write("._a.png", "");
    write(".thumbnails/e.png", "");
    Files.createSymbolicLink(folder.resolve("loop"), folder);
    Corpus listing = Corpus.readLines(folder).withHeldOut(0, 0.1);
    assertThat(listing.test())
        .map(Sample::toString)
        .containsExactly(folder.resolve("a.bin.png") + ": truth");
    assertThat(listing.training()).extracting(Sample::text).containsExactly("capitals");
    assertThat(listing.leftOut())
        .satisfiesExactly(
            reason -> assertThat(reason).contains("a.nrm.png shares its transcript"),
            reason -> assertThat(reason).contains("c.png has no .txt"),
            reason -> assertThat(reason).contains("d.png has an empty transcript"),
            reason -> assertThat(reason).contains("a.txt is not the transcript of any"),
            reason -> assertThat(reason).contains("f.webp is no .png, .jpg, "),
            reason -> assertThat(reason).contains("._a.png is hidden"),
            reason -> assertThat(reason).contains(".thumbnails is hidden"));
  }

  @Test
  void saysWhatAFolderLacks() throws IOException {
    write("a.wav", "");
    assertThatThrownBy(() -> Corpus.readRecordings(folder))
        .hasMessageContainingAll(folder + " holds no .wav", "a.wav has no .txt");
    assertThatThrownBy(() -> Corpus.readRecordings(folder.resolve("b")))
        .hasMessageEndingWith("b: no such folder");
  }

  @Test
  void listsArchiscribe() {
    Path archiscribe = Path.of("../../shared/data/archiscribe");
    assumeTrue(Files.isDirectory(archiscribe), "archiscribe is not at " + archiscribe);
    Corpus listing = Corpus.readLines(archiscribe).withHeldOut(0, 0.1);
    assertThat(listing.training()).hasSize(620);
    assertThat(listing.test()).hasSize(69);
  }

  private void write(String name, String text) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    Files.writeString(folder.resolve(name), text);
  }
}
