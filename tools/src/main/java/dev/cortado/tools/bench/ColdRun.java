package dev.cortado.tools.bench;

import dev.cortado.CortadoException;
import dev.cortado.Device;
import dev.cortado.Scope;
import dev.cortado.ops.Rng;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleSupplier;

/**
 * What a new process did in its first seconds, and the program that finds it out.
 *
 * @param readyMillis from the start of the process until the model and its inputs exist
 * @param steps how many were begun in the time given, at least one
 * @param steadyMillis the median of the last third of those
 */
record ColdRun(double readyMillis, double firstMillis, int steps, double steadyMillis) {
  /** Reads the line that {@link #main} and {@code peer.py} print. */
  static ColdRun parse(String program, String line) {
    try {
      String[] words = line.split(" ", -1);
      return new ColdRun(
          Double.parseDouble(words[0]),
          Double.parseDouble(words[1]),
          Integer.parseInt(words[2]),
          Double.parseDouble(words[3]));
    } catch (NumberFormatException | ArrayIndexOutOfBoundsException e) {
      throw new CortadoException(program + " printed '" + line + "'; expected a timing", e);
    }
  }

  /** Takes a workload's name, whether to shrink it, and the start and the end in ms since 1970. */
  public static void main(String[] args) {
    Workload workload =
        BenchCommand.namedWorkloads()
            .filter(each -> each.name().equals(args[0]))
            .findFirst()
            .orElseThrow();
    BenchConfig config = new BenchConfig(Device.cpu(), Boolean.parseBoolean(args[1]));
    long end = Long.parseLong(args[3]);
    Rng.seed(1);
    try (Scope _ = Scope.open()) {
      DoubleSupplier step = workload.setUp().apply(config);
      long ready = System.currentTimeMillis() - Long.parseLong(args[2]);
      List<Double> millis = new ArrayList<>();
      do {
        long start = System.nanoTime();
        BenchCommand.runOnce(workload, step);
        millis.add((System.nanoTime() - start) / 1e6);
      } while (System.currentTimeMillis() < end);
      List<Double> last = millis.stream().skip(millis.size() * 2L / 3).sorted().toList();
      IO.println(
          ready + " " + millis.getFirst() + " " + millis.size() + " " + last.get(last.size() / 2));
    }
  }
}
