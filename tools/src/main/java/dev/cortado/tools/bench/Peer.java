package dev.cortado.tools.bench;

import com.fasterxml.jackson.jr.ob.JSON;
import dev.cortado.CortadoException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Runs one of the scripts that time the workloads in PyTorch and ONNX Runtime. */
final class Peer {
  /** The best median time, the execution mode that gave it, and any caveats. */
  record Timing(double millis, String mode, List<String> notes) {}

  static final String WORKLOADS = "peer.py";
  static final String SWEEP = "sweep.py";
  static final String LARGE = "large.py";
  static final String MODELS = "models.py";
  private static final List<String> SCRIPTS =
      List.of(WORKLOADS, SWEEP, LARGE, MODELS, "networks.py", "sessions.py", "transcription.py");

  private Peer() {}

  /** Returns a timing for each name. */
  static List<Timing> measure(
      String python, String script, List<String> names, List<String> options)
      throws IOException, InterruptedException {
    return lines(python, script, names, options).stream().map(line -> parse(python, line)).toList();
  }

  /** Returns the line that a script prints for each name. */
  static List<String> lines(String python, String script, List<String> names, List<String> options)
      throws IOException, InterruptedException {
    // Python puts the script's folder first on its import path, so use a private folder.
    Path folder = Files.createTempDirectory("cortado-peer-");
    Path output = folder.resolve("output.txt");
    Path errors = folder.resolve("errors.txt");
    try {
      for (String name : SCRIPTS) {
        try (InputStream source = Objects.requireNonNull(Peer.class.getResourceAsStream(name))) {
          Files.copy(source, folder.resolve(name));
        }
      }
      List<String> command = new ArrayList<>(List.of(python, folder.resolve(script).toString()));
      command.addAll(names);
      command.addAll(options);
      ProcessBuilder process =
          new ProcessBuilder(command)
              .redirectOutput(output.toFile())
              .redirectError(errors.toFile());
      if (!script.equals(WORKLOADS)) {
        // Importing peer.py would create __pycache__, and the folder could not be deleted.
        process.environment().put("PYTHONDONTWRITEBYTECODE", "1");
      }
      int status = run(process);
      if (status != 0) {
        throw new CortadoException(
            "the peer %s failed on %s with status %d: %s"
                .formatted(python, names.getFirst(), status, lastLines(errors, 1).getFirst()));
      }
      return lastLines(output, names.size());
    } finally {
      for (String name : SCRIPTS) {
        Files.deleteIfExists(folder.resolve(name));
      }
      for (Path path : List.of(output, errors, folder)) {
        Files.deleteIfExists(path);
      }
    }
  }

  private static int run(ProcessBuilder command) throws InterruptedException {
    try {
      return await(command.start());
    } catch (IOException e) {
      throw new CortadoException(
          "cannot run the peer %s; expected a Python program that has PyTorch"
              .formatted(command.command().getFirst()),
          e);
    }
  }

  /** Returns a process's exit status. It does not outlive this JVM. */
  static int await(Process process) throws InterruptedException {
    Thread shutdownHook = new Thread(process::destroy);
    Runtime.getRuntime().addShutdownHook(shutdownHook);
    try {
      return process.waitFor();
    } finally {
      process.destroy();
      try {
        Runtime.getRuntime().removeShutdownHook(shutdownHook);
      } catch (IllegalStateException _) {
        // The JVM is shutting down, and the hook has already killed the process.
      }
    }
  }

  /** Returns a file's last lines, padded at the front with empty ones if it has too few. */
  private static List<String> lastLines(Path file, int count) throws IOException {
    String text = new String(Files.readAllBytes(file), StandardCharsets.UTF_8).strip();
    List<String> lines = ("\n".repeat(count) + text + "\n").lines().toList();
    return lines.subList(lines.size() - count, lines.size());
  }

  private static Timing parse(String python, String line) {
    String message = "the peer " + python + " printed '" + line + "'; expected a timing";
    Map<String, Object> report;
    try {
      report = JSON.std.mapFrom(line);
    } catch (IOException e) {
      throw new CortadoException(message, e);
    }
    if (report != null
        && report.get("millis") instanceof Number millis
        && report.get("mode") instanceof String mode
        && report.get("notes") instanceof List<?> notes) {
      return new Timing(millis.doubleValue(), mode, notes.stream().map(String::valueOf).toList());
    }
    throw new CortadoException(message);
  }
}
