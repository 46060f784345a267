package dev.cortado.ops;

import static dev.cortado.DType.FLOAT64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.ops.Detection.RoiOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DetectionTest {
  /** Boxes of every size, some of them inverted, far away or not finite. */
  @ParameterizedTest
  @ValueSource(doubles = {0, 0.3, 0.7})
  void nmsKeepsWhatComparingEveryPairKeeps(double threshold) {
    SplittableRandom random = new SplittableRandom(5);
    int count = 1500;
    double[] odd = {Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, -1e30, 3};
    double[] b = new double[4 * count];
    for (int i = 0; i < b.length; i++) {
      double extent = Math.exp(random.nextGaussian() * 1.5);
      b[i] = i % 4 < 2 ? random.nextDouble(60) : b[i - 2] + extent;
      b[i] = random.nextInt(200) == 0 ? odd[random.nextInt(odd.length)] : b[i];
    }
    List<Long> kept = new ArrayList<>();
    for (int box = 0; box < count; box++) {
      int at = 4 * box;
      if (kept.stream().noneMatch(other -> iou(b, at, 4 * other.intValue()) > threshold)) {
        kept.add((long) box);
      }
    }
    NDArray found = Detection.nms(NDArray.of(b, count, 4), NDArray.zeros(count), threshold);
    assertThat(kept).hasSizeBetween(100, count - 1);
    assertThat(found.toLongArray()).isEqualTo(kept.stream().mapToLong(i -> i).toArray());
  }

  private static double iou(double[] b, int i, int j) {
    double shared =
        Math.max(0, Math.min(b[i + 2], b[j + 2]) - Math.max(b[i], b[j]))
            * Math.max(0, Math.min(b[i + 3], b[j + 3]) - Math.max(b[i + 1], b[j + 1]));
    double first = (b[i + 2] - b[i]) * (b[i + 3] - b[i + 1]);
    return shared / (first + (b[j + 2] - b[j]) * (b[j + 3] - b[j + 1]) - shared);
  }

  /** The mean of a linear function over a bin is its value at the center, in every tile. */
  @ParameterizedTest
  @ValueSource(ints = {0, 4})
  void manyBoxesOnARampGiveTheirCentersAndTheGradientIsTheAdjoint(int ratio) {
    try (var _ = Scope.open();
        var _ = Autograd.record()) {
      SplittableRandom random = new SplittableRandom(6);
      NDArray first = NDArray.of(random.doubles(400, 0, 15).toArray(), 200, 2);
      NDArray last = first.add(NDArray.of(random.doubles(400, 1, 14).toArray(), 200, 2));
      NDArray boxes = NDArray.concat(List.of(first, last), 1).pad(1, 1, 0);
      NDArray line = NDArray.arange(30).to(FLOAT64);
      NDArray x = line.add(line.mul(100).unsqueeze(1)).tile(1, 24, 1, 1).detach().requireGrad();
      NDArray y = Detection.roiAlign(x, boxes, RoiOptions.outputSize(1, 1).samplingRatio(ratio));
      NDArray centers = first.add(last).matmul(NDArray.of(new double[] {0.5, 50}));
      assertThat(y.flatten(1).sub(centers.unsqueeze(1)).abs().max().item()).isLessThan(1e-9);
      NDArray total = y.flatten().mul(NDArray.of(random.doubles(y.size()).toArray())).sum();
      total.backward();
      assertThat(x.grad().mul(x).sum().item()).isCloseTo(total.item(), within(1e-5));
    }
  }

  @Test
  void badInputIsExplained() {
    NDArray x = NDArray.zeros(1, 1, 4, 4);
    RoiOptions bins = RoiOptions.outputSize(2, 2);
    assertThatThrownBy(() -> Detection.roiAlign(x, NDArray.zeros(3, 4), bins))
        .hasMessageContaining("(image, x1, y1, x2, y2)");
    assertThatThrownBy(() -> Detection.roiAlign(x, NDArray.ones(3, 5), bins))
        .hasMessageContaining("image is not in the batch");
    for (float far : new float[] {1e9f, Float.NaN}) {
      assertThatThrownBy(
              () -> Detection.roiAlign(x, NDArray.of(new float[] {0, 0, 0, far, 1}, 1, 5), bins))
          .hasMessageContaining("samples; expected at most");
    }
    assertThatThrownBy(
            () -> Detection.roiAlign(x, NDArray.zeros(1, 5), bins.samplingRatio(1L << 40)))
        .hasMessageContaining("samples; expected at most");
    assertThatThrownBy(() -> Detection.nms(NDArray.zeros(3, 4), NDArray.zeros(2), 0.5))
        .hasMessageContainingAll("nms", "(3, 4)");
    assertThatThrownBy(() -> Detection.nms(NDArray.zeros(3, 4), NDArray.zeros(3), 50))
        .hasMessageContaining("0 to 1");
  }
}
