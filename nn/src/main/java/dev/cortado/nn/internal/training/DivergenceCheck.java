package dev.cortado.nn.internal.training;

import dev.cortado.NDArray;
import dev.cortado.Stateful;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.internal.BookkeepingScope;
import dev.cortado.nn.optim.LossScaler;
import dev.cortado.nn.optim.Optimizer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Detects divergence: NaN or infinity in a layer or an optimizer, or a long run of non-finite
 * steps. One non-finite loss is not enough, because a loss scaler skips such a step, and an
 * impossible CTC label or a batch of padding has gradients of 0.
 */
public final class DivergenceCheck {
  /** Far more than the default scaler needs to back off from its highest scale to its lowest. */
  private static final long MAX_FAILED_STEPS = 100;

  /** A scaler may skip this many non-finite losses in a row even if they fill an epoch. */
  private static final long MAX_SKIPPED_LOSSES = 2;

  private final Map<String, Stateful> parts;
  private final List<LossScaler> scalers;
  private final long stepsPerEpoch;

  /** Values that were non-finite from the start, such as a mask's -inf, are ignored. */
  private final Map<String, Long> nonFiniteAtStart;

  private long totalSkipped;
  private long skippedInARow;
  private long nonFiniteInARow;

  public DivergenceCheck(Map<String, Stateful> parts, long stepsPerEpoch) {
    this.parts = parts;
    this.stepsPerEpoch = stepsPerEpoch;
    scalers =
        parts.values().stream()
            .filter(LossScaler.class::isInstance)
            .map(LossScaler.class::cast)
            .toList();
    totalSkipped = countSkipped();
    nonFiniteAtStart = countNonFinite(true);
  }

  /** Records the mean loss of the latest steps, and returns the cause if the run has diverged. */
  public Optional<String> afterSteps(double loss, long steps) {
    long skippedBefore = totalSkipped;
    totalSkipped = countSkipped();
    boolean skipped = totalSkipped - skippedBefore >= steps;
    skippedInARow = skipped ? skippedInARow + steps : 0;
    nonFiniteInARow = Double.isFinite(loss) ? 0 : nonFiniteInARow + steps;
    boolean wholeEpoch =
        nonFiniteInARow >= stepsPerEpoch && (!skipped || nonFiniteInARow > MAX_SKIPPED_LOSSES);
    if (wholeEpoch || nonFiniteInARow >= MAX_FAILED_STEPS) {
      return Optional.of(
          nonFiniteInARow == 1
              ? "the loss is " + loss
              : "the last " + nonFiniteInARow + " steps had no finite loss");
    }
    if (skippedInARow >= MAX_FAILED_STEPS) {
      return Optional.of("the last " + skippedInARow + " steps had no finite gradients");
    }
    // An optimizer's state has to be copied to be read, so it waits for the next full check.
    return lastLossWasFinite() ? Optional.empty() : findNonFinite(false);
  }

  public boolean lastLossWasFinite() {
    return nonFiniteInARow == 0;
  }

  /** Reads all the weights and optimizer states, and returns the cause if the run has diverged. */
  public Optional<String> inState() {
    return findNonFinite(true);
  }

  public static long countNonFinite(NDArray array) {
    try (var _ = BookkeepingScope.open()) {
      // Fast path: a finite sum needs no temporary array.
      if (!array.dtype().isFloat() || Double.isFinite(array.sum().item())) {
        return 0;
      }
      return (long) array.isFinite().not().sum().item();
    }
  }

  private Map<String, Long> countNonFinite(boolean inOptimizers) {
    Map<String, Long> counts = new LinkedHashMap<>();
    parts.forEach(
        (part, stateful) -> {
          Map<String, Long> own = new LinkedHashMap<>();
          if (stateful instanceof Layer layer) {
            // A quantized weight's codes are a buffer of the same name.
            Map<String, Parameter> stored = new LinkedHashMap<>(layer.parameters());
            stored.putAll(layer.buffers());
            stored.forEach((name, each) -> own.put(name, countNonFinite(each.data())));
          } else if (inOptimizers && stateful instanceof Optimizer optimizer) {
            Map<String, NDArray> state = optimizer.state();
            state.forEach((name, array) -> own.put(name, countNonFinite(array)));
            state.values().forEach(NDArray::release);
            // A pending gradient may be an overflow that the scaler will skip, and a schedule may
            // hold any value.
            own.keySet().removeIf(name -> name.endsWith(".grad") || name.startsWith("schedule/"));
          }
          own.forEach((name, count) -> counts.put(part + "/" + name, count));
        });
    return counts;
  }

  private Optional<String> findNonFinite(boolean inOptimizers) {
    return countNonFinite(inOptimizers).entrySet().stream()
        .filter(entry -> entry.getValue() > nonFiniteAtStart.getOrDefault(entry.getKey(), 0L))
        .findFirst()
        .map(entry -> entry.getKey() + " holds NaN or infinity");
  }

  private long countSkipped() {
    return scalers.stream().mapToLong(LossScaler::skippedSteps).sum();
  }
}
