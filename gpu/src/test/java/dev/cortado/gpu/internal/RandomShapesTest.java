package dev.cortado.gpu.internal;

import static dev.cortado.DType.BFLOAT16;
import static dev.cortado.DType.FLOAT16;
import static dev.cortado.DType.FLOAT32;
import static dev.cortado.DType.FLOAT64;
import static dev.cortado.DType.INT64;
import static dev.cortado.gpu.internal.Gpus.GPU;
import static dev.cortado.gpu.internal.Gpus.assertSameAsCpu;
import static dev.cortado.gpu.internal.Gpus.eighths;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.autograd.Backward;
import dev.cortado.gpu.StandIn;
import dev.cortado.ops.Functional;
import dev.cortado.ops.Norms;
import dev.cortado.ops.Pooling;
import dev.cortado.ops.Rng;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Kernels against the CPU on seeded random shapes and layouts. On a real GPU those are large enough
 * for many blocks to run at once. -Dcortado.gpu.cases=N sets how many each test tries, and
 * -Dcortado.gpu.size=N about how many elements they have.
 */
@Tag("slow")
@ExtendWith(StandIn.class)
class RandomShapesTest {
  private static final boolean THOROUGH = StandIn.REAL_DRIVER || Gpus.ALL;
  private static final int CASES = Integer.getInteger("cortado.gpu.cases", THOROUGH ? 4 : 2);
  private static final long SIZE =
      Long.getLong("cortado.gpu.size", StandIn.REAL_DRIVER ? 1_000_000 : 20_000);

  /** Each type costs a compilation of every kernel. */
  private static final List<DType> TYPES =
      THOROUGH ? List.of(FLOAT16, FLOAT32, BFLOAT16, FLOAT64) : List.of(FLOAT32);

  private final SplittableRandom random = new SplittableRandom(1);

  private void forEachCase(Consumer<DType> check) {
    Rng.seed(1);
    for (int i = 0; i < CASES; i++) {
      try (var _ = Scope.open()) {
        check.accept(TYPES.get(i % TYPES.size()));
      }
    }
  }

  /** Returns a size that is as likely to be small as large, and often suits vector loads. */
  private long sizeUpTo(long most) {
    long size = (long) Math.pow((double) most, Math.sqrt(random.nextDouble()));
    return size >= 8 && random.nextBoolean() ? size / 8 * 8 : size;
  }

  private NDArray matrix(DType type) {
    long length = sizeUpTo(SIZE);
    return eighths(type, Math.max(1, SIZE / length / 4 * 4), length);
  }

  @Test
  void pooling() {
    forEachCase(
        type -> {
          int axes = THOROUGH ? random.nextInt(1, 4) : 2;
          long side = (long) Math.pow(SIZE / 48.0, 1.0 / axes) + 3;
          long[] sizes = random.longs(axes + 2, side, side + 3).toArray();
          sizes[0] = 2;
          sizes[axes + 1] = random.nextInt(4) == 0 ? 5 : 16;
          NDArray x = eighths(type, sizes);
          boolean channelsLast = random.nextInt(4) > 0;
          int distinctAxes = random.nextBoolean() ? 1 : axes;
          Pooling.Window window =
              Pooling.window(random.longs(distinctAxes, 2, 5).toArray())
                  .stride(random.longs(distinctAxes, 1, 4).toArray())
                  .padding(random.nextInt(2))
                  .ceilMode(random.nextBoolean())
                  .countPadding(random.nextBoolean());
          Pooling.Window dilated = window.dilation(random.nextInt(3) == 0 ? 2 : 1);
          long[] outputs = random.longs(axes, 2, 2 * side).toArray();
          NDArray images = x.moveAxis(-1, 1);
          Agreement.check(type, in -> Pooling.max(layOut(in[0], channelsLast), dilated), images);
          Agreement.check(type, in -> Pooling.average(layOut(in[0], channelsLast), window), images);
          if (THOROUGH) {
            Agreement.check(type, in -> Pooling.adaptiveMax(in[0], outputs), images);
            Agreement.check(type, in -> Pooling.adaptiveAverage(in[0], outputs), images);
          }
        });
  }

