package dev.cortado.models.internal.hub;

import dev.cortado.CortadoException;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpHeaders;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The requests about one model. Mirrors serve different parts of the hub's interface, so only the
 * addresses of files, {@code /MODEL/resolve/REVISION/FILE}, are required.
 */
final class HubApi implements AutoCloseable {
  private static final Pattern NEXT_PAGE = Pattern.compile("<([^<>]*)>\\s*;\\s*rel=\"?next");
  private static final String COMMIT = "X-Repo-Commit";
  private static final int MAX_PAGES = 10;

  private static final String CONFIG = "config.json";

  /** What a repository without a config.json has. */
  private static final List<String> OTHER_FILES = List.of("adapter_config.json", "tokenizer.json");

  private final HubSettings settings;
  private final String model;
  private final String revision;
  private final boolean quick;
  private final Duration timeout;
  private final Duration downloadTimeout;
  private final HubConnection connection;

  private interface Request<T> {
    T send() throws IOException;
  }

  private interface FileRequest {
    HubResponse send(URI address) throws IOException;
  }

  /**
   * Starts a client.
   *
   * @param quick whether the cache can answer too, so that each request gets one short attempt
   */
  HubApi(HubSettings settings, String model, String revision, boolean quick) throws IOException {
    this.settings = settings;
    this.model = model;
    this.revision = revision;
    this.quick = quick;
    try {
      timeout = quick ? settings.quickTimeout : settings.metadataTimeout();
      downloadTimeout = settings.downloadTimeout();
      connection = new HubConnection(settings);
    } catch (CortadoException e) {
      throw HubException.ofSetting(e);
    }
  }

  /** Returns the commit that the revision stands for. */
  String commit() throws IOException {
    Optional<?> answer = retrying(() -> Optional.ofNullable(askCommit()));
    if (answer.orElse(null) instanceof String commit && Names.isCommit(commit)) {
      return commit;
    }
    throw HubException.malformed("the hub's answer names no valid commit");
  }

  private @Nullable Object askCommit() throws IOException {
    Optional<String> commit = commitOf(revision, CONFIG);
    if (commit.isPresent()) {
      return commit.get();
    }
    try (HubResponse response = modelInfo()) {
      if (response.status() == 200) {
        return json(response) instanceof Map<?, ?> info ? info.get("sha") : null;
      }
      for (String file : OTHER_FILES) {
        commit = commitOf(revision, file);
        if (commit.isPresent()) {
          return commit.get();
        }
      }
      throw connection.failure(response);
    }
  }

  /** The hub names the commit even if the file is absent, and says here if a model is gated. */
  private Optional<String> commitOf(String revision, String file) throws IOException {
    try (HubResponse response =
        connection.head(
            address(revision, file), timeout, headers -> headers.firstValue(COMMIT).isPresent())) {
      if (response.status() >= 400 && !mayBeAbsentFile(response)) {
        throw connection.failure(response);
      }
      return response.header(COMMIT);
    }
  }

  private HubResponse modelInfo() throws IOException {
    HubResponse response = connection.get(api("/revision/" + encode(revision)), 0, timeout);
    if (response.status() != 404 || !revision.equals("main")) {
      return response;
    }
    response.close();
    return connection.get(api(""), 0, timeout);
  }

  /** Returns a commit's files, or nothing if the hub does not list them or they are too many. */
  Optional<FileTree> tree(String commit) throws IOException {
    try {
      return listPages(commit);
    } catch (HubException e) {
      // A server may drop a request that it does not know, and still serve each file.
      if (quick && e.kind != HubException.Kind.PERMANENT) {
        throw e;
      }
      return Optional.empty();
    }
  }

  private Optional<FileTree> listPages(String commit) throws IOException {
    FileTree tree = new FileTree();
    URI address = api("/tree/" + commit + "?recursive=true&expand=false");
    for (int page = 0; page < MAX_PAGES; page++) {
      try (HubResponse response = connection.get(address, 0, timeout)) {
        // The hub limits listings more tightly than files, so asking for each file may still work.
        if (response.status() != 200 || !tree.addPage(json(response))) {
          break;
        }
        Matcher next = NEXT_PAGE.matcher(String.join(",", response.headers().allValues("Link")));
        if (!next.find()) {
          return Optional.of(tree).filter(FileTree::isWhole);
        }
        address = HubConnection.resolve(response.address(), next.group(1));
      }
    }
    return Optional.empty();
  }

