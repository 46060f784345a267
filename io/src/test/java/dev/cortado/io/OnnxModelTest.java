package dev.cortado.io;

import static dev.cortado.io.OnnxBytes.FLOAT;
import static dev.cortado.io.OnnxBytes.attribute;
import static dev.cortado.io.OnnxBytes.floats;
import static dev.cortado.io.OnnxBytes.node;
import static dev.cortado.io.OnnxBytes.tensor;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.io.internal.protobuf.ProtoMessage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The files are from write_onnx_fixture.py. linear.onnx computes 2 (x weight + bias). */
class OnnxModelTest {
  private static final byte[] LINEAR = Fixtures.resource("linear.onnx");
  private static final byte[] STRUCTURE = Fixtures.resource("structure.onnx");

  private final NDArray x = NDArray.of(new float[] {1, 2}, 1, 2);
  @TempDir private Path folder;

  @Test
  void describesItself() {
    OnnxModel model = OnnxModel.load(new ByteArrayInputStream(LINEAR));
    assertThat(model.forward(x).toFloatArray()).containsExactly(14, 22, 30);
    assertThat(model.inputs()).containsExactly("x");
    assertThat(model.outputs()).containsExactly("y");
    assertThat(model.metadata()).isEqualTo(Map.of("alphabet", "abc"));
    assertThat(model.parameters()).containsOnlyKeys("weight", "bias");
    assertThat(model.nodes().toString())
        .isEqualTo("[product = MatMul(x, weight), sum = Add(product, bias), y = Add(sum, sum)]");
    assertThat(model.type("x").dtype()).contains(DType.FLOAT32);
    assertThat(model.type("x").sizes()).containsExactly(-1, 2);
    assertThat(model.type("x").axisNames()).containsExactly("batch", "");
    assertThat(model.type("y")).hasToString("float32 (?, 3)");
  }

  @Test
  void readsEveryTypeInEveryForm() {
    OnnxModel model = OnnxModel.load(Fixtures.resource("storage.onnx"));
    List<NDArray> outputs = model.forward(Map.of());
    assertThat(outputs).hasSize(36);
    for (int i = 0; i < outputs.size(); i++) {
      String name = model.outputs().get(i);
      String[] values = name.replaceFirst(".*: ", "").split(" ", -1);
      assertThat(outputs.get(i).toDoubleArray())
          .as(name)
          .containsExactly(Arrays.stream(values).mapToDouble(Double::parseDouble).toArray());
    }
  }

  @Test
  void readsNumbersThatAreNotPackedOrAreInSeveralFields() {
    ProtoMessage mixed = tensor("b", 7, 3).int64(7, -1).string(7, "\2\3");
    OnnxBytes file = new OnnxBytes().initializer(floats("a", 1, -2)).initializer(mixed);
    List<NDArray> outputs = file.outputs("a", "b").load().forward(Map.of());
    assertThat(outputs.get(0).toFloatArray()).containsExactly(1, -2);
    assertThat(outputs.get(1).toLongArray()).containsExactly(-1, 2, 3);
  }

  @ParameterizedTest
  @CsvSource({"true", "false", "overridden"})
  void functionsSubgraphsAndDefaultsMatchOnnxRuntime(String call) {
    OnnxModel model = OnnxModel.load(STRUCTURE);
    assertThat(model.inputs()).containsExactly("x", "c");
    assertThat(model.parameters()).containsOnlyKeys("fc.bias", "Block/gain");
    Map<String, NDArray> inputs = structureInputs(!call.equals("false"));
    if (call.equals("overridden")) {
      inputs.put("fc.bias", NDArray.of(new float[] {-3, 1}));
      inputs.put("shape", NDArray.of(new long[] {4, 1}));
    }
    Map<String, NDArray> expected = ArrayFiles.read(Fixtures.resource("structure.npz"));
    List<NDArray> outputs = model.forward(inputs);
    for (int i = 0; i < 4; i++) {
      Symbols.assertClose(model.outputs().get(i), outputs.get(i), expected.get(call + " " + i));
    }
  }

  static Map<String, NDArray> structureInputs(boolean condition) {
    NDArray c = NDArray.of(new boolean[] {condition}).reshape();
    return new HashMap<>(Map.of("x", NDArray.of(new float[] {-3, 1, 2, 4}, 2, 2), "c", c));
  }

  @Test
  void aFunctionHasItsOwnOpsetAndMayReturnAValueTwice() {
    // Before opset 13, Softmax spans all axes from the second on.
    OnnxModel model =
        new OnnxBytes()
            .function("b, b, a = f.Old(a)", 11, node("b = Softmax(a)"))
            .inputs("x")
            .add("p, q, r = f.Old(x)")
            .add("s = Softmax(x)")
            .outputs("p", "q", "r", "s")
            .load();
    assertThat(model.forward(Map.of("x", NDArray.ones(1, 2, 2))))
        .extracting(y -> y.max().item())
        .containsExactly(0.25, 0.25, 1.0, 0.5);
  }

