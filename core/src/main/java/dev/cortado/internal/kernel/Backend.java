package dev.cortado.internal.kernel;

import dev.cortado.DType;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.memory.MemoryPool;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;

/** One device: its memory, and a way to run kernels on it. Any thread may call any method. */
public interface Backend {
  /** Returns the device's memory pool. */
  MemoryPool pool();

  /** Copies from the host, whose segment may be on the heap, to a device address. */
  void upload(MemorySegment from, long to);

  /** Fills a host segment from a device address, after all kernels launched so far. */
  void download(long from, MemorySegment to);

  /**
   * Copies directly from another device, ordered like its download, or returns false if the copy
   * must go through the host.
   */
  default boolean copyFrom(Backend source, long from, long to, long bytes) {
    return false;
  }

  /** Tells whether an optional kernel is implemented. If not, operators compose it from others. */
  default boolean supports(Class<? extends Kernel> optionalKind) {
    return false;
  }

  /** Returns the most rows for which a {@link QuantizedMatmul} beats its composite. */
  default long maxQuantizedRows() {
    return Long.MAX_VALUE;
  }

  /** Tells whether a recurrent kernel of a type can use a copy of its lengths on the CPU. */
  default boolean wantsHostLengths(DType type) {
    return false;
  }

  /** Returns how many values a recurrent layer saves for each step, sample and direction. */
  default long savedPerFrame(RnnKernel.Layer layer) {
    return layer.savedPerFrame();
  }

  /** Returns how many more statistics attention with dropout saves for each query. */
  default long savedForAttentionDropout(long keys) {
    return 0;
  }

  /**
   * Returns how often each named kernel or library call has been launched, on a backend that has
   * several ways to run a kernel.
   */
  default Map<String, Long> launchCounts() {
    return Map.of();
  }

  /** Runs a kernel, whose views are pinned during the call. */
  void launch(Kernel kernel);

  /** Runs a small map without creating a {@link Kernel}, or returns false. */
  default boolean tryRunSmallMap(Program program, View[] inputs, View output) {
    return false;
  }

  /**
   * Plans a kernel for repeated runs, by one thread at a time. Between runs its views may change
   * address, but not layout.
   */
  default Runnable prepare(Kernel kernel) {
    return () -> launch(kernel);
  }

  /**
   * Combines the {@link #prepare prepared} launches of kernels that always run in this order. A
   * backend may replay a recording, such as a CUDA graph, instead of calling them.
   */
  default Runnable join(List<Kernel> kernels, List<Runnable> launches) {
    Runnable[] all = launches.toArray(new Runnable[0]);
    return () -> {
      for (Runnable launch : all) {
        launch.run();
      }
    };
  }
}
