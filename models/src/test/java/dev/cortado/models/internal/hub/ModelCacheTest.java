package dev.cortado.models.internal.hub;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.jr.ob.JSON;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The layout that Python shares, revisions, and loading without a network. */
class ModelCacheTest extends HubFixture {
  @Test
  void writesPythonsLayoutWithOnlyTheFilesAskedFor() throws IOException {
    HubModel model = fetch();
    Path config = get(model, CONFIG);
    assertThat(config)
        .isEqualTo(cached("snapshots/" + commit + "/config.json"))
        .hasContent("hello");
    // As printed by: echo hello | git hash-object --stdin
    String blob = "ce013625030ba8dba906f756967f9e9ca394464a";
    assertThat(Files.readSymbolicLink(config)).isEqualTo(Path.of("../../blobs", blob));
    assertThat(Files.readSymbolicLink(get(model, "1_Pooling/config.json")).getParent())
        .isEqualTo(Path.of("../../../blobs"));
    assertThat(model.find("modules.json", false)).isEmpty();
    assertThat(cached(".no_exist/" + commit + "/modules.json")).isEmptyFile();
    assertThat(Files.readString(cached("refs/main"))).isEqualTo(commit);
    assertThat(home.resolve("hub/CACHEDIR.TAG")).content().startsWith("Signature: 8a477f59");
    Map<String, Object> tree = JSON.std.mapFrom(cached("trees/" + commit + ".json").toFile());
    assertThat(tree).containsEntry("format_version", 1);
    assertThat(((Map<?, ?>) tree.get("files")).get(CONFIG))
        .isEqualTo(Map.of("size", 6, "blob_id", blob));
    assertThat(cached("blobs").toFile().list()).hasSize(2);
    assertThat(server.ranges()).isEmpty();
  }

  @Test
  void needsNoNetworkOnceLoadedEvenForAbsentFiles() {
    get(fetch(), WEIGHTS);
    server.close();
    settings.checkInterval = Duration.ZERO;
    HubModel model = fetch();
    assertThat(get(model, WEIGHTS)).hasBinaryContent(weights);
    assertThat(model.find("modules.json", false)).isEmpty();
    assertFails(() -> model.find(CONFIG, false), "config.json of acme/tiny", "no connection");
  }

  @Test
  void offlineModeSendsNothing() {
    environment.put("HF_HUB_OFFLINE", "1");
    assertFails(this::fetch, "not in the cache", "without HF_HUB_OFFLINE");
    assertThat(server.requests).isEmpty();
    assertThat(home).isEmptyDirectory();
  }

  @Test
  void asksAboutABranchOnlyAfterTheIntervalAndNeverAboutACommit() throws IOException {
    HubModel before = fetch();
    get(before, WEIGHTS);
    files.put(CONFIG, FakeServer.bytes("new"));
    String next = server.push("main", files);
    server.requests.clear();
    assertThat(fetch().commit()).contains(commit);
    Files.setLastModifiedTime(cached("refs/main"), FileTime.from(Instant.EPOCH));
    get(new HubModel(settings, MODEL, commit), WEIGHTS);
    assertThat(server.requests).isEmpty();

    assertThat(get(fetch(), CONFIG)).hasContent("new");
    assertThat(cached("refs/main")).hasContent(next);
    assertThat(cached("snapshots/" + next + "/" + WEIGHTS)).hasBinaryContent(weights);
    assertThat(server.ranges()).isEmpty();
    assertThat(get(before, CONFIG)).hasContent("hello");
  }

  @Test
  void aFailedCheckFallsBackAtOnceAndIsNotRepeated() throws IOException {
    get(fetch(), CONFIG);
    settings.quickTimeout = Duration.ofMillis(30);
    Files.setLastModifiedTime(cached("refs/main"), FileTime.from(Instant.EPOCH));
    server.hubFaults.add(_ -> FakeServer.stall());
    assertThat(get(fetch(), CONFIG)).hasContent("hello");
    server.push("main", files);
    assertThat(fetch().commit()).contains(commit);
  }

  @Test
  void badSettingsDoNotStopACachedModel() {
    get(fetch(), CONFIG);
    settings.checkInterval = Duration.ZERO;
    environment.put("ALL_PROXY", "socks5://user:secret@127.0.0.1");
    assertThat(get(fetch(), CONFIG)).hasContent("hello");
    assertFails(() -> get(fetch(), WEIGHTS), "ALL_PROXY is not a supported proxy");
  }

  @Test
  void anUnfinishedUpdateNamesTheEarlierCommit() {
    get(fetch(), WEIGHTS);
    server.push("main", Map.of(WEIGHTS, FakeServer.bytes("retrained")));
    settings.checkInterval = Duration.ZERO;
    fetch();
    settings.offline = true;
    assertFails(() -> fetch().find(WEIGHTS, false), "use the cached revision " + commit);
  }

  @Test
  void fetchesRenamedModelsOddRevisionsAndOddFiles() {
    server.push("refs/pr/1", Map.of("empty", new byte[0]));
    HubModel model = new HubModel(settings, "tiny", "refs/pr/1");
    assertThat(model.find("empty", true).orElseThrow()).isEmptyFile();
    assertThat(home.resolve("hub/models--tiny/refs/refs/pr/1")).exists();
    server.push("v1", Map.of("a b+#%.txt", FakeServer.bytes("odd")));
    assertThat(get(new HubModel(settings, "tiny", "v1"), "a b+#%.txt")).hasContent("odd");
  }

