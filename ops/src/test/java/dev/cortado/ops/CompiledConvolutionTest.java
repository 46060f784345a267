package dev.cortado.ops;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.Cpu;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.graph.Graph;
import dev.cortado.ops.Convolutions.Options;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CompiledConvolutionTest {
  private static final Options PADDED = Options.defaults().padding(1);

  /** A convolution and a batch norm in prediction mode. */
  private record ConvNorm(Options options, List<NDArray> arrays) {
    static ConvNorm of(DType type, long inputs, long outputs, long kernel, Options options) {
      List<NDArray> arrays =
          List.of(
              random(1, outputs, inputs, kernel, kernel),
              random(2, outputs),
              random(3, outputs),
              random(4, outputs).abs(),
              random(5, outputs),
              random(6, outputs));
      return new ConvNorm(options, arrays.stream().map(array -> array.to(type)).toList());
    }

    NDArray apply(NDArray x) {
      NDArray y = Convolutions.conv(x, arrays.get(0), arrays.get(1), options);
      return Norms.batchNorm(y, arrays.get(2), arrays.get(3), arrays.get(4), arrays.get(5), 0, 0.1);
    }
  }

  private static NDArray random(long seed, long... sizes) {
    return NDArray.of(new SplittableRandom(seed).doubles(Shape.of(sizes).size(), -1, 1).toArray())
        .reshape(sizes)
        .to(DType.FLOAT32);
  }

  private static Graph unary(UnaryOperator<NDArray> function) {
    return Graph.compile(in -> List.of(function.apply(in.getFirst())));
  }

  private static NDArray replayed(Graph graph, NDArray x) {
    graph.call(x);
    NDArray y = graph.call(x).getFirst();
    assertThat(graph.captureCount()).isEqualTo(1);
    return y;
  }

  private static void assertSameValues(NDArray actual, NDArray expected) {
    assertThat(actual.shape()).isEqualTo(expected.shape());
    assertThat(actual.toFloatArray()).isEqualTo(expected.toFloatArray());
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "pointwise, float32, 1, 24, 16, 1, 1, 7",
    "one output, float32, 1, 16, 1, 1, 1, 3",
    "few channels, float32, 1, 3, 19, 3, 2, 9",
    "Winograd, float32, 1, 16, 32, 3, 1, 9",
    "depthwise, float32, 16, 1, 16, 3, 2, 8",
    "depthwise with a multiplier, float32, 16, 1, 32, 3, 1, 4",
    "grouped, float16, 3, 2, 15, 2, 1, 3"
  })
  void aBlockIsOneKernelWithEagersBitsWhateverIsWritten(
      String name,
      DType type,
      int groups,
      int inputs,
      int outputs,
      int kernel,
      int stride,
      int side) {
    try (var _ = Scope.open()) {
      ConvNorm layer =
          ConvNorm.of(type, inputs, outputs, kernel, PADDED.stride(stride).groups(groups));
      NDArray x = random(7, 2, (long) groups * inputs, side, side + 2).to(type);
      NDArray shortcut = layer.apply(x.neg());
      UnaryOperator<NDArray> block = in -> layer.apply(in).add(shortcut).relu();
      Graph graph = unary(block);
      assertSameValues(replayed(graph, x), block.apply(x));
      assertThat(graph.lastCapture().kernelsAfterFusion()).isEqualTo(1);
      // The weight, the variance and the norm's weight are the ones that have kept data.
      for (int changed : new int[] {0, 3, 4}) {
        graph.call(x);
        layer.arrays.get(changed).addInPlace(0.5);
        NDArray actual = graph.call(x).getFirst();
        ConvNorm copy =
            new ConvNorm(layer.options, layer.arrays.stream().map(NDArray::copy).toList());
        assertSameValues(actual, copy.apply(x).add(shortcut).relu());
      }
    }
  }

  /** The lines are wide, so that an image takes several bands. */
  @Property(tries = 6, seed = "1", shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
  void anInvertedResidualIsOneKernelWithEagersBits(@ForAll long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    int threads = Cpu.threads();
    try (var _ = Scope.open()) {
      Options plain = Options.defaults();
      Options middle =
          plain
              .groups(256)
              .stride(random.nextLong(1, 3), 2)
              .padding(random.nextLong(3), 1)
              .dilation(random.nextInt(4) == 0 ? 2 : 1, 1);
      ConvNorm expand = ConvNorm.of(DType.FLOAT32, 2, 256, 1, plain.padding(random.nextLong(2)));
      ConvNorm depthwise = ConvNorm.of(DType.FLOAT32, 1, 256, 3, middle);
      NDArray project = random(1, 16, 256, 1, 1);
      UnaryOperator<NDArray> block =
          x -> Convolutions.conv(depthwise.apply(expand.apply(x).relu()).relu(), project);
      NDArray x = random(seed, 2, 2, random.nextLong(27, 30), 17);
      Graph graph = unary(block);
      NDArray expected = graph.call(x).getFirst();
      Cpu.setThreads(random.nextInt(1, 3));
      assertSameValues(graph.call(x).getFirst(), expected);
      assertThat(graph.lastCapture().kernelsAfterFusion()).isEqualTo(1);
    } finally {
      Cpu.setThreads(threads);
    }
  }

  @Test
  void sumsThatOthersReadAreNotOverwritten() {
    NDArray weight = random(1, 16, 16, 1, 1);
    Function<List<NDArray>, List<NDArray>> both =
        in -> {
          NDArray returned = Convolutions.conv(in.getFirst(), weight);
          NDArray shared = Convolutions.conv(returned.relu(), weight);
          return List.of(returned, Convolutions.conv(shared.relu(), weight).add(shared));
        };
    Graph graph = Graph.compile(both);
    NDArray x = random(2, 1, 16, 3, 5);
    graph.call(x);
    for (int i = 0; i < 2; i++) {
      assertSameValues(graph.call(x).get(i), both.apply(List.of(x)).get(i));
    }
    assertThat(graph.lastCapture().kernelsAfterFusion()).isEqualTo(3);
  }

  /** Winograd's result is discarded after its epilogue has run, so that must be repeatable. */
  @Test
  void anInfinityRunsTheEpilogueOnce() {
    NDArray weight = NDArray.ones(16, 16, 3, 3);
    NDArray x = NDArray.ones(1, 16, 14, 14);
    x.get(0, 0, 0, 0).fill(Double.POSITIVE_INFINITY);
    NDArray total = Convolutions.conv(NDArray.zerosLike(x), weight, null, PADDED);
    Graph graph =
        unary(
            in -> {
              total.addInPlace(Convolutions.conv(in, weight, null, PADDED));
              return Convolutions.conv(in, weight.neg(), null, PADDED).add(1).clip(-200, 0);
            });
    NDArray y = replayed(graph, x);
    assertThat(total.get(0, 5, 7, 7).item()).isEqualTo(2 * 144);
    assertThat(y.get(0, 5, 7, 7).item()).isEqualTo(-143);
    assertThat(y.get(0, 5, 1, 1).item()).isEqualTo(-200);
  }

  @Test
  void statisticsThatTheFunctionUpdatesAreCurrent() {
    ConvNorm compiled = ConvNorm.of(DType.FLOAT32, 16, 16, 1, PADDED);
    ConvNorm eager = ConvNorm.of(DType.FLOAT32, 16, 16, 1, PADDED);
    Graph graph = unary(x -> applyAndUpdate(compiled, x));
    NDArray x = random(1, 1, 16, 2, 2);
    for (int call = 0; call < 5; call++) {
      assertSameValues(graph.call(x).getFirst(), applyAndUpdate(eager, x));
    }
  }

  private static NDArray applyAndUpdate(ConvNorm layer, NDArray x) {
    NDArray y = layer.apply(x);
    layer.arrays.forEach(array -> array.addInPlace(0.25));
    return y;
  }
}
