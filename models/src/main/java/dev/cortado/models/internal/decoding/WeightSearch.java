package dev.cortado.models.internal.decoding;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/**
 * Minimizes a step function of a few weights, such as an error count, by compass search: it moves
 * to the best point along the axes while that helps, and then shortens its steps.
 */
public final class WeightSearch {
  /** Long steps cross the plateaus of a small validation set. */
  private static final double[] SCALES = {4, 2, 1, 0.5};

  private static final int MAX_MOVES = 8;

  /** A weight's range, and its usual step. A step of 0 leaves it alone. */
  public record Axis(double minimum, double maximum, double step) {}

  private WeightSearch() {}

  /** Returns the best point, which is the start unless another is strictly better. */
  public static List<Double> minimize(
      List<Double> start, List<Axis> axes, ToDoubleFunction<List<Double>> function) {
    Map<List<Double>, Double> values = new HashMap<>();
    Comparator<List<Double>> byValue =
        Comparator.comparing(point -> values.computeIfAbsent(point, function::applyAsDouble));
    List<Double> best = start;
    for (double scale : SCALES) {
      for (int move = 0; move < MAX_MOVES; move++) {
        List<Double> from = best;
        for (int i = 0; i < axes.size(); i++) {
          Axis axis = axes.get(i);
          List<Double> center = best;
          for (int sign = -1; sign <= 1 && axis.step > 0; sign += 2) {
            List<Double> point = new ArrayList<>(center);
            double moved = Math.round(1e4 * (center.get(i) + sign * scale * axis.step)) / 1e4;
            point.set(i, Math.clamp(moved, axis.minimum, axis.maximum));
            best = byValue.compare(point, best) < 0 ? point : best;
          }
        }
        if (best.equals(from)) {
          break;
        }
      }
    }
    return best;
  }
}