  @Test
  void aPartialCacheNeverGivesAnotherModel() throws IOException {
    writeAsPython(CONFIG, "pytorch_model.bin", "tokenizer.json");
    write(cached(".no_exist/" + commit + "/generation_config.json"), new byte[0]);
    server.close();
    for (boolean offline : List.of(true, false)) {
      settings.offline = offline;
      HubModel model = fetch();
      assertThat(model.find("pytorch_model.bin", false)).isPresent();
      for (String name :
          List.of(
              WEIGHTS,
              "added_tokens.json",
              "vocab.txt",
              "generation_config.json",
              "2_Normalize/config.json")) {
        assertThat(model.find(name, false)).isEmpty();
      }
      for (String name :
          List.of(
              "modules.json",
              "tokenizer_config.json",
              "1_Pooling/config.json",
              "2_Dense/" + WEIGHTS)) {
        assertFails(() -> model.find(name, false), "cannot fetch " + name);
      }
      assertFails(() -> model.find(WEIGHTS, true), "cannot fetch " + WEIGHTS);
    }
    assertThat(cached(".no_exist/" + commit).toFile().list()).hasSize(1);
  }

  @Test
  void completesAPartialCacheWhenTheHubAnswers() throws IOException {
    writeAsPython("pytorch_model.bin");
    assertThat(fetch().find(WEIGHTS, false).orElseThrow()).hasBinaryContent(weights);
    settings.offline = true;
    assertThat(fetch().find("modules.json", false)).isEmpty();
  }

  @Test
  void tokenizerFilesThatAreKnownToExistAreNeeded() {
    Set<String> wordPiece = Set.of("vocab.txt", "tokenizer_config.json");
    Set<String> bpe = Set.of("vocab.json", "merges.txt", "tokenizer_config.json");
    assertThat(mayLack("tokenizer.json", false, wordPiece)).isTrue();
    assertThat(mayLack("tokenizer.json", true, wordPiece)).isFalse();
    assertThat(mayLack("tokenizer.json", false, bpe)).isFalse();
    assertThat(mayLack("vocab.json", false, wordPiece)).isTrue();
    assertThat(mayLack("vocab.txt", false, bpe)).isTrue();
    assertThat(mayLack("merges.txt", false, Set.of("vocab.json"))).isFalse();
    assertThat(mayLack("added_tokens.json", false, wordPiece)).isFalse();
    assertThat(mayLack("added_tokens.json", true, Set.of("tokenizer.json"))).isFalse();
  }

  private static boolean mayLack(String file, boolean exists, Set<String> cached) {
    return new OfflineRules(
            name -> Optional.of(Path.of(name)).filter(_ -> cached.contains(name)), _ -> false, true)
        .mayLack(file, exists);
  }

  @Test
  void aPlainEncoderNeedsNoSentenceSettings() throws IOException {
    writeAsPython(CONFIG, WEIGHTS);
    settings.offline = true;
    String name = "config_sentence_transformers.json";
    assertFails(() -> fetch().find(name, false), "not in the cache");
    write(cached(".no_exist/" + commit + "/modules.json"), new byte[0]);
    assertThat(fetch().find(name, false)).isEmpty();
    assertThat(fetch().find("adapter_config.json", false)).isEmpty();
  }

  /** The command run asks for this file to choose a language model's task. */
  @Test
  void aLanguageModelNeedsNoModules() throws IOException {
    files.put(CONFIG, FakeServer.bytes("{\"architectures\": [\"GPT2LMHeadModel\"]}"));
    writeAsPython(CONFIG, WEIGHTS);
    settings.offline = true;
    assertThat(fetch().find("modules.json", false)).isEmpty();
  }

  @Test
  void aFileIsNotPresumedAbsentWhileAHubThatHasAnsweredFails() {
    server.listing = FakeServer.status(404);
    HubModel model = fetch();
    get(model, WEIGHTS);
    server.hubFaults.addAll(Collections.nCopies(6, FakeServer.status(503)));
    assertFails(() -> model.find("generation_config.json", false), "HTTP 503");
  }

  @Test
  void mendsADamagedCache() throws IOException {
    get(fetch(), WEIGHTS);
    Files.write(weightsBlob(""), new byte[10]);
    settings.offline = true;
    assertFails(() -> get(fetch(), WEIGHTS), "damaged in the cache");
    settings.offline = false;
    assertThat(get(fetch(), WEIGHTS)).hasBinaryContent(weights);
    Files.delete(weightsBlob(""));
    Files.writeString(cached("refs/main"), "../..");
    Files.writeString(cached("trees/" + commit + ".json"), "{\"format_version\": 1, \"fi");
    assertThat(get(fetch(), WEIGHTS)).hasBinaryContent(weights);
  }

  /** A zip file has no links, and is read-only even for root. */
  @Test
  void worksWithoutLinksAndThenReadOnly() throws IOException {
    Path zip = home.resolve("cache.zip");
    try (FileSystem disk = FileSystems.newFileSystem(zip, Map.of("create", true))) {
      settings.cache = disk.getPath("/hub");
      assertThat(Files.readAllBytes(get(fetch(), WEIGHTS))).isEqualTo(weights);
    }
    server.push("main", Map.of());
    settings.checkInterval = Duration.ZERO;
    try (FileSystem disk = FileSystems.newFileSystem(zip, Map.of("accessMode", "readOnly"))) {
      settings.cache = disk.getPath("/hub");
      server.requests.clear();
      assertThat(Files.readAllBytes(get(fetch(), WEIGHTS))).isEqualTo(weights);
      assertThat(fetch().find("modules.json", false)).isEmpty();
      assertThat(server.requests).isEmpty();
    }
  }

  /** Leaves what transformers does behind a mirror: no tree, and no marks of absent files. */
  private void writeAsPython(String... names) throws IOException {
    write(cached("refs/main"), FakeServer.bytes(commit));
    for (String name : names) {
      write(cached("snapshots/" + commit + "/" + name), files.getOrDefault(name, new byte[1]));
    }
  }
}
