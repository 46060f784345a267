package dev.cortado.models.internal.hub;

import dev.cortado.CortadoException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.UnknownHostException;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpHeaders;
import java.nio.channels.UnresolvedAddressException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** A failure of the hub or the network, as opposed to the disk. The message says what to do. */
final class HubException extends IOException {
  private static final long serialVersionUID = 1L;

  /** What a second attempt can be expected to do. */
  enum Kind {
    /** There was no connection, which is worth retrying only if there was one before. */
    UNREACHABLE,
    /** The server is busy, or a connection broke. */
    TRANSIENT,
    /** The same request would fail in the same way. */
    PERMANENT
  }

  private static final String PROXY_LOGIN =
      "the proxy wants a login; put USER:PASSWORD@ in HTTPS_PROXY, and run Java with"
          + " -Djdk.http.auth.tunneling.disabledSchemes=";

  final Kind kind;
  final Duration retryAfter;

  HubException(Kind kind, String message) {
    this(kind, message, Duration.ZERO);
  }

  private HubException(Kind kind, String message, Duration retryAfter) {
    super(message);
    this.kind = kind;
    this.retryAfter = retryAfter;
  }

  /** Returns the failure for an answer that is not what a hub gives. */
  static HubException malformed(String problem) {
    return new HubException(
        Kind.PERMANENT, problem + "; check HF_ENDPOINT, and any proxy or login page in between");
  }

  /** Makes a bad setting a failure of the hub, which a cached model does not need. */
  static HubException ofSetting(CortadoException problem) {
    return new HubException(Kind.PERMANENT, String.valueOf(problem.getMessage()));
  }

  /**
   * Words an HTTP error. It repeats nothing from the server, which may echo the token, and of the
   * address only the host, since the rest may be signed.
   */
  static HubException ofStatus(URI address, int status, HttpHeaders headers, boolean hasToken) {
    String host = host(address);
    if (status == 429 || status == 408 || status >= 500) {
      String remedy = status == 429 && !hasToken ? ", or set HF_TOKEN for a higher limit" : "";
      return new HubException(
          Kind.TRANSIENT,
          "%s is busy or down (HTTP %d); try again later%s".formatted(host, status, remedy),
          retryAfter(headers));
    }
    String login =
        hasToken
            ? "check that the token is valid and may read it"
            : "set HF_TOKEN or run 'hf auth login'";
    String message =
        switch (headers.firstValue("X-Error-Code").orElse("")) {
          case "GatedRepo" ->
              "the model is gated; accept its terms on its page at %s, and %s"
                  .formatted(host, login);
          case "RevisionNotFound" ->
              "the model has no such branch, tag or commit; see its page at " + host;
          case "EntryNotFound" -> host + " does not have this file; try another revision";
          default ->
              switch (status) {
                // The hub does not let a stranger tell a private model from a missing one.
                case 401, 404 ->
                    ("%s has no such model or revision, or it is private (HTTP %d); check the"
                            + " name, or %s")
                        .formatted(host, status, login);
                case 403 ->
                    "%s denies access (HTTP 403); check the name, or %s".formatted(host, login);
                case 407 -> PROXY_LOGIN;
                default -> "%s answered HTTP %d; check HF_ENDPOINT".formatted(host, status);
              };
        };
    return new HubException(Kind.PERMANENT, message);
  }

  /** Words a failure to get an answer. */
  static HubException ofConnection(URI address, Throwable failure) {
    String host = host(address);
    HubException result;
    if (causedBy(failure, CertificateException.class)) {
      result =
          new HubException(
              Kind.PERMANENT,
              ("Java does not trust the certificate of %s; if a proxy or a mirror signs it, add"
                      + " its authority with 'keytool -importcert -cacerts', or set"
                      + " -Djavax.net.ssl.trustStore")
                  .formatted(host));
    } else if (causedBy(failure, ConnectException.class)
        || causedBy(failure, UnresolvedAddressException.class)
        || causedBy(failure, UnknownHostException.class)
        || causedBy(failure, HttpConnectTimeoutException.class)) {
      result =
          new HubException(
              Kind.UNREACHABLE,
              "no connection to %s; check the network, HF_ENDPOINT and HTTPS_PROXY"
                  .formatted(host));
    } else if (String.valueOf(failure.getMessage()).startsWith("Tunnel failed")) {
      result =
          new HubException(
              Kind.UNREACHABLE,
              "the proxy does not connect to %s; check HTTPS_PROXY and NO_PROXY".formatted(host));
    } else if (failure instanceof TimeoutException) {
      result =
          new HubException(
              Kind.TRANSIENT,
              ("%s stopped answering; try again, or raise HF_HUB_ETAG_TIMEOUT and"
                      + " HF_HUB_DOWNLOAD_TIMEOUT")
                  .formatted(host));
    } else {
      result =
          new HubException(
              Kind.TRANSIENT,
              "the connection to %s broke; try again, or check HF_ENDPOINT and HTTPS_PROXY"
                  .formatted(host));
    }
    result.initCause(failure);
    return result;
  }

  private static String host(URI address) {
    return address.getHost() + (address.getPort() < 0 ? "" : ":" + address.getPort());
  }

  private static boolean causedBy(@Nullable Throwable failure, Class<?> type) {
    return failure != null && (type.isInstance(failure) || causedBy(failure.getCause(), type));
  }

  private static Duration retryAfter(HttpHeaders headers) {
    return headers
        .firstValue("Retry-After")
        .filter(value -> value.matches("\\d{1,9}"))
        .map(value -> Duration.ofSeconds(Long.parseLong(value)))
        .orElse(Duration.ZERO);
  }
}
