package dev.cortado.gpu.internal;

import static dev.cortado.DType.FLOAT16;
import static dev.cortado.DType.FLOAT32;
import static dev.cortado.gpu.internal.Gpus.GPU;
import static dev.cortado.gpu.internal.Gpus.eighths;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.gpu.StandIn;
import dev.cortado.gpu.internal.cudnn.Cudnn;
import dev.cortado.graph.Graph;
import dev.cortado.nn.Lstm;
import dev.cortado.ops.Convolutions;
import dev.cortado.ops.Norms;
import dev.cortado.ops.Rng;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** When cuDNN is called, and how. LayerKernelsTest has the values. */
@ExtendWith(StandIn.class)
class CudnnTest {
  private static final List<String> PASSES =
      List.of(
          "cudnnConvolutionForward",
          "cudnnConvolutionBackwardData",
          "cudnnConvolutionBackwardFilter",
          "cudnnBatchNormalizationForwardTraining",
          "cudnnBatchNormalizationBackward",
          "cudnnRNNForward",
          "cudnnRNNBackwardData_v8",
          "cudnnRNNBackwardWeights_v8");

  @BeforeEach
  void requireCudnn() {
    assumeTrue(Cudnn.LIBRARY.isUsable(), "cuDNN is absent or turned off");
  }

  /** A convolution, a batch norm and an LSTM in a row. */
  private static final class Network {
    final Lstm lstm;
    final NDArray x;
    final NDArray weight;

    Network(Device device, DType type) {
      this(device, type, 2);
    }

    Network(Device device, DType type, int samples) {
      Rng.seed(1);
      lstm = Lstm.builder(4, 5).build();
      lstm.to(type);
      lstm.to(device);
      x = Rng.normal(samples, 3, 6).to(type).to(device).requireGrad();
      weight = Rng.normal(4, 3, 2).to(type).to(device).requireGrad();
    }

    NDArray step(NDArray lengths) {
      try (var _ = Autograd.record()) {
        NDArray features = Norms.batchNorm(Convolutions.conv(x, weight), null, null, 1e-5);
        lstm.forward(features.permute(2, 0, 1), lengths).output().sum().backward();
      }
      NDArray gradient = weight.grad().copy();
      List.of(x, weight).forEach(NDArray::clearGrad);
      lstm.clearGradients();
      return gradient;
    }
  }

  private static NDArray lengths(int... values) {
    return NDArray.of(values);
  }

  private static List<Long> callsIn(Runnable work) {
    List<Long> before = PASSES.stream().map(StandIn::calls).toList();
    work.run();
    return PASSES.stream()
        .map(name -> StandIn.calls(name) - before.get(PASSES.indexOf(name)))
        .toList();
  }

  @Test
  void eachPassIsOneCallWithNoWaitNoAtomicsAndNoLeak() {
    for (DType type : List.of(FLOAT32, FLOAT16)) {
      Network network = new Network(GPU, type);
      Runnable step =
          () -> {
            try (var _ = Scope.open()) {
              network.step(lengths(5, 3)).release();
            }
          };
      step.run();
      step.run();
      long objects = StandIn.calls("cudnn objects");
      long waits = StandIn.synchronisations();
      long allocations = StandIn.liveAllocations();
      long tensorCores = StandIn.calls("cudnn tensor cores");
      assertThat(callsIn(step)).containsOnly(1L);
      assertThat(StandIn.calls("cudnn objects")).isEqualTo(objects);
      assertThat(StandIn.synchronisations()).isEqualTo(waits);
      assertThat(StandIn.liveAllocations()).isEqualTo(allocations);
      assertThat(StandIn.calls("cudnn tensor cores") - tensorCores)
          .isEqualTo(type == FLOAT16 ? 6 : 0);
      assertThat(StandIn.calls("cudnn atomics")).isZero();
      try (var _ = Gpus.setting("cudnn", false)) {
        assertThat(callsIn(step)).containsOnly(0L);
      }
    }
  }

