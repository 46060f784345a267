package dev.cortado.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Profiler;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.autograd.GradientCheck;
import dev.cortado.graph.Graph;
import dev.cortado.ops.Functional;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How the graphs of onnx_cases_graphs.py run. ImportedOnnxCasesTest checks their results. */
class OnnxGraphsTest {
  private static final List<OnnxCase> CASES = read();
  private static final List<String> LAYERS =
      List.of("attention", "layer_norm", "rms_norm", "gelu_tanh", "gelu", "silu", "linear");

  @Test
  void layersReachTheirKernelsOnlyWhereTheyAreTheSame() {
    for (OnnxCase test : CASES) {
      List<String> expected = LAYERS.stream().filter(test.name::startsWith).limit(1).toList();
      if (!expected.isEmpty() || test.name.startsWith("apart")) {
        OnnxModel model = test.load();
        List<String> called = operatorsOf(() -> model.run(test.inputs));
        assertThat(called.stream().filter(LAYERS::contains)).as(test.name).isEqualTo(expected);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"with_lowest", "kept", "hidden", "scaled_by_size"})
  void attentionHasTheGradientsOfItsNodes(String form) {
    OnnxCase test = named("attention_" + form);
    ImportOptions apart =
        ImportOptions.defaults()
            .operator("Softmax", _ -> in -> List.of(Functional.softmax(in.getFirst(), -1)));
    assertThat(gradients(test.load(), test))
        .containsExactly(gradients(test.load(apart), test), within(1e-4));
  }

  @Test
  void shapesAreWorkedOutOnTheHost() {
    OnnxCase test = named("shapes");
    OnnxModel model = test.load();
    assertThat(operatorsOf(() -> model.run(test.inputs))).doesNotContain("sqrt", "mul", "concat");
  }

  @Test
  void aHugeConstantIsNotMadeAtLoading() {
    Memory memory = Memory.of(Device.cpu());
    memory.resetPeakBytes();
    long before = memory.liveBytes();
    OnnxModel model =
        new OnnxBytes()
            .add("sizes = Constant()", OnnxBytes.attribute("value_ints", 1 << 10, 1 << 10))
            .add("y = ConstantOfShape(sizes)")
            .outputs("y")
            .load();
    assertThat(memory.peakBytes() - before).isLessThan(1 << 20);
    assertThat(model.forward(Map.of()).getFirst().size()).isEqualTo(1 << 20);
  }

  @ParameterizedTest
  @ValueSource(strings = {"shapes", "loop_over_a_size", "if_on_a_size"})
  void whatDependsOnSizesIsReplayed(String name) {
    Graph graph = compileAndCompare(named(name).load());
    assertThat(graph.captureCount()).isOne();
  }

  @ParameterizedTest
  @ValueSource(strings = {"if_on_values", "nonzero"})
  void whatDependsOnValuesRunsEagerly(String name) {
    Graph graph = compileAndCompare(named(name).load());
    assertThat(graph.lastCapture().reason()).endsWith("depends on an array's values");
  }

  @Test
  void aCompiledModelSeesTheStateOfAUsersOperator() {
    double[] factor = {2};
    ImportOptions options =
        ImportOptions.defaults().operator("Neg", _ -> in -> List.of(in.getFirst().mul(factor[0])));
    byte[] file = new OnnxBytes().inputs("x").add("y = Neg(x)").outputs("y").bytes();
    OnnxModel model = OnnxModel.load(file, options);
    Graph graph = Graph.compile(in -> List.of(model.forward(in.getFirst())));
    for (double value : new double[] {2, 2, 3, 3}) {
      factor[0] = value;
      assertThat(graph.call(NDArray.ones(1)).getFirst().item()).isEqualTo(value);
    }
    assertThat(graph.captureCount()).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"loop_over_a_size", "loop_appending", "scan"})
  void loopsDifferentiate(String name) {
    OnnxCase test = named(name);
    OnnxModel model = test.load();
    model.to(DType.FLOAT64);
    Map<String, Object> inputs = new HashMap<>(test.inputs);
    inputs.replaceAll(
        (_, x) -> x instanceof NDArray a && a.dtype().isFloat() ? a.to(DType.FLOAT64) : x);
    NDArray x = (NDArray) Objects.requireNonNull(inputs.get("x"));
    GradientCheck check =
        GradientCheck.of(
            arrays -> {
              inputs.put("x", arrays.getFirst());
              return (NDArray) model.run(inputs).getLast();
            },
            x);
    assertThat(check.run().passed()).isTrue();
  }

  @Test
  void aLoopFreesAsItGoes() {
    OnnxBytes body =
        new OnnxBytes()
            .inputs("i", "go", "h")
            .add("s = SequenceConstruct(h, h)")
            .add("t = SequenceInsert(s, h)")
            .add("u = SequenceErase(t)")
            .add("joined = ConcatFromSequence(u)", OnnxBytes.attribute("axis", 0))
            .add("next = ReduceMean(joined, axes)")
            .outputs("go", "next");
    OnnxModel model =
        new OnnxBytes()
            .inputs("n", "x")
            .add(
                "axes = Constant()",
                OnnxBytes.attribute("value", OnnxBytes.tensor("", 7, 1).int64(7, 0)))
            .add("y = Loop(n, , x)", OnnxBytes.attribute("body", body))
            .outputs("y")
            .load();
    Memory memory = Memory.of(Device.cpu());
    try (var _ = Scope.open()) {
      NDArray x = NDArray.ones(1, 1 << 14);
      memory.resetPeakBytes();
      long before = memory.liveBytes();
      NDArray y = model.forward(Map.of("n", NDArray.scalar(200), "x", x)).getFirst();
      assertThat(memory.peakBytes() - before).isLessThan(20 * 4 * x.size());
      assertThat(y.mean().item()).isOne();
    }
  }

