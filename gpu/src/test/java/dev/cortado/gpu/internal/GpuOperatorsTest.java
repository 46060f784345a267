package dev.cortado.gpu.internal;

import static dev.cortado.DType.BFLOAT16;
import static dev.cortado.DType.FLOAT16;
import static dev.cortado.DType.FLOAT32;
import static dev.cortado.DType.FLOAT64;
import static dev.cortado.gpu.internal.Gpus.GPU;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.autograd.Backward;
import dev.cortado.gpu.StandIn;
import dev.cortado.gpu.internal.cublas.Cublas;
import dev.cortado.gpu.internal.cudnn.Cudnn;
import dev.cortado.gpu.internal.loader.OptionalLibrary;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.op.Operator;
import dev.cortado.internal.op.Samples.Sample;
import dev.cortado.ops.internal.registry.Registry;
import dev.cortado.ops.internal.rnn.RnnLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Operators' samples on the GPU, against the CPU in float64, with the generic suite's tolerances.
 * -Dcortado.gpu.all=true runs every operator in every float type, and -Dcortado.operators=REGEX
 * picks operators by name. Of N processes, each takes its share with -Dcortado.gpu.shares=N and
 * -Dcortado.gpu.share=I, counting from 0.
 */
@ExtendWith(StandIn.class)
class GpuOperatorsTest {
  private static final String QUICK =
      "add|gelu|sum|max|matmul|gather|scatter_add|cumprod|sort|softmax|cross_entropy|dropout"
          + "|conv|layer_norm|lstm|ctc_loss";

  /** The last library call that each of these operators must reach. */
  private static final Map<String, String> LIBRARY_CALLS =
      Map.of(
          "matmul", "cublasGemmEx",
          "conv", "cudnnConvolutionBackwardFilter",
          "lstm", "cudnnRNNBackwardWeights_v8",
          "gru", "cudnnRNNBackwardWeights_v8");

  private record Outcome(List<NDArray> outputs, List<NDArray> gradients) {}

  static List<Operator<?>> operators() {
    String names = System.getProperty("cortado.operators", Gpus.ALL ? ".*" : QUICK);
    List<Operator<?>> named =
        Registry.all().stream().filter(operator -> operator.name().matches(names)).toList();
    int shares = Integer.getInteger("cortado.gpu.shares", 1);
    int share = Integer.getInteger("cortado.gpu.share", 0);
    return named.stream().filter(operator -> named.indexOf(operator) % shares == share).toList();
  }

  @ParameterizedTest
  @MethodSource("operators")
  void valuesAndGradientsMatchTheCpu(Operator<?> operator) {
    Set<String> served = Launches.namesIn(() -> compareSamples(operator));
    if (StandIn.REAL_DRIVER) {
      IO.println(operator.name() + " served by " + String.join(", ", served));
    }
    String expected = LIBRARY_CALLS.getOrDefault(operator.name(), "");
    OptionalLibrary library = expected.startsWith("cublas") ? Cublas.LIBRARY : Cudnn.LIBRARY;
    if (!expected.isEmpty() && library.isUsable()) {
      assertThat(served).contains(expected);
    }
  }

  private static <A> void compareSamples(Operator<A> operator) {
    try (var _ = Scope.open()) {
      int index = 0;
      for (Sample<A> sample : operator.samples(1)) {
        for (DType type :
            Gpus.ALL ? List.of(FLOAT32, FLOAT64, FLOAT16, BFLOAT16) : List.of(FLOAT32)) {
          try (var _ = Scope.open()) {
            String what = operator + " sample " + index + " in " + type;
            compare(what, operator, sample, type, UnaryOperator.identity());
            compare(what + ", strided", operator, sample, type, GpuOperatorsTest::strided);
            if (sample.attributes() instanceof RnnLayout) {
              // Only lengths that are on the CPU reach cuDNN.
              UnaryOperator<NDArray> home = x -> x.dtype().isFloat() ? x : x.to(Device.cpu());
              compare(what + ", lengths on the CPU", operator, sample, type, home);
            }
          }
        }
        index++;
      }
    }
  }

