package dev.cortado.gpu.internal;

import static dev.cortado.DType.BFLOAT16;
import static dev.cortado.DType.FLOAT16;
import static dev.cortado.DType.FLOAT32;
import static dev.cortado.DType.FLOAT64;
import static dev.cortado.gpu.internal.Gpus.GPU;
import static dev.cortado.gpu.internal.Gpus.assertSameAsCpu;
import static dev.cortado.gpu.internal.Gpus.eighths;
import static dev.cortado.gpu.internal.Launches.products;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.gpu.StandIn;
import dev.cortado.gpu.internal.cublas.Cublas;
import dev.cortado.ops.Functional;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

@ExtendWith(StandIn.class)
class CublasTest {
  static final List<DType> FLOATS = List.of(FLOAT16, BFLOAT16, FLOAT32, FLOAT64);

  @BeforeEach
  void requireCublas() {
    assumeTrue(Cublas.LIBRARY.isUsable(), "cuBLAS is absent or turned off");
  }

  private static NDArray swap(NDArray matrices) {
    return matrices.transpose(-1, -2);
  }

  @ParameterizedTest
  @FieldSource("FLOATS")
  void transposesSlicesAndBroadcastBatchesNeedNoKernelOfOurs(DType type) {
    NDArray x = eighths(type, 3, 7, 7);
    List<UnaryOperator<NDArray>> cases =
        List.of(
            m -> m.get(0).matmul(m.get(1)),
            m -> swap(m.get(0)).matmul(m.get(1).slice(1, 1, 6)),
            m -> m.get(0).slice(0, 2, 5).matmul(swap(m.get(1))),
            m -> swap(m).slice(1, 1, 3).matmul(swap(m).slice(2, 3, 7)),
            m -> m.get(2).matmul(m),
            m -> m.transpose(0, 1).slice(1, 0, 2).matmul(m.transpose(0, 1).transpose(1, 2)),
            m -> swap(m.get(0)).get(1).matmul(swap(m.get(1)).get(2)));
    NDArray there = x.to(GPU);
    for (UnaryOperator<NDArray> product : cases) {
      assertSameAsCpu(in -> product.apply(in[0]), x);
      if (!StandIn.REAL_DRIVER) {
        List<Long> expected = List.of(products() + 1, StandIn.launches());
        product.apply(there).release();
        assertThat(List.of(products(), StandIn.launches())).isEqualTo(expected);
      }
    }
  }

  @ParameterizedTest
  @FieldSource("FLOATS")
  void aBiasIsAddedBeforeTheOneRounding(DType type) {
    assertSameAsCpu(
        in -> Functional.linear(in[0], in[1], in[2]),
        eighths(type, 5, 300),
        eighths(type, 6, 300),
        eighths(type, 6));
  }

  /** The first half of this sum needs more bits than a half type has, and the rest cancels it. */
  @Test
  void theSumsOfHalvesStayInFloat32() {
    for (DType type : List.of(FLOAT16, BFLOAT16)) {
      NDArray row = NDArray.of(new float[] {4096, 1, 0, -4096}, 1, 4).to(type).to(GPU);
      assertThat(row.matmul(NDArray.ones(4, 1).to(type).to(GPU)).item()).isEqualTo(1);
    }
  }

  @Test
  void tf32IsOptIn() {
    float fine = 1 + 0x1p-15f;
    NDArray a = NDArray.ones(64, 64).mul(fine).to(GPU);
    NDArray b = NDArray.ones(64, 64).to(GPU);
    assertThat(a.matmul(b).get(0, 0).item()).isEqualTo(64.0 * fine);
    try (var _ = Gpus.setting("tf32", true)) {
      // A real cuBLAS is allowed, and not obliged, to use TF32.
      assertThat(a.matmul(b).get(0, 0).item()).isIn(64.0, StandIn.REAL_DRIVER ? 64.0 * fine : 64.0);
      assertThat(a.to(FLOAT64).matmul(b.to(FLOAT64)).get(0, 0).item()).isEqualTo(64.0 * fine);
    }
  }