  @Test
  void aSequenceHasItsBounds() {
    OnnxModel model =
        new OnnxBytes().inputs("s", "at").add("y = SequenceAt(s, at)").outputs("y").load();
    List<NDArray> arrays = List.of(NDArray.ones(1), NDArray.ones(2));
    assertThatThrownBy(() -> model.run(Map.of("s", arrays, "at", NDArray.scalar(2))))
        .hasMessageEndingWith("the position 2 is outside a sequence of 2 arrays");
    assertThatThrownBy(() -> model.run(Map.of("s", arrays.getFirst(), "at", NDArray.scalar(0))))
        .hasMessageEndingWith("input 0 is not a sequence");
  }

  @Test
  void onlyWeightsAreTrained() {
    OnnxModel model = named("kinds_of_initializers").load();
    assertThat(model.parameters()).containsOnlyKeys("w", "val_4", "gamma");
    assertThat(model.buffers())
        .containsOnlyKeys("mean", "divisor", "causal", "running_var", "val_4#2");
    assertThat(named("loop_over_a_size").load().parameters()).containsOnlyKeys("w");
    assertThat(named("folded_with_notes").load().parameters()).containsOnlyKeys("exp");
  }

  @ParameterizedTest
  @ValueSource(strings = {"merged_by_identities", "merged_with_notes"})
  void equalWeightsThatWereApartStayApart(String name) {
    OnnxModel model = named(name).load();
    assertThat(model.parameters()).containsOnlyKeys("a.weight", "a.bias", "b.weight", "b.bias");
    Objects.requireNonNull(model.parameters().get("b.weight")).data().fill(0);
    Objects.requireNonNull(model.parameters().get("a.bias")).data().fill(3);
    // The middle norm now gives zeros, of which the last makes its bias.
    assertThat(model.forward(NDArray.eye(4)).toFloatArray()).containsOnly(3);
    assertThat(model.withOutputs("v").forward(NDArray.eye(4)).norm().item()).isZero();
  }

  @Test
  void aCopyOfAPartLeavesTheWeightsThatTheNotesNameElsewhere(@TempDir Path folder)
      throws IOException {
    Path file = Files.write(folder.resolve("model.onnx"), named("merged_with_notes").model);
    OnnxModel part = OnnxModel.load(file).withOutputs("u");
    part.parameters().values().forEach(weight -> weight.data().fill(3));
    part.write(file, file);
    Map<String, Double> means = new HashMap<>();
    OnnxModel.load(file).parameters().forEach((name, p) -> means.put(name, p.data().mean().item()));
    assertThat(means)
        .isEqualTo(Map.of("a.weight", 3.0, "a.bias", 3.0, "b.weight", 1.0, "b.bias", 0.0));
  }

  @ParameterizedTest
  @ValueSource(strings = {"float16", "float64"})
  void aConvertedModelConvertsItsConstants(String type) {
    OnnxCase test = named("kinds_of_initializers");
    OnnxModel model = test.load();
    model.to(DType.of(type));
    NDArray y = (NDArray) model.run(test.inputs).getFirst();
    assertThat(y.dtype()).isEqualTo(DType.of(type));
    assertThat(y.toDoubleArray())
        .containsExactly(((NDArray) test.outputs.getFirst()).toDoubleArray(), within(2e-2));
  }

  /** Calls a compiled model on values of both signs. */
  private static Graph compileAndCompare(OnnxModel model) {
    Graph graph = Graph.compile(in -> model.forward(Map.of("x", in.getFirst())));
    for (double start : new double[] {0, -1, -0.25}) {
      NDArray x = NDArray.linspace(start, start + 1, 12).reshape(3, 4);
      assertThat(graph.call(x).getFirst().toDoubleArray())
          .containsExactly(model.forward(Map.of("x", x)).getFirst().toDoubleArray(), within(1e-6));
    }
    return graph;
  }

  private static double[] gradients(OnnxModel model, OnnxCase test) {
    Map<String, Object> inputs = new HashMap<>(test.inputs);
    List<NDArray> arrays =
        List.of("q", "k", "v").stream()
            .map(
                name ->
                    (NDArray) inputs.compute(name, (_, x) -> ((NDArray) x).detach().requireGrad()))
            .toList();
    try (var _ = Autograd.record()) {
      ((NDArray) model.run(inputs).getFirst()).square().sum().backward();
    }
    return NDArray.concat(arrays.stream().map(x -> x.grad().flatten()).toList(), 0).toDoubleArray();
  }

  private static List<String> operatorsOf(Supplier<?> code) {
    Profiler profiler = Profiler.start();
    try (profiler) {
      var _ = code.get();
    }
    return profiler.rows().stream().map(Profiler.Row::name).toList();
  }

  private static OnnxCase named(String name) {
    return CASES.stream().filter(test -> test.name.equals(name)).findFirst().orElseThrow();
  }

  private static List<OnnxCase> read() {
    try {
      return OnnxCase.read(Path.of("src/test/resources/dev/cortado/io/onnx/graphs.cases.gz"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
