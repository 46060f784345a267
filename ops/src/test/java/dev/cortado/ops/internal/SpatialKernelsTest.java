package dev.cortado.ops.internal;

import static dev.cortado.DType.FLOAT16;
import static dev.cortado.DType.FLOAT32;
import static dev.cortado.DType.FLOAT64;
import static dev.cortado.ops.internal.CallResults.floatsTo;
import static dev.cortado.ops.internal.spatial.ConvSettings.DEFAULTS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.Cpu;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.internal.cpu.emit.VectorSupport;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.op.Operator;
import dev.cortado.ops.internal.spatial.ConvOperators;
import dev.cortado.ops.internal.spatial.ConvSettings;
import dev.cortado.ops.internal.spatial.PoolOperators;
import dev.cortado.ops.internal.spatial.PoolSettings;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntToLongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tag;

/** The convolution and pooling kernels against their composites, on random geometry. */
@PropertyDefaults(edgeCases = EdgeCasesMode.NONE, shrinking = ShrinkingMode.OFF)
class SpatialKernelsTest {
  /** Pairs of a number of groups and a group's channels, on and beside the widths of tiles. */
  private static final long[][] GROUPINGS = {
    {1, 1}, {1, 3}, {1, 16}, {1, 33}, {1, 80}, {2, 8}, {3, 5}, {5, 2}, {16, 1}, {67, 1}
  };

  private static NDArray channelsLast(NDArray x) {
    return x.rank() < 3 ? x : x.unsqueeze(-1).transpose(1, -1).copy().transpose(1, -1).squeeze(-1);
  }

  /** Returns quarters, whose products and sums are exact in float32, and which often tie. */
  private static NDArray quarters(SplittableRandom random, long... sizes) {
    return NDArray.of(random.ints(Shape.of(sizes).size(), -4, 5).asDoubleStream().toArray())
        .div(4)
        .reshape(sizes);
  }

  private static long[] each(int axes, IntToLongFunction value) {
    return IntStream.range(0, axes).mapToLong(value).toArray();
  }

  @Property(tries = 60, seed = "1")
  void convolutionsMatchTheirComposites(@ForAll long seed, @ForAll boolean transposed) {
    SplittableRandom random = new SplittableRandom(seed);
    int axes = random.nextInt(1, 4);
    long[] kernel = each(axes, _ -> random.nextLong(1, 6 - axes));
    long[] stride = each(axes, _ -> random.nextLong(1, 6 - axes));
    long[] dilation = each(axes, _ -> random.nextLong(1, 6 - axes));
    long[] reach = each(axes, i -> (kernel[i] - 1) * dilation[i]);
    long[] padding = each(axes, i -> random.nextLong(transposed ? reach[i] / 2 + 1 : 3));
    long[] sizes =
        each(
            axes,
            i -> random.nextLong(1, 4) + (transposed ? 0 : Math.max(0, reach[i] - 2 * padding[i])));
    long[] grouping = GROUPINGS[random.nextInt(GROUPINGS.length)];
    long first = grouping[0] * (random.nextBoolean() ? grouping[1] : random.nextLong(1, 3));
    ConvSettings settings =
        DEFAULTS
            .withStride(stride)
            .withPadding(padding)
            .withDilation(dilation)
            .withGroups(grouping[0])
            .withOutputPadding(
                each(
                    axes, i -> transposed ? random.nextLong(Math.max(stride[i], dilation[i])) : 0));
    long other = grouping[0] * grouping[1];
    try (var _ = Scope.open()) {
      compare(
          transposed ? ConvOperators.TRANSPOSED : ConvOperators.CONV,
          settings,
          random.nextBoolean() ? SpatialKernelsTest::channelsLast : UnaryOperator.identity(),
          quarters(random, Shapes.splice(sizes, 0, 0, 2, transposed ? first : other)),
          quarters(random, Shapes.splice(kernel, 0, 0, first, grouping[1])),
          quarters(random, transposed ? other : first));
    }
  }

  @Example
  void sumsThatAreCutIntoPiecesMatchTheComposite() {
    SplittableRandom random = new SplittableRandom(2);
    // Channels, outputs and length: slices of pixels, runs of taps, and rows too far apart.
    long[][] cases = {{2, 3, 2100}, {301, 16, 5}, {301, 3, 5}, {1, 272, 7}};
    for (long[] sizes : cases) {
      try (var _ = Scope.open()) {
        NDArray x = quarters(random, 1, sizes[0], sizes[2]);
        NDArray weight = quarters(random, sizes[1], sizes[0], 2);
        compare(ConvOperators.CONV, DEFAULTS, SpatialKernelsTest::channelsLast, x, weight);
      }
    }
  }