  @Test
  void aCompiledStepReadsItsLengthsAfreshBetweenCudaGraphs() {
    // Collecting older arrays between the rounds would move the buffers.
    Memory.of(GPU).trim();
    Network reference = new Network(Device.cpu(), FLOAT32);
    Network network = new Network(GPU, FLOAT32);
    Graph graph = Graph.compile(in -> List.of(network.step(in.getFirst())));
    for (int round = 0; round < 10; round++) {
      try (var _ = Scope.open()) {
        NDArray lengths = lengths(5, round % 6);
        Gpus.assertClose(
            "round " + round, graph.call(lengths).getFirst(), reference.step(lengths), 0, 1e-4);
      }
    }
    assertThat(graph.captureCount()).isOne();
    try (var _ = Scope.open()) {
      long graphs = StandIn.graphLaunches();
      assertThat(callsIn(() -> graph.call(lengths(2, 4)))).startsWith(0L).endsWith(1L, 1L, 1L);
      assertThat(StandIn.graphLaunches()).isGreaterThan(graphs);
    }
  }

  @Test
  void tf32IsOptIn() {
    float fine = 1 + 0x1p-15f;
    NDArray x = NDArray.ones(1, 8, 8, 8).mul(fine).to(GPU);
    NDArray weight = NDArray.ones(8, 8, 1, 1).to(GPU);
    assertThat(Convolutions.conv(x, weight).max().item()).isEqualTo(8.0 * fine);
    try (var _ = Gpus.setting("tf32", true)) {
      assertThat(Convolutions.conv(x, weight).max().item())
          .isIn(8.0, StandIn.REAL_DRIVER ? 8.0 * fine : 8.0);
    }
  }

  @Test
  void anArrayThatIsNotAlignedIsCopied() {
    Gpus.assertSameAsCpu(
        in -> Convolutions.conv(in[0].slice(0, 1, 3), in[1].slice(0, 1, 2)),
        eighths(FLOAT32, 3, 1, 5),
        eighths(FLOAT32, 2, 1, 3));
  }

  /** A refusal is remembered, so each case has a batch size of its own. */
  @ParameterizedTest
  @CsvSource({
    "cudnn refuses, 3, false, false",
    "cudnn understates its workspace, 4, false, false",
    "cudnn refuses its first offer, 5, true, true",
    "cudnn has no heuristics, 6, false, true",
    "cudnn refuses weight gradients, 7, true, false"
  })
  void afterARefusalAnotherAlgorithmOrOurOwnKernelServes(
      String fault, int samples, boolean convolves, boolean recurs) {
    StandIn.require();
    new Network(GPU, FLOAT32).step(lengths(5, 3)).release();
    NDArray lengths = NDArray.arange(samples).remainder(5).add(1);
    NDArray expected = new Network(Device.cpu(), FLOAT32, samples).step(lengths);
    Network network = new Network(GPU, FLOAT32, samples);
    try (var _ = StandIn.plant(fault)) {
      for (int round = 0; round < 2; round++) {
        Set<String> served =
            Launches.namesIn(
                () -> Gpus.assertClose(fault, network.step(lengths), expected, 0, 1e-4));
        assertThat(served.contains("cudnnConvolutionForward")).isEqualTo(convolves);
        assertThat(served.contains("cudnnRNNBackwardWeights_v8")).isEqualTo(recurs);
      }
    }
  }

  /** Uses each path for the first time, which needs a JVM of its own. */
  static final class FirstUses {
    public static void main(String[] faults) {
      for (int i = 0; i < faults.length; i++) {
        DType type = List.of(FLOAT32, FLOAT16).get(i);
        Network network = new Network(Device.gpu(0), type);
        NDArray expected = new Network(Device.cpu(), type).step(lengths(5, 3));
        try (var _ = StandIn.plant(faults[i])) {
          NDArray error = network.step(lengths(5, 3)).to(Device.cpu()).sub(expected).abs().max();
          System.out.println(type + " agrees: " + (error.item() < 0.02));
        }
        System.out.println(type + " then calls " + callsIn(() -> network.step(lengths(5, 3))));
      }
    }
  }

  @Test
  void aPathThatDisagreesOrFailsIsTurnedOffWithAWarning() throws Exception {
    String output =
        Gpus.runJava(
            Map.of(),
            StandIn.require(),
            FirstUses.class,
            "cudnn miscalculates",
            "cudnn refuses weight gradients");
    assertThat(output.lines())
        .contains(
            "float32 agrees: true",
            "float32 then calls [0, 0, 0, 0, 0, 0, 0, 0]",
            "float16 agrees: true",
            "float16 then calls [1, 1, 1, 1, 1, 0, 0, 0]");
    assertThat(output)
        .containsPattern(
            "WARN.*cuDNN's float32 2-d convolution .* is turned off on gpu:0.*a trial gave")
        .containsPattern("cuDNN's float16 LSTM .* in training is turned off.*NOT_SUPPORTED");
  }
}
