package dev.cortado.io;

import static dev.cortado.io.OnnxBytes.attribute;
import static dev.cortado.io.OnnxBytes.floats;
import static dev.cortado.io.OnnxBytes.node;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.autograd.GradientCheck;
import dev.cortado.io.internal.protobuf.ProtoMessage;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.internal.QuantizedParameters;
import dev.cortado.ops.internal.quantized.Quantizer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which arrays of an imported model train, and that each is apart from all others. */
class OnnxWeightsTest {
  private final NDArray x = NDArray.of(new float[] {1, 2});
  @TempDir private Path folder;

  @Test
  void literalsAndStatisticsOfTensorFlowAndScikitLearnDoNotTrain() {
    List<String> fixed =
        List.of(
            "model/rescaling/mul/y:0",
            "ConstantFolding/model/normalization/truediv_recip:0",
            "bn/moving_variance/read:0",
            "Mu_Mulcst");
    List<String> trained = List.of("model/norm/mul/ReadVariableOp:0", "norm/gamma:0");
    OnnxBytes file = new OnnxBytes().inputs("x").outputs("y");
    fixed.forEach(name -> file.initializer(floats(name, 1, 2)));
    file.initializer(floats(trained.get(0), 1, 2)).initializer(floats(trained.get(1), 3));
    file.add("y = Sum(x, " + String.join(", ", fixed) + ", " + String.join(", ", trained) + ")");
    assertThat(file.load().parameters()).containsOnlyKeys(trained);
  }

  @Test
  void eachCallOfAFunctionHasItsOwnConstantWeight() {
    OnnxModel model =
        new OnnxBytes()
            .function(
                "b = f.Dot(a)",
                21,
                node("w = Constant()", attribute("value", floats("", 1, 1))),
                node("b = MatMul(a, w)"))
            .inputs("x")
            .add("p = f.Dot(x)")
            .add("q = f.Dot(x)")
            .outputs("p", "q")
            .load();
    assertThat(model.parameters()).hasSize(2);
    model.parameters().values().iterator().next().data().fill(0);
    assertThat(model.forward(Map.of("x", x))).extracting(NDArray::item).containsOnly(0.0, 3.0);
  }

  @Test
  void theWeightOfAConstantNodeHasItsValuesName() {
    OnnxBytes file = new OnnxBytes().inputs("x").outputs("y");
    file.add("fc.w_0 = Constant()", attribute("value", floats("", 1, 1)));
    assertThat(file.add("y = MatMul(x, fc.w_0)").load().parameters()).containsOnlyKeys("fc.w_0");
  }

  /** Keras writes its layer norm as a batch norm with statistics that the graph computes. */
  @Test
  void gradientsPassThroughComputedStatistics() {
    OnnxModel model =
        new OnnxBytes()
            .inputs("x", "scale", "bias", "mean", "variance")
            .add("y = BatchNormalization(x, scale, bias, mean, variance)")
            .outputs("y")
            .load();
    GradientCheck check =
        GradientCheck.of(
            in -> {
              NDArray mean = in.getFirst().mean(0);
              NDArray variance = in.getFirst().square().mean(0);
              return model
                  .forward(
                      Map.of(
                          "x", in.getFirst(),
                          "scale", variance,
                          "bias", mean,
                          "mean", mean,
                          "variance", variance))
                  .getFirst();
            },
            NDArray.linspace(-1, 2, 12).reshape(3, 4).to(DType.FLOAT64));
    assertThat(check.run().passed()).isTrue();
  }

