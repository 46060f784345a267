package dev.cortado.io;

import static dev.cortado.DType.FLOAT64;
import static dev.cortado.io.OnnxBytes.attribute;
import static dev.cortado.io.OnnxBytes.floats;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Gradients, precision and refusals of the image and signal operators. */
class ImportedOnnxVisionTest {
  /** Returns the first stored case of each operator and mode that has a float32 input. */
  private static List<OnnxCase> cases() throws IOException {
    Map<String, OnnxCase> first = new TreeMap<>();
    for (OnnxCase test :
        OnnxCase.read(Path.of("src/test/resources/dev/cortado/io/onnx/vision.cases.gz"))) {
      if (test.name.matches("(?!NonMax)[^(]*\\(float32\\[[1-9].*")) {
        first.putIfAbsent(test.name.replaceAll("-(.*;mode=(\\w+))?.*", "$2"), test);
      }
    }
    assertThat(first)
        .containsKeys("RoiAlignmax", "MaxRoiPool", "DeformConv", "Resizecubic", "STFT");
    return List.copyOf(first.values());
  }

  private static NDArray run(OnnxModel model, OnnxCase test, NDArray x) {
    Map<String, NDArray> inputs = new HashMap<>();
    test.inputs.forEach((name, value) -> inputs.put(name, (NDArray) value));
    inputs.replaceAll((_, each) -> each.dtype().isFloat() ? each.to(x.dtype()) : each);
    inputs.put("x0", x);
    return model.forward(inputs).getFirst();
  }

  @Test
  void gradientsMatchDifferencesAndHalvesKeepTheirType() throws IOException {
    try (var _ = Scope.open()) {
      for (OnnxCase test : cases()) {
        OnnxModel model = test.load();
        NDArray x = ((NDArray) test.inputs.get("x0")).to(FLOAT64);
        assertThat(run(model, test, x.to(DType.FLOAT16)).dtype())
            .as(test.name)
            .isEqualTo(DType.FLOAT16);
        NDArray direction = NDArray.arange(x.size()).to(FLOAT64).sin().reshape(x.shape());
        NDArray ahead = run(model, test, x.add(direction.mul(1e-6)));
        NDArray weights = NDArray.arange(ahead.size()).to(FLOAT64).cos().reshape(ahead.shape());
        NDArray leaf = x.detach().requireGrad();
        try (var _ = Autograd.record()) {
          NDArray y = run(model, test, leaf);
          y.backward(weights);
          assertThat(leaf.grad().mul(direction).sum().item())
              .as(test.name)
              .isCloseTo(ahead.sub(y).mul(weights).sum().item() / 1e-6, within(1e-6));
        }
      }
    }
  }

  private static NDArray resize(int opset, float scale) {
    return new OnnxBytes()
        .opset(opset)
        .inputs("x")
        .initializer(floats("scales", scale))
        .add(
            "y = Resize(x, , scales)",
            attribute("mode", "linear"),
            attribute("coordinate_transformation_mode", "align_corners"))
        .outputs("y")
        .load()
        .forward(Map.of("x", NDArray.of(new float[] {1, 2, 4, 8, 16})))
        .getFirst();
  }

  @Test
  void aFractionalSizeWithAlignedCornersIsRefusedWhereItHasTwoMeanings() {
    assertThat(resize(18, 0.7f).toFloatArray()).containsExactly(1, 4, 16);
    assertThat(resize(19, 0.6f).toFloatArray()).containsExactly(1, 4, 16);
    assertThatThrownBy(() -> resize(19, 0.7f)).hasMessageContainingAll("3.500", "opset 18");
  }

  @ParameterizedTest
  @ValueSource(floats = {-1, 0, 1e30f, Float.NaN})
  void aBadScaleIsRefused(float scale) {
    assertThatThrownBy(() -> resize(18, scale)).hasMessageContainingAll("Resize", "axis 0");
  }
}