  /** Returns the hash and size of one file, or nothing if the commit has no such file. */
  Optional<Blob> describe(String commit, String file) throws IOException {
    HubResponse response = retrying(() -> headOfFile(commit, file));
    if (response.status() == 404 && response.header("X-Linked-Etag").isEmpty()) {
      // A mirror says the same of a model that it lacks, which must not pass for an absent file.
      if (!isOf(commit, response) && !serves(commit)) {
        throw movedOn();
      }
      return Optional.empty();
    }
    String tag =
        response
            .header("X-Linked-Etag")
            .or(() -> response.header("ETag"))
            .orElseThrow(() -> HubException.malformed("the hub gives the file no ETag"));
    Optional<Long> stated =
        size(response, "X-Linked-Size")
            .or(() -> size(response, "Content-Length").filter(_ -> response.status() == 200));
    long size = stated.isPresent() ? stated.get() : retrying(() -> measure(commit, file));
    return Optional.of(
        Blob.ofTag(tag, size, commit + "/" + file)
            .orElseThrow(() -> HubException.malformed("the file is larger than 1 TiB")));
  }

  private boolean serves(String commit) throws IOException {
    return commit().equals(commit) || retrying(() -> commitOf(commit, CONFIG)).isPresent();
  }

  private HubResponse headOfFile(String commit, String file) throws IOException {
    Predicate<HttpHeaders> enough =
        headers ->
            headers.firstValue("X-Linked-Etag").isPresent()
                && headers.firstValue("X-Linked-Size").isPresent();
    try (HubResponse response =
        request(commit, file, address -> connection.head(address, timeout, enough))) {
      // With a linked tag, the refusal is from a storage whose address may be signed for GET alone.
      if (response.status() >= 400
          && !mayBeAbsentFile(response)
          && response.header("X-Linked-Etag").isEmpty()) {
        throw connection.failure(response);
      }
      return response;
    }
  }

  /** Finds the size of a file whose headers do not give it, by reading it if need be. */
  private long measure(String commit, String file) throws IOException {
    try (HubResponse response = open(commit, file, 0)) {
      Optional<Long> stated = size(response, "Content-Length");
      if (stated.isPresent()) {
        return stated.get();
      }
      long size = 0;
      for (var part = response.next();
          part != null && size <= Blob.MAX_SIZE;
          part = response.next()) {
        size += part.stream().mapToLong(ByteBuffer::remaining).sum();
      }
      return size;
    }
  }

  /** Some servers give 0 for any HEAD request, so that counts as unknown. */
  private static Optional<Long> size(HubResponse response, String header) {
    return response
        .header(header)
        .filter(digits -> digits.matches("[1-9]\\d{0,17}"))
        .map(Long::valueOf);
  }

  /** Starts to read a file. The status is 200, or with an offset also 206 or 416. */
  HubResponse open(String commit, String file, long offset) throws IOException {
    HubResponse response =
        request(commit, file, address -> connection.get(address, offset, downloadTimeout));
    int status = response.status();
    if (status == 200 || (offset > 0 && (status == 206 || status == 416))) {
      return response;
    }
    response.close();
    throw connection.failure(response);
  }

  /** Asks for a commit's file, under the revision's name if the server knows only that. */
  private HubResponse request(String commit, String file, FileRequest request) throws IOException {
    HubResponse byCommit = request.send(address(commit, file));
    if (byCommit.status() != 404 || isOf(commit, byCommit) || revision.equals(commit)) {
      return byCommit;
    }
    byCommit.close();
    HubResponse byName = request.send(address(revision, file));
    if (byName.status() >= 400 || isOf(commit, byName)) {
      return byName;
    }
    byName.close();
    // The file is of a later commit, or of an unknown one.
    if (commitOf(commit, CONFIG).isEmpty()) {
      throw movedOn();
    }
    return byCommit;
  }

  private static boolean isOf(String commit, HubResponse response) {
    return response.header(COMMIT).filter(commit::equals).isPresent();
  }

  private static HubException movedOn() {
    return new HubException(
        HubException.Kind.PERMANENT,
        "the hub no longer serves this commit; remove the model from the cache, and fetch it again");
  }

  /** A 404 that follows a redirect to the file's content means that the storage has lost it. */
  private static boolean mayBeAbsentFile(HubResponse response) {
    return response.status() == 404
        && response.header("X-Linked-Etag").isEmpty()
        && response.header("X-Error-Code").orElse("EntryNotFound").equals("EntryNotFound");
  }

  private <T> T retrying(Request<T> request) throws IOException {
    Retries retries = new Retries(settings.backoff);
    while (true) {
      try {
        return request.send();
      } catch (HubException e) {
        if (quick) {
          throw e;
        }
        retries.pauseOrThrow(e);
      }
    }
  }

  private static @Nullable Object json(HubResponse response) throws IOException {
    return FileTree.parseJson(response.readAll(FileTree.MAX_JSON_BYTES));
  }

  private URI api(String request) {
    return URI.create(settings.endpoint() + "/api/models/" + model + request);
  }

  private URI address(String revision, String file) {
    String path = encode(revision) + "/" + encode(file).replace("%2F", "/");
    return URI.create(settings.endpoint() + "/" + model + "/resolve/" + path);
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, StandardCharsets.UTF_8).replace("+", "%20");
  }

  @Override
  public void close() {
    connection.close();
  }
}
