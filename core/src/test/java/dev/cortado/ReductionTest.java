package dev.cortado;

import static java.lang.Double.NEGATIVE_INFINITY;
import static java.lang.Double.NaN;
import static java.lang.Double.POSITIVE_INFINITY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.ToDoubleFunction;
import java.util.random.RandomGenerator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** Reductions against plain loops. */
class ReductionTest extends Seeded {
  @Property(tries = 400, seed = "1")
  void anyAxesOfAnyLayoutAndTypeReduce(@ForAll("seeds") long seed) {
    RandomGenerator random = new SplittableRandom(seed);
    DType type = pick(random, DType.all());
    long[] sizes = Dense.someSizes(random, 4);
    boolean signed = type != DType.BOOL && type != DType.UINT8;
    Dense own = Dense.of(Dense.narrowed(random, sizes), _ -> random.nextInt(signed ? -1 : 0, 2));
    NDArray array = own.toStrided(random, type).broadcastTo(Shape.of(sizes));
    Dense x = Dense.of(sizes, own::at);
    int[] axes = someAxes(random, sizes.length);
    reduce(x, axes, group -> DoubleStream.of(group).sum()).assertMatches(array.sum(axes));
    reduce(x, axes, group -> DoubleStream.of(group).anyMatch(v -> v != 0) ? 1 : 0)
        .assertMatches(array.any(axes));
    reduce(x, axes, group -> DoubleStream.of(group).allMatch(v -> v != 0) ? 1 : 0)
        .assertMatches(array.all(axes));
    reduce(x, axes, group -> DoubleStream.of(group).filter(v -> v != 0).count())
        .assertMatches(array.countNonzero(axes));
    reduce(x, axes, group -> DoubleStream.of(group).reduce(1, (a, b) -> a * b) + 0.0)
        .assertMatches(array.prod(axes).add(0));
    if (x.values.length > 0) {
      checkExtremes(x, axes, array);
    }
  }

  /** The sizes lie round those at which the reducer takes more lanes or another pass. */
  @Property(tries = 140, seed = "2")
  void longAxesReduce(@ForAll("seeds") long seed) {
    RandomGenerator random = new SplittableRandom(seed);
    long length =
        pickSize(random, 8, 16, 32, 64, 128, 1024, 2048, 4096, 16384, 65536)
            + random.nextInt(-1, 2);
    long[] sizes = random.longs(length > 5000 ? random.nextInt(1, 3) : 3, 1, 4).toArray();
    sizes[random.nextInt(sizes.length)] = length;
    Dense x = Dense.whole(random, 100, sizes);
    NDArray array =
        x.toStrided(
            random, pick(random, List.of(DType.FLOAT32, DType.FLOAT64, DType.INT32, DType.INT64)));
    int[] axes = someAxes(random, sizes.length);
    reduce(x, axes, group -> DoubleStream.of(group).sum()).assertMatches(array.sum(axes));
    checkExtremes(x, axes, array);
  }

  @Property(tries = 150, seed = "3")
  void statisticsMatchTheirDefinitions(@ForAll("seeds") long seed) {
    RandomGenerator random = new SplittableRandom(seed);
    Dense x = Dense.of(random.longs(3, 2, 9).toArray(), _ -> random.nextGaussian(50, 3));
    NDArray array = x.toStrided(random, DType.FLOAT64);
    int[] axes = someAxes(random, 3);
    assertClose(array.mean(axes), reduce(x, axes, ReductionTest::mean));
    assertClose(array.variance(axes), reduce(x, axes, g -> squares(g, mean(g)) / (g.length - 1)));
    assertClose(array.norm(axes), reduce(x, axes, g -> Math.sqrt(squares(g, 0))));
    assertClose(
        array.logSumExp(axes),
        reduce(x, axes, g -> Math.log(DoubleStream.of(g).map(Math::exp).sum())));
    assertThat(array.variance(-2, true).shape()).isEqualTo(Shape.of(Dense.with(x.sizes, 1, 1)));
  }

  @Example
  void manyShortRowsAreSummedByColumn() {
    for (long width : new long[] {1, 3, 32, 100}) {
      long rows = 5003;
      NDArray sums = NDArray.arange(rows * width).reshape(rows, width).sum(0);
      assertThat(sums.toLongArray())
          .isEqualTo(
              LongStream.range(0, width)
                  .map(column -> rows * column + width * rows * (rows - 1) / 2)
                  .toArray());
    }
  }

  @Example
  void theFirstNaNWinsEveryExtreme() {
    NDArray x = NDArray.arange(100).to(DType.FLOAT32);
    x.slice(0, 41, 100, 30).fill(NaN);
    assertThat(x.max().item()).isNaN();
    assertThat(x.min().item()).isNaN();
    assertThat(x.median().item()).isNaN();
    assertThat(x.argmax().item()).isEqualTo(41);
    assertThat(x.argmin().item()).isEqualTo(41);
  }

