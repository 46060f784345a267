package dev.cortado.gpu.internal;

import static dev.cortado.DType.FLOAT16;
import static dev.cortado.DType.FLOAT32;
import static dev.cortado.gpu.internal.Gpus.GPU;
import static dev.cortado.gpu.internal.Gpus.eighths;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.gpu.StandIn;
import dev.cortado.graph.Graph;
import dev.cortado.nn.Gru;
import dev.cortado.nn.Lstm;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.Rnn;
import dev.cortado.nn.optim.Adam;
import dev.cortado.ops.Convolutions;
import dev.cortado.ops.Convolutions.Options;
import dev.cortado.ops.Ctc;
import dev.cortado.ops.Functional;
import dev.cortado.ops.Norms;
import dev.cortado.ops.Rng;
import dev.cortado.ops.internal.quantized.QuantizedWeight;
import dev.cortado.ops.internal.quantized.Quantizer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The kernels of whole layers, ours and cuDNN's, at sizes that cross their warps and tiles. */
@ExtendWith(StandIn.class)
class LayerKernelsTest {
  static final List<DType> TYPES = Gpus.ALL ? CublasTest.FLOATS : List.of(FLOAT32);

  static List<Arguments> paths() {
    List<Arguments> paths = new ArrayList<>();
    for (DType type : TYPES) {
      paths.addAll(List.of(Arguments.of(type, false), Arguments.of(type, true)));
    }
    return paths;
  }

  @BeforeEach
  void seed() {
    Rng.seed(4);
  }

  private static NDArray channelsLast(NDArray x) {
    return x.transpose(1, -1).contiguous().transpose(1, -1);
  }

  @ParameterizedTest
  @MethodSource("paths")
  void convolutions(DType type, boolean cudnn) {
    Options plain = Options.defaults();
    try (var _ = Gpus.setting("cudnn", cudnn)) {
      Agreement.check(
          type,
          in -> Convolutions.conv(in[0], in[1], in[2], plain.padding(1, 2).stride(2, 1)),
          Rng.normal(3, 5, 17, 18),
          Rng.normal(3, 5, 3, 2),
          Rng.normal(3));
      Agreement.check(
          type,
          in -> Convolutions.conv(channelsLast(in[0]), in[1], null, plain.groups(2).dilation(2)),
          Rng.normal(2, 6, 40),
          Rng.normal(70, 3, 3));
      Agreement.check(
          type,
          in -> Convolutions.convTranspose(in[0], in[1], in[2], plain.stride(2).outputPadding(1)),
          Rng.normal(1, 2, 2, 3, 2),
          Rng.normal(2, 3, 2, 1, 3),
          Rng.normal(3));
      Agreement.check(
          type,
          in -> Convolutions.conv(in[0], in[1], null, plain.samePadding()),
          Rng.normal(1, 2, 5, 4),
          Rng.normal(2, 2, 2, 4));
    }
  }

  @ParameterizedTest
  @MethodSource("paths")
  void batchNorm(DType type, boolean cudnn) {
    try (var _ = Gpus.setting("cudnn", cudnn)) {
      for (Shape shape :
          List.of(
              Shape.of(5, 3, 900), Shape.of(70, 37), Shape.of(4, 35, 3, 5), Shape.of(3, 24, 50))) {
        NDArray[] inputs = {
          Rng.normal(shape.toArray()).add(3), Rng.normal(shape.size(1)), Rng.normal(shape.size(1))
        };
        Agreement.check(type, in -> Norms.batchNorm(in[0], in[1], in[2], 1e-5), inputs);
        Agreement.check(
            type, in -> Norms.batchNorm(channelsLast(in[0]), in[1], in[2], 1e-5), inputs);
      }
    }
  }

