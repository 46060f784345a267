package dev.cortado.io.internal.file;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.io.function.Uncheck;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AtomicFolderTest {
  private static final AtomicFolder SET =
      new AtomicFolder("key", Pattern.compile("key|part\\d"), Pattern.compile("sub"));
  private static final Map<String, String> OLD =
      Map.of("key", "old", "part1", "old", "part2", "old", "sub/part2", "old", "notes", "mine");
  private static final Map<String, String> NEW =
      Map.of("key", "new", "part1", "new", "sub/part1", "new", "notes", "mine");

  @TempDir Path folder;

  @BeforeEach
  void writeOldFiles() {
    OLD.forEach(this::put);
  }

  @Test
  void theOldSetGoesAndOtherFilesStayEvenWhenInterrupted() throws IOException {
    Thread.currentThread().interrupt();
    SET.write(folder, files("new"));
    assertThat(Thread.interrupted()).isTrue();
    assertThat(content()).isEqualTo(NEW);
  }

  @Test
  void aFailedWriteChangesNothing() throws IOException {
    Map<String, AtomicFile.Content> files = files("new");
    files.put(
        "part3",
        _ -> {
          throw new IOException("No space left on device");
        });
    assertThatThrownBy(() -> SET.write(folder, files)).hasMessageContaining("No space");
    Files.createDirectory(folder.resolve("part3"));
    assertThatThrownBy(() -> SET.write(folder, files)).hasMessageContaining("is a folder");
    assertThat(content()).isEqualTo(OLD);
  }

  /** Builds what a crash leaves after each step that follows the commit. */
  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3, 4})
  void aCrashAfterTheCommitIsCompleted(int steps) throws IOException {
    String staged = ".cortado-saved-key/id/" + (steps < 2 ? "written/" : "moving/");
    put(".cortado-saved-key/id/lock", "");
    if (steps >= 1) {
      Files.delete(folder.resolve("key"));
      Files.delete(folder.resolve("part1"));
    }
    if (steps >= 2) {
      Files.delete(folder.resolve("part2"));
      Files.delete(folder.resolve("sub/part2"));
    }
    put((steps >= 3 ? "" : staged) + "part1", "new");
    put((steps >= 4 ? "" : staged) + "sub/part1", "new");
    put((steps >= 4 ? "" : staged) + "key", "new");
    SET.recover(folder);
    assertThat(content()).isEqualTo(NEW);
  }

  @Test
  void linksAreReplacedNotWrittenThrough(@TempDir Path blobs) throws IOException {
    Path blob = Files.writeString(blobs.resolve("part1"), "shared");
    Files.delete(folder.resolve("part1"));
    TemporaryFile.deleteTree(folder.resolve("sub"));
    Files.createSymbolicLink(folder.resolve("part1"), blob);
    Files.createSymbolicLink(folder.resolve("sub"), blobs);
    SET.write(folder, files("new"));
    assertThat(content()).isEqualTo(NEW);
    assertThat(blob).hasContent("shared");
  }

  @Test
  void oneOfManyWritersWins() throws IOException {
    IntStream.range(0, 4)
        .parallel()
        .forEach(i -> Uncheck.run(() -> SET.write(folder, files("writer " + i))));
    Map<String, String> content = content();
    assertThat(content.keySet()).isEqualTo(NEW.keySet());
    assertThat(content.values()).containsOnly(content.get("key"), "mine");
  }

  private static Map<String, AtomicFile.Content> files(String text) {
    Map<String, AtomicFile.Content> files = new LinkedHashMap<>();
    Stream.of("key", "part1", "sub/part1")
        .forEach(name -> files.put(name, out -> out.write(text.getBytes(UTF_8))));
    return files;
  }

  private void put(String name, String text) {
    Uncheck.run(() -> Files.createDirectories(folder.resolve(name).getParent()));
    Uncheck.run(() -> Files.writeString(folder.resolve(name), text));
  }

  private Map<String, String> content() throws IOException {
    Map<String, String> content = new TreeMap<>();
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        content.put(folder.relativize(file).toString().replace('\\', '/'), Files.readString(file));
      }
    }
    return content;
  }
}
