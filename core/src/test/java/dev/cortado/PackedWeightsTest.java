package dev.cortado;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.internal.cpu.emit.VectorSupport;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntToDoubleFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** When kernels keep copies of weights. {@code StaleWeightsTest} tries every way of writing. */
class PackedWeightsTest {
  private static final int SIDE = 256;
  private static final long BYTES = SIDE * SIDE * Float.BYTES;
  private static final Memory MEMORY = Memory.of(Device.cpu());

  private final SplittableRandom random = new SplittableRandom(1);
  private final Scope scope = Scope.open();

  @BeforeEach
  void dropOtherCopies() {
    MEMORY.setLimit(0);
    MEMORY.setLimit(Long.MAX_VALUE);
  }

  @AfterEach
  void close() {
    MEMORY.setLimit(Long.MAX_VALUE);
    scope.close();
  }

  @Test
  void aCopyGivesTheSameBitsIsCountedAndEndsWithItsWeight() {
    NDArray x = normal(9, SIDE);
    NDArray weight = normal(SIDE, SIDE);
    float[] first = product(x, weight);
    long live = MEMORY.liveBytes();
    assertThat(MEMORY.packedBytes()).isZero();
    for (int call = 0; call < 2; call++) {
      assertThat(product(x, weight)).isEqualTo(first);
      assertThat(MEMORY.packedBytes()).isEqualTo(BYTES);
    }
    MEMORY.resetPeakBytes();
    assertThat(MEMORY.liveBytes()).isLessThanOrEqualTo(live);
    assertThat(MEMORY.peakBytes()).isGreaterThanOrEqualTo(MEMORY.liveBytes() + BYTES);
    weight.release();
    assertThat(MEMORY.packedBytes()).isZero();
  }

  @Test
  void aWeightInTrainingIsNotCopiedForLong() {
    NDArray x = normal(2, SIDE);
    NDArray weight = normal(SIDE, SIDE);
    for (int step = 0; step < 4; step++) {
      product(x, weight);
      product(x, weight);
      assertThat(MEMORY.packedBytes()).isEqualTo(step == 0 ? BYTES : 0);
      weight.mulInPlace(0.5);
    }
  }

  @Test
  void copiesMakeWayForArrays() {
    NDArray x = normal(2, SIDE);
    NDArray weight = normal(SIDE, SIDE);
    MEMORY.trim();
    float[] expected = product(x, weight);
    long room = MEMORY.reservedBytes() + 8 * BYTES;
    MEMORY.setLimit(MEMORY.reservedBytes() + room);
    product(x, weight);
    assertThat(MEMORY.packedBytes()).isEqualTo(BYTES);
    for (long taken = 0; taken < room; taken += BYTES) {
      if (MEMORY.packedBytes() > 0) {
        NDArray.zeros(SIDE, SIDE);
      }
    }
    assertThat(MEMORY.packedBytes()).isZero();
    MEMORY.setLimit(Long.MAX_VALUE);
    assertThat(product(x, weight)).isEqualTo(expected);
  }

  @Test
  void aWriterSeesItsWritesWhileAnotherThreadPacks() {
    NDArray x = NDArray.ones(2, SIDE);
    for (int value = 1; value <= 4; value++) {
      NDArray weight = NDArray.zeros(SIDE, SIDE);
      product(x, weight);
      // This second request fills a copy, before, during or after the write.
      CompletableFuture<float[]> reader = CompletableFuture.supplyAsync(() -> product(x, weight));
      weight.fill(value);
      assertThat(product(x, weight)).containsOnly(SIDE * value);
      reader.join();
      assertThat(product(x, weight)).containsOnly(SIDE * value);
    }
  }

  @Test
  void everyValueOfSixteenBitsIsReadFromHalfTheBytes() {
    // The first is every float16 below 128, and the second every bfloat16 that cannot overflow.
    assertHalved(bits -> (bits & 0x7FFF) < 0x5800 ? Float.float16ToFloat((short) bits) : 0, true);
    assertHalved(bits -> (bits & 0x7FFF) < 0x7800 ? Float.intBitsToFloat(bits << 16) : 0, true);
  }

  @Test
  void oneValueThatDoesNotFitPreventsAShortCopy() {
    for (double odd : new double[] {128.125, 1 + 0x1p-11, 0x1.004p-25, 0x1p-140}) {
      assertHalved(i -> i == 40_001 ? odd : 1 + 0x1p-10, false);
    }
  }

  @Test
  @Tag("slow")
  void neitherThreadsNorVectorWidthsChangeABit() {
    int depth = 2112;
    NDArray weight = normal(50, depth).to(DType.FLOAT16).to(DType.FLOAT32);
    List<NDArray> layouts = List.of(weight.transpose(), weight.transpose().contiguous());
    NDArray x = normal(5, depth);
    Supplier<List<float[]>> products =
        () ->
            layouts.stream().flatMap(b -> Stream.of(product(x, b), product(x.get(0), b))).toList();
    float[][] expected = products.get().toArray(new float[0][]);
    int threads = Cpu.threads();
    try {
      for (int bits : new int[] {0, 128, 512}) {
        VectorSupport.setBits(bits);
        Cpu.setThreads(1 + bits / 64);
        assertThat(products.get()).containsExactly(expected);
      }
    } finally {
      VectorSupport.setEnabled(true);
      Cpu.setThreads(threads);
    }
  }

  private void assertHalved(IntToDoubleFunction values, boolean fits) {
    NDArray x = normal(1, SIDE);
    NDArray weight = array(values, SIDE, SIDE);
    float[] first = product(x, weight.transpose());
    assertThat(product(x, weight.transpose())).isEqualTo(first);
    assertThat(MEMORY.packedBytes() / (BYTES / 2)).isEqualTo(fits ? 1 : 0);
    weight.release();
  }

  private static float[] product(NDArray x, NDArray weight) {
    try (var _ = Scope.open()) {
      return x.matmul(weight).toFloatArray();
    }
  }

  private NDArray normal(int rows, int columns) {
    return array(_ -> random.nextGaussian(), rows, columns);
  }

  private static NDArray array(IntToDoubleFunction value, int rows, int columns) {
    float[] values = new float[rows * columns];
    for (int i = 0; i < values.length; i++) {
      values[i] = (float) value.applyAsDouble(i);
    }
    return NDArray.of(values, rows, columns);
  }
}