  @Example
  void extremesAtTheEndsOfATypeAreFound() {
    assertThat(NDArray.of(new long[] {Long.MIN_VALUE}).max().toLongArray())
        .containsExactly(Long.MIN_VALUE);
    NDArray lowest = NDArray.full(Shape.of(40), NEGATIVE_INFINITY, DType.FLOAT32);
    assertThat(lowest.argmax().item()).isZero();
    assertThat(lowest.logSumExp().item()).isEqualTo(NEGATIVE_INFINITY);
    assertThat(lowest.neg().logSumExp().item()).isEqualTo(POSITIVE_INFINITY);
  }

  @Example
  void aLongSearchFindsTheFirstOfSeveralPlacesWithoutAnIndexForEachElement() {
    NDArray x = NDArray.zeros(Shape.of(2, 1_300_001), DType.FLOAT32);
    x.get(0).slice(0, 1_200_000, 1_300_001, 7).fill(1);
    x.get(1).slice(0, 3, 1_300_001, 700_000).fill(2);
    assertThat(x.argmax(1).toLongArray()).containsExactly(1_200_000, 3);
    assertThat(x.argmax().item()).isEqualTo(1_300_004);
    Memory memory = Memory.of(Device.cpu());
    memory.trim();
    memory.setLimit(memory.reservedBytes() + (16 << 20));
    try {
      assertThat(x.transpose().argmax().item()).isEqualTo(7);
    } finally {
      memory.setLimit(Long.MAX_VALUE);
    }
  }

  @Example
  void emptyAndZeroDimensionalArraysReduceOnRecycledMemory() {
    NDArray.full(Shape.of(2), 9, DType.FLOAT32).release();
    assertThat(NDArray.zeros(2, 0).sum(1).toFloatArray()).containsExactly(0, 0);
    assertThat(NDArray.zeros(0).mean().item()).isNaN();
    assertThat(NDArray.zeros(0).prod().item()).isOne();
    assertThat(NDArray.zeros(0).std().item()).isNaN();
    assertThat(NDArray.zeros(0).pNorm(3).item()).isZero();
    assertThat(NDArray.zeros(0).pNorm(-3).item()).isEqualTo(POSITIVE_INFINITY);
    assertThat(NDArray.scalar(3.0).median().item()).isEqualTo(3);
    assertThat(NDArray.zeros(0).logSumExp().item()).isEqualTo(NEGATIVE_INFINITY);
    assertThat(NDArray.zeros(0, 3).max(1).shape()).isEqualTo(Shape.of(0));
    assertThat(NDArray.scalar(3.0).sum(-1).item()).isEqualTo(3);
    assertThat(NDArray.scalar(3.0).variance().item()).isNaN();
  }

  @Example
  void halvesAccumulateInFloat32() {
    assertThat(NDArray.full(Shape.of(2), 300, DType.FLOAT16).norm().item()).isEqualTo(424.25);
    assertThat(NDArray.ones(Shape.of(4096), DType.FLOAT16).mean().item()).isEqualTo(1);
    assertThat(NDArray.ones(Shape.of(4096), DType.BFLOAT16).sum().item()).isEqualTo(4096);
    assertThat(NDArray.full(Shape.of(4096), 60000, DType.FLOAT16).mean().item()).isEqualTo(60000);
  }

  @Example
  void theIndexOfAHalfIsNotItselfRounded() {
    assertThat(NDArray.of(new float[] {-3, -1, -2}).to(DType.FLOAT16).argmax().item()).isEqualTo(1);
    NDArray x = NDArray.zeros(Shape.of(3000), DType.FLOAT16);
    x.get(2049).fill(1);
    assertThat(x.argmax().item()).isEqualTo(2049);
  }

  @Example
  void integersSumInInt64() {
    NDArray sum = NDArray.full(Shape.of(100), Integer.MAX_VALUE, DType.INT32).sum();
    assertThat(sum.toLongArray()).containsExactly(100L * Integer.MAX_VALUE);
  }

  /** A running float32 sum of these is off by several percent. */
  @Example
  void longFloat32SumsKeepSixDigitsAlongEitherAxis() {
    int count = 6_000_000;
    NDArray tenths = NDArray.full(Shape.of(count), 0.1, DType.FLOAT32);
    double exact = count * (double) 0.1f;
    assertThat(tenths.sum().item()).isCloseTo(exact, withinPercentage(2e-4));
    assertThat(tenths.reshape(-1, 2).sum(0).get(1).item())
        .isCloseTo(exact / 2, withinPercentage(2e-4));
    assertThat(NDArray.of(new float[] {1e6f, 1e6f + 1, 1e6f + 2}).variance().item()).isEqualTo(1);
  }

