package dev.cortado.io;

import static dev.cortado.io.OnnxBytes.FLOAT;
import static dev.cortado.io.OnnxBytes.attribute;
import static dev.cortado.io.OnnxBytes.external;
import static dev.cortado.io.OnnxBytes.floats;
import static dev.cortado.io.OnnxBytes.node;
import static dev.cortado.io.OnnxBytes.tensor;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import java.util.List;
import org.junit.jupiter.api.Test;

class ImportOptionsTest {
  private static final ImportOptions DEFAULTS = ImportOptions.defaults();
  private static final ImportedOperator SCALE =
      node -> {
        double factor = node.number("factor", 1);
        return in -> List.of(in.get(0).mul(factor), in.get(0).neg());
      };

  private final NDArray x = NDArray.of(new float[] {-1, 2});

  private static OnnxBytes onnx() {
    return new OnnxBytes().inputs("x").outputs("y");
  }

  @Test
  void outputsCutOffAnUnsupportedHead() {
    byte[] onnx =
        onnx()
            .input("words", 8)
            .initializer(external(tensor("absent", FLOAT, 9), "location", "absent"))
            .add("features = Relu(x)")
            .add("y = Head(features, words, absent)")
            .bytes();
    OnnxModel model = OnnxModel.load(onnx, DEFAULTS.outputs("features"));
    assertThat(model.inputs()).containsExactly("x");
    assertThat(model.forward(x).toFloatArray()).containsExactly(0, 2);

    byte[] symbol =
        new Symbols().add("features", "relu", "x").add("y", "Head", "features", "w").bytes("y");
    assertThat(
            MxnetModel.load(symbol, DEFAULTS.outputs("features_output")).forward(x).toFloatArray())
        .containsExactly(0, 2);
    assertThatThrownBy(() -> MxnetModel.load(symbol, DEFAULTS.outputs("z")))
        .hasMessageContaining("no node is named 'z'");
  }

  @Test
  void anOperatorServesBothImportersAndDifferentiates() {
    ImportOptions options =
        DEFAULTS.operator("my", "Scale", SCALE).operator("Custom", "scale", SCALE);
    byte[] onnx =
        onnx().add("a, b = my.Scale(x)", attribute("factor", 3f)).add("y = Add(a, b)").bytes();
    byte[] symbol =
        new Symbols()
            .add("a", "Custom; op_type=scale; factor=3", "x")
            .add("y", "elemwise_add", "a", "a:1")
            .bytes("y");
    assertThatThrownBy(() -> MxnetModel.load(symbol)).hasMessageContaining("Custom.scale (1 node)");
    for (var model :
        List.of(OnnxModel.load(onnx, options), MxnetModel.load(symbol, options).withOutputs("y"))) {
      NDArray input = x.copy().requireGrad();
      try (var _ = Autograd.record()) {
        NDArray y = model.forward(input);
        assertThat(y.toFloatArray()).containsExactly(-2, 4);
        y.sum().backward();
      }
      assertThat(input.grad().toFloatArray()).containsExactly(2, 2);
    }
  }

  @Test
  void anOperatorReplacesOursAndTheFilesInThatModelAlone() {
    byte[] file =
        onnx()
            .function("b = f.F(a)", 21, node("b = Abs(a)"))
            .add("t = f.F(x)")
            .add("y = Relu(t)")
            .bytes();
    ImportOptions options = DEFAULTS.operator("ai.onnx", "Relu", SCALE).operator("f.F", SCALE);
    assertThat(OnnxModel.load(file, options).forward(x).toFloatArray()).containsExactly(-1, 2);
    assertThat(OnnxModel.load(file).forward(x).toFloatArray()).containsExactly(1, 2);
  }

  @Test
  void attributesAreTypedAndAKeptArraySurvivesRuns() {
    ImportedOperator operator =
        node -> {
          assertThat(node.integer("n")).isEqualTo(3);
          assertThat(node.flag("on", false)).isTrue();
          assertThat(node.text("mode")).isEqualTo("fast");
          assertThat(node.integers("axes")).containsExactly(1, -2);
          assertThat(node.numbers("scales")).containsExactly(0.5, 2);
          boolean mxnet = node.operator().equals("Op");
          if (mxnet) {
            node.markLabel(1);
          } else {
            assertThat(node.texts("names")).containsExactly("a", "b");
          }
          NDArray kept = mxnet ? x : node.tensor("table");
          return in -> {
            assertThat(in.get(1)).isNull();
            return List.of(kept);
          };
        };
    ImportOptions options = DEFAULTS.operator("my.Op", operator).operator("Op", operator);
    byte[] onnx =
        onnx()
            .add(
                "y = my.Op(x, , x)",
                attribute("n", 3),
                attribute("on", 1),
                attribute("mode", "fast"),
                attribute("axes", 1, -2),
                attribute("scales", 0.5f, 2f),
                attribute("names", "a", "b"),
                attribute("table", floats("", -1, 2)))
            .bytes();
    String call = "Op; n=3; on=True; mode=fast; axes=(1, -2); scales=[0.5, 2,]";
    byte[] symbol = new Symbols().add("y", call, "x", "label").bytes("y");
    for (var model : List.of(OnnxModel.load(onnx, options), MxnetModel.load(symbol, options))) {
      model.forward(x).release();
      assertThat(model.forward(x).toFloatArray()).containsExactly(-1, 2);
    }
  }

  @Test
  void anOperatorMustReadItsAttributesAndGiveItsOutputs() {
    byte[] file = onnx().add("a, y = my.Op(x)", attribute("mode", 2)).bytes();
    ImportedOperator glancing = node -> node.has("mode") ? in -> in : _ -> List.of();
    assertThatThrownBy(() -> OnnxModel.load(file, DEFAULTS.operator("my.Op", glancing)))
        .hasMessageContaining("the attribute 'mode' is not supported");
    ImportedOperator ignoring =
        node -> {
          node.ignore("mode");
          return in -> in;
        };
    OnnxModel model = OnnxModel.load(file, DEFAULTS.operator("my.Op", ignoring));
    assertThatThrownBy(() -> model.forward(x))
        .isInstanceOf(CortadoException.class)
        .hasMessageContainingAll("my.Op", "the number of outputs is 1");
  }
}
