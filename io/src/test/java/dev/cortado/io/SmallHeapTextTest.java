package dev.cortado.io;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.CortadoException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SmallHeapTextTest {
  @TempDir Path folder;

  @Test
  void aTableIsReadOrRefusedWithinTheHeap() throws IOException, InterruptedException {
    Process child =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx32m",
                "-cp",
                System.getProperty("java.class.path"),
                Child.class.getName(),
                write(200_000),
                write(3_000_000),
                write(8_000_000))
            .redirectErrorStream(true)
            .start();
    List<String> lines = new String(child.getInputStream().readAllBytes(), UTF_8).lines().toList();
    assertThat(child.waitFor()).as("%s", lines).isZero();
    assertThat(lines).hasSize(3).startsWith("200000");
    assertThat(lines.subList(1, 3)).allMatch(line -> line.contains("Java heap of"));
  }

  private String write(int rows) throws IOException {
    return Files.writeString(folder.resolve(rows + ".csv"), "a\n" + "1\n".repeat(rows)).toString();
  }

  static final class Child {
    private Child() {}

    public static void main(String[] files) {
      for (String file : files) {
        try {
          System.out.println(Table.read(Path.of(file)).rowCount());
        } catch (CortadoException e) {
          System.out.println(e.getMessage());
        }
      }
    }
  }
}
