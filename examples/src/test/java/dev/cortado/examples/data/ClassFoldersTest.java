package dev.cortado.examples.data;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.examples.data.CorpusFiles.Entry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClassFoldersTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({"seg_test,true", "test/train,true", "val2017,false", "train/dev,false"})
  void aHeldOutFolderIsNotTrainedOn(String name, boolean isTest) throws IOException {
    for (String line : List.of("latest/a/1", "latest/b/2", "latest/b/3", name + "/a/4")) {
      write(line + ".png", "");
    }
    CorpusFiles listing = ClassFolders.list(folder);
    assertThat(listing.all()).hasSize(4);
    assertThat(isTest ? listing.test() : listing.validation())
        .extracting(Entry::file)
        .containsExactly(folder.resolve(name + "/a/4.png"));
  }

  @Test
  void aSubsetIsNoClassUnlessItLiesInOne() throws IOException {
    for (String name : List.of("test tube/1", "train/valid/2", "cat/Test/3", "test/4")) {
      write(name + ".png", "");
    }
    write("cat/5.heic", "");
    CorpusFiles listing = ClassFolders.list(folder);
    assertThat(listing.training()).extracting(Entry::text).containsExactly("test tube", "valid");
    assertThat(listing.test()).extracting(Entry::text).containsExactly("cat");
    assertThat(listing.leftOut())
        .satisfiesExactly(
            reason -> assertThat(reason).contains("4.png is in no class's folder"),
            reason -> assertThat(reason).contains("5.heic"));
  }

  @Test
  void heldOutFoldersAloneAreRefused() throws IOException {
    write("val/cat/1.png", "");
    write("test/cat/1.png", "");
    assertThatThrownBy(() -> ClassFolders.list(folder)).hasMessageContaining("none to train on");
  }

  @Test
  void oneHeldOutFolderIsTrainedOnOnlyIfItIsPointedAt() throws IOException {
    for (String name : List.of("test/cat/1", "test/cat/2")) {
      write(name + ".png", "");
    }
    assertThatThrownBy(() -> ClassFolders.list(folder)).hasMessageContaining("none to train on");
    assertThat(ClassFolders.list(folder.resolve("test")).training()).hasSize(1);
  }

  private Path write(String name, String text) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    return Files.writeString(folder.resolve(name), text);
  }
}
