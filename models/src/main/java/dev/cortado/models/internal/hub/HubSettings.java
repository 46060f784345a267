package dev.cortado.models.internal.hub;

import dev.cortado.CortadoException;
import dev.cortado.io.internal.file.FileErrors;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How to reach a hub and where to cache it. A program's own choices take the place of the
 * environment's, which are read only when they are needed: a bad token file does not stop a cached
 * model from loading. The fields are set before the first use, and not after.
 */
public final class HubSettings {
  private static final String DEFAULT_ENDPOINT = "https://huggingface.co";
  private static final Set<String> TRUE = Set.of("1", "ON", "YES", "TRUE");
  private static final Pattern TOKEN = Pattern.compile("[!-~]*");
  private static final int MAX_TOKEN_BYTES = 16_384;
  private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(30);
  private static final double MAX_TIMEOUT_SECONDS = 3600;

  private final Map<String, String> environment;

  public @Nullable Path cache;
  public @Nullable URI endpoint;
  public @Nullable String token;
  public @Nullable Boolean offline;
  public @Nullable ProgressListener progress;
  public Duration checkInterval = Duration.ofMinutes(10);

  /** How long to wait for the hub when the cache can answer too. */
  Duration quickTimeout = Duration.ofSeconds(2);

  /** The pause before the first retry, which then doubles. */
  Duration backoff = Duration.ofMillis(500);

  public HubSettings(Map<String, String> environment) {
    this.environment = environment;
  }

  public HubSettings copy() {
    HubSettings copy = new HubSettings(environment);
    copy.cache = cache;
    copy.endpoint = endpoint;
    copy.token = token;
    copy.offline = offline;
    copy.progress = progress;
    copy.checkInterval = checkInterval;
    copy.quickTimeout = quickTimeout;
    copy.backoff = backoff;
    return copy;
  }

  Path cache() {
    return cache != null
        ? cache
        : path("HF_HUB_CACHE")
            .or(() -> path("HUGGINGFACE_HUB_CACHE"))
            .orElseGet(() -> home().resolve("hub"));
  }

  URI endpoint() {
    return endpoint != null ? endpoint : ambientEndpoint();
  }

  /** Returns the token, or an empty string. The user's own goes only to the user's own hub. */
  String token() {
    if (token != null) {
      return token;
    }
    if (flag("HF_HUB_DISABLE_IMPLICIT_TOKEN")
        || !HubConnection.sameOrigin(endpoint(), ambientEndpoint())) {
      return "";
    }
    return variable("HF_TOKEN")
        .or(() -> variable("HUGGING_FACE_HUB_TOKEN"))
        .map(value -> parseToken("HF_TOKEN", value))
        .orElseGet(this::savedToken);
  }

  boolean offline() {
    return offline != null ? offline : flag("HF_HUB_OFFLINE") || flag("TRANSFORMERS_OFFLINE");
  }

  /** Returns how to leave offline mode. */
  String offlineRemedy() {
    if (offline != null) {
      return "load it once without offline(true)";
    }
    return "load it once without "
        + (flag("HF_HUB_OFFLINE") ? "HF_HUB_OFFLINE" : "TRANSFORMERS_OFFLINE");
  }

  /** Returns the listener for one download. */
  ProgressListener progress() {
    if (progress != null) {
      return progress;
    }
    return flag("HF_HUB_DISABLE_PROGRESS_BARS")
        ? (_, _, _, _) -> {}
        : ConsoleProgress.onStandardError();
  }

  Duration metadataTimeout() {
    return timeout("HF_HUB_ETAG_TIMEOUT");
  }

  Duration downloadTimeout() {
    return timeout("HF_HUB_DOWNLOAD_TIMEOUT");
  }

  Optional<String> variable(String name) {
    return Optional.ofNullable(environment.get(name)).map(String::strip).filter(v -> !v.isEmpty());
  }

  /** Parses a hub's address. The error does not repeat it, since it may hold a password. */
  public static URI parseEndpoint(String source, String address) {
    try {
      URI uri = new URI(address.strip().replaceAll("/+$", ""));
      if (HubConnection.isHttp(uri)
          && uri.getRawUserInfo() == null
          && uri.getRawQuery() == null
          && uri.getRawFragment() == null) {
        return uri;
      }
    } catch (URISyntaxException _) {
      // Refused below.
    }
    throw new CortadoException(
        "%s is not a hub's address; expected one like %s, with no user or query"
            .formatted(source, DEFAULT_ENDPOINT));
  }

  /** Checks a token here, because the JDK's error for a bad header would repeat it. */
  public static String parseToken(String source, String text) {
    String token = text.replace("\uFEFF", "").strip();
    if (token.length() > MAX_TOKEN_BYTES || !TOKEN.matcher(token).matches()) {
      throw new CortadoException(
          FileErrors.printable(source)
              + " is not a token; expected one word of ASCII characters, such as hf_...");
    }
    return token;
  }

  private URI ambientEndpoint() {
    return parseEndpoint("HF_ENDPOINT", variable("HF_ENDPOINT").orElse(DEFAULT_ENDPOINT));
  }

  private String savedToken() {
    Path file = path("HF_TOKEN_PATH").orElseGet(() -> home().resolve("token"));
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MAX_TOKEN_BYTES + 1);
      return parseToken("the content of " + file, new String(bytes, StandardCharsets.UTF_8));
    } catch (IOException _) {
      // A shared HF_HOME may hold another user's token, which public models do not need.
      return "";
    }
  }

  private Path home() {
    return path("HF_HOME")
        .orElseGet(
            () ->
                path("XDG_CACHE_HOME")
                    .orElseGet(() -> Path.of(userHome(), ".cache"))
                    .resolve("huggingface"));
  }

  /** Python prefers these variables, while user.home comes from the system's list of users. */
  private String userHome() {
    return variable("USERPROFILE")
        .filter(_ -> System.getProperty("os.name").startsWith("Windows"))
        .or(() -> variable("HOME"))
        .orElseGet(() -> System.getProperty("user.home"));
  }

  private Optional<Path> path(String name) {
    try {
      return variable(name)
          .map(v -> v.equals("~") || v.startsWith("~/") ? userHome() + v.substring(1) : v)
          .map(Path::of);
    } catch (InvalidPathException e) {
      throw new CortadoException(name + " is not a path: " + e.getReason(), e);
    }
  }

  private boolean flag(String name) {
    return TRUE.contains(variable(name).orElse("").toUpperCase(Locale.ROOT));
  }

  private Duration timeout(String name) {
    Optional<String> value = variable(name);
    if (value.isEmpty()) {
      return DEFAULT_TIMEOUT;
    }
    try {
      double seconds = Double.parseDouble(value.get());
      if (seconds >= 0.001) {
        return Duration.ofMillis(Math.round(1000 * Math.min(seconds, MAX_TIMEOUT_SECONDS)));
      }
    } catch (NumberFormatException _) {
      // Refused below.
    }
    throw new CortadoException(
        FileErrors.printable(
            "%s is %s; expected a positive number of seconds"
                .formatted(name, FileErrors.quote(value.get()))));
  }
}
