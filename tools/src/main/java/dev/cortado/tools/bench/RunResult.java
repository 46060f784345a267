package dev.cortado.tools.bench;

import java.util.Comparator;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One timed run of a workload, with the peer's run that preceded it.
 *
 * @param arrayBytes the peak memory of arrays and kernel workspaces
 * @param launched the kernels and library calls that served it, if the backend names them
 */
record RunResult(
    Stopwatch.Timing ours, long arrayBytes, Set<String> launched, Peer.@Nullable Timing peer) {
  /** Returns the speedup over the peer. Without a peer it still orders runs by speed. */
  double ratio() {
    return (peer == null ? 1 : peer.millis()) / ours.millis();
  }

  /** Sorts runs from worst to best. */
  static List<RunResult> ranked(List<RunResult> runs) {
    return runs.stream().sorted(Comparator.comparingDouble(RunResult::ratio)).toList();
  }

  /** Returns the median run, or the worse of the middle two. */
  static RunResult median(List<RunResult> runs) {
    return ranked(runs).get((runs.size() - 1) / 2);
  }
}
