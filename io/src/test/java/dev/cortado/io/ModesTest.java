package dev.cortado.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import dev.cortado.ops.Autocast;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ModesTest {
  @Test
  void recordingAndAutocastChangeNothing(@TempDir Path folder) {
    NDArray sound = ArrayFiles.read(Fixtures.resource("log-mel.safetensors")).get("sound");
    LogMel logMel = LogMel.builder(16_000).build();
    float[] expected = logMel.apply(sound).toFloatArray();
    Path file = folder.resolve("sound.safetensors");
    try (var _ = Autograd.record();
        var _ = Autocast.to(DType.FLOAT16)) {
      NDArray recorded = sound.requireGrad().mul(1);
      ArrayFiles.write(file, Map.of("sound", recorded));
      assertThat(ArrayFiles.read(file).get("sound").toFloatArray()).isEqualTo(sound.toFloatArray());
      NDArray features = logMel.apply(recorded);
      assertThat(features.toFloatArray()).containsExactly(expected, within(1e-6f));
      assertThat(features.requiresGrad()).isTrue();
    }
  }
}
