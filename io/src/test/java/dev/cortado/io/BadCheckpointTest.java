package dev.cortado.io;

import static dev.cortado.io.ResumeTest.bytes;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.nn.Linear;
import dev.cortado.nn.data.DataLoader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BadCheckpointTest {
  @TempDir Path folder;

  private static byte[] replaced(byte[] file, String from, String to) {
    String text = new String(file, ISO_8859_1);
    assertThat(text).contains(from);
    return text.replace(from, to).getBytes(ISO_8859_1);
  }

  private static byte[] otherRun() {
    try (TrainingRun run = new TrainingRun(2, DType.FLOAT16, false)) {
      run.train(2);
      Holder extra = new Holder(Map.of("x", NDArray.zeros(1)));
      return bytes(run.checkpoint().with("extra", extra), Map.of("best", "0.25"));
    }
  }

  private void assertRefused(Checkpoint checkpoint, byte[] content, String... reasons) {
    Path file = folder.resolve("run.safetensors");
    assertThatThrownBy(() -> checkpoint.load(Files.write(file, content)))
        .isInstanceOf(CortadoException.class)
        .hasMessageStartingWith("cannot read a checkpoint from " + file)
        .hasMessageContainingAll(reasons);
  }

  @Test
  void failedLoadsAfterEveryStepLeaveTheRunAsItWas() {
    byte[] file = otherRun();
    byte[] flipped = file.clone();
    flipped[file.length - 1] ^= 1;
    Map<String, String> unbroken;
    try (TrainingRun run = new TrainingRun(1, DType.FLOAT16, false)) {
      run.train(2);
      unbroken = run.values();
    }
    Linear misfit = new Linear(1, 1);
    Holder halfDone =
        new Holder(Map.of("x", NDArray.ones(1))) {
          @Override
          public void load(Map<String, NDArray> state) {
            super.load(state);
            if (state.get("x").item() == 0) {
              throw new IllegalStateException("not today");
            }
          }
        };
    try (TrainingRun run = new TrainingRun(1, DType.FLOAT16, false)) {
      Checkpoint all = run.checkpoint();
      // The optimizer is never reached, but its master weights depend on the model's load.
      Checkpoint failingEarly =
          Checkpoint.of("model", run.model)
              .with("extra", halfDone)
              .with("optimizer", run.optimizer);
      run.train(
          2,
          () -> {
            assertRefused(all, flipped, "damaged: array 'model/");
            assertRefused(all.with("ema", new Holder()), file, "no part 'ema'", "'plateau'");
            assertRefused(all.with("extra", misfit), file, "part 'extra'", "Missing");
            assertRefused(all.with("extra", halfDone), file, "part 'extra'", "not today");
            assertRefused(failingEarly, file, "not today");
          });
      assertThat(run.values()).isEqualTo(unbroken);
      assertThat(halfDone.state().get("x").item()).isOne();
    }
  }

  @Test
  void allMisfitsAreListed() {
    try (var four = DataLoader.builder(List.of(1, 2, 3, 4), some -> some).build();
        var three = DataLoader.builder(List.of(1, 2, 3), some -> some).build()) {
      assertRefused(
          Checkpoint.of("model", new Linear(2, 3)).with("loader", three),
          bytes(Checkpoint.of("model", new Linear(2, 2)).with("loader", four), Map.of()),
          "part 'model'",
          "bias is (2), expected (3)",
          "part 'loader'",
          "sample_count is 4; expected 3");
    }
  }

  @Test
  void eachCauseIsNamed() throws IOException {
    Checkpoint checkpoint = Checkpoint.of("model", new Linear(2, 3));
    byte[] file = bytes(checkpoint, Map.of("best", "0.25"));
    Path plain = folder.resolve("plain.safetensors");
    ArrayFiles.write(plain, Map.of("model/bias", NDArray.ones(3)));
    assertThatThrownBy(() -> ArrayFiles.write(plain, Map.of(), Map.of("cortado.format", "1")))
        .hasMessageContainingAll("reserved for checkpoints", "CheckpointFiles.metadata");

    assertRefused(
        checkpoint, replaced(file, "version\":\"1", "version\":\"2"), "version 2", "newer");
    assertRefused(checkpoint, replaced(file, "0.25", "0.26"), "damaged: its header");
    assertRefused(checkpoint, replaced(file, "[3,2]", "[2,3]"), "damaged: its header");
    assertRefused(checkpoint, replaced(file, "F32", "I32"), "damaged: its header");
    assertRefused(checkpoint, Arrays.copyOf(file, file.length - 1), "truncated");
    assertRefused(checkpoint, Files.readAllBytes(plain), "plain arrays", "ArrayFiles");
    assertRefused(checkpoint, "some other file".getBytes(ISO_8859_1), "not safetensors");
    assertRefused(checkpoint, new byte[0], "empty");
  }

  @Test
  void everyFlippedBitAndEveryCutIsCaught() {
    Holder holder = new Holder(Map.of("a", NDArray.ones(1, 2), "b", NDArray.ones(2).gt(0)));
    Checkpoint checkpoint = Checkpoint.of("p", holder);
    byte[] file = bytes(checkpoint, Map.of("k", "v"));
    for (int bit = 0; bit < file.length * Byte.SIZE; bit++) {
      byte[] damaged = file.clone();
      damaged[bit / Byte.SIZE] ^= (byte) (1 << bit % Byte.SIZE);
      assertThatThrownBy(() -> checkpoint.load(damaged), "bit %d", bit)
          .isInstanceOf(CortadoException.class);
    }
    Fixtures.assertRefusesPrefixes(file, file.length - 1, checkpoint::load);
  }
}
