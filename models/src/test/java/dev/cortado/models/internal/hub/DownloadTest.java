package dev.cortado.models.internal.hub;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpHandler;
import dev.cortado.testing.ChildJvm;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class DownloadTest extends HubFixture {
  private static final String PARTIAL = ".cortado.incomplete";

  @Test
  void resumesAfterMoreCutsThanItHasAttempts() {
    // Each cut waits for its bytes to arrive, since a client drops what it has not yet passed on.
    Semaphore received = new Semaphore(0);
    AtomicLong seen = new AtomicLong();
    settings.progress = (_, _, bytes, _) -> received.release((int) (bytes - seen.getAndSet(bytes)));
    List<String> ranges = new ArrayList<>(List.of(""));
    for (int i = 1; i <= Retries.MAX_ATTEMPTS + 1; i++) {
      server.storageFaults.add(
          FakeServer.cut(weights, 1000, () -> received.tryAcquire(1000, 1, TimeUnit.MINUTES)));
      ranges.add("bytes=" + 1000 * i + "-");
    }
    assertThat(get(fetch(), WEIGHTS)).hasBinaryContent(weights);
    assertThat(server.ranges()).isEqualTo(ranges);
    assertThat(weightsBlob(PARTIAL)).doesNotExist();
  }

  @Test
  void retriesABusyServerAndAStalledBody() {
    server.hubFaults.add(FakeServer.status(429, "Retry-After", "0"));
    HubModel model = fetch();
    environment.put("HF_HUB_DOWNLOAD_TIMEOUT", "0.25");
    server.storageFaults.add(FakeServer.status(503));
    server.storageFaults.add(FakeServer.cut(weights, 1000, FakeServer::stall));
    assertThat(get(model, WEIGHTS)).hasBinaryContent(weights);
    assertThat(server.storageFaults).isEmpty();
  }

  @Test
  void givesUpAndKeepsWhatItHasForTheNextRun() throws IOException {
    write(weightsBlob(PARTIAL), Arrays.copyOf(weights, 500));
    for (int i = 0; i < Retries.MAX_ATTEMPTS; i++) {
      server.storageFaults.add(FakeServer.status(502));
    }
    assertFails(() -> get(fetch(), WEIGHTS), "HTTP 502", "try again later");
    assertThat(weightsBlob("")).doesNotExist();
    assertThat(cached("snapshots/" + commit)).isEmptyDirectory();
    assertThat(get(fetch(), WEIGHTS)).hasBinaryContent(weights);
    assertThat(server.ranges()).hasSize(Retries.MAX_ATTEMPTS + 1).containsOnly("bytes=500-");
  }

  @Test
  void startsOverIfTheServerOrThePartialFileIsWrong() throws IOException {
    byte[] start = Arrays.copyOf(weights, 500);
    assertRecovers(start, FakeServer.body(weights));
    assertRecovers(start, FakeServer.status(416));
    assertRecovers(start, FakeServer.status(206, "Content-Range", "bytes 7-9/10"));
    assertRecovers(new byte[500]);
    assertRecovers(new byte[weights.length]);
    assertRecovers(Arrays.copyOf(weights, weights.length + 1));
  }

  private void assertRecovers(byte[] partial, HttpHandler... faults) throws IOException {
    write(weightsBlob(PARTIAL), partial);
    server.storageFaults.addAll(List.of(faults));
    assertThat(get(fetch(), WEIGHTS)).hasBinaryContent(weights);
    Files.delete(weightsBlob(""));
  }

  @Test
  void refusesContentThatDoesNotMatchEitherKindOfHash() {
    HubModel model = fetch();
    for (int i = 0; i < 2; i++) {
      server.storageFaults.add(FakeServer.body(new byte[weights.length]));
    }
    assertFails(() -> get(model, WEIGHTS), "does not match the hub's hash");
    for (int i = 0; i < 2; i++) {
      server.hubFaults.add(FakeServer.body(FakeServer.bytes("hallo\n")));
    }
    assertFails(() -> get(model, CONFIG), "does not match the hub's hash");
    server.storageFaults.add(FakeServer.body(FakeServer.bytes("<html>Log in</html>")));
    assertFails(() -> get(model, WEIGHTS), "100000 bytes", "login page");
    assertThat(cached("blobs")).isEmptyDirectory();
  }

  @Test
  void threadsAndProcessesDownloadAFileOnce() throws Exception {
    CountDownLatch waiting = new CountDownLatch(4);
    ThreadLocal<Boolean> counted = ThreadLocal.withInitial(() -> false);
    settings.progress =
        (_, _, _, _) -> {
          if (!counted.get()) {
            counted.set(true);
            waiting.countDown();
          }
        };
    // The other process stalls in its download, and is killed once all the threads wait for it.
    server.storageFaults.add(FakeServer.cut(weights, 1000, FakeServer::stall));
    Process other = startOtherProcess();
    try (ExecutorService threads = Executors.newCachedThreadPool()) {
      List<Future<Path>> results = new ArrayList<>();
      try {
        assertThat(other.inputReader().lines().anyMatch("1000"::equals)).isTrue();
        for (int i = 0; i < 4; i++) {
          results.add(threads.submit(() -> get(fetch(), WEIGHTS)));
        }
        assertThat(waiting.await(1, TimeUnit.MINUTES)).isTrue();
        assertThat(server.ranges()).containsExactly("");
      } finally {
        other.destroyForcibly();
      }
      for (Future<Path> result : results) {
        assertThat(result.get()).hasBinaryContent(weights);
      }
    }
    assertThat(server.ranges()).containsExactly("", "bytes=1000-");
  }

  private Process startOtherProcess() throws IOException {
    return ChildJvm.command(
            "-XX:TieredStopAtLevel=1",
            OtherProcess.class.getName(),
            server.address(),
            home.toString())
        .start();
  }

  static final class OtherProcess {
    private OtherProcess() {}

    static void main(String[] arguments) {
      HubSettings settings =
          new HubSettings(Map.of("HF_ENDPOINT", arguments[0], "HF_HOME", arguments[1]));
      settings.progress = (_, _, bytes, _) -> IO.println(bytes);
      var _ = new HubModel(settings, MODEL, "main").find(WEIGHTS, true);
    }
  }

  @Test
  void leavesSharedPartialFilesAloneWhereItCannotLock() throws IOException {
    write(home.resolve("hub/.locks"), new byte[0]);
    write(weightsBlob(".incomplete"), FakeServer.bytes("Python's"));
    write(weightsBlob(PARTIAL), FakeServer.bytes("another JVM's"));
    assertThat(get(fetch(), WEIGHTS)).hasBinaryContent(weights);
    assertThat(weightsBlob(".incomplete")).hasContent("Python's");
    assertThat(weightsBlob(PARTIAL)).hasContent("another JVM's");
  }

  @Test
  void anInterruptStopsItAndNoThreadStays() throws InterruptedException {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    HubModel model = fetch();
    server.storageFaults.add(FakeServer.cut(weights, 1000, FakeServer::stall));
    settings.progress =
        (_, _, bytes, _) -> {
          if (bytes == 1000) {
            Thread.currentThread().interrupt();
          }
        };
    assertFails(() -> get(model, WEIGHTS), "interrupted");
    assertThat(Thread.interrupted()).isTrue();
    assertThat(weightsBlob(PARTIAL)).hasSize(1000);
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      if (thread.getName().startsWith("HttpClient") && !before.contains(thread)) {
        assertThat(thread.join(Duration.ofSeconds(20))).as(thread.getName()).isTrue();
      }
    }
  }

  @Test
  void saysWhatToDoAboutTheDisk() throws IOException {
    String huge =
        "[{\"path\": \"big\", \"oid\": \"%s\", \"size\": %d}]".formatted(commit, Blob.MAX_SIZE);
    server.listing = FakeServer.body(FakeServer.bytes(huge));
    if (Files.getFileStore(home).getUsableSpace() < Blob.MAX_SIZE) {
      assertFails(() -> get(fetch(), "big"), "needs 1099.51 GB", "free some space");
    }
    settings.cache = Files.createFile(home.resolve("file"));
    assertFails(this::fetch, "cannot be written", "HF_HUB_CACHE");
  }

  @Test
  void showsProgressForLargeFilesToSuitATerminalOrALog() {
    assertThat(progress(false, 4_000_000)).isEmpty();
    assertThat(progress(false, 20_000_000).lines())
        .containsExactly(
            "Downloading a/b: 0% of 20.0 MB",
            "Downloading a/b: 75% of 20.0 MB", "Downloading a/b: 100% of 20.0 MB");
    assertThat(progress(true, 20_000_000))
        .startsWith("\rDownloading a/b: 0% of 20.0 MB\rDownloading a/b: 25% of 20.0 MB\r")
        .endsWith("100% of 20.0 MB" + System.lineSeparator());
  }

  private static String progress(boolean terminal, long size) {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    AtomicLong clock = new AtomicLong();
    ConsoleProgress progress =
        new ConsoleProgress(
            new PrintStream(text, true, UTF_8), terminal, () -> clock.addAndGet(4_000_000_000L));
    for (int quarter = 0; quarter <= 4; quarter++) {
      progress.update("a", "b", size * quarter / 4, size);
    }
    return text.toString(UTF_8);
  }
}
