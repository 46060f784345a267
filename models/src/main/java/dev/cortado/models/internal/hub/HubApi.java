package dev.cortado.models.internal.hub;

import dev.cortado.CortadoException;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The requests about one model. Mirrors serve different parts of the hub's interface, so only the
 * addresses of files, {@code /MODEL/resolve/REVISION/FILE}, are required.
 */
final class HubApi implements AutoCloseable {
  private static final Pattern NEXT_PAGE = Pattern.compile("<([^<>]*)>\\s*;\\s*rel=\"?next");
  private static final int MAX_PAGES = 10;

  private final HubSettings settings;
  private final String model;
  private final boolean quick;
  private final Duration timeout;
  private final Duration downloadTimeout;
  private final HubConnection connection;

  private interface Request<T> {
    T send() throws IOException;
  }

  /**
   * Starts a client.
   *
   * @param quick whether the cache can answer too, so that each request gets one short attempt
   */
  HubApi(HubSettings settings, String model, boolean quick) throws IOException {
    this.settings = settings;
    this.model = model;
    this.quick = quick;
    try {
      timeout = quick ? settings.quickTimeout : settings.metadataTimeout();
      downloadTimeout = settings.downloadTimeout();
      connection = new HubConnection(settings);
    } catch (CortadoException e) {
      throw HubException.ofSetting(e);
    }
  }

  /** Returns the commit that a revision stands for. */
  String commit(String revision) throws IOException {
    return retrying(
        () -> {
          // The hub names the commit even if the file is absent, and says here if a model is gated.
          try (HubResponse response =
              connection.head(
                  address(revision, "config.json"),
                  timeout,
                  headers -> headers.firstValue("X-Repo-Commit").isPresent())) {
            Optional<String> commit = response.header("X-Repo-Commit");
            if (response.status() >= 400 && !mayBeAbsentFile(response)) {
              throw connection.failure(response);
            }
            return checkCommit(commit.isPresent() ? commit.get() : commitFromApi(revision));
          }
        });
  }

  private @Nullable Object commitFromApi(String revision) throws IOException {
    try (HubResponse response = connection.get(api("revision/" + encode(revision)), 0, timeout)) {
      if (response.status() != 200) {
        throw connection.failure(response);
      }
      return json(response) instanceof Map<?, ?> info ? info.get("sha") : null;
    }
  }

  private static String checkCommit(@Nullable Object commit) throws HubException {
    if (commit instanceof String hash && Names.isSha1(hash)) {
      return hash;
    }
    throw HubException.malformed("the hub's answer names no valid commit");
  }

  /** Returns a commit's files, or nothing if the hub does not list them or they are too many. */
  Optional<FileTree> tree(String commit) throws IOException {
    try {
      return retrying(() -> listPages(commit));
    } catch (HubException e) {
      if (e.kind != HubException.Kind.PERMANENT) {
        throw e;
      }
      return Optional.empty();
    }
  }

  private Optional<FileTree> listPages(String commit) throws IOException {
    FileTree tree = new FileTree();
    URI address = api("tree/" + commit + "?recursive=true&expand=false");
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
    if (response.status() == 404) {
      if (response.header("X-Error-Code").isEmpty()) {
        // A mirror says the same of a model that it lacks, which must not pass for an absent file.
        var _ = commit(commit);
      }
      return Optional.empty();
    }
    Optional<String> hash = response.header("X-Linked-Etag").or(() -> response.header("ETag"));
    Optional<Long> size =
        response
            .header("X-Linked-Size")
            .or(() -> response.header("Content-Length"))
            .filter(digits -> digits.matches("\\d{1,18}"))
            .map(Long::valueOf);
    return Optional.of(
        Blob.of(hash.map(tag -> tag.replaceAll("^W/|\"", "")).orElse(null), size.orElse(null))
            .orElseThrow(
                () -> HubException.malformed("the hub gives no valid hash and size to check")));
  }

  private HubResponse headOfFile(String commit, String file) throws IOException {
    try (HubResponse response =
        connection.head(
            address(commit, file),
            timeout,
            headers ->
                headers.firstValue("X-Linked-Etag").isPresent()
                    && headers.firstValue("X-Linked-Size").isPresent())) {
      if (response.status() >= 400 && !mayBeAbsentFile(response)) {
        throw connection.failure(response);
      }
      return response;
    }
  }

  /** Starts to read a file. The status is 200, or with an offset also 206 or 416. */
  HubResponse open(String commit, String file, long offset) throws IOException {
    HubResponse response = connection.get(address(commit, file), offset, downloadTimeout);
    int status = response.status();
    if (status == 200 || (offset > 0 && (status == 206 || status == 416))) {
      return response;
    }
    response.close();
    throw connection.failure(response);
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
    return URI.create(settings.endpoint() + "/api/models/" + model + "/" + request);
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
