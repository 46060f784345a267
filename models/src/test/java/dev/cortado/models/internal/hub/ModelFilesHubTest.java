package dev.cortado.models.internal.hub;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.models.ModelFiles;
import dev.cortado.models.ModelHub;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

@EnabledIfSystemProperty(named = "cortado.hub", matches = "true")
class ModelFilesHubTest {
  @Test
  void downloadsIntoAnEmptyCacheAndThenWorksOffline(@TempDir Path cache) throws IOException {
    String name = "sentence-transformers/all-MiniLM-L6-v2";
    ModelFiles online = ModelHub.builder().cache(cache).build().fetch(name);
    assertThat(Files.readAllLines(online.get("vocab.txt"))).hasSize(30_522).startsWith("[PAD]");

    ModelFiles offline = ModelHub.builder().cache(cache).offline(true).build().fetch(name);
    assertThat(offline.get("vocab.txt")).isEqualTo(online.get("vocab.txt"));
    assertThat(offline.find("adapter_config.json")).isEmpty();
    assertThatThrownBy(() -> offline.find("modules.json")).hasMessageContaining("not in the cache");
  }
}
