package dev.cortado.gpu.internal;

import static dev.cortado.DType.BFLOAT16;
import static dev.cortado.DType.FLOAT16;
import static dev.cortado.DType.FLOAT32;
import static dev.cortado.DType.FLOAT64;
import static dev.cortado.gpu.internal.Gpus.GPU;
import static dev.cortado.ops.internal.attention.AttentionOperator.ATTENTION;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.autograd.Backward;
import dev.cortado.gpu.StandIn;
import dev.cortado.internal.array.Backends;
import dev.cortado.ops.KeyValueCache;
import dev.cortado.ops.Rng;
import dev.cortado.ops.internal.attention.AttentionOperator.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import jcuda.driver.CUdevice;
import jcuda.driver.CUdevice_attribute;
import jcuda.driver.JCudaDriver;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The attention kernels against the CPU's in float64. Few variants run, since each is compiled. */
@ExtendWith(StandIn.class)
class GpuAttentionTest {
  private static final double INF = Double.POSITIVE_INFINITY;
  private static final Settings CAUSAL = new Settings(false, true, 0, null);
  private static final Settings EVERYTHING = new Settings(true, true, true, 0.25, null);
  private static final List<DType> TYPES = List.of(FLOAT16, BFLOAT16, FLOAT32, FLOAT64);

  static List<DType> types() {
    return Gpus.ALL || StandIn.REAL_DRIVER ? TYPES : List.of(FLOAT16);
  }

  /** The first sample has no key to see. The junk is in padding, whose output gradient is 0. */
  @Tag("slow")
  @ParameterizedTest
  @MethodSource("types")
  void paddingChangesNoBitOfAnyResult(DType type) {
    Rng.seed(1);
    try (var _ = Scope.open()) {
      NDArray open = NDArray.arange(70).lt(NDArray.of(new long[] {0, 67}).reshape(2, 1, 1));
      NDArray padded = open.not().transpose(1, 2);
      List<NDArray> clean = new ArrayList<>();
      Stream.of(24, 24, 5).forEach(size -> clean.add(Rng.normal(2, 70, size).to(type)));
      clean.addAll(List.of(open, NDArray.scalar(4L), NDArray.scalar(7L)));
      NDArray seed = Rng.normal(2, 70, 5).to(type).maskedFill(padded, 0);
      List<NDArray> expected = assertMatchesCpu(EVERYTHING, clean, seed, x -> x);

      List<NDArray> dirty = new ArrayList<>(clean);
      double[] junk = {Double.NaN, -INF, INF};
      IntStream.range(0, 3).forEach(i -> dirty.set(i, clean.get(i).maskedFill(padded, junk[i])));
      List<NDArray> actual = run(EVERYTHING, Gpus.onGpu(dirty), seed);
      actual.set(0, actual.getFirst().maskedFill(padded, 0));
      expected.set(0, expected.getFirst().maskedFill(padded, 0));
      for (int i = 0; i < expected.size(); i++) {
        Gpus.assertClose("result " + i, actual.get(i), expected.get(i), 0, 0);
      }
    }
  }

  @ParameterizedTest
  @MethodSource("types")
  void whatAQuerySeesReachesItAndNoOther(DType type) {
    try (var _ = Scope.open()) {
      double nan = Double.NaN;
      NDArray ones = NDArray.ones(4, 1).to(type).to(GPU);
      NDArray values =
          NDArray.of(new double[] {1, 1, 1, INF, 1, -INF, 1, nan, 1, -INF, 1, 1}, 4, 3).to(type);
      assertThat(ATTENTION.apply(CAUSAL, ones, ones, values.to(GPU)).toDoubleArray())
          .isEqualTo(new double[] {1, 1, 1, INF, 1, -INF, INF, nan, -INF, nan, nan, -INF});
    }
  }

