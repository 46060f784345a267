package dev.cortado.models.internal.hub;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.jr.ob.JSON;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLDecoder;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;

/** A hub on loopback that answers as the real one does, with large files on a second origin. */
final class FakeServer implements AutoCloseable {
  static final String MODEL = "acme/tiny";

  record Request(String method, String path, boolean toStorage, Map<String, List<String>> headers) {
    String header(String name) {
      return headers.getOrDefault(name, List.of("")).getFirst();
    }
  }

  final List<Request> requests = new CopyOnWriteArrayList<>();

  /** Each answers one request for a large file's content, in place of the storage. */
  final Queue<HttpHandler> storageFaults = new ConcurrentLinkedQueue<>();

  /** Each answers one request, in place of the hub. */
  final Queue<HttpHandler> hubFaults = new ConcurrentLinkedQueue<>();

  /** What to answer to a request for a listing, if not the right one. */
  volatile HttpHandler listing;

  /** Whether a 404 has no headers, as on some mirrors. */
  volatile boolean bareErrors;

  private final Map<String, String> refs = new ConcurrentHashMap<>();
  private final Map<String, Map<String, byte[]>> commits = new ConcurrentHashMap<>();
  private final Map<String, byte[]> stored = new ConcurrentHashMap<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpServer hub = start(false, hubFaults, this::answer);
  private final HttpServer storage = start(true, storageFaults, this::sendStored);

  static {
    // Otherwise each small answer waits 40 ms for an acknowledgment.
    System.setProperty("sun.net.httpserver.nodelay", "true");
  }

  String address() {
    return address(hub);
  }

  String storageAddress() {
    return address(storage);
  }

  /** Moves a branch to a new commit, and returns that. */
  String push(String branch, Map<String, byte[]> files) {
    String commit = hash("SHA-1", bytes("commit " + commits.size()));
    commits.put(commit, new TreeMap<>(files));
    files.values().forEach(content -> stored.put(hash("SHA-256", content), content));
    refs.put(commit, commit);
    refs.put(branch, commit);
    return commit;
  }

  void removeModel() {
    refs.clear();
  }

  /** Returns the header Range of each request for a large file's content. */
  List<String> ranges() {
    return requests.stream().filter(Request::toStorage).map(r -> r.header("Range")).toList();
  }

  static HttpHandler status(int status, String... headers) {
    return exchange -> send(exchange, status, new byte[0], headers);
  }

  static HttpHandler body(byte[] content) {
    return exchange -> send(exchange, 200, content);
  }

  /** Sends part of what was asked for, and then runs a task before it drops the connection. */
  static HttpHandler cut(byte[] content, int count, Callable<?> then) {
    return exchange -> {
      int start = rangeStart(exchange);
      exchange.getResponseHeaders().set("Content-Range", range(start, content));
      exchange.sendResponseHeaders(start > 0 ? 206 : 200, content.length - start);
      exchange.getResponseBody().write(content, start, count);
      exchange.getResponseBody().flush();
      try {
        then.call();
      } catch (Exception _) {
        // The server is closing.
      }
      throw new IOException("cut");
    };
  }

  /** Blocks until the server closes. */
  static Object stall() {
    try {
      new CountDownLatch(1).await();
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
    return "";
  }

  static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }

  static String etag(String name, byte[] content) {
    return isLarge(name) ? hash("SHA-256", content) : gitHash(content);
  }