  @Test
  void aLongChainLoadsInAnyOrder() {
    List<Integer> order = new ArrayList<>(IntStream.range(0, 5000).boxed().toList());
    for (boolean shuffled : List.of(false, true)) {
      if (shuffled) {
        Collections.shuffle(order, new Random(1));
      }
      OnnxBytes file = new OnnxBytes().inputs("v0").outputs("v5000");
      order.reversed().forEach(i -> file.add("v" + (i + 1) + " = Add(v" + i + ", v0)"));
      assertThat(file.load().forward(x).toFloatArray()).containsExactly(5001, 10002);
    }
  }

  @Test
  void checksInputsAgainstTheirDeclarations() {
    OnnxModel model = OnnxModel.load(LINEAR);
    Map.of(
            "the input 'x' is int64 (1, 2); expected float32 (batch, 2)",
            Map.of("x", x.to(DType.INT64)),
            "the input 'x' is float64 (1, 2)",
            Map.of("x", x.to(DType.FLOAT64)),
            "the input 'x' is float32 (2, 1)",
            Map.of("x", x.reshape(2, 1)),
            "the input 'x' is float32 (2)",
            Map.of("x", x.reshape(2)),
            "the input 'x' is a float[]",
            Map.of("x", new float[2]),
            "no input is named [bias]; expected [x]",
            Map.of("x", x, "bias", x),
            "these inputs are missing: [x]",
            Map.<String, NDArray>of())
        .forEach(
            (message, inputs) ->
                assertThatThrownBy(() -> model.run(inputs))
                    .isInstanceOf(CortadoException.class)
                    .hasMessageContaining(message));
    model.to(DType.FLOAT64);
    assertThat(model.forward(x.to(DType.FLOAT64)).toDoubleArray()).containsExactly(14, 22, 30);
  }

  @Test
  void takesIntsForInt64AndLeavesOnlyItsOutputs() {
    OnnxModel model = new OnnxBytes().input("x", 7).add("y = Mul(x, x)").outputs("y").load();
    NDArray ints = NDArray.of(new int[] {1 << 20});
    NDArray y = model.forward(ints);
    assertThat(y.toLongArray()).containsExactly(1L << 40);
    long before = Memory.of(Device.cpu()).liveBytes();
    model.forward(ints).release();
    assertThat(Memory.of(Device.cpu()).liveBytes()).isLessThanOrEqualTo(before);
  }

  /** ONNX Runtime 1.24 gives the same results. */
  @Test
  void acceptsARepeatedInitializerAndAnyShapeForAScalar() {
    OnnxBytes file = new OnnxBytes().initializer(floats("w", 1)).initializer(floats("w", 2));
    assertThat(file.outputs("w").load().forward(Map.of()).getFirst().item()).isEqualTo(2);
    Map<String, NDArray> inputs = structureInputs(false);
    inputs.put("c", NDArray.of(new boolean[] {false}));
    assertThat(OnnxModel.load(STRUCTURE).forward(inputs).get(2).toFloatArray())
        .containsExactly(2, 1, -3, -2);
  }

  @Test
  void takesSequencesAndOptionalsAsDeclared() {
    OnnxBytes file = new OnnxBytes().input("maybe", FLOAT, 9).input("list", FLOAT, 4);
    OnnxModel model = file.add("has = OptionalHasElement(maybe)").outputs("has", "list").load();
    assertThat(model.type("maybe").isOptional()).isTrue();
    assertThat(model.type("list")).hasToString("sequence of float32");
    List<Object> outputs = model.run(Map.of("list", List.of(x, x)));
    assertThat(((NDArray) outputs.get(0)).toBooleanArray()).containsExactly(false);
    assertThat((List<?>) outputs.get(1)).hasSize(2);
    outputs = model.run(Map.of("list", List.of(), "maybe", Optional.of(x)));
    assertThat(((NDArray) outputs.get(0)).toBooleanArray()).containsExactly(true);
    assertThatThrownBy(() -> model.forward(Map.of("list", x)))
        .hasMessageContaining("'list' is an array; expected sequence of float32");
  }

  @Test
  void aPartSharesTheParametersAndAllOutliveTheirScope() {
    OnnxModel model;
    OnnxModel part;
    try (var _ = Scope.open()) {
      model = OnnxModel.load(LINEAR);
      part = model.withOutputs("product");
    }
    assertThat(part.parameters()).isEqualTo(Map.of("weight", model.parameters().get("weight")));
    model.load(Map.of("weight", NDArray.ones(2, 3), "bias", NDArray.zeros(3)));
    try (var _ = Autograd.record()) {
      NDArray y = part.forward(x);
      assertThat(y.toFloatArray()).containsExactly(3, 3, 3);
      y.sum().backward();
    }
    assertThat(model.parameters().get("weight").grad().toFloatArray())
        .containsExactly(1, 1, 1, 2, 2, 2);
    assertThatThrownBy(() -> part.withOutputs("y"))
        .hasMessageContaining("no value or node is named 'y'");
  }

