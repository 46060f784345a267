package dev.cortado.gpu.internal;

import static dev.cortado.DType.FLOAT16;
import static dev.cortado.DType.FLOAT32;
import static dev.cortado.DType.FLOAT64;
import static dev.cortado.DType.INT32;
import static dev.cortado.DType.INT64;
import static dev.cortado.DType.INT8;
import static dev.cortado.gpu.internal.Gpus.GPU;
import static dev.cortado.gpu.internal.Gpus.assertSameAsCpu;
import static dev.cortado.gpu.internal.Gpus.eighths;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cortado.DType;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.gpu.StandIn;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.array.Launch;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.ScanKernel;
import dev.cortado.internal.kernel.ScanKernel.Combination;
import dev.cortado.internal.kernel.View;
import dev.cortado.ops.Functional;
import dev.cortado.ops.Pooling;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each kernel at sizes that cross its packs, warps, tiles and chunks. Sums here are exact. */
@ExtendWith(StandIn.class)
class GpuKernelsTest {
  private Scope scope;

  @BeforeEach
  void openScope() {
    scope = Scope.open();
  }

  @AfterEach
  void closeScope() {
    scope.close();
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 33, 4096, 4100, 4103})
  void mapsMatchWhetherOrNotTheyAreAligned(long size) {
    for (DType type : List.of(FLOAT16, FLOAT32)) {
      NDArray matrix = eighths(type, 3, size);
      assertSameAsCpu(in -> in[0].add(in[1]), matrix, eighths(type, size));
      assertSameAsCpu(in -> in[0].add(in[1]), matrix, eighths(type, 3, 1));
      assertSameAsCpu(in -> in[0].transpose().add(in[1]), matrix, eighths(type, size, 3));
      assertSameAsCpu(in -> in[0].slice(1, 1, size + 1).neg(), eighths(type, 2, size + 8));
      assertSameAsCpu(in -> in[0].slice(1, 0, size).neg(), eighths(type, 2, size + 1));
    }
    Gpus.assertClose("positions", Factories.arange(size, GPU), NDArray.arange(size), 0, 0);
  }

  @Test
  void aLargeMapThatCannotLoadVectorsReachesEveryElement() {
    assertSameAsCpu(in -> in[0].add(in[1]), eighths(FLOAT32, 3, 90_001), eighths(FLOAT32, 3, 1));
  }

  @Test
  void manyAxesThatDoNotMergeAreAllWalked() {
    NDArray x = eighths(FLOAT32, 2, 3, 2, 3, 2, 3);
    assertSameAsCpu(in -> in[0].permute(5, 3, 1, 4, 2, 0).contiguous(), x);
    assertSameAsCpu(in -> in[0].sum(0, 2, 4), x);
  }

  @Test
  void offsetsBeyond32BitsAreReached() {
    assumeTrue(Gpus.ALL, "it takes 5 GiB");
    long far = (1L << 32) + 5;
    View whole = Array.viewOf(Array.allocate(Shape.of(far + 1), INT8, GPU));
    NDArray ends = Array.sharing(whole.restride(Shape.of(2), new long[] {far}, 0));
    ends.assign(NDArray.of(new byte[] {3, 4}).to(GPU));
    assertThat(Array.sharing(whole).get(far).item()).isEqualTo(4);
    assertThat(ends.sum().item()).isEqualTo(7);
    assertThat(ends.cumsum(0).toLongArray()).containsExactly(3, 7);
    assertThat(ends.gather(0, NDArray.of(new int[] {1}).to(GPU)).item()).isEqualTo(4);
    assertThat(ends.argsort(0, true).toLongArray()).containsExactly(1, 0);
    NDArray places = NDArray.arange(100).remainder(2).mul(far).to(GPU);
    View ones = Array.viewOf(NDArray.ones(Shape.of(100), INT8, GPU));
    Launch.run(new Kernel.ScatterAdd(ones, 0, Array.viewOf(places), whole));
    assertThat(ends.toLongArray()).containsExactly(53, 54);
    Pooling.Window sparse = Pooling.window(2).stride(Integer.MAX_VALUE);
    Agreement.check(FLOAT32, in -> Pooling.max(in[0], sparse), eighths(FLOAT32, 1, 2, 3));
    scope.close();
    Memory.of(GPU).trim();
    scope = Scope.open();
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 1, 5, 31, 129, 1025, 16_385})
  void reductionsMatchAlongEitherAxis(long size) {
    for (long other : new long[] {1, 3, 37}) {
      NDArray x = eighths(FLOAT32, size > 2000 ? Math.min(other, 3) : other, size);
      assertSameAsCpu(in -> in[0].sum(0), x);
      assertSameAsCpu(in -> in[0].sum(1), x);
      assertSameAsCpu(in -> in[0].sum(0), x.transpose().contiguous());
      assertSameAsCpu(in -> in[0].transpose().sum(), x);
    }
  }

  @Test
  void reductionsMatchInOtherTypesAndPassNaN() {
    NDArray x = eighths(FLOAT64, 2, 20_000);
    x.get(1, 17_001).fill(Double.NaN);
    assertSameAsCpu(in -> in[0].max(1), x);
    assertSameAsCpu(in -> in[0].sum(1), x.to(FLOAT16));
    assertSameAsCpu(in -> in[0].min(0), x.mul(8).to(INT32).slice(1, 0, 100));
    assertSameAsCpu(in -> in[0].prod(), x.get(0).mul(8).to(INT64));
  }

  @Test
  void aLongSumStaysAccurate() {
    NDArray tenths = NDArray.full(Shape.of(1 << 20), 0.1, FLOAT32, GPU);
    assertThat(tenths.sum().item() / (1 << 20)).isCloseTo(0.1, within(1e-7));
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 16, 200})
  void scattersAddAFewUpdatesInTheOrderOfTheCpu(long count) {
    SplittableRandom random = new SplittableRandom(count);
    NDArray indices = NDArray.of(random.longs(count, 0, 11).toArray());
    NDArray updates = NDArray.of(random.doubles(3 * count).toArray(), count, 3).to(FLOAT32);
    NDArray table = NDArray.zeros(11, 3);
    assertSameAsCpu(in -> in[0].indexAdd(0, in[1], in[2]), table, indices, updates);
    assertSameAsCpu(in -> in[0].take(0, in[1]), eighths(FLOAT16, 11, 3), indices.to(INT32));
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 128, 129, 17_000})
  void scansMatchAcrossChunksInBothDirections(long length) {
    NDArray x = eighths(FLOAT32, 2, length);
    assertSameAsCpu(in -> in[0].cumsum(1), x);
    assertSameAsCpu(in -> in[0].cumsum(0), x.mul(8).to(INT32).transpose().contiguous());
    assertSameAsCpu(in -> scan(Combination.SUM, in[0], null), x);
    assertSameAsCpu(in -> scan(Combination.MIN, in[0], null), x);
    assertSameAsCpu(in -> scan(Combination.SUM, in[0], in[0].slice(1, 1, length).sign()), x);
    NDArray wide = x.to(FLOAT64);
    Gpus.assertClose("logs", wide.to(GPU).logCumSumExp(1), wide.logCumSumExp(1), 0, 1e-14);
  }

  @Test
  void aLinkOfZeroStopsASumThatOverflowedInAnotherChunk() {
    NDArray links = NDArray.full(Shape.of(1, 2999), 0x1p100, FLOAT32);
    links.get(0, 40).fill(0);
    links.slice(1, 0, 40).fill(1);
    NDArray x = eighths(FLOAT32, 1, 3000);
    x.get(0, 2999).fill(1);
    assertSameAsCpu(in -> scan(Combination.SUM, in[0], in[1]), x, links);
  }

  private static NDArray scan(Combination combination, NDArray x, NDArray links) {
    Array result = Array.allocate(x.shape(), x.dtype(), x.device());
    View factors = links == null ? null : Array.viewOf(links);
    return Launch.fill(
        result,
        new ScanKernel(combination, Array.viewOf(x), factors, 1, true, Array.viewOf(result)));
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 9, 33, 100, 2305})
  void sortsAreStableAndPutNaNLast(long length) {
    NDArray x = eighths(FLOAT32, 2, length, 3);
    x.get(0, length / 2).fill(Double.NaN);
    assertSameAsCpu(in -> in[0].argsort(1), x);
    assertSameAsCpu(in -> in[0].argsort(1, true), x);
    assertSameAsCpu(in -> in[0].topK(1, Math.min(length, 5)).indices(), x);
  }

  static List<DType> floats() {
    return DType.all().stream().filter(DType::isFloat).toList();
  }

  @ParameterizedTest
  @MethodSource("floats")
  void productsMatchAcrossTilesInAnyLayout(DType type) {
    compareProducts(type);
    try (var _ = Gpus.setting("cublas", false)) {
      compareProducts(type);
    }
  }

  private static void compareProducts(DType type) {
    assertSameAsCpu(in -> in[0].matmul(in[1]), eighths(type, 65, 33), eighths(type, 33, 130));
    assertSameAsCpu(
        in -> in[0].transpose().matmul(in[1].transpose()),
        eighths(type, 17, 70),
        eighths(type, 5, 17));
    assertSameAsCpu(in -> in[0].matmul(in[1]), eighths(type, 2, 1, 3, 16), eighths(type, 3, 16, 2));
    assertSameAsCpu(in -> in[0].matmul(in[1]), eighths(type, 3, 0), eighths(type, 0, 2));
    assertSameAsCpu(
        in -> Functional.linear(in[0], in[1], in[2]),
        eighths(type, 3, 9),
        eighths(type, 66, 9),
        eighths(type, 66));
  }
}
