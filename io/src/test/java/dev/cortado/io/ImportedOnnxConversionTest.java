package dev.cortado.io;

import static dev.cortado.io.OnnxBytes.attribute;
import static dev.cortado.io.OnnxBytes.floats;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Operators whose values do not fit the type that their model was converted to. */
class ImportedOnnxConversionTest {
  /** Ends a graph that makes 'made' of x with an operator that has a parameter. */
  private static OnnxModel inFloat16(String last, OnnxBytes graph) {
    OnnxModel model =
        graph
            .inputs("x")
            .initializer(floats("weight", 0.5f, 0.25f))
            .add("y = " + last + "(made, weight)")
            .outputs("y")
            .load();
    model.to(DType.FLOAT16);
    assertThat(model.parameters()).hasSize(1);
    return model;
  }

  @Test
  void aMaskOfTheLowestFloatStaysFiniteAtAnySize() {
    OnnxModel filled =
        inFloat16(
            "Mul",
            new OnnxBytes()
                .add("size = Shape(x)")
                .add("made = ConstantOfShape(size)", attribute("value", floats("", -3e38f))));
    OnnxModel padded =
        inFloat16(
            "Mul",
            new OnnxBytes()
                .opset(10)
                .add("made = Pad(x)", attribute("pads", 1, 0, 0, 0), attribute("value", -3e38f)));
    for (long rows : new long[] {1, 2000}) {
      NDArray x = NDArray.ones(Shape.of(rows, 2), DType.FLOAT16);
      assertThat(filled.forward(x).min().item()).isEqualTo(-65504 * 0.5);
      assertThat(padded.forward(x).min().item()).isEqualTo(-65504 * 0.5);
    }
  }

  @Test
  void sumsOfIntegerProductsAreNotLeftToOverflow() {
    OnnxModel model =
        inFloat16(
            "LayerNormalization",
            new OnnxBytes()
                .add("sums = MatMulInteger(x, x)")
                .add("made = Cast(sums)", attribute("to", OnnxBytes.FLOAT)));
    NDArray x = NDArray.full(Shape.of(2, 2), 255, DType.UINT8);
    assertThatThrownBy(() -> model.forward(Map.of("x", x)))
        .isInstanceOf(CortadoException.class)
        .hasMessageContaining("keep a quantized model in float32");
  }
}
