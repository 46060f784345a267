package dev.cortado.models.internal.hub;

import dev.cortado.CortadoException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Flow;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;

/**
 * The HTTP client of one operation. It is closed afterwards, because the threads of a client that
 * stayed would keep a web application's class loader alive.
 */
final class HubConnection implements AutoCloseable {
  private static final Set<Integer> REDIRECTS = Set.of(301, 302, 303, 307, 308);
  private static final int MAX_REDIRECTS = 10;
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);

  /** The hub puts these on a redirect, and the server that it names does not repeat them. */
  private static final List<String> HUB_HEADERS =
      List.of("X-Repo-Commit", "X-Linked-Etag", "X-Linked-Size");

  private final URI endpoint;
  private final String token;
  private final Proxies proxies;
  private final HttpClient client;

  HubConnection(HubSettings settings) throws IOException {
    endpoint = settings.endpoint();
    token = settings.token();
    proxies = new Proxies(settings);
    try {
      client =
          HttpClient.newBuilder()
              // For one file at a time, HTTP/2 only adds start-up time and flow control.
              .version(HttpClient.Version.HTTP_1_1)
              .followRedirects(HttpClient.Redirect.NEVER)
              .connectTimeout(CONNECT_TIMEOUT)
              .proxy(proxies)
              .build();
    } catch (UncheckedIOException e) {
      throw new HubException(
          HubException.Kind.PERMANENT,
          "Java cannot start its HTTP client; check any javax.net.ssl properties: "
              + e.getMessage());
    }
  }

  /** Gets a resource, from an offset if the server can. */
  HubResponse get(URI address, long offset, Duration timeout) throws IOException {
    return follow("GET", address, offset, timeout, _ -> false);
  }

  /** Gets headers, following redirects only until they are enough. */
  HubResponse head(URI address, Duration timeout, Predicate<HttpHeaders> enough)
      throws IOException {
    return follow("HEAD", address, 0, timeout, enough);
  }

  /** Returns the failure that an answer's status stands for. */
  HubException failure(HubResponse response) {
    return HubException.ofStatus(
        response.address(), response.status(), response.headers(), !token.isEmpty());
  }

  private HubResponse follow(
      String method, URI start, long offset, Duration timeout, Predicate<HttpHeaders> enough)
      throws IOException {
    Map<String, List<String>> carried = new HashMap<>();
    URI address = start;
    for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      var answer = send(request(method, address, offset), timeout);
      Map<String, List<String>> merged = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
      merged.putAll(answer.headers().map());
      merged.putAll(carried);
      HttpHeaders headers = HttpHeaders.of(merged, (_, _) -> true);
      HubResponse response = new HubResponse(answer, headers, timeout);
      if (!REDIRECTS.contains(response.status()) || enough.test(headers)) {
        return response;
      }
      response.close();
      for (String name : HUB_HEADERS) {
        headers.firstValue(name).ifPresent(value -> carried.put(name, List.of(value)));
      }
      URI next = resolve(address, response.header("Location").orElse(""));
      if (carried.containsKey("X-Repo-Commit") && !sameOrigin(address, next)) {
        // The hub's own tag counts, and not that of its storage.
        response
            .header("ETag")
            .ifPresent(tag -> carried.putIfAbsent("X-Linked-Etag", List.of(tag)));
      }
      address = next;
    }
    throw HubException.malformed("the hub redirects more than " + MAX_REDIRECTS + " times");
  }

  /** Resolves an address from a server, which must not give up TLS. */
  static URI resolve(URI base, String reference) throws HubException {
    try {
      URI target = base.resolve(new URI(reference.replace(" ", "%20")));
      if (!reference.isEmpty() && isHttp(target) && (isSecure(target) || !isSecure(base))) {
        return target;
      }
    } catch (URISyntaxException _) {
      // Refused below, without the address, which may be signed.
    }
    throw HubException.malformed("the hub redirects to an invalid or insecure address");
  }

  private HttpRequest request(String method, URI address, long offset) throws HubException {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(address)
            .header("User-Agent", "cortado")
            // Sizes, ranges and hashes all refer to the file as it is stored.
            .header("Accept-Encoding", "identity");
    if (method.equals("HEAD")) {
      request.HEAD();
    }
    if (offset > 0) {
      request.header("Range", "bytes=" + offset + "-");
    }
    if (!token.isEmpty() && sameOrigin(address, endpoint)) {
      request.header("Authorization", "Bearer " + token);
    }
    try {
      // The client gives this header to the proxy alone.
      proxies
          .authorization(address)
          .ifPresent(value -> request.header("Proxy-Authorization", value));
    } catch (CortadoException e) {
      throw HubException.ofSetting(e);
    }
    return request.build();
  }

  /** Waits here and not in the client, whose own timeouts do not cover looking up a name. */
  private HttpResponse<Flow.Publisher<List<ByteBuffer>>> send(HttpRequest request, Duration timeout)
      throws IOException {
    var answer = client.sendAsync(request, HttpResponse.BodyHandlers.ofPublisher());
    try {
      return answer.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
    } catch (ExecutionException e) {
      throw HubException.ofConnection(request.uri(), Objects.requireNonNullElse(e.getCause(), e));
    } catch (TimeoutException e) {
      answer.cancel(true);
      throw HubException.ofConnection(request.uri(), e);
    } catch (InterruptedException _) {
      answer.cancel(true);
      throw Retries.interrupted();
    }
  }

  static boolean isHttp(URI address) {
    return (isSecure(address) || "http".equalsIgnoreCase(address.getScheme()))
        && address.getHost() != null
        && address.getPort() <= 0xFFFF;
  }

  static boolean sameOrigin(URI a, URI b) {
    return isSecure(a) == isSecure(b)
        && a.getHost().equalsIgnoreCase(b.getHost())
        && port(a) == port(b);
  }

  static int port(URI address) {
    return address.getPort() >= 0 ? address.getPort() : isSecure(address) ? 443 : 80;
  }

  private static boolean isSecure(URI address) {
    return "https".equalsIgnoreCase(address.getScheme());
  }

  @Override
  public void close() {
    client.shutdownNow();
    try {
      // A thread that is stuck looking up a name ends by itself, and is not worth waiting for.
      var _ = client.awaitTermination(Duration.ofMillis(200));
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }
}
