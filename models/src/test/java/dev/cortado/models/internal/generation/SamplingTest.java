package dev.cortado.models.internal.generation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** Frequencies against closed forms, within four standard errors. */
class SamplingTest {
  private static final int DRAWS = 10_000;
  private static final int ALL = Integer.MAX_VALUE;
  private static final double[] PROBABILITIES = {0.1, 0.4, 0.05, 0.3, 0, 0.1, 0.05};

  private final SplittableRandom random = new SplittableRandom(1);

  @Test
  void aTemperatureRaisesProbabilitiesToItsInverse() {
    assertDraws(new Sampling(1, ALL, 1), PROBABILITIES);
    assertDraws(new Sampling(0.5, ALL, 1), 4, 64, 1, 36, 0, 4, 1);
    assertDraws(new Sampling(1e-300, ALL, 1), 0, 1, 0, 0, 0, 0, 0);
    assertDraws(new Sampling(0, 3, 0.9), 0, 1, 0, 0, 0, 0, 0);
  }

  @Test
  void topKKeepsTies() {
    assertDraws(new Sampling(1, 2, 1), 0, 4, 0, 3, 0, 0, 0);
    assertDraws(new Sampling(1, 3, 1), 1, 4, 0, 3, 0, 1, 0);
  }

  @Test
  void topPComesAfterTheTemperatureAndTopK() {
    assertDraws(new Sampling(1, ALL, 0.85), 1, 4, 0, 3, 0, 1, 0);
    assertDraws(new Sampling(0.5, ALL, 0.85), 0, 16, 0, 9, 0, 0, 0);
    assertDraws(new Sampling(1, 2, 0.55), 0, 1, 0, 0, 0, 0, 0);
  }

  @Test
  void aLogitThatIsNotANumberIsAnError() {
    assertThatThrownBy(() -> new Sampling(0, ALL, 1).pick(new float[] {1, Float.NaN}, random))
        .hasMessageContaining("a logit of NaN");
  }

  private void assertDraws(Sampling sampling, double... weights) {
    float[] logits = new float[PROBABILITIES.length];
    for (int id = 0; id < logits.length; id++) {
      logits[id] = (float) Math.log(PROBABILITIES[id]) + 7;
    }
    double[] counts = new double[logits.length];
    for (int i = 0; i < DRAWS; i++) {
      counts[sampling.pick(logits, random)]++;
    }
    for (int id = 0; id < logits.length; id++) {
      double p = weights[id] / Arrays.stream(weights).sum();
      assertThat(counts[id] / DRAWS).isCloseTo(p, within(4 * Math.sqrt(p * (1 - p) / DRAWS)));
    }
  }
}
