package dev.cortado.ops;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Sequences whose whole lattice would not be kept. */
class LongCtcTest {
  @Test
  void alignmentFindsTheBestPathOfThePlainRecursion() {
    Random random = new Random(1);
    Rng.seed(1);
    for (int round = 0; round < 30; round++) {
      int[] labels = random.ints(random.nextInt(60), 1, 4).toArray();
      int frames = labels.length * 3 / 2 + random.nextInt(1, 1 + 10 * (1 + round));
      NDArray logs = Functional.logSoftmax(Rng.normal(frames, 1, 4).to(DType.FLOAT64), 2);
      double[] scores = logs.toDoubleArray();
      Ctc.Alignment found =
          Ctc.align(logs, NDArray.of(labels).unsqueeze(0), one(frames), one(labels.length))
              .getFirst();
      double best = bestScore(scores, labels);
      assertThat(found.isAligned()).isEqualTo(best > Double.NEGATIVE_INFINITY);
      if (found.isAligned()) {
        int[] path = found.path();
        assertThat(found.logProbability()).isCloseTo(best, within(1e-9));
        assertThat(IntStream.range(0, frames).mapToDouble(t -> scores[4 * t + path[t]]).sum())
            .isCloseTo(best, within(1e-9));
        assertThat(
                IntStream.range(0, frames)
                    .filter(t -> path[t] != 0 && (t == 0 || path[t] != path[t - 1]))
                    .map(t -> path[t])
                    .toArray())
            .isEqualTo(labels);
      }
    }
  }

  @Test
  void manyClassesAreReadInChunks() {
    NDArray path = NDArray.of(new int[] {0, 7, 7, 0, 9, 0, 0, 9, 3, 0});
    NDArray logits = path.oneHot(300_000, DType.FLOAT32).mul(30).unsqueeze(1);
    NDArray labels = NDArray.of(new int[] {7, 9, 9, 3}, 1, 4);
    assertThat(Ctc.align(logits, labels, one(10), one(4)).getFirst().path())
        .isEqualTo(path.toIntArray());
    assertThat(Ctc.beamSearch(logits, one(10), 1).getFirst().getFirst().labels())
        .isEqualTo(labels.toIntArray());
  }

  /** With equal logits all paths are as likely, and there are C(T + L, 2 L) of them. */
  @Test
  void theLossNeedsFarLessMemoryThanItsLattice() {
    int frames = 4000;
    int count = 1500;
    NDArray labels = NDArray.arange(count).remainder(2).add(1).unsqueeze(0);
    NDArray logits = NDArray.zeros(Shape.of(frames, 1, 3), DType.FLOAT64).requireGrad();
    Memory memory = Memory.of(Device.cpu());
    try (var _ = Autograd.record()) {
      memory.trim();
      memory.setLimit(memory.reservedBytes() + (24 << 20));
      NDArray loss = Ctc.loss(logits, labels, one(frames), one(count));
      double logPaths =
          IntStream.range(0, 2 * count)
              .mapToDouble(i -> Math.log((frames + count - i) / (i + 1.0)))
              .sum();
      assertThat(loss.item()).isCloseTo(frames * Math.log(3) - logPaths, within(1e-8));
      loss.sum().backward();
    } finally {
      memory.setLimit(Long.MAX_VALUE);
    }
    // Each of the 2 L + 1 states gets an even share of the frames that the labels do not need.
    double blanks = (frames - count) * (count + 1.0) / (2 * count + 1);
    NDArray ofBlank = logits.grad().select(2, 0);
    assertThat(ofBlank.sum().item()).isCloseTo(frames / 3.0 - blanks, within(1e-8));
    assertThat(ofBlank.toDoubleArray())
        .containsExactly(ofBlank.flip(0).toDoubleArray(), within(1e-10));
  }

  private static double bestScore(double[] scores, int[] labels) {
    double[] best = new double[2 * labels.length + 1];
    Arrays.fill(best, 1, best.length, Double.NEGATIVE_INFINITY);
    for (int frame = 0; frame < scores.length; frame += 4) {
      for (int s = best.length - 1; s >= 0; s--) {
        int reach = s % 2 == 1 && s > 1 && labels[s / 2] != labels[s / 2 - 1] ? 2 : Math.min(s, 1);
        best[s] =
            Arrays.stream(best, s - reach, s + 1).max().orElseThrow()
                + scores[frame + (s % 2 == 0 ? 0 : labels[s / 2])];
      }
    }
    return Math.max(best[best.length - 1], best[Math.max(0, best.length - 2)]);
  }

  private static NDArray one(int length) {
    return NDArray.of(new int[] {length});
  }
}