  @Test
  void theFirstMaximumOrNaNOfAWindowGetsItsGradient() {
    try (var _ = Scope.open()) {
      NDArray x = eighths(FLOAT32, 2, 24, 24, 16).moveAxis(-1, 1);
      NDArray odd =
          x.maskedFill(x.lt(1), Double.NEGATIVE_INFINITY).maskedFill(x.gt(1.8), Double.NaN);
      for (long height : new long[] {3, 2}) {
        Pooling.Window window = Pooling.window(height, 3).stride(2).padding(1);
        Agreement.check(FLOAT32, in -> Pooling.max(layOut(in[0], true), window), odd);
      }
    }
  }

  private static NDArray layOut(NDArray x, boolean channelsLast) {
    return channelsLast ? x.moveAxis(1, -1).contiguous().moveAxis(-1, 1) : x.contiguous();
  }

  @Test
  void scattersWithRunsOfEveryLength() {
    forEachCase(
        type -> {
          long columns = sizeUpTo(32);
          long count = SIZE / columns;
          // Each index is about half as frequent as the one before.
          long[] skewed = random.longs(count).map(Long::numberOfTrailingZeros).toArray();
          NDArray indices = NDArray.of(skewed);
          NDArray updates = eighths(type, count, columns);
          NDArray table = eighths(type, 65, columns);
          assertSameAsCpu(in -> in[0].indexAdd(0, in[1], in[2]), table, indices, updates);
          assertSameAsCpu(in -> in[0].take(0, in[1]), table, indices);
          NDArray each = Rng.integer(updates.shape(), 0, 3, INT64);
          assertSameAsCpu(in -> in[0].scatterAdd(0, in[1], in[2]), table, each, updates);
          if (THOROUGH) {
            assertSameAsCpu(in -> in[0].scatter(0, in[1], in[2]), table, each, updates);
          }
        });
  }

  /** Runs this long have three levels of partial sums. */
  @Test
  void aLargeScatterOfFloatsAndItsGradientStayAccurate() {
    try (var _ = Scope.open()) {
      long count = StandIn.REAL_DRIVER ? 20_000_003 : 150_001;
      NDArray indices = Rng.uniform(count).pow(8).mul(5).to(INT64);
      NDArray updates = Rng.uniform(count);
      NDArray seed = eighths(FLOAT32, 6);
      NDArray leaf = updates.to(GPU).requireGrad();
      NDArray sums;
      try (var _ = Autograd.record()) {
        sums = seed.to(GPU).scatterAdd(0, indices.to(GPU), leaf);
      }
      NDArray expected = seed.to(FLOAT64).scatterAdd(0, indices, updates.to(FLOAT64));
      Gpus.assertClose("sums", sums, expected, 1e-6, 0);
      NDArray gradient = Backward.of(sums).seed(seed.to(GPU)).gradients(List.of(leaf)).getFirst();
      Gpus.assertClose("gradient", gradient, seed.gather(0, indices), 0, 0);
    }
  }

  @Test
  void aSortedScatterIsRepeatableAndReportsABadIndex() {
    try (var _ = Scope.open()) {
      NDArray indices = Rng.integer(Shape.of(SIZE / 4), 0, 3, INT64).to(GPU);
      NDArray updates = Rng.normal(SIZE / 4).to(GPU);
      NDArray zeros = NDArray.zeros(3).to(GPU);
      assertThat(zeros.indexAdd(0, indices, updates).toFloatArray())
          .containsExactly(zeros.indexAdd(0, indices, updates).toFloatArray());
      for (long bad : new long[] {-1, 3, 1L << 32}) {
        indices.get(77).assign(NDArray.of(new long[] {bad}).get(0).to(GPU));
        assertThatThrownBy(() -> zeros.indexAdd(0, indices, updates).toFloatArray())
            .hasMessageContaining(Long.toString(bad));
      }
    }
  }

  @Test
  void masks() {
    forEachCase(
        type -> {
          NDArray x = matrix(type);
          NDArray mask = Rng.uniform(x.shape().toArray()).lt(Math.pow(random.nextDouble(), 3));
          assertSameAsCpu(in -> in[0].nonzero(), mask);
          assertSameAsCpu(in -> in[0].maskedSelect(in[1]), x, mask);
          assertSameAsCpu(in -> in[0].select(1, 0).nonzero(), mask);
        });
  }

  @Test
  void reductions() {
    forEachCase(
        type -> {
          NDArray x = matrix(type);
          for (int axis : new int[] {0, 1}) {
            assertSameAsCpu(in -> in[0].sum(axis), x);
            if (THOROUGH) {
              assertSameAsCpu(in -> in[0].argmax(axis), Rng.normal(x.shape().toArray()).to(type));
            }
          }
          NDArray images = eighths(type, 3, SIZE / 100, 4, 8);
          assertSameAsCpu(in -> in[0].permute(3, 0, 2, 1).sum(3), images);
        });
  }

