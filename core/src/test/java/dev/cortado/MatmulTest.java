package dev.cortado;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import java.util.stream.LongStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** Products of small whole numbers, which are exact until the one rounding to the stored type. */
class MatmulTest extends Seeded {
  private static final List<DType> FLOATS = DType.all().stream().filter(DType::isFloat).toList();

  @Property(tries = 400, seed = "1")
  void stacksBroadcastInEveryNumericType(@ForAll("seeds") long seed) {
    RandomGenerator random = new SplittableRandom(seed);
    DType type = pick(random, DType.all().stream().filter(t -> t != DType.BOOL).toList());
    long[] leading = Dense.someSizes(random, 2);
    long m = random.nextInt(15);
    long k = random.nextInt(12);
    long n = pickSize(random, 0, 1, 3, 7, 8, 9, 16, 17, 33);
    long[] narrow = Dense.narrowed(random, leading);
    boolean first = random.nextBoolean();
    Dense a = Dense.whole(random, 9, matrices(first ? narrow : leading, m, k));
    Dense b = Dense.whole(random, 9, matrices(first ? leading : narrow, k, n));
    check(random, a, b, matrices(leading, m, n), type);
  }

  /** One side at a time lies round a size at which the product is cut into blocks or runs. */
  @Property(tries = 120, seed = "2")
  void longSidesAreCutIntoBlocks(@ForAll("seeds") long seed) {
    RandomGenerator random = new SplittableRandom(seed);
    long[] sides = random.longs(3, 1, 20).toArray();
    sides[random.nextInt(3)] =
        pickSize(random, 64, 96, 128, 192, 256, 384, 512, 1056) + random.nextInt(-1, 2);
    checkSides(random, sides[0], sides[1], sides[2], pick(random, FLOATS));
  }

  /** The microkernel has one form for columns under 2 MiB apart, and one for the rest. */
  @Example
  void theColumnsOfTheLeftSideMayLieFarApart() {
    for (long apart : new long[] {(1 << 19) - 1, 1 << 19}) {
      try (var _ = Scope.open()) {
        NDArray a = NDArray.zeros(3, apart).slice(1, 0, 40).transpose();
        a.assign(NDArray.of(new float[] {1, 10, 100}));
        NDArray b = NDArray.of(new float[] {1, 2, 3}, 3, 1).mul(NDArray.ones(40));
        assertThat(a.matmul(b).toFloatArray()).hasSize(1600).containsOnly(321);
      }
    }
  }

  @Property(tries = 60, seed = "4")
  void oneRowOrColumnMeetsALongSum(@ForAll("seeds") long seed) {
    RandomGenerator random = new SplittableRandom(seed);
    long k = pickSize(random, 32, 64, 1024, 2048, 4096) + random.nextInt(-1, 2);
    long other = k > 100 ? pickSize(random, 1, 5) : pickSize(random, 1, 64, 65, 131, 272);
    boolean row = random.nextBoolean();
    checkSides(random, row ? 1 : other, k, row ? other : 1, pick(random, FLOATS));
  }

  @Property(tries = 12, seed = "6")
  void fewRowsMeetALargeMatrixInEitherLayout(@ForAll("seeds") long seed) {
    RandomGenerator random = new SplittableRandom(seed);
    long m = pickSize(random, 1, 2, 9, 25);
    long k = pickSize(random, 130, 300, 1100);
    long n = 20_000 / k + random.nextInt(30, 80);
    DType type = pick(random, List.of(DType.FLOAT32, DType.FLOAT64));
    try (var _ = Scope.open()) {
      NDArray a = NDArray.of(random.ints(m * k, -9, 10).toArray(), m, k);
      NDArray b = NDArray.of(random.ints(k * n, -9, 10).toArray(), k, n);
      double[] exact = a.matmul(b).toDoubleArray();
      for (NDArray right : List.of(b.to(type), b.transpose().to(type).contiguous().transpose())) {
        assertThat(a.to(type).matmul(right).toDoubleArray()).isEqualTo(exact);
      }
    }
  }

