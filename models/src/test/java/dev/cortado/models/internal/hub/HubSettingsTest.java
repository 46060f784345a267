package dev.cortado.models.internal.hub;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Reads settings only: nothing here opens a connection. */
class HubSettingsTest {
  private final Map<String, String> environment = new HashMap<>();
  private final HubSettings settings = new HubSettings(environment);

  @Test
  void findsTheCacheWherePythonDoes() {
    environment.put("HOME", "/h");
    environment.put("HF_HOME", "");
    assertThat(settings.cache()).isEqualTo(Path.of("/h/.cache/huggingface/hub"));
    environment.put("XDG_CACHE_HOME", "/x");
    assertThat(settings.cache()).isEqualTo(Path.of("/x/huggingface/hub"));
    environment.put("HF_HOME", "~/hf");
    assertThat(settings.cache()).isEqualTo(Path.of("/h/hf/hub"));
    environment.put("HF_HUB_CACHE", "/c");
    assertThat(settings.cache()).isEqualTo(Path.of("/c"));
  }

  @Test
  void keepsTheUsersTokenFromAProgramsOwnHub() {
    environment.put("HF_TOKEN", "hf_user");
    assertThat(settings.token()).isEqualTo("hf_user");
    settings.endpoint = URI.create("https://mirror.invalid");
    assertThat(settings.token()).isEmpty();
    environment.put("HF_ENDPOINT", "https://MIRROR.invalid:443/");
    assertThat(settings.token()).isEqualTo("hf_user");
    settings.token = "";
    assertThat(settings.token()).isEmpty();
  }

  @Test
  void readsFlagsAndTimeouts() {
    environment.put("HF_HUB_OFFLINE", "0");
    assertThat(settings.offline()).isFalse();
    environment.put("HF_HUB_OFFLINE", "true");
    assertThat(settings.offline()).isTrue();
    environment.put("HF_HUB_ETAG_TIMEOUT", "1500000000");
    assertThat(settings.metadataTimeout()).isEqualTo(Duration.ofHours(1));
    environment.put("HF_HUB_ETAG_TIMEOUT", "soon");
    HubFixture.assertFails(settings::metadataTimeout, "HF_HUB_ETAG_TIMEOUT is 'soon'");
    environment.put("HF_ENDPOINT", "https://me:secret@mirror.invalid");
    HubFixture.assertFails(settings::endpoint, "HF_ENDPOINT is not");
  }

  @Test
  void exemptsWholeDomainsFromTheProxy() {
    environment.put("HTTPS_PROXY", "proxy.invalid:3128");
    environment.put("NO_PROXY", ".inner.invalid, port.invalid:8443,");
    Proxies proxies = new Proxies(settings);
    for (String host : List.of("inner.invalid", "a.INNER.invalid", "port.invalid:8443")) {
      assertThat(proxies.proxyFor(URI.create("https://" + host))).isEmpty();
    }
    for (String host : List.of("winner.invalid", "port.invalid")) {
      assertThat(proxies.proxyFor(URI.create("https://" + host)))
          .contains(URI.create("http://proxy.invalid:3128"));
    }
  }
}
