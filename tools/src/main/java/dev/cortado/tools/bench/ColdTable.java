package dev.cortado.tools.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cortado.CortadoException;
import java.io.IOException;
import java.io.PrintWriter;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** {@code bench --cold}: starts a process for each {@link ColdRun}, and prints a row for it. */
final class ColdTable {
  private static final String COLUMNS = "  ready ms  first ms     steps  steady ms";

  private final PrintWriter out;
  private final BenchConfig config;
  private final int seconds;
  private final boolean library;
  private boolean hasHeader;

  /** With {@code library}, a JVM gets only the Vector API, and otherwise this one's flags. */
  ColdTable(PrintWriter out, BenchConfig config, int seconds, boolean library) {
    this.out = out;
    this.config = config;
    this.seconds = seconds;
    this.library = library;
  }

  void add(
      Workload workload, int runs, @Nullable String python, String script, List<String> options)
      throws IOException, InterruptedException {
    for (int run = 0; run < runs; run++) {
      ColdRun peer = python == null ? null : inPeer(workload, python, script, options);
      ColdRun ours = inNewJvm(workload);
      if (!hasHeader) {
        hasHeader = true;
        out.printf("%-20s%s%n", "workload", COLUMNS + (peer == null ? "" : "  | peer" + COLUMNS));
      }
      out.printf("%-20s", workload.name());
      print(ours);
      if (peer != null) {
        out.print("  |     ");
        print(peer);
      }
      out.println();
      out.flush();
    }
  }

  void finish() {
    out.printf(
        "%sEach row is a new process, for %d s from its start. Steady is the median of the last third of its steps.%n",
        config.smoke() ? "SMOKE RUN at small sizes: these times are no measurement. " : "",
        seconds);
  }

  private void print(ColdRun run) {
    out.printf(
        Locale.ROOT,
        " %9.0f %9.0f %9d %10.3f",
        run.readyMillis(),
        run.firstMillis(),
        run.steps(),
        run.steadyMillis());
  }

  private List<String> startAndEnd() {
    long now = System.currentTimeMillis();
    return List.of(Long.toString(now), Long.toString(now + 1000L * seconds));
  }

  private ColdRun inPeer(Workload workload, String python, String script, List<String> options)
      throws IOException, InterruptedException {
    List<String> all = new ArrayList<>(options);
    all.add("--cold");
    all.addAll(startAndEnd());
    String line = Peer.lines(python, script, List.of(workload.name()), all).getFirst();
    return ColdRun.parse("the peer " + python, line);
  }

  private ColdRun inNewJvm(Workload workload) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(
        library
            ? List.of("--add-modules=jdk.incubator.vector")
            : ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), ColdRun.class.getName()));
    command.addAll(List.of(workload.name(), Boolean.toString(config.smoke())));
    command.addAll(startAndEnd());
    Path output = Files.createTempFile("cortado-cold-", ".txt");
    try {
      ProcessBuilder process =
          new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(output.toFile());
      int status = Peer.await(process.start());
      List<String> lines = new String(Files.readAllBytes(output), UTF_8).lines().toList();
      // Past the frames of a stack trace, the last line names its cause.
      String last =
          lines.reversed().stream().filter(line -> !line.startsWith("\t")).findFirst().orElse("");
      if (status != 0) {
        throw new CortadoException(
            "a new JVM failed on %s with status %d: %s".formatted(workload.name(), status, last));
      }
      return ColdRun.parse("a new JVM", last);
    } finally {
      Files.delete(output);
    }
  }
}