  private static <A> void compare(
      String what,
      Operator<A> operator,
      Sample<A> sample,
      DType type,
      UnaryOperator<NDArray> layout) {
    List<NDArray> inputs = floatsTo(type, sample.inputs());
    Outcome gpu =
        run(operator, sample.attributes(), Gpus.onGpu(inputs).stream().map(layout).toList());
    Outcome cpu = run(operator, sample.attributes(), inputs);
    Outcome wide = run(operator, sample.attributes(), floatsTo(FLOAT64, inputs));
    Device home = sample.attributes() instanceof Device named ? named : GPU;
    assertThat(gpu.outputs).as(what).hasSameSizeAs(cpu.outputs);
    for (int i = 0; i < cpu.outputs.size(); i++) {
      NDArray output = gpu.outputs.get(i);
      String name = what + ": output " + i;
      assertThat(output.device()).as(name).isEqualTo(home);
      assertThat(output.dtype()).as(name).isEqualTo(cpu.outputs.get(i).dtype());
      // A sampler's type is an attribute, and may be narrower than the one on trial.
      DType rounded = output.dtype() == FLOAT32 && type == FLOAT64 ? FLOAT32 : type;
      Gpus.assertClose(
          name, output, wide.outputs.get(i), epsilon(rounded) / 2, noise(operator, rounded));
    }
    assertThat(gpu.gradients).as(what).hasSameSizeAs(cpu.gradients);
    for (int i = 0; i < cpu.gradients.size(); i++) {
      NDArray gradient = gpu.gradients.get(i);
      String name = what + ": gradient " + i;
      assertThat(gradient.device()).as(name).isEqualTo(GPU);
      assertThat(gradient.dtype()).as(name).isEqualTo(type);
      Gpus.assertClose(
          name, gradient, wide.gradients.get(i), 0, 3 * epsilon(type) + noise(operator, type));
    }
  }

  /**
   * Returns the same values with their axes reversed in memory, a gap after each, and an offset.
   */
  private static NDArray strided(NDArray x) {
    NDArray reversed = x.transpose();
    return NDArray.stack(List.of(NDArray.onesLike(reversed), reversed), -1)
        .select(-1, 1)
        .transpose();
  }

  private static <A> Outcome run(Operator<A> operator, A attributes, List<NDArray> inputs) {
    NDArray[] leaves = inputs.stream().map(NDArray::detach).toArray(NDArray[]::new);
    List<NDArray> floats = Stream.of(leaves).filter(leaf -> leaf.dtype().isFloat()).toList();
    floats.forEach(NDArray::requireGrad);
    List<NDArray> outputs;
    try (var _ = Autograd.record()) {
      outputs = operator.applyAll(attributes, leaves);
    }
    List<NDArray> recorded = outputs.stream().filter(NDArray::requiresGrad).toList();
    for (int i = 0; i < recorded.size(); i++) {
      NDArray output = recorded.get(i);
      NDArray seed = Gpus.eighths(output.dtype(), output.shape().toArray()).to(output.device());
      Backward pass = Backward.of(output).seed(seed);
      (i + 1 < recorded.size() ? pass.retainGraph() : pass).run();
    }
    List<NDArray> gradients = new ArrayList<>();
    for (NDArray leaf : recorded.isEmpty() ? List.<NDArray>of() : floats) {
      gradients.add(leaf.hasGrad() ? leaf.grad() : NDArray.zerosLike(leaf));
      leaf.clearGrad();
    }
    return new Outcome(outputs, gradients);
  }

  private static List<NDArray> floatsTo(DType type, List<NDArray> arrays) {
    return arrays.stream().map(array -> array.dtype().isFloat() ? array.to(type) : array).toList();
  }

  /** The GPU runs the composite where the CPU has a kernel, and those agree only to 1e-12. */
  private static double noise(Operator<?> operator, DType type) {
    // Tensor cores take attention's probabilities in 16 bits.
    if (operator.name().endsWith("attention") && type.bytes() == 2) {
      return epsilon(type) / 2;
    }
    return Math.max(16 * epsilon(Types.computed(type)), operator.hasTwin() ? 1e-12 : 0);
  }

  private static double epsilon(DType type) {
    return Map.of(BFLOAT16, 0x1p-7, FLOAT16, 0x1p-10, FLOAT32, 0x1p-23, FLOAT64, 0x1p-52).get(type);
  }
}
