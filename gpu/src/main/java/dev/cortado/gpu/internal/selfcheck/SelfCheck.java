package dev.cortado.gpu.internal.selfcheck;

import dev.cortado.CortadoException;
import dev.cortado.gpu.internal.driver.Downloads;
import dev.cortado.gpu.internal.driver.LaunchCounts;
import dev.cortado.gpu.internal.driver.StepRecorder;
import dev.cortado.gpu.internal.driver.Uploads;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.MemoryPool;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Compares each kind of library call with our own kernel, the first time that it is used. */
public final class SelfCheck {
  private static final Logger LOG = LoggerFactory.getLogger(SelfCheck.class);

  private final MemoryPool pool;
  private final Uploads uploads;
  private final Downloads downloads;
  private final Map<Object, Boolean> results = new ConcurrentHashMap<>();

  private final Set<Object> refused = ConcurrentHashMap.newKeySet();

  public SelfCheck(MemoryPool pool, Uploads uploads, Downloads downloads) {
    this.pool = pool;
    this.uploads = uploads;
    this.downloads = downloads;
  }

  /**
   * Returns whether a code path may be used. Only its first check runs kernels and synchronizes.
   *
   * @param path identifies the library's code path; its {@code toString} appears in the warning
   * @param smallCase builds the kernel that both implementations run
   */
  public <K extends Kernel> boolean passes(
      Object path,
      Function<SelfCheckArrays, K> smallCase,
      Consumer<K> library,
      Consumer<? super K> own) {
    Boolean passed = results.get(path);
    return passed != null
        ? passed
        : StepRecorder.outsideRecording(
            () ->
                LaunchCounts.uncounted(
                    () ->
                        check(
                            path,
                            arrays -> compare(arrays, smallCase.apply(arrays), library, own))));
  }

  /** Returns what library calls on a code path return, or false if one of them fails. */
  public boolean unlessRefused(Object path, BooleanSupplier calls) {
    try {
      return calls.getAsBoolean();
    } catch (LibraryRefusal e) {
      if (refused.add(path)) {
        LOG.warn(
            "{} refused a call on {}, and Cortado's own kernel serves: {}",
            path,
            pool.device(),
            e.getMessage());
      }
      return false;
    }
  }

  private synchronized boolean check(
      Object path, Function<SelfCheckArrays, @Nullable String> trial) {
    Boolean passed = results.get(path);
    if (passed != null) {
      return passed;
    }
    String failure;
    try (SelfCheckArrays arrays = new SelfCheckArrays(pool, uploads, downloads)) {
      failure = trial.apply(arrays);
    }
    // Kernels skip work while an earlier error is pending, so check again on the next call.
    if (failure != null && downloads.isErrorPending()) {
      return false;
    }
    if (failure != null) {
      LOG.warn(
          "{} is turned off on {}, and Cortado's own kernel serves: {}",
          path,
          pool.device(),
          failure);
    }
    results.put(path, failure == null);
    return failure == null;
  }

  private static <K extends Kernel> @Nullable String compare(
      SelfCheckArrays arrays, K kernel, Consumer<K> library, Consumer<? super K> own) {
    List<View> outputs = kernel.outputs();
    own.accept(kernel);
    List<double[]> expected = outputs.stream().map(arrays::read).toList();
    arrays.restore();
    try {
      library.accept(kernel);
    } catch (CortadoException e) {
      return e.getMessage();
    }
    for (int output = 0; output < outputs.size(); output++) {
      double[] reference = expected.get(output);
      double[] actual = arrays.read(outputs.get(output));
      double tolerance = outputs.get(output).dtype().bytes() == 2 ? 0x1p-5 : 0x1p-8;
      for (int i = 0; i < actual.length; i++) {
        boolean close = Math.abs(actual[i] - reference[i]) <= tolerance * (1 + Math.abs(actual[i]));
        if (!(close && Double.isFinite(actual[i]))
            && Double.compare(actual[i], reference[i]) != 0) {
          return "a trial gave %s at %s of output %s; expected %s"
              .formatted(actual[i], i, output, reference[i]);
        }
      }
    }
    return null;
  }
}
