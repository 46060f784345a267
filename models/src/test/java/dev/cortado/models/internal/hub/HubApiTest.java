package dev.cortado.models.internal.hub;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpHandler;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ssl.SSLHandshakeException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tokens, proxies, mirrors, and what the hub may answer. */
class HubApiTest extends HubFixture {
  @Test
  void sendsTheTokenToTheHubsOriginAlone() throws IOException {
    Files.writeString(home.resolve("token"), "\uFEFFhf_secret\r\n\n");
    get(new HubModel(settings, "tiny", "main"), WEIGHTS);
    assertThat(server.ranges()).hasSize(1);
    for (FakeServer.Request request : server.requests) {
      assertThat(request.header("Authorization"))
          .isEqualTo(request.toStorage() ? "" : "Bearer hf_secret");
    }
  }

  @Test
  void saysWhyTheHubRefuses() {
    assertFails(() -> new HubModel(settings, "acme/other", "main"), "no such model", "HF_TOKEN");
    assertFails(() -> new HubModel(settings, MODEL, "v9"), "acme/tiny@v9", "no such branch");
    environment.put("HF_TOKEN", "hf_secret");
    server.hubFaults.add(
        FakeServer.status(403, "X-Error-Code", "GatedRepo", "X-Error-Message", "hf_secret"));
    assertFails(this::fetch, "gated", "accept its terms", "token is valid");
    server.hubFaults.add(FakeServer.status(429, "Retry-After", "3600"));
    assertFails(this::fetch, "HTTP 429");
    assertThat(server.requests).hasSize(4);
    environment.put("HF_TOKEN", "hf_secret\nsecond line");
    assertFails(this::fetch, "HF_TOKEN is not a token");
    assertThat(home).isEmptyDirectory();
  }

  @Test
  void saysWhatToDoWithoutANetworkOrTrust() {
    server.close();
    assertFails(this::fetch, "cannot fetch acme/tiny", "no connection", "HTTPS_PROXY");
    HubException failure =
        HubException.ofConnection(
            URI.create(server.address()),
            new SSLHandshakeException("PKIX", new CertificateException()));
    assertThat(failure).hasMessageContaining("keytool");
    assertThat(failure.kind).isEqualTo(HubException.Kind.PERMANENT);
  }

  @Test
  void asksForEachFileIfTheListingIsOfNoUse() {
    server.bareErrors = true;
    server.push("main", Map.of(WEIGHTS, weights, "a/b", FakeServer.bytes("b")));
    String entry = "{\"path\": \"c\", \"size\": 1, \"oid\": \"%s\"}";
    List<String> listings =
        List.of(
            "<html>",
            "[]",
            "[" + entry.formatted("../../c") + "]",
            "[" + entry.formatted(commit) + ", {\"type\": \"directory\", \"path\": \"a\"}]");
    for (String listing : listings) {
      settings.cache = home.resolve("cache" + listing.length());
      server.listing = FakeServer.body(FakeServer.bytes(listing));
      assertThat(get(fetch(), "a/b")).hasContent("b");
    }
    server.listing = FakeServer.status(404);
    assertThat(get(fetch(), WEIGHTS)).hasBinaryContent(weights);
    assertThat(server.ranges()).hasSize(1);
    assertThat(fetch().find("modules.json", false)).isEmpty();

    server.removeModel();
    assertThat(fetch().find("modules.json", false)).isEmpty();
    assertFails(() -> fetch().find("tokenizer_config.json", false), "no such model");
  }

  /** Python's hf_hub_download takes any tag and any name of a commit, and needs no size. */
  @ParameterizedTest
  @CsvSource({
    "5f3a-6, config.json, true",
    "5f3a-6, config.json, false",
    "5f3a-6, adapter_config.json, true",
    // As printed by: echo hello | sha1sum
    "f572d396fae9206628714fb2ce00f72e94f2258f, config.json, true"
  })
  void worksWithAServerOfOneBranchsFilesAlone(String tag, String name, boolean sized) {
    Map<String, String> served = Map.of(name, "hello\n", "other", "world\n");
    AtomicReference<String> current = new AtomicReference<>("v1");
    HttpHandler files =
        exchange -> {
          String file = exchange.getRequestURI().getPath().replace("/acme/tiny/resolve/main/", "");
          if (!served.containsKey(file)) {
            FakeServer.status(404).handle(exchange);
            return;
          }
          exchange.getResponseHeaders().set("X-Repo-Commit", current.get());
          exchange.getResponseHeaders().set("ETag", file.equals(name) ? tag : "5f3a-6");
          if (sized) {
            FakeServer.body(FakeServer.bytes(served.get(file))).handle(exchange);
          } else if (exchange.getRequestMethod().equals("HEAD")) {
            exchange.sendResponseHeaders(200, -1);
          } else {
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write(FakeServer.bytes(served.get(file)));
          }
        };
    server.hubFaults.addAll(Collections.nCopies(100, files));
    HubModel model = fetch();
    assertThat(get(model, name)).hasContent("hello");
    assertThat(model.find("modules.json", false)).isEmpty();
    current.set("v2");
    assertFails(() -> model.find("other", false), "no longer serves this commit");
    current.set("v1");
    assertThat(get(model, "other")).hasContent("world");
    settings.offline = true;
    assertThat(get(fetch(), name)).hasContent("hello");
  }

