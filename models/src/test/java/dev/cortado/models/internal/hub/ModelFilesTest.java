package dev.cortado.models.internal.hub;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.jr.ob.JSON;
import dev.cortado.CortadoException;
import dev.cortado.io.ArrayFiles;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.ModelHub;
import dev.cortado.models.text.Embedder;
import dev.cortado.models.text.Reranker;
import dev.cortado.models.text.TextGenerator;
import dev.cortado.models.text.TokenClassifier;
import dev.cortado.models.text.Tokenizer;
import dev.cortado.models.vision.ImageClassifier;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The public API, and local folders. */
class ModelFilesTest extends HubFixture {
  private ModelHub.Builder builder() {
    // The builder has no setting for the proxy, so this machine's own would take the requests.
    Proxies proxies = new Proxies(new HubSettings(System.getenv()));
    assumeTrue(proxies.proxyFor(URI.create(server.address())).isEmpty());
    return ModelHub.builder().endpoint(server.address()).cache(home.resolve("hub")).offline(false);
  }

  @Test
  void resolvesFoldersNamesAndRevisions() throws IOException {

    List<ModelHub.Progress> reports = new ArrayList<>();
    ModelHub hub = builder().token("hf_secret").progress(reports::add).build();
    String tagged = server.push("v1", Map.of());
    assertThat(hub.resolve(MODEL + "@v1").commit()).contains(tagged);
    ModelFiles model = hub.resolve(MODEL);
    assertThat(model).hasToString(MODEL);
    assertFails(() -> model.get("vocab.txt"), "acme/tiny has no vocab.txt");
    Path file = model.get(WEIGHTS);
    assertThat(reports.getFirst().bytes()).isZero();
    assertThat(reports.getLast()).hasToString("acme/tiny/" + WEIGHTS + ": 100000 of 100000 bytes");
    assertThat(server.requests.getFirst().header("Authorization")).isEqualTo("Bearer hf_secret");

    ModelFiles local = hub.resolve(file.getParent().toString());
    assertThat(local.get("./" + WEIGHTS)).hasBinaryContent(weights);
    assertThat(local.find("vocab.txt")).isEmpty();
    assertThat(local.commit()).isEmpty();
    assertFails(() -> ModelFiles.of(cached("")), "part of the hub's cache");
  }

  @Test
  void aTaskDownloadsWhatItNeedsAndThenLoadsOffline() throws Exception {
    Path folder = Path.of(getClass().getResource("/encoders/new-layout").toURI());
    try (Stream<Path> paths = Files.walk(folder)) {
      for (Path file : paths.filter(Files::isRegularFile).toList()) {
        files.put(folder.relativize(file).toString().replace('\\', '/'), Files.readAllBytes(file));
      }
    }
    String shard = "model-00001-of-00001.safetensors";
    files.put(shard, files.remove(WEIGHTS));
    Map<String, String> index = new HashMap<>();
    ArrayFiles.read(folder.resolve(WEIGHTS)).keySet().forEach(name -> index.put(name, shard));
    files.put(WEIGHTS + ".index.json", JSON.std.asBytes(Map.of("weight_map", index)));
    server.push("main", files);
    Tokenizer.load(builder().build().fetch(MODEL));
    assertThat(server.ranges()).isEmpty();
    Embedder.load(builder().build().fetch(MODEL));
    assertThat(server.requests).noneMatch(request -> request.path().endsWith(".bin"));

    ModelFiles offline = builder().offline(true).build().fetch(MODEL);
    List<String> text = List.of("a cat");
    assertThat(Embedder.load(offline).embed(text).toFloatArray())
        .isEqualTo(Embedder.load(ModelFiles.of(folder)).embed(text).toFloatArray());
  }

  /** Behind a mirror, Python leaves the model's files and no record of those that it lacks. */
  @Test
  void everyTaskLoadsOfflineFromPythonsCache() throws Exception {
    Embedder.load(cachedByPython("encoders/old-layout"));
    Reranker.load(cachedByPython("encoders/reranker"));
    TokenClassifier.load(cachedByPython("encoders/bert-tokens"));
    TextGenerator.load(cachedByPython("decoders/gpt2"));
    ImageClassifier.load(cachedByPython("vision/timm"));
    // AutoModel leaves just these files of a model that pools in another way.
    ModelFiles plain = cachedByPython("encoders/plain");
    assertFails(() -> Embedder.load(plain), "modules.json", "sets its pooling", "load the folder");
  }

  private ModelFiles cachedByPython(String model) throws Exception {
    Path cache = home.resolve(model);
    write(cache.resolve("models--tiny/refs/main"), FakeServer.bytes(commit));
    Path snapshots = Files.createDirectory(cache.resolve("models--tiny/snapshots"));
    Files.createSymbolicLink(
        snapshots.resolve(commit), Path.of(getClass().getResource("/" + model).toURI()));
    return ModelHub.builder().cache(cache).offline(true).build().fetch("tiny");
  }

  @Test
  void neverSendsAPathToTheHub() throws IOException {
    ModelHub hub = builder().build();
    for (String path :
        List.of("./gone", "../gone", "/gone", "~/gone", "a/b/c", "gone/", "C:\\gone", "", "\0")) {
      assertFails(() -> hub.resolve(path), "there is no folder");
    }
    try (Stream<Path> here = Files.list(Path.of(""))) {
      Path folder =
          here.filter(Files::isDirectory)
              .filter(path -> Names.isModel(path.toString()))
              .findFirst()
              .orElseThrow();
      assertFails(() -> hub.resolve(folder + "/gone"), "no folder", "/gone@main");
    }
    for (String name : List.of("../a", "a/..", "a--b", "a/b/c", "a b", "a?b", "")) {
      assertFails(() -> hub.fetch(name), "not a model's name");
    }
    for (String revision : List.of("../a", "/a", "a\\b", "", "a\nb")) {
      assertFails(() -> hub.fetch(MODEL, revision), "not a revision");
    }
    assertThat(server.requests).isEmpty();
  }

  @Test
  void saysWhatIsWrongWithAFolder() throws IOException {
    Path pointer = home.resolve(WEIGHTS);
    Files.writeString(pointer, "version https://git-lfs.github.com/spec/v1\r\noid sha256:0\r\n");
    Files.createSymbolicLink(home.resolve("modules.json"), Path.of("gone"));
    assertFails(() -> ModelFiles.of(home).find(WEIGHTS), "git lfs pull");
    assertFails(() -> ModelFiles.of(home).find("modules.json"), "link to a missing file");
    assertFails(() -> ModelFiles.of(pointer), "is a file; give the model's folder");
    assertFails(() -> ModelFiles.of(home.resolve("gone")), "there is no folder");
  }

  @Test
  void noNameLeadsOutsideTheFolder() {
    String[] pieces = {"..", ".", "/", "/", "\\", "a", "C:", " ", "\0"};
    Random random = new Random(2);
    int accepted = 0;
    for (int i = 0; i < 3000; i++) {
      StringBuilder name = new StringBuilder();
      random.ints(random.nextInt(6), 0, pieces.length).forEach(k -> name.append(pieces[k]));
      try {
        Path file = home.resolve(Names.file(name.toString()));
        assertThat(file.normalize()).isEqualTo(file).startsWithRaw(home).isNotEqualTo(home);
        assertThat(name).doesNotContain("\\", ":");
        accepted++;
      } catch (CortadoException e) {
        assertThat(e).hasMessageContaining("inside a model's folder");
      }
    }
    assertThat(accepted).isGreaterThan(50);
    assertFails(() -> ModelFiles.of(home).find("a/../../b"), "inside a model's folder");
  }
}
