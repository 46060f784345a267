package dev.cortado.models.recognition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CorpusSubsetsTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "Test,TEST",
    "TESTING,TEST",
    "seg_test,TEST",
    "TestImages,TEST",
    "testset,TEST",
    "eval,TEST",
    "held-out,TEST",
    "test/train,TEST",
    "val,VALIDATION",
    "Valid,VALIDATION",
    "val2017,VALIDATION",
    "validation,VALIDATION",
    "dev-clean,VALIDATION",
    "train/dev,VALIDATION",
    "train_test_split/val,VALIDATION"
  })
  void noReaderTrainsOnAHeldOutFolder(String name, String subset) throws IOException {
    List<String> lines = List.of("latest/a/1", "latest/b/2", "latest/b/3", name + "/a/4");
    StringBuilder manifest = new StringBuilder("path,text\n");
    for (String line : lines) {
      write(line + ".png", "");
      write(line + ".txt", "text");
      manifest.append(line).append(".png,text\n");
    }
    Path list = write("list.csv", manifest.toString());
    for (Corpus listing : List.of(Corpus.readLines(folder), Corpus.readLines(list))) {
      assertThat(listing.all()).hasSize(4);
      assertThat(subset.equals("TEST") ? listing.test() : listing.validation())
          .extracting(sample -> sample.file().get())
          .containsExactly(folder.resolve(name + "/a/4.png"));
    }
  }

  @Test
  void aManifestsColumnNamesTheSubsetsAndAFileListedTwiceStaysHeldOut() throws IOException {
    Path list =
        write(
            "a.csv",
            "path,text,split\ndev/a,A,train\ndev/b,B,train\ndev/c,C,val\ndev/./b,B,Test\n");
    Corpus listing = Corpus.readLines(list);
    assertThat(listing.training()).extracting(Sample::text).containsExactly("A");
    assertThat(listing.validation()).extracting(Sample::text).containsExactly("C");
    assertThat(listing.test()).extracting(Sample::text).containsExactly("B");
    assertThat(listing.leftOut()).singleElement().asString().endsWith("is listed again");
  }

  @Test
  void oneHeldOutFolderIsTrainedOnOnlyIfItIsPointedAt() throws IOException {
    for (String name : List.of("test/cat/1", "test/cat/2")) {
      write(name + ".png", "");
      write(name + ".txt", "text");
    }
    Path outside = write("lists/a.csv", "path,text\n../test/cat/1.png,A\n../test/cat/2.png,B\n");
    assertThatThrownBy(() -> Corpus.readLines(outside).withHeldOut(0, 0.1))
        .hasMessageContaining("none to train on");
    assertThatThrownBy(() -> Corpus.readLines(folder).withHeldOut(0, 0.1))
        .hasMessageContaining("none to train on");

    Path inside = write("test/a.csv", "path,text\ncat/1.png,A\ncat/2.png,B\n");
    assertThat(Corpus.readLines(inside).withHeldOut(0, 0.1).training()).hasSize(1);
    assertThat(Corpus.readLines(folder.resolve("test")).withHeldOut(0, 0.1).training()).hasSize(1);
  }

  private Path write(String name, String text) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    return Files.writeString(folder.resolve(name), text);
  }
}
