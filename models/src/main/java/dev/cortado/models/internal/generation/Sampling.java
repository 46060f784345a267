package dev.cortado.models.internal.generation;

import dev.cortado.CortadoException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/**
 * Picks a token from logits. The temperature applies first, then top-k, then top-p (Holtzman et
 * al., 2020).
 *
 * @param temperature 0 for the most likely token
 * @param topK tokens that tie with the last one are kept too
 */
public record Sampling(double temperature, int topK, double topP) {
  public int pick(float[] logits, RandomGenerator random) {
    int best = best(logits);
    if (temperature == 0) {
      return best;
    }
    double[] weights = weights(logits, logits[best]);
    double rest = random.nextDouble() * Arrays.stream(weights).sum();
    for (int id = 0; id < weights.length; id++) {
      rest -= weights[id];
      if (rest < 0) {
        return id;
      }
    }
    return best;
  }

  static int best(float[] logits) {
    int best = 0;
    for (int id = 0; id < logits.length; id++) {
      if (!(logits[id] < Float.POSITIVE_INFINITY)) {
        throw new CortadoException(
            "TextGenerator: the network gave a logit of "
                + logits[id]
                + "; its weights are damaged, or overflow their type (load it as float32)");
      }
      best = logits[id] > logits[best] ? id : best;
    }
    if (logits[best] == Float.NEGATIVE_INFINITY) {
      throw new CortadoException("TextGenerator: generation_config.json bans every token here");
    }
    return best;
  }

  /** Returns numbers in proportion to the probabilities. */
  private double[] weights(float[] logits, double largest) {
    float least = topK < logits.length ? kthLargest(logits) : Float.NEGATIVE_INFINITY;
    double[] weights = new double[logits.length];
    Arrays.setAll(
        weights, id -> logits[id] < least ? 0 : Math.exp((logits[id] - largest) / temperature));
    return topP < 1 ? nucleus(weights) : weights;
  }

  private float kthLargest(float[] logits) {
    PriorityQueue<Float> largest = new PriorityQueue<>();
    for (float logit : logits) {
      if (largest.size() < topK) {
        largest.add(logit);
      } else if (logit > largest.element()) {
        largest.remove();
        largest.add(logit);
      }
    }
    return largest.element();
  }

  /** Keeps the fewest largest weights that reach top-p of their sum. */
  private double[] nucleus(double[] weights) {
    double total = Arrays.stream(weights).sum();
    // Weights below this cannot add up to the tail, so they need no sorting.
    double floor = (1 - topP) * total / weights.length;
    List<Integer> order =
        IntStream.range(0, weights.length)
            .filter(id -> weights[id] >= floor)
            .boxed()
            .sorted(Comparator.comparingDouble(id -> -weights[id]))
            .toList();
    double[] kept = new double[weights.length];
    double sum = 0;
    for (int i = 0; i < order.size() && sum < topP * total; i++) {
      kept[order.get(i)] = weights[order.get(i)];
      sum += weights[order.get(i)];
    }
    return kept;
  }
}
