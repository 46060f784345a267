package dev.cortado.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.WireFormat;
import dev.cortado.io.Checkpoint;
import dev.cortado.nn.Linear;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TensorBoardLogTest {
  /** From TensorBoard 2.20: {@code RecordWriter.write(Event(...).SerializeToString())}. */
  private static final String EXPECTED =
      """
      1800000000000000a37f4b220900002040fc54d9411a0d627261696e2e4576656e743a322b353110\
      100000000000000095fbfe180900002040fc54d94110ac023a020801b94512a3\
      1800000000000000a37f4b220900002040fc54d9412a0d0a0b0a046c6f73731500000000e825ec1e\
      2300000000000000b09f77430900002040fc54d9411080e497d0122a120a100a09e8aa9e2f434552202515\
      cdccccbdd62d443e\
      """;

  @TempDir Path folder;

  @Test
  void writesTensorBoardsOwnBytesAtOnce() throws IOException {
    InstantSource clock = InstantSource.fixed(Instant.ofEpochMilli(1_700_000_000_500L));
    try (TensorBoardLog log = new TensorBoardLog(folder, OptionalLong.of(300), clock)) {
      log.scalar("loss", 0, 0);
      log.scalar("語/CER %", -0.1, 5_000_000_000L);
      Path file = files().getFirst();
      assertThat(file.getFileName().toString()).startsWith("events.out.tfevents.1700000000.");
      assertThat(HexFormat.of().formatHex(Files.readAllBytes(file))).isEqualTo(EXPECTED);
    }
  }

  @Test
  void refusesANegativeStepAndUseAfterClosing() {
    TensorBoardLog log = TensorBoardLog.open(folder);
    assertThatThrownBy(() -> log.scalar("loss", 1, -1)).hasMessageContaining("step is -1");
    log.close();
    assertThatThrownBy(() -> log.scalar("loss", 1, 1)).hasMessageContaining("was closed");
  }

  @Test
  void aResumedRunGoesOnInALaterFileFromItsNextStep() throws IOException {
    TrainingRun.Builder builder =
        TrainingRun.builder(Checkpoint.of("model", new Linear(1, 1)), 2)
            .checkpoint(folder.resolve("run"))
            .tensorBoard(folder)
            .log(_ -> {});
    for (int epochs = 1; epochs <= 2; epochs++) {
      try (TrainingRun run = builder.epochs(epochs).resume(epochs > 1).start()) {
        run.stepDone(1, 1);
        run.stepDone(2, 1);
        run.epochDone(Map.of("score", 3.0));
      }
    }
    // The version, the start, two step losses, and the epoch's loss and score.
    assertThat(steps(files().get(0))).containsExactly(0L, 1L, 1L, 2L, 2L, 2L);
    assertThat(steps(files().get(1))).containsExactly(0L, 3L, 3L, 4L, 4L, 4L);
  }

  @Test
  void noLogHidesAnother() throws IOException {
    try (TensorBoardLog log = TensorBoardLog.open(folder)) {
      log.scalar("test accuracy", 1, 7);
    }
    // The version and the value, with no start event between them.
    assertThat(steps(files().getFirst())).containsExactly(0L, 7L);
    TrainingRun.Builder builder =
        TrainingRun.builder(Checkpoint.of("model", new Linear(1, 1)), 1)
            .tensorBoard(folder)
            .log(_ -> {});
    for (int runs = 0; runs < 2; runs++) {
      try (TrainingRun run = builder.start()) {
        run.stepDone(1, 1);
      }
    }
    assertThat(files()).hasSize(2);
    assertThat(steps(files().get(1))).containsExactly(0L, Long.MAX_VALUE, 1L);
    assertThat(folder.resolve("previous-1").toFile().list()).hasSize(1);
  }

  private List<Path> files() throws IOException {
    try (Stream<Path> all = Files.list(folder)) {
      return all.filter(file -> file.toString().contains("tfevents")).sorted().toList();
    }
  }

  private static List<Long> steps(Path file) throws IOException {
    List<Long> steps = new ArrayList<>();
    ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file)).order(ByteOrder.LITTLE_ENDIAN);
    for (int at = 0; at < bytes.limit(); at += 16 + bytes.getInt(at)) {
      CodedInputStream event = CodedInputStream.newInstance(bytes.slice(at + 12, bytes.getInt(at)));
      event.skipField(event.readTag());
      steps.add(WireFormat.getTagFieldNumber(event.readTag()) == 2 ? event.readInt64() : 0);
    }
    return steps;
  }
}