  @Test
  void softmaxAndLayerNorm() {
    forEachCase(
        type -> {
          NDArray x = Rng.normal(matrix(type).shape().toArray());
          long length = x.size(1);
          Agreement.check(type, in -> Functional.softmax(in[0], -1).mul(8), x.mul(3));
          NDArray[] inputs = {x.add(3), Rng.normal(length), Rng.normal(length)};
          Shape row = Shape.of(length);
          Agreement.check(type, in -> Norms.layerNorm(in[0], row, in[1], in[2], 1e-5), inputs);
          if (THOROUGH) {
            Agreement.check(type, in -> Functional.logSoftmax(in[0], -1), x.mul(3));
            Agreement.check(type, in -> Norms.rmsNorm(in[0], row, in[1], 1e-5), x, inputs[1]);
          }
        });
  }

  @Test
  void groupNormInBothLayouts() {
    forEachCase(
        type -> {
          long channels = 2 * sizeUpTo(40);
          NDArray x = Rng.normal(2, channels, SIZE / channels / 16 * 8).add(3);
          boolean channelsLast = random.nextBoolean();
          Agreement.check(
              type,
              in -> Norms.groupNorm(layOut(in[0], channelsLast), 2, in[1], in[2], 1e-5),
              x,
              Rng.normal(channels),
              Rng.normal(channels));
        });
  }

  @Test
  void normsStayAccurateWithALargeMeanOrAnOutlierFirst() {
    try (var _ = Scope.open()) {
      NDArray x = NDArray.full(Shape.of(2, 1, 8000), 0.1, FLOAT32);
      x.get(0, 0, 0).fill(1000);
      x.get(1).assign(eighths(FLOAT32, 8000).add(100));
      for (UnaryOperator<NDArray> norm :
          List.<UnaryOperator<NDArray>>of(
              it -> Norms.groupNorm(it, 1, null, null, 1e-5),
              it -> Norms.layerNorm(it, Shape.of(8000), null, null, 1e-5))) {
        NDArray actual = norm.apply(x.to(GPU));
        NDArray expected = norm.apply(x.to(FLOAT64));
        Gpus.assertClose("an outlier", actual.get(0), expected.get(0), 5e-7, 0);
        Gpus.assertClose("norm", actual, expected, 1e-5, 1e-7);
      }
    }
  }

  @Test
  void sortsAndSelections() {
    forEachCase(
        type -> {
          NDArray ties = matrix(type);
          NDArray distinct = Rng.normal(ties.shape().toArray()).to(type);
          for (NDArray x : List.of(ties, distinct)) {
            x.get(0, x.size(1) / 2).fill(Double.NaN);
            boolean descending = !THOROUGH || random.nextBoolean();
            long k = sizeUpTo(Math.min(x.size(1), random.nextBoolean() ? 256 : SIZE));
            assertSameAsCpu(in -> in[0].argsort(1, descending), x);
            assertSameAsCpu(in -> in[0].topK(1, k).indices(), x);
            assertSameAsCpu(in -> in[0].topK(0, Math.min(3, x.size(0))).indices(), x);
          }
        });
  }

  @Test
  void scans() {
    forEachCase(
        type -> {
          NDArray x = matrix(type);
          NDArray factors = x.sign().mul(Rng.normal(x.shape().toArray()).mul(1e-3).add(1));
          for (int axis : new int[] {0, 1}) {
            assertSameAsCpu(in -> in[0].cumsum(axis), x);
            Agreement.check(type == FLOAT64 ? type : FLOAT32, in -> in[0].cumprod(axis), factors);
          }
        });
  }

  @Test
  void aProductOfManyChunksSurvivesStretchesThatOverflow() {
    try (var _ = Scope.open()) {
      NDArray x = NDArray.full(Shape.of(2, 3000), 0x1p100, FLOAT32);
      x.get(0, 0).fill(0);
      // From 2^-1000 up to 2^1000 and back, again and again.
      NDArray falls = NDArray.arange(3000).add(10).remainder(40).lt(20);
      x.get(1).assign(x.get(1).maskedFill(falls, 0x1p-100));
      assertSameAsCpu(in -> in[0].cumprod(1), x);
    }
  }
}
