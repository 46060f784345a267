package dev.cortado.tools.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.jr.ob.JSON;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class BenchCommandTest {
  private static double once(Runnable step) {
    step.run();
    return 0.25;
  }

  private static List<String> run(ToDoubleFunction<Runnable> timer, String... args) {
    StringWriter out = new StringWriter();
    CommandLine command =
        new CommandLine(
                new BenchCommand(
                    (_, step) -> new Stopwatch.Timing(timer.applyAsDouble(step), 2048)))
            .setErr(new PrintWriter(new StringWriter()))
            .setOut(new PrintWriter(out));
    assertThat(command.execute(args)).isZero();
    return out.toString().lines().toList();
  }

  @Test
  void withNoNamesEveryWorkloadIsTimedAndTheLastLineIsJson() throws IOException {
    List<String> lines = run(_ -> 2.5, "--json", "--smoke");
    Map<String, Object> medians = JSON.std.mapFrom(lines.getLast());
    assertThat(medians.keySet())
        .containsExactly(
            "gemm",
            "pointwise",
            "tiny-ops",
            "ctc",
            "mlp",
            "lstm-ctc",
            "lstm-ctc-ragged",
            "lstm-ctc-amp",
            "lstm-lm",
            "cnn",
            "transformer",
            "shared-resnet",
            "resnet50-b1",
            "mobilenet-b1",
            "minilm-b1",
            "minilm-b32",
            "minilm-tune",
            "gpt2-decode",
            "wav2vec2-5s",
            "resnet18-train");
    assertThat(medians.values()).containsOnly(2.5);
  }

  @Test
  void namesChooseTheWorkloadsAndTheLocaleChangesNothing() {
    Locale locale = Locale.getDefault();
    Locale.setDefault(Locale.GERMANY);
    try {
      List<String> lines = run(BenchCommandTest::once, "ctc", "tiny-ops", "ctc", "--json");
      assertThat(lines.get(1)).matches("ctc +0\\.250 +[0-9.]+ +2\\.0");
      assertThat(lines.getLast()).isEqualTo("{\"ctc\":0.25,\"tiny-ops\":0.25}");
    } finally {
      Locale.setDefault(locale);
    }
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void aSmokeRunDoesEveryWorkloadAndSaysThatItMeasuresNothing(@TempDir Path folder)
      throws IOException {
    Path python =
        Files.writeString(
            folder.resolve("python"),
            """
            #!/bin/sh
            printf '{"millis": 1, "mode": "%s %s", "notes": []}' "$3" "$4"
            """);
    assertThat(python.toFile().setExecutable(true)).isTrue();
    List<String> lines =
        run(BenchCommandTest::once, "--smoke", "--compile-limit=7", "--peer", python.toString());
    assertThat(List.of(lines.getFirst(), lines.getLast()))
        .allMatch(line -> line.contains("no measurement"));
    assertThat(lines)
        .filteredOn(line -> line.endsWith("--smoke --compile-limit=7"))
        .hasSize(Workload.SMALL.size() + RealModels.ALL.size());
  }

  private static String peerThatTakes(int millis, Path folder) throws IOException {
    Path python =
        Files.writeString(
            folder.resolve("python"),
            """
            #!/bin/sh
            shift
            for name; do echo '{"millis": %d, "mode": "eager", "notes": []}'; done
            """
                .formatted(millis));
    assertThat(python.toFile().setExecutable(true)).isTrue();
    return python.toString();
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void besideAPeerTheMedianOfThreeRunsIsShown(@TempDir Path folder) throws IOException {
    Iterator<Integer> times = List.of(2, 12, 3).iterator();
    List<String> lines = run(_ -> times.next(), "tiny-ops", "--peer", peerThatTakes(12, folder));
    assertThat(lines.get(1).split(" +"))
        .containsExactly(
            "tiny-ops", "3.000", "0.0", "2.0", "12.000", "4.00", "1.00", "6.00", "eager");
    assertThat(lines.getLast()).startsWith("Medians of 3 runs.");
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void aSweepEndsWithItsLowestAndMeanRatio(@TempDir Path folder) throws IOException {
    Iterator<Integer> times = List.of(1, 16).iterator();
    List<String> lines =
        run(_ -> times.next(), "--sweep", "gather", "--peer", peerThatTakes(8, folder));
    assertThat(lines.get(1)).startsWith("gather 1024x1024 1024x1024:1024 axis=0 ");
    assertThat(lines).contains("Ratios: lowest 0.50, geometric mean 2.00.");
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void aColdRunIsANewJvmBesideANewPeer(@TempDir Path folder) throws IOException {
    Path python =
        Files.writeString(
            folder.resolve("python"),
            """
            #!/bin/sh
            echo "$(($6 - $5)) 20.4 7 1.5"
            """);
    assertThat(python.toFile().setExecutable(true)).isTrue();
    List<String> lines =
        run(_ -> 0, "tiny-ops", "--smoke", "--cold=1", "--library", "--peer", python.toString());
    assertThat(lines.get(1))
        .matches("tiny-ops +\\d+ +\\d+ +[1-9]\\d* +[0-9.]+ +\\| +1000 +20 +7 +1\\.500");
  }

  @ParameterizedTest
  @CsvSource({
    "--device=gpu:x, 2, unknown device 'gpu:x'",
    "whisper-tiny, 2, expected --speech FOLDER",
    "--speech=src, 1, has 0 FLAC files; expected 10 or more",
    "--cold=0, 2, --cold is 0; expected 1 or more",
    "--library, 2, got --library without --cold",
    "--runs=0, 2, --runs is 0; expected 1 or more",
    "--compile-limit=0, 2, expected 1 or more",
    "--device=gpu:99, 1, cannot use gpu:99"
  })
  void aBadOptionIsNamedBeforeThePeerRuns(String option, int status, String message) {
    StringWriter err = new StringWriter();
    CommandLine command = new CommandLine(new BenchCommand()).setErr(new PrintWriter(err));
    assertThat(command.execute(option, "--peer=absent")).isEqualTo(status);
    assertThat(err.toString()).contains(message);
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void thePeerGetsTheScriptAndItsTimeGivesTheRatio(@TempDir Path folder) throws IOException {
    Path python =
        Files.writeString(
            folder.resolve("my python"),
            """
            #!/bin/sh
            grep -q "^ *\\"$2\\": " "$1" || exit 1
            echo 'a warning'
            echo '{"millis": 10, "mode": "eager", "notes": ["no compiler"]}'
            """);
    assertThat(python.toFile().setExecutable(true)).isTrue();
    List<String> lines = run(_ -> 4, "small", "--peer", python.toString(), "--json");
    assertThat(lines.get(1)).matches("gemm +4\\.000 +8\\.0 +2\\.0 +10\\.000( +2\\.50){3} +eager");
    assertThat(lines)
        .contains("ctc: no compiler")
        .anyMatch(line -> line.startsWith("lstm-ctc-amp: ") && line.contains("no float16"));
    assertThat(lines.getLast()).startsWith("{\"gemm\":4.0,");
  }
}
