package dev.cortado.tools;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.NDArray;
import dev.cortado.io.ArrayFiles;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MainTest {
  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  private int run(String... args) {
    return Main.commandLine()
        .setOut(new PrintWriter(out))
        .setErr(new PrintWriter(err))
        .execute(args);
  }

  private void assertOneLineOfError(String cause) {
    assertThat(err.toString()).startsWith("cortado: ").contains(cause).hasLineCount(1);
    assertThat(out.toString()).isEmpty();
  }

  @Test
  void noArgumentsShowsWhatThereIs() {
    assertThat(run()).isZero();
    assertThat(out.toString()).contains("example NAME", "File.java", "bench", "CORTADO_OPTS");
  }

  @Test
  void theHelpOfBenchListsItsWorkloads() {
    assertThat(run("bench", "--help")).isZero();
    assertThat(out.toString()).contains("--json", "--peer", "gemm", "tiny-ops");
  }

  @ParameterizedTest
  @CsvSource({
    "train, 2, 'train'",
    "inspect, 2, 'FILE'",
    "inspect absent.npz, 1, absent.npz: no such file",
    "inspect pom.xml, 1, pom.xml: its content is of no known format",
    "bench --fast, 2, '--fast'",
    "bench --peer, 2, '--peer'",
    "bench gemm gem, 2, unknown workload 'gem'; expected any of small",
    "bench gemm --peer ./no-such-python, 1, cannot run the peer ./no-such-python"
  })
  void aMistakeGetsOneLine(String commandLine, int status, String cause) {
    assertThat(run(commandLine.split(" ", -1))).isEqualTo(status);
    assertOneLineOfError(cause);
  }

  @Test
  void inspectPrintsWhatAFileHolds(@TempDir Path folder) {
    Path file = folder.resolve("weights.npz");
    ArrayFiles.write(file, Map.of("100%s", NDArray.of(new float[] {1, 3})));
    assertThat(run("inspect", file.toString())).isZero();
    assertThat(out.toString())
        .contains("1 array, 2 values")
        .containsPattern("100%s +float32 +\\(2\\) +1 +3 +2 +1 +0");
  }

  @Test
  void aLineBreakInAnArgumentStaysOnTheLine() {
    assertThat(run("bench", "two\nlines %s")).isEqualTo(2);
    assertOneLineOfError("'two lines %s'");
  }

  @ParameterizedTest
  @DisabledOnOs(OS.WINDOWS)
  @CsvSource({
    "echo Traceback >&2; echo No module named torch >&2; exit 3, status 3: No module named torch",
    "echo hello, printed 'hello'; expected a timing",
    "echo {}, printed '{}'; expected a timing",
    "true, printed ''; expected a timing"
  })
  void aPeerThatFailsIsQuoted(String script, String cause, @TempDir Path folder)
      throws IOException {
    Path python = Files.writeString(folder.resolve("python"), "#!/bin/sh\n" + script);
    assertThat(python.toFile().setExecutable(true)).isTrue();
    assertThat(run("bench", "gemm", "--peer", python.toString())).isEqualTo(1);
    assertOneLineOfError(cause);
  }
}
