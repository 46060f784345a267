package dev.cortado.tools.bench;

import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One run of a workload, and the peer's just before it.
 *
 * @param arrayBytes the most that its arrays and its kernels' workspace took at once
 */
record Result(Stopwatch.Reading ours, long arrayBytes, Peer.@Nullable Timing peer) {
  /** Returns the peer's time divided by ours. With no peer, it still ranks runs by speed. */
  double ratio() {
    return (peer == null ? 1 : peer.millis()) / ours.millis();
  }

  /** Returns runs from the worst to the best. */
  static List<Result> ranked(List<Result> runs) {
    return runs.stream().sorted(Comparator.comparingDouble(Result::ratio)).toList();
  }

  /** Returns the middle run, or the worse of two. */
  static Result median(List<Result> runs) {
    return ranked(runs).get((runs.size() - 1) / 2);
  }
}
