package dev.cortado.tools.bench;

import dev.cortado.Cpu;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;

/** Prints a row as each workload finishes, and the footnotes at the end. */
final class ResultTable {
  private static final String SMOKE = "SMOKE RUN at small sizes: these times are no measurement.";

  private final PrintWriter out;
  private final BenchConfig config;
  private final String nameFormat;
  private final List<String> notes = new ArrayList<>();
  private final DoubleSummaryStatistics logRatios = new DoubleSummaryStatistics();
  private int runs;

  ResultTable(PrintWriter out, BenchConfig config, List<Workload> workloads) {
    this.out = out;
    this.config = config;
    int width = workloads.stream().mapToInt(w -> w.name().length()).reduce(16, Math::max);
    nameFormat = "%-" + width + "s";
  }

  void add(Workload workload, List<RunResult> results) {
    RunResult median = RunResult.median(results);
    Peer.Timing peer = median.peer();
    // Print the header lazily, so that an immediate failure prints only its error.
    if (runs == 0) {
      if (config.smoke()) {
        out.println(SMOKE);
      }
      out.printf(nameFormat, "workload");
      out.print("  Cortado ms  array MiB   heap KiB");
      out.println(peer == null ? "" : "     peer ms   ratio  worst   best  peer mode");
      runs = results.size();
    }
    out.printf(nameFormat, workload.name());
    out.printf(
        Locale.ROOT,
        " %11.3f %10.1f %10.1f",
        median.ours().millis(),
        median.arrayBytes() / 1048576.0,
        median.ours().heapBytes() / 1024.0);
    if (peer != null) {
      List<RunResult> ranked = RunResult.ranked(results);
      out.printf(
          Locale.ROOT,
          " %11.3f %7.2f %6.2f %6.2f  %s",
          peer.millis(),
          median.ratio(),
          ranked.getFirst().ratio(),
          ranked.getLast().ratio(),
          peer.mode());
      logRatios.accept(Math.log(median.ratio()));
      if (config.onCpu()) {
        workload.cpuNotes().forEach(note -> notes.add(workload.name() + ": " + note));
      }
      peer.notes().forEach(note -> notes.add(workload.name() + ": " + note));
    }
    out.println();
    if (!median.launched().isEmpty()) {
      out.println("  served by " + String.join(", ", median.launched()));
    }
    out.flush();
  }

  /** Prints the minimum and the geometric mean of the speedups, if there are any. */
  void summarize() {
    if (logRatios.getCount() > 0) {
      out.printf(
          Locale.ROOT,
          "Ratios: lowest %.2f, geometric mean %.2f.%n",
          Math.exp(logRatios.getMin()),
          Math.exp(logRatios.getAverage()));
    }
  }

  void finish() {
    notes.forEach(out::println);
    String method = runs == 1 ? "Medians after warm-up." : "Medians of " + runs + " runs.";
    out.printf(
        "%s Cortado: %s, Java %s.%n",
        config.smoke() ? SMOKE : method, hardware(), System.getProperty("java.version"));
  }

  private String hardware() {
    if (!config.onCpu()) {
      return config.device() + (BenchConfig.allowsTf32() ? ", TF32" : ", no TF32");
    }
    String vectors = Cpu.vectorBits() == 0 ? "no Vector API" : Cpu.vectorBits() + "-bit vectors";
    return Cpu.threads() + " threads, " + vectors;
  }
}
