package dev.cortado.tools.bench;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.autograd.Backward;
import dev.cortado.nn.Lstm;
import dev.cortado.ops.Attention;
import dev.cortado.ops.AttentionMask;
import dev.cortado.ops.Convolutions;
import dev.cortado.ops.Norms;
import dev.cortado.ops.Pooling;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Single operators, called eagerly at sizes that fill a GPU. */
final class LargeOperators {
  static final List<Workload> ALL =
      List.of(
          new Workload("embedding", LargeOperators::embedding),
          new Workload("nonzero", config -> select(config, (_, mask) -> mask.nonzero())),
          new Workload("masked-select", config -> select(config, NDArray::maskedSelect)),
          new Workload("attention", config -> attention(config, 32, 512, 64, false)),
          new Workload("attention-causal", config -> attention(config, 4, 4096, 128, true)),
          new Workload("conv", LargeOperators::conv),
          new Workload("batch-norm", LargeOperators::batchNorm),
          new Workload("max-pool", config -> pool(config, Pooling::max)),
          new Workload("average-pool", config -> pool(config, Pooling::average)),
          new Workload("lstm-bfloat16", LargeOperators::lstm),
          new Workload("top-k", config -> rows(config, 256, 50_257, x -> x.topK(1, 50).values())),
          new Workload("sort", config -> rows(config, 256, 50_257, x -> x.sort(1))),
          new Workload("cumsum", config -> rows(config, 64, 1 << 18, x -> x.cumsum(1))),
          new Workload("cumprod", LargeOperators::cumprod),
          new Workload("sum-rows", config -> sum(config, 1)),
          new Workload("sum-columns", config -> sum(config, 0)),
          new Workload("layer-norm", LargeOperators::layerNorm));

  private LargeOperators() {}

  private static NDArray halves(BenchConfig config, long... sizes) {
    return config.normal(sizes).to(DType.FLOAT16);
  }

  /** Returns channels-last images. */
  private static NDArray images(BenchConfig config, int channels, int side) {
    return halves(
            config, config.size(128), config.size(side), config.size(side), config.size(channels))
        .permute(0, 3, 1, 2);
  }

  /** Reads one value, which waits for the device. */
  private static double first(NDArray x) {
    return x.get(new long[x.shape().rank()]).item();
  }

  /** Returns a step that computes a function, and its gradients for a random output gradient. */
  private static DoubleSupplier bothWays(Supplier<NDArray> function, NDArray... inputs) {
    Stream.of(inputs).forEach(NDArray::requireGrad);
    NDArray seed = function.get().sin();
    return () -> {
      Stream.of(inputs).forEach(NDArray::clearGrad);
      try (var _ = Autograd.record()) {
        Backward.of(function.get()).seed(seed).run();
      }
      return first(inputs[0].grad());
    };
  }

  private static DoubleSupplier embedding(BenchConfig config) {
    NDArray table = config.normal(config.size(30_522), config.size(768));
    NDArray ids = config.classes(0, config.size(30_522), config.size(128 * 512));
    return bothWays(() -> table.take(0, ids), table);
  }

  private static DoubleSupplier select(BenchConfig config, BinaryOperator<NDArray> function) {
    NDArray x = config.normal((long) config.size(4000) * config.size(2500));
    NDArray mask = x.gt(0);
    return () -> first(function.apply(x, mask));
  }

  private static DoubleSupplier attention(
      BenchConfig config, int batch, int length, int size, boolean causal) {
    long[] sizes = {config.size(batch), config.size(12), config.size(length), config.size(size)};
    NDArray[] in = Stream.generate(() -> halves(config, sizes)).limit(3).toArray(NDArray[]::new);
    AttentionMask mask = causal ? AttentionMask.causal() : AttentionMask.none();
    return bothWays(() -> Attention.scaledDotProduct(in[0], in[1], in[2], mask), in);
  }

  private static DoubleSupplier conv(BenchConfig config) {
    NDArray x = images(config, 128, 56);
    NDArray weight = halves(config, x.size(1), x.size(1), 3, 3).mul(0.01);
    return bothWays(() -> Convolutions.conv(x, weight), x, weight);
  }

  private static DoubleSupplier batchNorm(BenchConfig config) {
    NDArray x = images(config, 256, 56);
    NDArray weight = config.normal(x.size(1));
    NDArray bias = config.normal(x.size(1));
    return bothWays(() -> Norms.batchNorm(x, weight, bias, 1e-5), x, weight, bias);
  }

  private static DoubleSupplier pool(
      BenchConfig config, BiFunction<NDArray, Pooling.Window, NDArray> function) {
    NDArray x = images(config, 64, 112);
    return bothWays(() -> function.apply(x, Pooling.window(3).stride(2).padding(1)), x);
  }

  private static DoubleSupplier lstm(BenchConfig config) {
    int width = config.size(1024);
    Lstm lstm = Lstm.builder(width, width).bidirectional(true).build();
    lstm.to(DType.BFLOAT16);
    lstm.to(config.device());
    NDArray x = config.normal(config.size(200), config.size(64), width).to(DType.BFLOAT16);
    DoubleSupplier step = bothWays(() -> lstm.forward(x).output(), x);
    return () -> {
      lstm.clearGradients();
      return step.getAsDouble();
    };
  }

  private static DoubleSupplier rows(
      BenchConfig config, int rows, int length, UnaryOperator<NDArray> function) {
    NDArray x = config.normal(config.size(rows), config.size(length));
    return () -> first(function.apply(x));
  }

  private static DoubleSupplier cumprod(BenchConfig config) {
    NDArray x = config.normal(config.size(64), config.size(1 << 18)).mul(1e-3).exp();
    return () -> first(x.cumprod(1));
  }

  private static DoubleSupplier sum(BenchConfig config, int axis) {
    NDArray x = halves(config, config.size(16_384), config.size(8192));
    return () -> first(x.sum(axis));
  }

  private static DoubleSupplier layerNorm(BenchConfig config) {
    int width = config.size(1024);
    NDArray x = halves(config, config.size(65_536), width);
    NDArray weight = halves(config, width);
    NDArray bias = halves(config, width);
    return bothWays(() -> Norms.layerNorm(x, Shape.of(width), weight, bias, 1e-5), x, weight, bias);
  }
}