  private HttpServer start(boolean isStorage, Queue<HttpHandler> faults, HttpHandler normal) {
    try {
      HttpServer server =
          HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0);
      server.setExecutor(threads);
      server.createContext(
          "/",
          exchange -> {
            requests.add(
                new Request(
                    exchange.getRequestMethod(),
                    exchange.getRequestURI().toString(),
                    isStorage,
                    exchange.getRequestHeaders()));
            HttpHandler fault = faults.poll();
            (fault == null ? normal : fault).handle(exchange);
            exchange.close();
          });
      server.start();
      return server;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void answer(HttpExchange exchange) throws IOException {
    String path = exchange.getRequestURI().getRawPath();
    if (path.matches("(/api/models)?/tiny/.*")) {
      status(307, "Location", path.replaceFirst("/tiny/", "/" + MODEL + "/")).handle(exchange);
      return;
    }
    String[] parts = path.replaceFirst("^(/api/models)?/", "").split("/", 5);
    if (parts.length < 4) {
      status(404).handle(exchange);
      return;
    }
    String commit = refs.get(URLDecoder.decode(parts[3], UTF_8));
    if (!MODEL.equals(parts[0] + "/" + parts[1])) {
      status(401, "X-Error-Code", "RepoNotFound").handle(exchange);
    } else if (commit == null) {
      notFound(exchange, "X-Error-Code", "RevisionNotFound");
    } else if (parts[2].equals("revision")) {
      send(exchange, 200, JSON.std.asBytes(Map.of("sha", commit)));
    } else if (parts[2].equals("tree")) {
      (listing == null ? (HttpHandler) e -> list(e, commit) : listing).handle(exchange);
    } else {
      resolve(exchange, commit, URI.create("/" + parts[4]).getPath().substring(1));
    }
  }

  /** Lists three files on a page. */
  private void list(HttpExchange exchange, String commit) throws IOException {
    List<Map<String, Object>> items = new ArrayList<>();
    commits
        .get(commit)
        .forEach(
            (name, content) -> {
              Map<String, Object> item = new HashMap<>();
              item.putAll(Map.of("type", "file", "path", name, "size", content.length));
              item.put("oid", gitHash(isLarge(name) ? bytes("pointer") : content));
              if (isLarge(name)) {
                item.put("lfs", Map.of("oid", etag(name, content), "size", content.length));
              }
              items.add(item);
            });
    String query = String.valueOf(exchange.getRequestURI().getQuery());
    int start = query.startsWith("cursor=") ? Integer.parseInt(query.substring(7)) : 0;
    int end = Math.min(items.size(), start + 3);
    if (end < items.size()) {
      String next = address() + exchange.getRequestURI().getPath() + "?cursor=" + end;
      exchange.getResponseHeaders().set("Link", "<" + next + ">; rel=\"next\"");
    }
    send(exchange, 200, JSON.std.asBytes(items.subList(start, end)));
  }

  private void resolve(HttpExchange exchange, String commit, String name) throws IOException {
    byte[] content = commits.get(commit).get(name);
    if (content == null) {
      notFound(exchange, "X-Error-Code", "EntryNotFound", "X-Repo-Commit", commit);
      return;
    }
    String etag = etag(name, content);
    exchange.getResponseHeaders().set("X-Repo-Commit", commit);
    if (isLarge(name)) {
      exchange.getResponseHeaders().set("X-Linked-Etag", '"' + etag + '"');
      exchange.getResponseHeaders().set("X-Linked-Size", "" + content.length);
      status(302, "Location", address(storage) + "/" + etag + "?signature=s").handle(exchange);
    } else {
      send(exchange, 200, content, "ETag", "W/\"" + etag + '"');
    }
  }

  private void notFound(HttpExchange exchange, String... headers) throws IOException {
    (bareErrors ? status(404) : status(404, headers)).handle(exchange);
  }

  private void sendStored(HttpExchange exchange) throws IOException {
    byte[] content = stored.get(exchange.getRequestURI().getPath().substring(1));
    int start = rangeStart(exchange);
    byte[] rest = Arrays.copyOfRange(content, start, content.length);
    send(exchange, start > 0 ? 206 : 200, rest, "Content-Range", range(start, content));
  }

  private static void send(HttpExchange exchange, int status, byte[] body, String... headers)
      throws IOException {
    for (int i = 0; i < headers.length; i += 2) {
      exchange.getResponseHeaders().set(headers[i], headers[i + 1]);
    }
    if (exchange.getRequestMethod().equals("HEAD") || body.length == 0) {
      exchange.getResponseHeaders().set("Content-Length", "" + body.length);
      exchange.sendResponseHeaders(status, -1);
    } else {
      exchange.sendResponseHeaders(status, body.length);
      exchange.getResponseBody().write(body);
    }
  }

  private static int rangeStart(HttpExchange exchange) {
    String range = exchange.getRequestHeaders().getFirst("Range");
    return range == null ? 0 : Integer.parseInt(range.replaceAll("\\D", ""));
  }

  private static String range(int start, byte[] content) {
    return "bytes %d-%d/%d".formatted(start, content.length - 1, content.length);
  }

  private static boolean isLarge(String name) {
    return name.endsWith(".safetensors") || name.endsWith(".bin");
  }

  private static String gitHash(byte[] content) {
    return hash("SHA-1", bytes("blob " + content.length + "\0"), content);
  }

  private static String hash(String algorithm, byte[]... parts) {
    try {
      MessageDigest digest = MessageDigest.getInstance(algorithm);
      Stream.of(parts).forEach(digest::update);
      return HexFormat.of().formatHex(digest.digest());
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError(e);
    }
  }

  private static String address(HttpServer server) {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  @Override
  public void close() {
    threads.shutdownNow();
    hub.stop(0);
    storage.stop(0);
  }
}