  @Test
  void takesTheTagOfARedirectToAStorageThatRefusesHead() {
    server.listing = FakeServer.status(404);
    HubModel model = fetch();
    String hash = FakeServer.etag(WEIGHTS, weights);
    server.hubFaults.add(
        FakeServer.status(
            302,
            "X-Repo-Commit",
            commit,
            "ETag",
            hash,
            "Location",
            server.storageAddress() + "/" + hash));
    server.storageFaults.add(FakeServer.status(403));
    assertThat(get(model, WEIGHTS)).hasBinaryContent(weights);
    assertThat(weightsBlob("")).exists();
  }

  @Test
  void nothingFromAServerLeadsOutsideTheCache() throws IOException {
    server.hubFaults.add(FakeServer.status(200, "X-Repo-Commit", "../../../outside"));
    assertFails(this::fetch, "no valid commit");
    server.hubFaults.add(FakeServer.status(200, "X-Repo-Commit", commit));
    assertFails(() -> new HubModel(settings, MODEL, "0".repeat(40)), "another commit");

    get(fetch(), CONFIG);
    server.push("main", Map.of("../../../../outside", files.get(CONFIG)));
    settings.checkInterval = Duration.ZERO;
    assertThat(fetch().commit().orElseThrow()).isNotEqualTo(commit);

    server.listing = FakeServer.status(404);
    server.push("main", files);
    HubModel model = fetch();
    server.hubFaults.add(FakeServer.status(200, "ETag", "\"../../../outside\""));
    assertThat(get(model, CONFIG).toRealPath().getParent()).isEqualTo(cached("blobs").toRealPath());
    assertThat(home.toFile().list()).containsExactly("hub");
  }

  @Test
  void refusesRedirectsThatLoopOrGiveUpTls() {
    for (int i = 0; i < 11; i++) {
      server.hubFaults.add(FakeServer.status(302, "Location", "again"));
    }
    assertFails(this::fetch, "redirects more than 10 times");
    URI secure = URI.create(server.address().replace("http:", "https:"));
    for (String target : List.of(server.address(), home.toUri().toString(), "", "%")) {
      assertThatThrownBy(() -> HubConnection.resolve(secure, target))
          .hasMessageContaining("invalid or insecure");
    }
    assertThat(HubConnection.sameOrigin(secure, URI.create(server.address()))).isFalse();
  }

  @Test
  void saysWhyAProxyOpensNoTunnel() throws Exception {
    environment.put("HF_ENDPOINT", server.address().replace("http:", "https:"));
    for (var answer : Map.of(407, "wants a login", 403, "proxy does not connect").entrySet()) {
      try (ExecutorService thread = Executors.newSingleThreadExecutor();
          ServerSocket proxy = new ServerSocket(0, 1, InetAddress.ofLiteral("127.0.0.1"))) {
        environment.put("HTTPS_PROXY", "127.0.0.1:" + proxy.getLocalPort());
        Future<List<String>> request = thread.submit(() -> refuse(proxy, answer.getKey()));
        assertFails(this::fetch, answer.getValue());
        assertThat(request.get().getFirst()).startsWith("CONNECT 127.0.0.1:");
      }
    }
  }

  private static List<String> refuse(ServerSocket proxy, int status) throws IOException {
    try (Socket client = proxy.accept()) {
      var reader = new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8));
      List<String> request = reader.lines().takeWhile(line -> !line.isEmpty()).toList();
      String answer = "HTTP/1.1 " + status + " No\r\nContent-Length: 0\r\n\r\n";
      client.getOutputStream().write(FakeServer.bytes(answer));
      return request;
    }
  }

  @Test
  void goesThroughTheProxyExceptWhereExempt() {
    // The server is its own proxy: a request to a proxy has a whole address for its path.
    environment.put("HTTP_PROXY", server.address().replace("//", "//me:p%40ss@"));
    HubModel model = fetch();
    assertThat(server.requests)
        .allMatch(request -> request.path().startsWith(server.address()))
        .allMatch(request -> request.header("Proxy-Authorization").equals("Basic bWU6cEBzcw=="));
    server.requests.clear();
    environment.put("no_proxy", "127.0.0.1");
    get(model, WEIGHTS);
    assertThat(server.requests)
        .allMatch(request -> request.path().startsWith("/"))
        .allMatch(request -> request.header("Proxy-Authorization").isEmpty());
  }
}
