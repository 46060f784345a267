package dev.cortado.models.internal.hub;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.cortado.CortadoException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A model on a {@link FakeServer}, an empty cache, and an environment that names only those. */
abstract class HubFixture {
  static final String MODEL = FakeServer.MODEL;
  static final String CONFIG = "config.json";
  static final String WEIGHTS = "model.safetensors";

  final FakeServer server = new FakeServer();
  final Map<String, String> environment = new HashMap<>();
  final Map<String, byte[]> files = new HashMap<>();
  final byte[] weights = new byte[100_000];
  @TempDir Path home;
  HubSettings settings;
  String commit;

  @BeforeEach
  void publishModel() {
    new Random(1).nextBytes(weights);
    files.put(CONFIG, FakeServer.bytes("hello\n"));
    files.put("1_Pooling/config.json", FakeServer.bytes("{\"mean\": true}"));
    files.put(WEIGHTS, weights);
    files.put("pytorch_model.bin", FakeServer.bytes("pickle"));
    commit = server.push("main", files);
    environment.put("HF_HOME", home.toString());
    environment.put("HF_ENDPOINT", server.address());
    settings = new HubSettings(environment);
    settings.backoff = Duration.ZERO;
    settings.quickTimeout = Duration.ofMinutes(1);
  }

  @AfterEach
  void stopServer() {
    server.close();
  }

  HubModel fetch() {
    return new HubModel(settings, MODEL, "main");
  }

  static Path get(HubModel model, String name) {
    return model.find(name, true).orElseThrow();
  }

  Path cached(String path) {
    return home.resolve("hub/models--acme--tiny").resolve(path);
  }

  Path weightsBlob(String suffix) {
    return cached("blobs/" + FakeServer.etag(WEIGHTS, weights) + suffix);
  }

  static void write(Path file, byte[] content) throws IOException {
    Files.createDirectories(file.getParent());
    Files.write(file, content);
  }

  /** Checks for an error of one line, with no token in it or in its causes. */
  static void assertFails(ThrowingCallable call, String... parts) {
    Throwable failure = catchThrowable(call);
    assertThat(failure).isInstanceOf(CortadoException.class);
    assertThat(failure.getMessage()).contains(parts).hasLineCount(1);
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      assertThat(cause.toString()).doesNotContain("secret", "signature");
    }
  }
}