  /** The free part of the cache holds NaN here. Each step splits the keys among blocks. */
  @Tag("slow")
  @Test
  void decodingReadsOnlyTheFilledPartOfTheCacheAndNeverWaits() {
    Rng.seed(2);
    try (var _ = Scope.open()) {
      NDArray free = NDArray.arange(300).ge(140).unsqueeze(1);
      List<NDArray> in =
          List.of(
              Rng.normal(3, 1, 16),
              Rng.normal(1, 300, 16).maskedFill(free, Double.NaN),
              Rng.normal(1, 300, 16).maskedFill(free, Double.NaN),
              NDArray.scalar(139L));
      Settings shifted = new Settings(false, true, true, 0, null);
      assertMatchesCpu(shifted, in, Rng.normal(3, 1, 16), x -> x);

      KeyValueCache cache = KeyValueCache.allocate(Shape.of(1, 1, 300, 16), FLOAT32, GPU);
      NDArray query = Rng.normal(1, 3, 1, 16).to(GPU);
      NDArray key = Rng.normal(1, 1, 1, 16).to(GPU);
      var _ = cache.attend(query, key, key);
      long waits = StandIn.synchronisations();
      NDArray y = cache.attend(query, key, key);
      assertThat(StandIn.synchronisations()).isEqualTo(waits);
      Gpus.assertClose("y", y, key.to(Device.cpu()).broadcastTo(y.shape()), 1e-6, 0);
    }
  }

  @Tag("slow")
  @Test
  void memoryIsLinearInTheLength() {
    assertThat(peakBytes(160)).isLessThanOrEqualTo(10 * peakBytes(16));
  }

  private static long peakBytes(long length) {
    try (var _ = Scope.open()) {
      NDArray x = Rng.normal(length, 4).to(GPU);
      Memory memory = Memory.of(GPU);
      long before = memory.liveBytes();
      memory.resetPeakBytes();
      assertThat(run(CAUSAL, List.of(x, x, x), NDArray.ones(length, 4))).hasSize(4);
      return memory.peakBytes() - before;
    }
  }

  @Tag("slow")
  @Test
  void dropoutIsDrawnAgainForMoreKeysThanAreSaved() {
    Rng.seed(3);
    try (var _ = Scope.open()) {
      NDArray keys = Rng.normal(4100, 2);
      List<NDArray> in = List.of(Rng.normal(3, 2).mul(9), keys, keys.flip(0), NDArray.scalar(5L));
      assertMatchesCpu(new Settings(false, false, 0.5, null), in, Rng.normal(3, 2), x -> x);
    }
  }

  /** On the second device, where the path stays off. */
  @Tag("slow")
  @Test
  void thePlainKernelServesIfTensorCoresFailTheirTrial() {
    try (var _ = StandIn.plant("no large shared memory");
        var _ = Scope.open()) {
      NDArray x = Gpus.eighths(FLOAT16, 3, 72);
      NDArray y = x.to(Device.gpu(1));
      NDArray expected = ATTENTION.apply(CAUSAL, x, x, x);
      long before = servedByTensorCores(y.device());
      Gpus.assertClose("y", ATTENTION.apply(CAUSAL, y, y, y), expected, 0x1p-9, 0);
      assertThat(servedByTensorCores(y.device())).isEqualTo(before);
    }
  }

  /** At this size only the backward pass needs much shared memory. It reads the other's maxima. */
  @Tag("slow")
  @Test
  void thePlainBackwardPassCanFollowAForwardPassOnTensorCores() {
    try (var _ = StandIn.plant("no large shared memory");
        var _ = Scope.open()) {
      NDArray x = Gpus.eighths(FLOAT16, 3, 8).mul(0.5);
      NDArray y = x.to(Device.gpu(1));
      List<NDArray> expected = run(CAUSAL, List.of(x, x, x), x);
      long before = servedByTensorCores(y.device());
      List<NDArray> actual = run(CAUSAL, List.of(y, y, y), x);
      assertThat(servedByTensorCores(y.device())).isEqualTo(before + 1);
      for (int i = 0; i < expected.size(); i++) {
        Gpus.assertClose("result " + i, actual.get(i), expected.get(i), 0, 0x1p-8);
      }
    }
  }

