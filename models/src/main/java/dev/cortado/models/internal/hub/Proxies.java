package dev.cortado.models.internal.hub;

import dev.cortado.CortadoException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.SocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Chooses a proxy by the variables that curl and Python read, or else as the JVM is set up to. */
final class Proxies extends ProxySelector {
  private final HubSettings settings;

  Proxies(HubSettings settings) {
    this.settings = settings;
  }

  /** Returns the proxy that the environment gives for an address. */
  Optional<URI> proxyFor(URI address) {
    if (isExempt(address)) {
      return Optional.empty();
    }
    String name = address.getScheme().toLowerCase(Locale.ROOT) + "_proxy";
    return variable(name)
        .map(value -> parse(name, value))
        .or(() -> variable("all_proxy").map(value -> parse("all_proxy", value)));
  }

  /** Returns the header Proxy-Authorization for an address, if its proxy has a user. */
  Optional<String> authorization(URI address) {
    return proxyFor(address)
        .map(URI::getUserInfo)
        .map(user -> user.contains(":") ? user : user + ":")
        .map(user -> Base64.getEncoder().encodeToString(user.getBytes(StandardCharsets.UTF_8)))
        .map(encoded -> "Basic " + encoded);
  }

  @Override
  public List<Proxy> select(URI address) {
    Optional<URI> proxy = proxyFor(address);
    if (proxy.isPresent()) {
      URI uri = proxy.get();
      return List.of(
          new Proxy(
              Proxy.Type.HTTP,
              InetSocketAddress.createUnresolved(uri.getHost(), HubConnection.port(uri))));
    }
    ProxySelector jvm = ProxySelector.getDefault();
    return jvm == null || isExempt(address) ? List.of(Proxy.NO_PROXY) : jvm.select(address);
  }

  @Override
  public void connectFailed(URI address, SocketAddress proxy, IOException failure) {
    // There is no second proxy to prefer next time, and the request reports the failure.
  }

  private boolean isExempt(URI address) {
    String host = address.getHost().toLowerCase(Locale.ROOT);
    List<String> spellings =
        List.of(host, host.replaceAll("[\\[\\]]", ""), host + ":" + HubConnection.port(address));
    for (String entry : variable("no_proxy").orElse("").split("[,\\s]+", -1)) {
      String domain = entry.toLowerCase(Locale.ROOT).replaceFirst("^\\*?\\.", "");
      if (entry.equals("*")
          || (!domain.isEmpty()
              && spellings.stream().anyMatch(s -> s.equals(domain) || s.endsWith("." + domain)))) {
        return true;
      }
    }
    return false;
  }

  private Optional<String> variable(String name) {
    return settings.variable(name).or(() -> settings.variable(name.toUpperCase(Locale.ROOT)));
  }

  /** The error does not repeat the value, which may hold a password. */
  private static URI parse(String name, String value) {
    try {
      URI uri = new URI(value.contains("://") ? value : "http://" + value);
      if (HubConnection.isHttp(uri) && uri.getScheme().equalsIgnoreCase("http")) {
        return uri;
      }
    } catch (URISyntaxException _) {
      // Refused below.
    }
    throw new CortadoException(
        name.toUpperCase(Locale.ROOT) + " is not a supported proxy; expected http://HOST:PORT");
  }
}