  @Example
  void sumsOfAHundredMillionValuesKeepSixDigits() {
    float[] block = new float[10_000];
    double blockSum = 0;
    RandomGenerator random = new SplittableRandom(4);
    for (int i = 0; i < block.length; i++) {
      block[i] = random.nextFloat();
      blockSum += block[i];
    }
    NDArray rows = NDArray.of(block).broadcastTo(Shape.of(10_000, 10_000));
    assertThat(rows.sum().item()).isCloseTo(1e4 * blockSum, withinPercentage(2e-4));
    assertThat(rows.mean().item()).isCloseTo(blockSum / 1e4, withinPercentage(2e-4));
    try (var _ = Scope.open()) {
      NDArray tenths = NDArray.full(Shape.of(100_000_000), 0.1, DType.FLOAT32);
      assertThat(tenths.sum().item()).isCloseTo(1e8 * 0.1f, withinPercentage(2e-4));
    }
    Memory.of(Device.cpu()).trim();
  }

  @Example
  void highPowersOfLargeAndSmallValuesStayInRange() {
    for (double size : new double[] {1e-30, 1, 1e30}) {
      NDArray x = NDArray.of(new double[] {size, -size}).to(DType.FLOAT32);
      for (double p : new double[] {3, 200, -200}) {
        assertThat(x.pNorm(p).item()).isCloseTo(size * Math.pow(2, 1 / p), withinPercentage(1e-4));
      }
    }
    assertThat(NDArray.zeros(3).pNorm(3).item()).isZero();
    assertThat(NDArray.of(new double[] {1, POSITIVE_INFINITY}).pNorm(3).item()).isInfinite();
    assertThat(NDArray.of(new double[] {1, NaN}).pNorm(3).item()).isNaN();
  }

  @Example
  void errorsNameOneOperatorAndWhatItExpects() {
    NDArray x = NDArray.zeros(2, 0);
    assertThatThrownBy(() -> x.pNorm(NaN)).hasMessageStartingWith("p_norm: p is NaN; expected");
    assertThatThrownBy(() -> x.pNorm(2, 5)).hasMessageStartingWith("p_norm: axis 5");
    assertThatThrownBy(() -> x.std(0, -2)).hasMessageStartingWith("std: axes [0, -2] name");
    assertThatThrownBy(() -> x.std(new int[0], false, NaN))
        .hasMessageStartingWith("std: the correction is NaN; expected");
    assertThatThrownBy(() -> x.median(1)).hasMessageStartingWith("median: shape (2, 0) has no");
  }

  private static void checkExtremes(Dense x, int[] axes, NDArray array) {
    reduce(x, axes, group -> group[first(group, 1)]).assertMatches(array.max(axes));
    reduce(x, axes, group -> group[first(group, -1)]).assertMatches(array.min(axes));
    reduce(x, axes, group -> first(group, 1)).assertMatches(array.argmax(axes));
    reduce(x, axes, group -> first(group, -1)).assertMatches(array.argmin(axes));
    reduce(x, axes, group -> DoubleStream.of(group).sorted().toArray()[(group.length - 1) / 2])
        .assertMatches(array.median(axes));
  }

  private static int first(double[] group, int sign) {
    int best = 0;
    for (int i = 0; i < group.length; i++) {
      best = sign * group[i] > sign * group[best] ? i : best;
    }
    return best;
  }

  private static double mean(double[] group) {
    return DoubleStream.of(group).sum() / group.length;
  }

  private static double squares(double[] group, double centre) {
    return DoubleStream.of(group).map(value -> (value - centre) * (value - centre)).sum();
  }

  private static void assertClose(NDArray actual, Dense expected) {
    assertThat(actual.shape()).isEqualTo(Shape.of(expected.sizes));
    assertThat(actual.toDoubleArray()).containsExactly(expected.values, within(1e-11));
  }

  private static int[] someAxes(RandomGenerator random, int rank) {
    return IntStream.of(Dense.permutation(random, rank))
        .limit(random.nextInt(rank + 1))
        .map(axis -> random.nextBoolean() ? axis : axis - rank)
        .toArray();
  }

  private static Dense reduce(Dense x, int[] axes, ToDoubleFunction<double[]> combine) {
    int rank = x.sizes.length;
    boolean[] reduced = new boolean[rank];
    Arrays.fill(reduced, axes.length == 0);
    IntStream.of(axes).forEach(axis -> reduced[Math.floorMod(axis, rank)] = true);
    long[] kept = IntStream.range(0, rank).mapToLong(i -> reduced[i] ? 1 : x.sizes[i]).toArray();
    long[] gone = IntStream.range(0, rank).mapToLong(i -> reduced[i] ? x.sizes[i] : 1).toArray();
    Dense result =
        Dense.of(
            kept,
            outer -> {
              ToDoubleFunction<long[]> element =
                  inner -> x.values[x.position(outer) + x.position(inner)];
              return combine.applyAsDouble(Dense.of(gone, element).values);
            });
    return result.reshape(
        IntStream.range(0, rank).filter(i -> !reduced[i]).mapToLong(i -> kept[i]).toArray());
  }
}
