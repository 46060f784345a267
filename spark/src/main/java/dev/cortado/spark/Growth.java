package dev.cortado.spark;

import java.util.List;
import java.util.stream.IntStream;

/**
 * What a sum or a Java number in a loss function does when each sample is given twice. That tells a
 * count from a coefficient, and a true sum from one whose elements were divided by a count.
 */
enum Growth {
  SAME,
  DOUBLES,
  /** It was 0 both times, so this batch shows nothing. */
  ZERO,
  OTHER;

  /** Sums in half precision are this exact. */
  private static final double TOLERANCE = 0.01;

  /** Compares the numbers of two calls, and returns nothing if they do not correspond. */
  static List<Growth> of(List<Double> once, List<Double> twice) {
    return once.size() != twice.size()
        ? List.of()
        : IntStream.range(0, once.size()).mapToObj(i -> of(once.get(i), twice.get(i))).toList();
  }

  private static Growth of(double once, double twice) {
    if (once == twice) {
      return once == 0 ? ZERO : SAME;
    }
    return Math.abs(twice / once - 2) <= 2 * TOLERANCE ? DOUBLES : OTHER;
  }
}
