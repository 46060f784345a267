package dev.cortado.io.internal.audio;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.io.Audio;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class WavWriterTest {
  @Test
  void aFileOver4GibHasItsSizeInRf64() throws IOException {
    byte[] header = WavWriter.header(1_500_000_000L, 2, 48_000, /* floats= */ false);
    assertThat(new String(header, ISO_8859_1)).startsWith("RF64");
    assertThatThrownBy(() -> Audio.read(header)).hasMessageContaining("needs 6000000000 bytes");
  }
}
