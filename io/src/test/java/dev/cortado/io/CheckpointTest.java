package dev.cortado.io;

import static dev.cortado.io.ResumeTest.bytes;
import static dev.cortado.io.TrainingRun.describe;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.nn.Linear;
import dev.cortado.ops.Autocast;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CheckpointTest {
  @TempDir Path folder;

  @Test
  void everyTypeAndShapeSurvivesInOrder() {
    Map<String, NDArray> arrays = new LinkedHashMap<>();
    for (DType type : DType.all()) {
      arrays.put("z/" + type, NDArray.arange(6).reshape(2, 3).to(type).transpose());
    }
    arrays.put("", NDArray.scalar(Long.MIN_VALUE + 1));
    arrays.put("empty", NDArray.zeros(2, 0));
    Path file = folder.resolve("run.ckpt");
    Checkpoint.of("b", new Holder(arrays)).with("a", new Holder()).save(file, Map.of("k", "v"));
    Holder restored = new Holder();

    assertThat(Checkpoint.of("b", restored).load(file)).isEqualTo(Map.of("k", "v"));

    assertThat(restored.state().keySet()).containsExactlyElementsOf(arrays.keySet());
    assertThat(describe(restored.state())).isEqualTo(describe(arrays));
    assertThat(CheckpointFiles.parts(file)).containsExactly("b", "a");
    assertThat(CheckpointFiles.read(file, "a")).isEmpty();
    assertThat(describe(CheckpointFiles.read(file, "b"))).isEqualTo(describe(arrays));
    assertThat(ArrayFiles.read(file)).containsKeys("b/", "b/z/bool");
  }

  @Property(tries = 40, seed = "1")
  void textStaysText(
      @ForAll @StringLength(min = 1, max = 5) @Chars({'a', '.', ' ', '"', '\\', '\n', '\0', 'é'})
          String part,
      @ForAll @Size(max = 3)
          Map<@StringLength(max = 8) String, @StringLength(max = 8) String> metadata) {
    Holder holder =
        new Holder(Map.of(part + "/𝔛", NDArray.ones(1), part + "/\uFFFD", NDArray.zeros(2)));
    byte[] file = bytes(Checkpoint.of(part, holder).with(part + "2", holder), metadata);

    assertThat(CheckpointFiles.metadata(new ByteArrayInputStream(file))).isEqualTo(metadata);
    assertThat(CheckpointFiles.parts(file)).containsExactly(part, part + "2");
    assertThat(describe(CheckpointFiles.read(file, part))).isEqualTo(describe(holder.state()));
  }

  @Test
  void aUsersArraysOutliveScopesAndModes() {
    Holder saved = new Holder(Map.of("x", NDArray.of(new float[] {1.0001f}).requireGrad()));
    Holder restored = new Holder();
    try (var _ = Scope.open();
        var _ = Autograd.record();
        var _ = Autocast.to(DType.FLOAT16)) {
      Checkpoint.of("p", restored).load(bytes(Checkpoint.of("p", saved), Map.of()));
    }
    assertThat(restored.state().get("x").toFloatArray()).containsExactly(1.0001f);
    assertThat(saved.state().get("x").toFloatArray()).containsExactly(1.0001f);
  }

  @Test
  void servingReadsTheWeightsAloneAndKeepsNothing() {
    Linear trained = new Linear(300, 300);
    long weightBytes = 300 * 300 * Float.BYTES;
    Holder rest = new Holder(Map.of("x", NDArray.zeros(Shape.of(1000), DType.UINT8)));
    Linear served = new Linear(300, 300);
    Memory memory = Memory.of(Device.cpu());
    long before = memory.liveBytes();
    byte[] file = bytes(Checkpoint.of("model", trained).with("rest", rest), Map.of());
    file[file.length - 1]++;

    Checkpoint.of("model", served).load(file);

    assertThat(memory.liveBytes()).isLessThan(before + weightBytes);
    assertThat(served.weight().data().toFloatArray())
        .isEqualTo(trained.weight().data().toFloatArray());
    assertThatThrownBy(() -> CheckpointFiles.read(file, "rest")).hasMessageContaining("damaged");
  }

  @Test
  void badNamesAreRefusedAtOnce() {
    Checkpoint checkpoint = Checkpoint.of("a", new Holder());
    for (String name : List.of("a", "", "b/c")) {
      assertThatThrownBy(() -> checkpoint.with(name, new Holder()))
          .isInstanceOf(CortadoException.class)
          .hasMessageContaining("named '" + name + "'");
    }
  }

  @Test
  void aFailedSaveLeavesTheOldFileAndNothingElse() throws IOException {
    Path file = folder.resolve("run.safetensors");
    Checkpoint good = Checkpoint.of("a", new Holder());
    good.save(file);
    byte[] old = Files.readAllBytes(file);
    NDArray released = NDArray.ones(1);
    released.release();
    Map<String, Runnable> failures =
        Map.of(
            "'cortado.parts'", () -> good.save(file, Map.of("cortado.parts", "x")),
            "null", () -> good.save(file, Collections.singletonMap("k", null)),
            "surrogate", () -> good.save(file, Map.of("k", "\uD800")),
            "part 'b'", () -> good.with("b", new Holder(Map.of("x", released))).save(file),
            "no such file or folder", () -> good.save(folder.resolve("absent/run")),
            "not an ordinary file", () -> good.save(folder));

    failures.forEach(
        (reason, save) ->
            assertThatThrownBy(save::run)
                .isInstanceOf(CortadoException.class)
                .hasMessageStartingWith("cannot save a checkpoint to " + folder)
                .hasMessageContaining(reason));

    assertThat(file).hasBinaryContent(old);
    assertThat(folder.toFile().list()).containsExactly("run.safetensors");
  }
}