  /** Channels-last images are read in place, in several blocks; others are copied. */
  @Property(tries = 20, seed = "7")
  void aDepthwiseConvolutionIsTheSameInEitherLayout(@ForAll long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    ConvSettings settings =
        DEFAULTS
            .withStride(each(2, _ -> random.nextLong(1, 4)))
            .withPadding(each(2, _ -> random.nextLong(6)))
            .withDilation(each(2, _ -> random.nextLong(1, 3)))
            .withGroups(32);
    try (var _ = Scope.open()) {
      NDArray x =
          quarters(random, 2, 32, random.nextLong(24, 28), random.nextLong(24, 28)).to(FLOAT32);
      NDArray weight =
          quarters(random, 64, 1, random.nextLong(1, 5), random.nextLong(1, 5)).to(FLOAT32);
      assertThat(ConvOperators.CONV.apply(settings, channelsLast(x), weight).toFloatArray())
          .isEqualTo(ConvOperators.CONV.apply(settings, x, weight).toFloatArray());
    }
  }

  /** The kernel that slides a window, down to one pixel, and with vectors that overlap. */
  @Property(tries = 16, seed = "8")
  void usualDepthwiseConvolutionsMatchTheirComposites(@ForAll long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    long channels = new long[] {2, 16, 19}[random.nextInt(3)];
    long[] padding = each(2, _ -> random.nextLong(2));
    long[] sizes = each(2, i -> 3 - 2 * padding[i] + random.nextLong(5));
    try (var _ = Scope.open()) {
      compare(
          ConvOperators.CONV,
          DEFAULTS
              .withStride(each(2, _ -> random.nextLong(1, 3)))
              .withPadding(padding)
              .withGroups(channels),
          random.nextBoolean() ? SpatialKernelsTest::channelsLast : UnaryOperator.identity(),
          quarters(random, 2, channels, sizes[0], sizes[1]),
          quarters(random, channels, 1, 3, 3),
          quarters(random, channels));
    }
  }

  /** Enough pixels and channels for Winograd's transform, with odd sides and every padding. */
  @Property(tries = 6, seed = "5")
  void transformedConvolutionsMatchTheirComposites(@ForAll long seed, @ForAll boolean transposed) {
    SplittableRandom random = new SplittableRandom(seed);
    long reads = random.nextLong(16, 19);
    long writes = random.nextLong(16, 19);
    try (var _ = Scope.open()) {
      compare(
          transposed ? ConvOperators.TRANSPOSED : ConvOperators.CONV,
          DEFAULTS.withPadding(random.nextLong(4), random.nextLong(2)),
          random.nextBoolean() ? SpatialKernelsTest::channelsLast : UnaryOperator.identity(),
          quarters(random, 2, reads, random.nextLong(18, 21), random.nextLong(28, 31)),
          quarters(random, transposed ? reads : writes, transposed ? writes : reads, 3, 3),
          quarters(random, writes));
    }
  }

  /** Odd and even lengths, in blocks that span two lines, and with a sum that has two chunks. */
  @Example
  @Tag("slow")
  void stridedPairsMatchTheComposite() {
    SplittableRandom random = new SplittableRandom(9);
    for (long[] sizes : new long[][] {{128, 195, 0}, {290, 191, 1}}) {
      try (var _ = Scope.open()) {
        ConvSettings settings = DEFAULTS.withStride(2).withPadding(sizes[2]);
        NDArray[] in =
            floatsTo(
                    FLOAT32,
                    List.of(
                        quarters(random, 2, sizes[0], sizes[1]),
                        quarters(random, 128, sizes[0], 3),
                        quarters(random, 128)))
                .toArray(NDArray[]::new);
        assertThat(ConvOperators.CONV.apply(settings, in).toFloatArray())
            .isEqualTo(ConvOperators.CONV.compose(settings, in)[0].toFloatArray());
        // Subtracting this turns it into NaN, so the call is redone directly.
        in[0].get(1, 5, 2 - sizes[2]).fill(Double.POSITIVE_INFINITY);
        assertThat(ConvOperators.CONV.apply(settings, in).toFloatArray())
            .isEqualTo(ConvOperators.CONV.compose(settings, in)[0].toFloatArray());
      }
    }
  }

  @Example
  void aTransformedWeightGradientAddsItsSlices() {
    SplittableRandom random = new SplittableRandom(6);
    try (var _ = Scope.open()) {
      NDArray x = quarters(random, 1, 16, 66, 130).to(FLOAT32);
      NDArray weight = quarters(random, 16, 16, 3, 3).to(FLOAT32).requireGrad();
      try (var _ = Autograd.record()) {
        ConvOperators.CONV.apply(DEFAULTS, x, weight).sum().backward();
      }
      for (int tap = 0; tap < 9; tap++) {
        NDArray seen = x.slice(2, tap / 3, tap / 3 + 64).slice(3, tap % 3, tap % 3 + 128);
        assertThat(weight.grad().get(5).flatten(1).select(1, tap).toDoubleArray())
            .isEqualTo(seen.sum(0, 2, 3).toDoubleArray());
      }
    }
  }

