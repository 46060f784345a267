package dev.cortado.gpu.internal;

import dev.cortado.gpu.StandIn;
import dev.cortado.internal.array.Backends;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** How many CUDA graphs some work launched, and how many kernels and products beside them. */
record Launches(long graphs, long others) {
  static Launches of(Runnable work) {
    Launches before = soFar();
    work.run();
    Launches after = soFar();
    return new Launches(after.graphs - before.graphs, after.others - before.others);
  }

  /** Returns the names of the kernels and library functions that some work launched. */
  static Set<String> namesIn(Runnable work) {
    Map<String, Long> before = counts();
    work.run();
    Map<String, Long> after = new TreeMap<>(counts());
    after.entrySet().removeAll(before.entrySet());
    return after.keySet();
  }

  private static Map<String, Long> counts() {
    return Backends.of(Gpus.GPU).launchCounts();
  }

  static long products() {
    return StandIn.calls("cublasGemmEx") + StandIn.calls("cublasGemmStridedBatchedEx");
  }

  private static Launches soFar() {
    return new Launches(StandIn.graphLaunches(), StandIn.launches() + products());
  }
}