  private static long servedByTensorCores(Device device) {
    return Backends.of(device).launchCounts().getOrDefault("attention_on_tensor_cores", 0L);
  }

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("cortado.seeds", Gpus.ALL ? 40 : 1));
  }

  @Tag("slow")
  @ParameterizedTest
  @MethodSource("seeds")
  void randomProblemsMatchTheCpu(int seed) {
    SplittableRandom random = new SplittableRandom(seed);
    Rng.seed(seed);
    DType type = TYPES.get((seed + 1) % 5 % 4);
    int queries = pick(random, 1, 2, 17, 64, 65, 135);
    int keys = pick(random, 1, 15, 64, 65, 128, 200);
    int size = pick(random, 3, 16, 64, 80, 128, 136, 260);
    int width = random.nextBoolean() ? size : pick(random, 1, 24, 70);
    try (var _ = Scope.open()) {
      List<NDArray> in = new ArrayList<>();
      in.add(Rng.normal(2, queries, size).to(type));
      in.add(Rng.normal(pick(random, 1, 2), keys, size).to(type));
      in.add(Rng.normal(in.get(1).size(0), keys, width).to(type));
      int kind = random.nextInt(7);
      switch (kind) {
        case 1 -> in.add(Rng.uniform(queries, keys).lt(0.7));
        case 2 -> in.add(NDArray.arange(keys).ge(keys * 2 / 3));
        case 3 -> in.add(NDArray.arange(keys).le(keys / 3));
        case 4 -> in.add(Rng.normal(2, queries, keys).mul(3).to(type));
        case 5 -> in.add(Rng.uniform(2, queries, 1).lt(0.7));
        case 6 -> in.add(Rng.normal(keys).maskedFill(Rng.uniform(keys).lt(0.3), -INF).to(type));
        default -> {}
      }
      boolean causal = random.nextBoolean();
      boolean shifted = causal && random.nextBoolean();
      if (shifted) {
        in.add(NDArray.scalar(random.nextLong(keys + 2)));
      }
      double dropout = random.nextInt(3) == 0 ? 0.3 : 0;
      if (dropout > 0) {
        in.add(NDArray.scalar((long) seed));
      }
      int swapped = random.nextInt(3);
      var _ =
          assertMatchesCpu(
              new Settings(kind > 0, causal, shifted, dropout, null),
              in,
              Rng.normal(2, queries, width).to(type),
              x -> x.rank() == 3 ? x.transpose(0, swapped).copy().transpose(0, swapped) : x);
    }
  }

  private static int pick(SplittableRandom random, int... sizes) {
    return sizes[random.nextInt(sizes.length)];
  }

  /** Returns the GPU's results. */
  private static List<NDArray> assertMatchesCpu(
      Settings settings, List<NDArray> in, NDArray seed, UnaryOperator<NDArray> layout) {
    List<NDArray> wide = in.stream().map(x -> x.dtype().isFloat() ? x.to(FLOAT64) : x).toList();
    List<NDArray> expected = run(settings, wide, seed.to(FLOAT64));
    long before = servedByTensorCores(GPU);
    List<NDArray> actual = run(settings, Gpus.onGpu(in).stream().map(layout).toList(), seed);
    DType type = seed.dtype();
    if (hasTensorCores()
        && type.bytes() == 2
        && Math.max(in.get(0).size(-1), seed.size(-1)) <= 256) {
      assertThat(servedByTensorCores(GPU)).as("passes on tensor cores").isEqualTo(before + 2);
    }
    double tolerance =
        type == FLOAT64 ? 1e-12 : type == FLOAT32 ? 1e-5 : type == FLOAT16 ? 0x1p-8 : 0x1p-5;
    for (int i = 0; i < expected.size(); i++) {
      String what =
          "result %d in %s of %s on %s"
              .formatted(i, type, settings, in.stream().map(NDArray::shape).toList());
      Gpus.assertClose(what, actual.get(i), expected.get(i), 0, tolerance);
    }
    return actual;
  }

  private static boolean hasTensorCores() {
    int[] major = {0};
    CUdevice device = new CUdevice();
    assertThat(JCudaDriver.cuDeviceGet(device, GPU.index())).isZero();
    int which = CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
    assertThat(JCudaDriver.cuDeviceGetAttribute(major, which, device)).isZero();
    return major[0] >= 8;
  }

  /** Returns the output and the gradient of each float input, on the CPU. */
  private static List<NDArray> run(Settings settings, List<NDArray> in, NDArray seed) {
    NDArray[] leaves = in.stream().map(NDArray::detach).toArray(NDArray[]::new);
    List<NDArray> floats = Stream.of(leaves).filter(x -> x.dtype().isFloat()).toList();
    floats.forEach(NDArray::requireGrad);
    NDArray y;
    try (var _ = Autograd.record()) {
      y = ATTENTION.apply(settings, leaves);
    }
    List<NDArray> results = new ArrayList<>(List.of(y.detach()));
    results.addAll(Backward.of(y).seed(seed.to(y.device())).gradients(floats));
    results.replaceAll(x -> x.to(Device.cpu()));
    return results;
  }
}