  @Test
  void parametersKeepTheirNamesWhereALayerCanHaveThem() {
    OnnxBytes file = new OnnxBytes().inputs("x").outputs("y");
    List<String> names = List.of("a.b", "a.b.c", "a_b_c", ".x", "p.0.w", "p.1.w");
    names.forEach(name -> file.initializer(floats(name, 1, 2)));
    file.add("y = Sum(x, " + String.join(", ", names) + ")");
    assertThat(file.load().state())
        .containsOnlyKeys("a.b", "a_b_c#2", "a_b_c", "_x", "p.0.w", "p.1.w");
  }

  @Test
  void manyThreadsRunItAtOnce() {
    OnnxModel model = OnnxModel.load(LINEAR);
    assertThat(IntStream.range(0, 200).parallel())
        .allMatch(i -> model.forward(x.mul(i)).toFloatArray()[0] == 12 * i + 2);
  }

  @Test
  void tunedWeightsComeBackFromACheckpointAndFromACopyOfTheFile() throws IOException {
    OnnxModel model = OnnxModel.load(STRUCTURE);
    model
        .parameters()
        .values()
        .forEach(weight -> weight.initialize((shape, type) -> NDArray.full(shape, 7, type)));
    // The tuned model gives 7 (x + 7), as x + 7 is positive.
    float[] expected = {28, 56, 63, 77};
    Checkpoint.of("model", model).save(folder.resolve("tuned.safetensors"));
    OnnxModel restored = OnnxModel.load(STRUCTURE);
    Checkpoint.of("model", restored).load(folder.resolve("tuned.safetensors"));
    assertThat(restored.forward(structureInputs(true)).get(2).toFloatArray()).isEqualTo(expected);

    Path file = Files.write(folder.resolve("model.onnx"), STRUCTURE);
    model.to(DType.FLOAT64);
    model.write(file, file);
    assertThat(OnnxModel.load(file).forward(structureInputs(true)).get(2).toFloatArray())
        .isEqualTo(expected);
    assertThatThrownBy(() -> OnnxModel.load(LINEAR).write(file, file))
        .hasMessageContaining("expected the file that the model was loaded from");
  }

  @Test
  void aCopySeparatesWeightsThatTheExporterMerged() throws IOException {
    // PyTorch stores equal weights once, and gives the others their names with such a node.
    OnnxBytes merged = new OnnxBytes().inputs("x").initializer(floats("a.weight", 1, 1));
    merged.graph.message(1, node("b.weight = Identity(a.weight)").string(3, "Identity_0"));
    merged.add("t = Mul(x, a.weight)").add("y = Add(t, b.weight)").outputs("y");
    Path file = Files.write(folder.resolve("model.onnx"), merged.bytes());
    OnnxModel model = OnnxModel.load(file);
    model.load(Map.of("a.weight", x.reshape(2), "b.weight", x.reshape(2).mul(10)));
    model.write(file, file);
    long size = Files.size(file);
    model.write(file, file);
    assertThat(file).hasSize(size);
    assertThat(OnnxModel.load(file).forward(x).toFloatArray()).containsExactly(11, 24);
    assertThat(OnnxModel.load(file).parameters()).containsOnlyKeys("a.weight", "b.weight");
  }

  @Test
  void aCopyHasTheWeightsOfConstantNodes() throws IOException {
    OnnxBytes constants = new OnnxBytes().inputs("x").outputs("y");
    constants.add("w = Constant()", attribute("value", floats("", 1, 1))).add("y = MatMul(x, w)");
    Path file = Files.write(folder.resolve("model.onnx"), constants.bytes());
    OnnxModel model = OnnxModel.load(file);
    model.parameters().values().forEach(weight -> weight.initialize((_, _) -> x.reshape(2)));
    model.write(file, file);
    assertThat(OnnxModel.load(file).forward(x).toFloatArray()).containsExactly(5);
  }

  @Test
  void aCopyKeepsTensorsOfEveryForm() throws IOException {
    Path file = Files.write(folder.resolve("model.onnx"), Fixtures.resource("storage.onnx"));
    OnnxModel model = OnnxModel.load(file);
    model.write(file, folder.resolve("copy.onnx"));
    assertThat(OnnxModel.load(folder.resolve("copy.onnx")).forward(Map.of()).toString())
        .isEqualTo(model.forward(Map.of()).toString());
  }
}
