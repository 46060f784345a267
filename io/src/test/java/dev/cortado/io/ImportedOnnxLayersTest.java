package dev.cortado.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.autograd.GradientCheck;
import dev.cortado.ops.Autocast;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * Training and precision of the layer operators, on the models of {@link ImportedOnnxCasesTest}.
 */
class ImportedOnnxLayersTest {
  private static List<OnnxCase> cases(String family, String operators) throws IOException {
    Path file = Path.of("src/test/resources/dev/cortado/io/onnx", family + ".cases.gz");
    List<OnnxCase> cases =
        OnnxCase.read(file).stream().filter(c -> c.name.matches("(" + operators + ").*")).toList();
    assertThat(cases).isNotEmpty();
    return cases;
  }

  private static Map<String, NDArray> inputs(OnnxCase test, DType floats) {
    Map<String, NDArray> inputs = new HashMap<>();
    test.inputs.forEach((name, value) -> inputs.put(name, (NDArray) value));
    inputs.replaceAll((_, x) -> x.dtype().isFloat() ? x.to(floats) : x);
    return inputs;
  }

  @Test
  void recurrentWeightsAreParametersWithTheRightGradients() throws IOException {
    try (var _ = Scope.open()) {
      for (OnnxCase test : cases("layers", "(LSTM|GRU)(?!.*(clip|activations))")) {
        OnnxModel model = test.load();
        model.to(DType.FLOAT64);
        assertThat(model.parameters()).containsOnlyKeys("x1", "x2");
        Map<String, NDArray> inputs = inputs(test, DType.FLOAT64);
        GradientCheck check = GradientCheck.of(_ -> model.forward(inputs).getFirst());
        for (var entry : model.parameters().entrySet()) {
          check = check.parameter(entry.getKey(), entry.getValue().data());
        }
        check.run().orThrow();
      }
    }
  }

  @Test
  void trainingModeChangesNeitherResultsNorRunningStatistics() throws IOException {
    try (var _ = Scope.open();
        var _ = Autograd.record()) {
      for (OnnxCase test : cases("layers", "BatchNormalization|Dropout")) {
        OnnxModel model = test.load();
        assertThat(model.parameters()).doesNotContainKeys("x3", "x4");
        assertThat(test.fault(model) + test.fault(model)).isEmpty();
      }
    }
  }

  @Test
  void aGradientThroughQuantizationIsRefused() throws IOException {
    try (var _ = Scope.open();
        var _ = Autograd.record()) {
      for (OnnxCase test : cases("quantized", "(Dynamic)?QuantizeLinear")) {
        OnnxModel model = test.load();
        assertThat(test.fault(model)).isEmpty();
        Map<String, NDArray> inputs = inputs(test, DType.FLOAT32);
        inputs.computeIfPresent("x0", (_, x) -> x.requireGrad());
        assertThatThrownBy(() -> model.forward(inputs))
            .isInstanceOf(CortadoException.class)
            .hasMessageContaining("a gradient cannot pass through quantization");
      }
    }
  }

  @Test
  void integerProductsStayExactUnderAutocast() throws IOException {
    try (var _ = Scope.open();
        var _ = Autocast.to(DType.BFLOAT16)) {
      for (OnnxCase test : cases("quantized", "MatMulInteger|ConvInteger|QLinearConv")) {
        assertThat(test.fault()).isEmpty();
      }
    }
  }
}