  @Test
  void anyLayoutGivesTheValuesOfTheCpu() {
    SplittableRandom random = new SplittableRandom(5);
    for (int round = 0; round < (Gpus.ALL ? 2000 : 80); round++) {
      long[] sizes = random.longs(5, 1, 4).toArray();
      long seed = random.nextLong();
      assertSameAsCpu(
          in -> {
            SplittableRandom layouts = new SplittableRandom(seed);
            return scramble(in[0], layouts, sizes[0], sizes[1], sizes[2], sizes[3])
                .matmul(scramble(in[0], layouts, sizes[0], sizes[1], sizes[3], sizes[4]));
          },
          eighths(FLOAT32, 3, 3, 3, 3));
    }
  }

  /** Returns a view of some sizes whose axes are in any order, cut short or broadcast. */
  private static NDArray scramble(NDArray source, SplittableRandom random, long... sizes) {
    NDArray view = source.transpose(random.nextInt(4), random.nextInt(4));
    for (int axis = 0; axis < sizes.length; axis++) {
      long kept = random.nextInt(5) == 0 ? 1 : sizes[axis];
      long start = random.nextLong(4 - kept);
      view = view.slice(axis, start, start + kept);
    }
    return view.broadcastTo(Shape.of(sizes));
  }

  @Test
  void manyThreadsShareIt() {
    IntStream.range(0, 4)
        .mapToObj(
            thread ->
                CompletableFuture.runAsync(
                    () -> {
                      for (int size = 1; size < 10; size++) {
                        assertSameAsCpu(
                            in -> in[0].matmul(swap(in[0])), eighths(FLOAT32, size, 2 + thread));
                      }
                    },
                    Thread::startVirtualThread))
        .toList()
        .forEach(CompletableFuture::join);
  }

  @Test
  void aSettingTurnsItOff() {
    long before = products();
    try (var _ = Gpus.setting("cublas", false)) {
      assertSameAsCpu(in -> in[0].matmul(in[0]), eighths(FLOAT32, 3, 3));
      assertThat(Cublas.LIBRARY.finding().text()).contains("-Dcortado.cuda.cublas turns it off");
    }
    assertThat(products()).isEqualTo(before);
  }

  @Test
  void aWrongLeadingDimensionFailsATest() {
    Runnable padded =
        () -> assertSameAsCpu(in -> in[0].matmul(in[0].slice(1, 0, 3)), eighths(FLOAT32, 5, 5));
    Runnable dense = () -> assertSameAsCpu(in -> in[0].matmul(in[0]), eighths(FLOAT32, 5, 5));
    padded.run();
    try (var _ = StandIn.plant("cublas leading dimension")) {
      assertThatThrownBy(padded::run).isInstanceOf(AssertionError.class);
      // Here cuBLAS refuses the call, and our own kernel gives the right values.
      assertThat(Launches.namesIn(dense)).contains("matmul_tiles");
    }
  }

  /** Uses each form of product for the first time, which needs a JVM of its own. */
  static final class FirstUses {
    public static void main(String[] arguments) {
      NDArray x = NDArray.of(new float[] {1, 2, 3, 4}, 2, 2).to(Device.gpu(0));
      try (var _ = StandIn.plant("cublas wrong result")) {
        System.out.println("wrong: " + x.matmul(x).sum().item() + " " + x.matmul(x).sum().item());
      }
      try (var _ = StandIn.plant("cublas leading dimension")) {
        System.out.println("shifted: " + swap(x).matmul(x).sum().item());
      }
      System.out.println("trials: " + products());
      x.take(0, NDArray.of(new int[] {7}).to(x.device())).release();
      NDArray sound = x.matmul(swap(x));
      assertThatThrownBy(sound::toFloatArray).hasMessageContaining("index 7 is out of range");
      long waits = StandIn.synchronisations();
      double sum = x.matmul(swap(x)).sum().item();
      System.out.println("sound: " + sum + " " + products());
      System.out.println("waits: " + (StandIn.synchronisations() - waits));
    }
  }

  @Test
  void aPathThatDisagreesIsTurnedOffWithAWarningAndTheOthersStay() throws Exception {
    String output = Gpus.runJava(Map.of(), StandIn.require(), FirstUses.class);
    assertThat(output.lines())
        .contains("wrong: 54.0 54.0", "shifted: 58.0", "trials: 2", "sound: 52.0 5", "waits: 1")
        .filteredOn(line -> line.contains("is turned off on gpu:0"))
        .satisfiesExactly(
            first -> assertThat(first).contains("WARN", "float32 product a b is", "a trial gave"),
            second -> assertThat(second).contains("float32 product a' b is"));
  }
}
