package dev.cortado.io;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.internal.op.Operator;
import dev.cortado.internal.op.Samples;
import dev.cortado.ops.internal.registry.Registry;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Runs the samples of every registered operator in ONNX Runtime, and variations of them. */
@EnabledIfSystemProperty(named = "cortado.python", matches = ".+")
class OnnxOperatorsTest {
  /** Some call of each is refused, as docs/onnx.md says; so are the samplers, which take a key. */
  private static final String REFUSED =
      "attention cholesky cholesky_solve det eigh index index_put inverse lstsq masked_select nonzero"
          + " pinv qr repeat_by_counts slogdet solve solve_triangular svd";

  private static final double[] NOT_FINITE = {
    Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY
  };

  /** The first three fail on such values. The others may give NaN where Cortado gives another. */
  private static final List<String> OTHERWISE_NOT_FINITE =
      List.of(
          "lstm",
          "gru",
          "rnn_relu",
          "softmax",
          "log_softmax",
          "cross_entropy",
          "weighted_cross_entropy",
          "einsum",
          "upsample_linear",
          "roi_align",
          "batch_norm");

  private record Call(
      String operator, String name, UnaryOperator<List<NDArray>> function, List<NDArray> inputs) {}

  private final OnnxCases cases;
  private final Set<String> refused = new TreeSet<>();
  private final Random random = new Random(1);

  OnnxOperatorsTest(@TempDir Path folder) {
    cases = new OnnxCases(folder);
  }

  @Test
  void samplesMatchInFloat64() throws Exception {
    forEachSample(DType.FLOAT64, call -> add(call, List.of(), List.of()));
    cases.assertAllMatch();
  }

  @Test
  void samplesMatchOrAreRefusedAlsoWithValuesThatAreNotFinite() throws Exception {
    forEachSample(
        DType.FLOAT32,
        call -> {
          List<List<NDArray>> variations = new ArrayList<>();
          for (double value : NOT_FINITE) {
            List<NDArray> inputs = new ArrayList<>(call.inputs);
            inputs.set(0, sprinkled(inputs.getFirst(), value));
            variations.add(inputs);
          }
          add(
              call,
              List.of(),
              OTHERWISE_NOT_FINITE.contains(call.operator) ? List.of() : variations);
        });
    cases.assertAllMatch();
    assertThat(String.join(" ", refused)).isEqualTo(REFUSED);
  }

  /** Makes the axes of one size dynamic together, for each size in the first samples. */
  @Test
  void samplesMatchAtOtherSizes() throws Exception {
    forEachSample(
        DType.FLOAT32,
        call -> {
          Set<Long> sizes = new TreeSet<>();
          call.inputs.forEach(input -> Arrays.stream(input.shape().toArray()).forEach(sizes::add));
          for (long size : sizes) {
            if (size > 1
                && call.name.matches(".*-[01]")
                && call.inputs.stream().allMatch(input -> input.size() > 0)) {
              addDynamic(call, size);
            }
          }
        });
    cases.assertAllMatch();
    assertThat(refused)
        .doesNotContain(
            "tril",
            "triu",
            "roll",
            "median",
            "variance",
            "std",
            "mean",
            "argmax",
            "tile",
            "repeat",
            "scatter",
            "index_copy",
            "tensordot",
            "upsample_nearest",
            "upsample_linear",
            "upsample_nearest_exact",
            "upsample_cubic",
            "max_pool",
            "flatten");
  }

  private void addDynamic(Call call, long size) {
    List<Map<Integer, String>> axes = new ArrayList<>();
    for (NDArray input : call.inputs) {
      Map<Integer, String> named = new HashMap<>();
      for (int axis = 0; axis < input.rank(); axis++) {
        if (input.size(axis) == size) {
          named.put(axis, "n");
        }
      }
      axes.add(named);
    }
    List<List<NDArray>> variations = new ArrayList<>();
    // These two take another form at size 1, so their files refuse it.
    boolean takesOne = !List.of("index_put", "local_response_norm").contains(call.operator);
    for (long other : takesOne ? new long[] {1, 2, 71} : new long[] {2, 71}) {
      variations.add(call.inputs.stream().map(input -> resized(input, size, other)).toList());
    }
    add(
        new Call(call.operator, call.name + "-" + size, call.function, call.inputs),
        axes,
        variations);
  }

  private static NDArray resized(NDArray input, long from, long to) {
    NDArray result = input;
    for (int axis = 0; axis < input.rank(); axis++) {
      result =
          input.size(axis) == from ? result.take(axis, NDArray.arange(to).remainder(from)) : result;
    }
    return result;
  }

  private NDArray sprinkled(NDArray input, double value) {
    if (!input.dtype().isFloat() || input.size() == 0) {
      return input;
    }
    double[] values = input.toDoubleArray();
    for (int i = 0; i <= values.length / 16; i++) {
      values[random.nextInt(values.length)] = value;
    }
    return NDArray.of(values).reshape(input.shape()).to(input.dtype());
  }

  /** Adds a call, and the variations of it that Cortado takes. */
  private void add(Call call, List<Map<Integer, String>> axes, List<List<NDArray>> variations) {
    List<List<NDArray>> calls = new ArrayList<>(List.of(call.inputs));
    variations.stream().filter(inputs -> takes(call, inputs)).forEach(calls::add);
    try {
      cases.add(call.name, call.function, axes, calls);
    } catch (CortadoException e) {
      if (!axes.isEmpty()) {
        // Many axes cannot vary, such as those of a convolution's kernel.
        refused.add(call.operator);
        return;
      }
      assertThat(e).hasMessageContaining("has no ONNX form");
      if (!String.valueOf(e.getMessage()).contains("an empty array")) {
        refused.add(call.operator);
      }
    }
  }

  private static boolean takes(Call call, List<NDArray> inputs) {
    try {
      var _ = call.function.apply(inputs);
      return true;
    } catch (CortadoException _) {
      return false;
    }
  }

  private static void forEachSample(DType type, Consumer<Call> action) {
    for (Operator<?> operator : Registry.builtIn()) {
      if (!operator.signature().toString().contains("key ->")) {
        try (var _ = Scope.open()) {
          calls(operator, type).forEach(action);
        }
      }
    }
  }

  private static <A> List<Call> calls(Operator<A> operator, DType type) {
    List<Call> calls = new ArrayList<>();
    for (Samples.Sample<A> sample : operator.samples(1)) {
      calls.add(
          new Call(
              operator.name(),
              operator.name() + "-" + calls.size(),
              in -> operator.applyAll(sample.attributes(), in.toArray(new NDArray[0])),
              sample.inputs().stream().map(x -> x.dtype().isFloat() ? x.to(type) : x).toList()));
    }
    return calls;
  }
}