  @Property
  void aNaNOrAnInfinityReachesJustTheOutputsThatSeeIt(@ForAll boolean infinite) {
    try (var _ = Scope.open()) {
      NDArray x = NDArray.ones(1, 16, 30, 30);
      x.get(0, 3, 10, 13).fill(infinite ? Double.POSITIVE_INFINITY : Double.NaN);
      NDArray y = ConvOperators.CONV.apply(DEFAULTS, x, NDArray.ones(16, 16, 3, 3));
      assertThat(y.slice(2, 8, 11).slice(3, 11, 14).isFinite().any().item()).isZero();
      assertThat(y.eq(144).sum().item()).isEqualTo(16 * (28 * 28 - 9));
    }
  }

  @Property(tries = 16, seed = "3")
  void poolingMatchesItsComposite(@ForAll long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    int axes = random.nextInt(1, 4);
    long[] window = each(axes, _ -> random.nextLong(1, 7 - axes));
    long[] dilation = each(axes, _ -> random.nextLong(1, 3));
    long[] sizes = each(axes, i -> window[i] * dilation[i] + random.nextLong(3));
    PoolSettings settings =
        PoolSettings.of(window)
            .withStride(each(axes, _ -> random.nextLong(1, 4)))
            .withPadding(each(axes, i -> random.nextLong(window[i] / 2 + 1)))
            .withCeilMode(random.nextBoolean())
            .withCountsPadding(random.nextBoolean());
    var outputSize = PoolOperators.outputSize(each(axes, _ -> random.nextLong(1, 5)));
    UnaryOperator<NDArray> layout =
        random.nextBoolean() ? SpatialKernelsTest::channelsLast : UnaryOperator.identity();
    try (var _ = Scope.open()) {
      NDArray x = quarters(random, Shapes.splice(sizes, 0, 0, 2, random.nextInt(4) == 0 ? 19 : 2));
      compare(PoolOperators.MAX, settings.withDilation(dilation), layout, x);
      compare(PoolOperators.AVERAGE, settings, layout, x);
      compare(PoolOperators.ADAPTIVE_MAX, outputSize, layout, x);
      compare(PoolOperators.ADAPTIVE_AVERAGE, outputSize, layout, x);
    }
  }

  private static <A> void compare(
      Operator<A> operator, A attributes, UnaryOperator<NDArray> layout, NDArray... arrays) {
    List<NDArray> inputs = List.of(arrays);
    CallResults expected = CallResults.of(in -> List.of(operator.compose(attributes, in)), inputs);
    for (DType type : List.of(FLOAT64, FLOAT32, FLOAT16)) {
      List<NDArray> laidOut = floatsTo(type, inputs).stream().map(layout).toList();
      CallResults.of(in -> operator.applyAll(attributes, in), laidOut, layout)
          .assertClose(
              "%s of %s with %s in %s".formatted(operator, arrays[0].shape(), attributes, type),
              expected,
              (type == FLOAT16 ? 1 : 8) * CallResults.epsilon(type));
    }
  }

  @Example
  void bitsDependNeitherOnThreadsNorOnVectors() {
    SplittableRandom random = new SplittableRandom(4);
    try (var _ = Scope.open()) {
      NDArray x = quarters(random, 3, 10, 27, 27).div(3);
      NDArray dense = quarters(random, 3, 10, 2, 2).div(3);
      NDArray grouped = quarters(random, 10, 2, 2, 2).div(3);
      PoolSettings overlapping = PoolSettings.of(3).withStride(2);
      assertRepeatable(ConvOperators.CONV, DEFAULTS.withPadding(1), x, dense);
      assertRepeatable(ConvOperators.TRANSPOSED, DEFAULTS.withGroups(5), x, grouped);
      assertRepeatable(
          ConvOperators.CONV,
          DEFAULTS,
          quarters(random, 1, 16, 30, 30).div(3),
          quarters(random, 16, 16, 3, 3).div(3));
      assertRepeatable(
          ConvOperators.CONV, DEFAULTS.withGroups(10), x, quarters(random, 10, 1, 3, 3).div(3));
      assertRepeatable(PoolOperators.MAX, overlapping, x);
      assertRepeatable(PoolOperators.AVERAGE, overlapping, x);
    }
  }

  private static <A> void assertRepeatable(Operator<A> operator, A attributes, NDArray... arrays) {
    List<NDArray> inputs = floatsTo(FLOAT32, List.of(arrays));
    int threads = Cpu.threads();
    try {
      Cpu.setThreads(5);
      CallResults expected = CallResults.of(in -> operator.applyAll(attributes, in), inputs);
      Cpu.setThreads(1);
      VectorSupport.setEnabled(false);
      CallResults.of(in -> operator.applyAll(attributes, in), inputs)
          .assertSameBits(operator.name(), expected);
    } finally {
      Cpu.setThreads(threads);
      VectorSupport.setEnabled(true);
    }
  }
}
