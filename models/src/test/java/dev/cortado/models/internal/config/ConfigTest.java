package dev.cortado.models.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConfigTest {
  @TempDir Path folder;

  @Test
  void valuesSurviveAnyEncodingAndBeingWrittenAgain() throws IOException {
    String json =
        "\uFEFF{\"a\": Infinity, \"b\": [1e-12, 2],\r\n\"c\": null, \"d\": \"é\"}\r\n\r\n";
    for (var charset : List.of(StandardCharsets.UTF_8, StandardCharsets.UTF_16LE)) {
      Config config = read(read(json.getBytes(charset)).toJson());
      assertThat(config.keys()).containsExactly("a", "b", "c", "d");
      assertThat(config.number("a", 0)).isEqualTo(Double.POSITIVE_INFINITY);
      assertThat(config.numbers("b")).containsExactly(1e-12, 2);
      assertThat(config.string("d")).isEqualTo("é");
    }
  }

  @Test
  void badFilesAndValuesAreNamed() throws IOException {
    assertThatThrownBy(() -> read(" ")).hasMessageContainingAll("config.json", "empty");
    assertThatThrownBy(() -> read("{}\n{}")).hasMessageContaining("not valid JSON at line 2");
    assertThatThrownBy(() -> read("{\"a\": 1")).hasMessageContaining("not valid JSON");
    assertThatThrownBy(() -> read("[]")).hasMessageContaining("not a JSON object");
    Config config = read("{\"a\": NaN, \"b\": {\"c\": 4294967297}}");
    assertThatThrownBy(() -> config.number("a", 0)).hasMessageContaining("a is 'NaN'");
    assertThatThrownBy(() -> config.object("b").integer("c")).hasMessageContaining("b.c is");
  }

  private Config read(String json) throws IOException {
    return read(json.getBytes(StandardCharsets.UTF_8));
  }

  private Config read(byte[] json) throws IOException {
    return Config.read(Files.write(folder.resolve("config.json"), json));
  }
}
