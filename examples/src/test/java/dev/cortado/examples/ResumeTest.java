package dev.cortado.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ResumeTest {
  private static final String CHECKPOINT = "checkpoint.safetensors";

  @TempDir Path folder;

  /**
   * Keeps the checkpoint that a run would have left, had it died while printing its first epoch.
   */
  private static final class Spy extends StringWriter {
    private final Path checkpoint;
    private final Path copy;

    Spy(Path checkpoint, Path copy) {
      this.checkpoint = checkpoint;
      this.copy = copy;
    }

    @Override
    public void write(String text, int offset, int length) {
      super.write(text, offset, length);
      if (toString().contains("epoch 1/") && !Files.exists(copy)) {
        try {
          Files.copy(checkpoint, copy);
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
    }
  }

  /** Trains for three epochs into a folder, and again from the first epoch's checkpoint. */
  static void assertResumes(Path out, Object... command) throws IOException {
    Path resumed = Files.createDirectory(out.resolve("resumed"));
    Spy spy = new Spy(out.resolve(CHECKPOINT), resumed.resolve(CHECKPOINT));
    Outcome.watched(spy, plus(command, "--epochs", 3, "--out", out)).assertTrained();

    Outcome outcome = Outcome.of(plus(command, "--epochs", 3, "--out", resumed, "--resume"));

    outcome.assertTrained();
    List<String> log = outcome.stderr().stream().filter(l -> !l.startsWith("left out")).toList();
    assertThat(log).hasSize(3).startsWith("resuming after epoch 1/3");
    assertThat(log.get(1)).startsWith("epoch 2/3");
    String model = (Files.isDirectory(out.resolve("model")) ? "model/" : "") + "model.safetensors";
    for (String file : List.of(model, CHECKPOINT, "report.html")) {
      assertThat(Files.mismatch(resumed.resolve(file), out.resolve(file))).as(file).isEqualTo(-1);
    }
  }

  private static Object[] plus(Object[] first, Object... more) {
    return Stream.concat(Arrays.stream(first), Arrays.stream(more)).toArray();
  }

  @Test
  void ocrResumesBitForBitAndItsCheckpointServes() throws IOException {
    assertResumes(folder, "ocr", "--lines", 20);
    Path line = folder.resolve("sample.png");
    assertThat(Outcome.of("ocr", "--model", folder.resolve(CHECKPOINT), line))
        .isEqualTo(Outcome.of("ocr", "--model", folder, line))
        .returns(0, Outcome::status);
  }

  @Test
  void onlyTheSameRunResumes() throws IOException {
    Object[] run = {"ocr", "--out", folder, "--resume"};
    Outcome.of(plus(run, "--lines", 4)).assertRefused("there is no", CHECKPOINT);
    Outcome.of("ocr", "--out", folder, "--lines", 4, "--epochs", 1).assertTrained();
    byte[] checkpoint = Files.readAllBytes(folder.resolve(CHECKPOINT));

    Outcome.of(plus(run, "--lines", 4, "--epochs", 2, "--amp", "off"))
        .assertRefused("--epochs was '1' and is now '2'", "--amp was 'float16'");
    Outcome.of(plus(run, "--lines", 4, "--epochs", 1, "--seed", 2)).assertRefused("--seed was");
    Outcome.of(plus(run, "--lines", 5, "--epochs", 1)).assertRefused("data was '3 training");
    Outcome finished = Outcome.of(plus(run, "--lines", 4, "--epochs", 1));

    finished.assertTrained();
    assertThat(finished.stderr()).containsExactly("resuming after epoch 1/1");
    assertThat(folder.resolve(CHECKPOINT)).hasBinaryContent(checkpoint);
    assertThat(folder.resolve("previous-1")).doesNotExist();
  }

  @Test
  void everyEarlierRunKeepsAllItsResults() throws IOException {
    Object[] run = {"ocr", "--out", folder, "--lines", 4, "--epochs", 1, "--tensorboard"};
    Outcome.of(run).assertTrained();
    Map<String, byte[]> first = new HashMap<>();
    for (String name : List.of("model.safetensors", CHECKPOINT, "report.html", "sample.png")) {
      first.put(name, Files.readAllBytes(folder.resolve(name)));
    }

    Outcome.of(plus(run, "--seed", 2, "--resume")).assertRefused("--seed was");
    Outcome.of(plus(run, "--seed", 2)).assertTrained();

    Path previous = folder.resolve("previous-1");
    first.forEach((name, bytes) -> assertThat(previous.resolve(name)).hasBinaryContent(bytes));
    assertThat(previous.resolve("tensorboard")).isNotEmptyDirectory();

    // The first run's checkpoint, brought back, must not cost the second run its model.
    byte[] second = Files.readAllBytes(folder.resolve("model.safetensors"));
    Files.write(folder.resolve(CHECKPOINT), first.get(CHECKPOINT));
    Outcome.of(plus(run, "--resume")).assertTrained();
    assertThat(folder.resolve("model.safetensors"))
        .hasBinaryContent(first.get("model.safetensors"));
    assertThat(folder.resolve("previous-3/model.safetensors")).hasBinaryContent(second);
  }

  @Test
  void aSecondRunInTheSameFolderIsRefusedWhileTheFirstLasts() {
    Object[] run = {"ocr", "--out", folder, "--lines", 4, "--epochs", 1};
    List<Outcome> others = new ArrayList<>();
    StringWriter startsAnother =
        new StringWriter() {
          @Override
          public void write(String text, int offset, int length) {
            if (text.startsWith("epoch 1/")) {
              others.add(Outcome.of(run));
            }
          }
        };
    Outcome.watched(startsAnother, run).assertTrained();
    assertThat(others).hasSize(1);
    others.getFirst().assertRefused("another run is writing to " + folder, "--out");
    assertThat(folder.resolve("previous-1")).doesNotExist();
  }
}