  @ParameterizedTest
  @FieldSource("TYPES")
  void otherNorms(DType type) {
    for (long width : new long[] {3, 33, 1100}) {
      NDArray[] inputs = {Rng.normal(5, width).add(3), Rng.normal(width), Rng.normal(width)};
      Agreement.check(
          type, in -> Norms.layerNorm(in[0], Shape.of(width), in[1], in[2], 1e-5), inputs);
      Agreement.check(
          type, in -> Norms.rmsNorm(in[0], Shape.of(width), in[1], 1e-5), inputs[0], inputs[1]);
      Agreement.check(
          type,
          in -> Norms.groupNorm(in[0], 2, in[1], in[2], 1e-5),
          Rng.normal(2, 6, width),
          Rng.normal(6),
          Rng.normal(6));
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {8, 4})
  void quantizedLinear(int bits) {
    NDArray weight = Rng.normal(11, 300);
    for (long rows : new long[] {3, 9}) {
      Agreement.check(
          bits == 8 ? DType.FLOAT32 : DType.FLOAT16,
          in -> {
            QuantizedWeight codes = Quantizer.quantize(weight, bits, 128);
            List<NDArray> moved = codes.arrays().stream().map(a -> a.to(in[0].device())).toList();
            NDArray standIn =
                new QuantizedWeight(moved.get(0), moved.get(1), moved.get(2))
                    .standIn(in[0].dtype());
            return Functional.linear(in[0], standIn, in[1]);
          },
          Rng.normal(rows, 300),
          Rng.normal(11));
    }
  }

  @ParameterizedTest
  @FieldSource("TYPES")
  void softmax(DType type) {
    for (long width : new long[] {1, 5, 33, 1100}) {
      Agreement.check(type, in -> Functional.softmax(in[0], -1), Rng.normal(11, width).mul(4));
      Agreement.check(
          type, in -> Functional.logSoftmax(in[0].transpose(), 1), Rng.normal(width, 3));
    }
    float inf = Float.POSITIVE_INFINITY;
    NDArray odd =
        NDArray.of(new float[] {-inf, 0, -inf, -inf, inf, 0, Float.NaN, 1, 1e4f, 1e4f}, 5, 2);
    Gpus.assertSameAsCpu(in -> Functional.softmax(in[0], -1), odd.to(type));
  }

  @ParameterizedTest
  @MethodSource("paths")
  void recurrentLayers(DType type, boolean cudnn) {
    NDArray lengths = NDArray.of(new int[] {4, 1, 3, 4, 2, 2, 1, 4, 3});
    NDArray x = Rng.normal(4, 9, 3);
    Lstm.Builder large = Lstm.builder(3, 11).layers(2).bidirectional(true).projection(9);
    // The gradient jumps at a bound, and one of so many cells is within a half's rounding of it.
    Lstm lstm = (type.bytes() == 2 ? large : large.clipState(-0.3, 0.2)).build();
    Lstm clipped = Lstm.builder(3, 2).clipState(-0.1, 0.05).build();
    Gru gru = Gru.builder(3, 35).build();
    Rnn rnn = Rnn.builder(3, 9).bidirectional(true).bias(false).build();
    try (var _ = Gpus.setting("cudnn", cudnn)) {
      Agreement.check(
          type,
          lstm,
          in -> {
            Lstm.Result result = lstm.forward(in[0], lengths, Lstm.State.of(in[1], in[2]));
            return List.of(result.output(), result.hidden(), result.cell());
          },
          x,
          Rng.normal(4, 9, 9),
          Rng.normal(4, 9, 11));
      Agreement.check(
          type, clipped, in -> List.of(clipped.forward(in[0]).output()), Rng.normal(4, 2, 3));
      Agreement.check(type, gru, in -> List.of(gru.forward(in[0]).output()), x);
      Agreement.check(type, rnn, in -> List.of(rnn.forward(in[0], lengths).hidden()), x);
    }
  }

  @Test
  @Tag("slow")
  void aWideRecurrentLayerMakesAMatmulForEachStep() {
    int steps = StandIn.REAL_DRIVER ? 7 : 2;
    NDArray lengths = NDArray.arange(100).remainder(steps + 1);
    for (DType type : Gpus.ALL ? TYPES : List.of(DType.FLOAT16)) {
      Lstm lstm = Lstm.builder(3, 290).bidirectional(true).build();
      Function<NDArray[], List<NDArray>> fromState =
          in -> {
            Lstm.Result result = lstm.forward(in[0], lengths, Lstm.State.of(in[1], in[1]));
            return List.of(result.output(), result.hidden(), result.cell());
          };
      NDArray x = Rng.normal(steps, 100, 3);
      assertThat(
              Launches.namesIn(
                  () -> Agreement.check(type, lstm, fromState, x, Rng.normal(2, 100, 290))))
          .contains("rnn_step", "cublasGemmStridedBatchedEx");
      Gru gru = Gru.builder(3, 290).build();
      Agreement.check(type, gru, in -> List.of(gru.forward(in[0], lengths).output()), x);
    }
  }

  @Test
  void anOutlierCostsBatchNormNoDigits() {
    NDArray x = NDArray.zeros(20_000, 4).add(1000);
    x.get(0).fill(-3e4);
    try (var _ = Gpus.setting("cudnn", false)) {
      NDArray actual = Norms.batchNorm(x.to(GPU), null, null, 0).get(0);
      // One value apart from n - 1 equal ones lies sqrt(n - 1) deviations from their mean.
      Gpus.assertClose("the outlier", actual, NDArray.ones(4).mul(-Math.sqrt(19_999)), 2e-6, 0);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void nanInThePaddingGoesNowhere(boolean cudnn) {
    NDArray x = Rng.normal(3, 2, 3);
    x.get(2, 1).fill(Double.NaN);
    Gru gru = Gru.builder(3, 4).build();
    try (var _ = Gpus.setting("cudnn", cudnn)) {
      for (int length : new int[] {2, 0}) {
        NDArray lengths = NDArray.of(new int[] {3, length});
        Agreement.check(FLOAT32, gru, in -> List.of(gru.forward(in[0], lengths).output()), x);
      }
    }
  }

  @ParameterizedTest
  @FieldSource("TYPES")
  void ctc(DType type) {
    NDArray labels = Rng.integer(Shape.of(3, 140), 1, 5, DType.INT64);
    NDArray lengths = NDArray.of(new int[] {200, 50, 7});
    NDArray labelLengths = NDArray.of(new int[] {140, 17, 0});
    Agreement.check(
        type, in -> Ctc.loss(in[0], labels, lengths, labelLengths), Rng.normal(200, 3, 5));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFloat16LstmFeedsTheCtcLoss(boolean cudnn) {
    Lstm lstm = Lstm.builder(32, 32).batchMajor(true).build();
    NDArray labels = NDArray.of(new float[] {3, 1, 4, 1, 5, 9, 2, 6}, 1, 8).to(FLOAT16);
    NDArray x = Rng.uniform(1, 32, 32);
    try (var _ = Gpus.setting("cudnn", cudnn)) {
      Agreement.check(FLOAT16, lstm, in -> List.of(ctcLoss(lstm, in[0], labels)), x);
      NDArray fractions = labels.add(0.5).to(GPU);
      assertThatThrownBy(() -> ctcLoss(lstm, x.to(FLOAT16).to(GPU), fractions).item())
          .hasMessageContaining("labels must be whole numbers");
    }
  }

  private static NDArray ctcLoss(Lstm lstm, NDArray x, NDArray labels) {
    NDArray logits = lstm.forward(x).output().transpose(0, 1);
    return Ctc.loss(logits, labels, NDArray.of(new int[] {32}), NDArray.of(new int[] {8}));
  }

  @Test
  void aCompiledOptimizerUpdatesManyParametersInFewLaunches() {
    List<NDArray> expected = new ArrayList<>();
    Runnable onCpu = adamStep(Device.cpu(), expected);
    List<NDArray> actual = new ArrayList<>();
    try (var _ = Gpus.setting("graphs", false)) {
      Runnable onGpu = adamStep(GPU, actual);
      for (int step = 0; step < 3; step++) {
        onCpu.run();
        onGpu.run();
      }
      for (int i = 0; i < expected.size(); i++) {
        Gpus.assertClose("parameter " + i, actual.get(i), expected.get(i), 0, 1e-6);
      }
      assertThat(Launches.of(onGpu).others()).isLessThan(10);
    }
  }

  private static Runnable adamStep(Device device, List<NDArray> values) {
    Map<String, Parameter> parameters = new LinkedHashMap<>();
    for (int i = 0; i < 40; i++) {
      Parameter parameter = Parameter.of(eighths(FLOAT32, i == 7 ? 2500 : 2 + i).to(device));
      parameters.put("p" + i, parameter);
      values.add(parameter.data().detach());
    }
    Adam optimizer = Adam.builder(parameters).learningRate(0.1).build();
    Graph step =
        Graph.compile(
            _ -> {
              try (var _ = Autograd.record()) {
                NDArray.concat(parameters.values().stream().map(Parameter::data).toList(), 0)
                    .sum()
                    .backward();
              }
              optimizer.step();
              return List.of();
            });
    return () -> assertThat(step.call()).isEmpty();
  }
}