  @Example
  void rowsThatShareACacheSetAreCopiedInEitherOrientation() {
    RandomGenerator random = new SplittableRandom(5);
    NDArray left = NDArray.of(random.ints(40 * 1024, -9, 10).toArray(), 40, 1024);
    NDArray right = NDArray.of(random.ints(40 * 150, -9, 10).toArray(), 40, 150);
    NDArray wide = left.to(DType.FLOAT32);
    assertThat(wide.slice(1, 0, 40).matmul(right.to(DType.FLOAT32)).toDoubleArray())
        .isEqualTo(left.slice(1, 0, 40).matmul(right).toDoubleArray());
    assertThat(wide.slice(1, 0, 101).transpose().matmul(right.to(DType.FLOAT32)).toDoubleArray())
        .isEqualTo(left.slice(1, 0, 101).transpose().matmul(right).toDoubleArray());
  }

  @Example
  void allThreeSidesAreCutAtOnce() {
    RandomGenerator random = new SplittableRandom(3);
    for (DType type : FLOATS) {
      checkSides(random, 199, 259, type == DType.FLOAT64 ? 195 : 389, type);
    }
    checkSides(random, 33, 1030, 5, DType.INT32);
  }

  @Example
  void eitherSideMayBeAVectorOrRepeatItsElements() {
    NDArray matrix = NDArray.of(new float[] {1, 2, 3, 4, 5, 6}, 2, 3);
    NDArray vector = NDArray.of(new float[] {1, 0, -2});
    assertThat(matrix.matmul(vector)).hasToString("float32 (2) on cpu [-5.0, -8.0]");
    assertThat(vector.matmul(matrix.transpose())).hasToString("float32 (2) on cpu [-5.0, -8.0]");
    assertThat(vector.matmul(vector)).hasToString("float32 () on cpu 5.0");
    NDArray rows = vector.broadcastTo(Shape.of(2, 3));
    assertThat(rows.matmul(rows.transpose()).toFloatArray()).containsExactly(5, 5, 5, 5);
    assertThat(rows.transpose().matmul(rows).get(2).toFloatArray()).containsExactly(-4, 0, 8);
  }

  @Example
  void anInfinityStaysInItsOwnRowAndColumn() {
    NDArray a = NDArray.ones(7, 5);
    NDArray b = NDArray.ones(5, 11);
    a.get(6, 4).fill(Double.POSITIVE_INFINITY);
    b.get(0, 10).fill(Double.NaN);
    NDArray product = a.matmul(b);
    assertThat(product.slice(0, 0, 6).slice(1, 0, 10).toFloatArray()).containsOnly(5);
    assertThat(product.isFinite().sum().item()).isEqualTo(60);
  }

  private static void checkSides(RandomGenerator random, long m, long k, long n, DType type) {
    check(
        random,
        Dense.whole(random, 9, m, k),
        Dense.whole(random, 9, k, n),
        new long[] {m, n},
        type);
  }

  private static void check(RandomGenerator random, Dense a, Dense b, long[] sizes, DType type) {
    int rank = sizes.length;
    int depth = (int) a.sizes[a.sizes.length - 1];
    int columns = (int) sizes[rank - 1];
    Dense exact =
        Dense.of(
            sizes,
            index -> {
              int row = a.position(Dense.with(index, rank - 1, 0));
              int column = b.position(Dense.with(index, rank - 2, 0));
              double sum = 0;
              for (int i = 0; i < depth; i++) {
                sum += a.values[row + i] * b.values[column + i * columns];
              }
              return sum;
            });
    try (var _ = Scope.open()) {
      NDArray product = a.toStrided(random, type).matmul(b.toStrided(random, type));
      assertThat(product.dtype()).isEqualTo(type);
      assertThat(product.shape()).isEqualTo(Shape.of(sizes));
      assertThat(product.toDoubleArray())
          .as("%s times %s in %s", Arrays.toString(a.sizes), Arrays.toString(b.sizes), type)
          .isEqualTo(exact.toArray(type).toDoubleArray());
    }
  }

  private static long[] matrices(long[] leading, long rows, long columns) {
    return LongStream.concat(LongStream.of(leading), LongStream.of(rows, columns)).toArray();
  }
}