  @Test
  void aSoftmaxBetweenQuantizedWeightsIsNoAttention() {
    OnnxBytes file = new OnnxBytes().inputs("x").outputs("y");
    ProtoMessage weight = OnnxBytes.tensor("w", OnnxBytes.FLOAT, 128, 128);
    IntStream.range(0, 128 * 128).forEach(i -> weight.float32(4, i % 7 - i % 3));
    file.initializer(weight).add("s = MatMul(x, w)").add("p = Softmax(s)").add("y = MatMul(p, w)");
    OnnxModel model = file.load();
    NDArray rows = NDArray.eye(128).slice(0, 0, 2);
    double[] expected = model.forward(rows).toDoubleArray();
    for (Parameter w : model.parameters().values()) {
      QuantizedParameters.replace(
          w, Quantizer.quantize(w.data().transpose(), 8, 128).standIn(DType.FLOAT32));
    }
    assertThat(model.forward(rows).toDoubleArray()).containsExactly(expected, within(0.05));
  }

  @Test
  void outputsShareNoMemory() {
    OnnxBytes file = new OnnxBytes().inputs("x").add("y = Neg(x)").add("z = Identity(y)");
    List<NDArray> outputs = file.outputs("y", "z", "x").load().forward(Map.of("x", x));
    outputs.get(0).fill(0);
    outputs.get(2).fill(0);
    assertThat(outputs.get(1).toFloatArray()).containsExactly(-1, -2);
    assertThat(x.toFloatArray()).containsExactly(1, 2);
  }

  @Test
  void aCopyOfAPartLeavesTheEqualWeightsOfTheRest() throws IOException {
    OnnxBytes merged = new OnnxBytes().inputs("x").initializer(floats("a.weight", 1, 1));
    merged.graph.message(1, node("b.weight = Identity(a.weight)").string(3, "Identity_0"));
    merged.add("a = Mul(x, a.weight)").add("b = Mul(x, b.weight)").outputs("a", "b");
    Path file = Files.write(folder.resolve("model.onnx"), merged.bytes());
    Path copy = folder.resolve("copy.onnx");
    for (String output : List.of("a", "b")) {
      OnnxModel part = OnnxModel.load(file, ImportOptions.defaults().outputs(output));
      part.load(Map.of(output + ".weight", x));
      part.write(file, copy);
      OnnxModel whole = OnnxModel.load(copy);
      assertThat(whole.parameters()).containsOnlyKeys("a.weight", "b.weight");
      assertThat(whole.forward(Map.of("x", x)))
          .extracting(y -> y.sum().item())
          .isEqualTo(output.equals("a") ? List.of(5.0, 3.0) : List.of(3.0, 5.0));
    }
    OnnxModel part = OnnxModel.load(file, ImportOptions.defaults().outputs("b"));
    assertThatThrownBy(() -> part.withOutputs("a.weight")).hasMessageContaining("not loaded");
  }

  @Test
  void aCopyLeavesAConstantThatWasMergedWithAWeight() throws IOException {
    OnnxBytes merged = new OnnxBytes().inputs("x").initializer(floats("gain", 1, 1));
    merged.add("a = Mul(x, gain)").add("b = QuantizeLinear(x, gain)", attribute("axis", 0));
    Path file = Files.write(folder.resolve("model.onnx"), merged.outputs("a", "b").bytes());
    OnnxModel model = OnnxModel.load(file);
    model.load(Map.of("gain", x));
    for (int i = 0; i < 2; i++) {
      model.write(file, file);
      assertThat(OnnxModel.load(file).forward(Map.of("x", x)))
          .extracting(y -> y.sum().item())
          .containsExactly(5.0, 3.0);
    }
  }

  @Test
  void aCopyDoesNotRoundWeightsIntoTheIntegersOfAnotherFile() throws IOException {
    OnnxModel model =
        new OnnxBytes().initializer(floats("weight", 0.5f, 2)).outputs("weight").load();
    OnnxBytes other =
        new OnnxBytes().initializer(OnnxBytes.tensor("weight", 3, 2).string(9, "\1\2"));
    Path file = Files.write(folder.resolve("int8.onnx"), other.outputs("weight").bytes());
    assertThatThrownBy(() -> model.write(file, file))
        .hasMessageContaining("no place for the weight 'weight', which is float32 (2)");
  }
}
