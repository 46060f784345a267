package dev.cortado.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import dev.cortado.graph.Graph;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Every operator against what MXNet gave write_mxnet_results.py, and against what
 * write_mxnet_references.py computed from its definition, which covers what MXNet runs only on a
 * GPU. With -Dcortado.compiled=true each case is also replayed from a compiled graph, and run under
 * autocast.
 */
class MxnetOperatorsTest {
  private static final List<MxnetCase> DEFINITIONS = cases("operators.txt");
  private static final List<MxnetCase> RESULTS = cases("results.txt");

  private static List<MxnetCase> cases(String file) {
    return MxnetCase.parse(new String(Fixtures.resource("mxnet/" + file), StandardCharsets.UTF_8));
  }

  @TestFactory
  Stream<DynamicTest> valuesAndGradientsFollowTheDefinitions() {
    return DEFINITIONS.stream().map(one -> DynamicTest.dynamicTest(one.call(), one::check));
  }

  @TestFactory
  Stream<DynamicTest> valuesAndGradientsAreMxnets() {
    return RESULTS.stream().map(one -> DynamicTest.dynamicTest(one.call(), one::check));
  }

  @ParameterizedTest
  @CsvSource({
    "clip; a_min=1; a_max=-1, 'a_min'",
    "_contrib_BilinearResize2D; scale_width=2, 'scale_height'",
    "'Pooling_v1; kernel=(2, 2); pooling_convention=full', 'pooling_convention'",
    "'Pooling; kernel=(2, 2); pool_type=lp; p_value=4', 'p_value'"
  })
  void whatHasNoTranslationIsRefusedByName(String call, String attribute) {
    assertThatThrownBy(() -> new Symbols().add("y", call, "x").load("y"))
        .isInstanceOf(CortadoException.class)
        .hasMessageContaining(attribute);
  }

  @Test
  void aLabelBehindAReshapeAndACastIsOptional() {
    Symbols symbols =
        new Symbols()
            .add("flat", "Reshape; shape=(-1,)", "label")
            .add("whole", "Cast; dtype=int32", "flat")
            .add("y", "WarpCTC; label_length=1; input_length=1", "x", "whole");
    assertThat(symbols.load("y", "flat").inputs()).contains("label");
    MxnetModel model = symbols.load("y");
    assertThat(model.labels()).containsExactly("label");
    NDArray x = NDArray.zeros(1, 2).requireGrad();
    assertThat(model.forward(x).toFloatArray()).containsExactly(0.5f, 0.5f);
    try (var _ = Autograd.record()) {
      model.forward(Map.of("x", x, "label", NDArray.ones(1, 1))).getFirst().sum().backward();
    }
    assertThat(x.grad().toFloatArray()).containsExactly(0.5f, -0.5f);
  }

  @Test
  void outGradPredictsButDoesNotTrain() {
    MxnetModel model = new Symbols().add("y", "SoftmaxOutput; out_grad=True", "x", "t").load("y");
    NDArray x = NDArray.zeros(1, 2).requireGrad();
    assertThat(model.forward(x).toFloatArray()).containsExactly(0.5f, 0.5f);
    try (var _ = Autograd.record()) {
      assertThatThrownBy(() -> model.forward(Map.of("x", x, "t", NDArray.zeros(1))))
          .hasMessageContaining("'out_grad'");
    }
  }

  @Test
  void aCompiledModelThatReturnsItsInputHasTheIdentitysGradient() {
    MxnetModel model = new Symbols().add("y", "Dropout; p=0.3; axes=(1,)", "x").load("y");
    Graph graph = Graph.compile(in -> model.forward(Map.of("x", in.getFirst())));
    for (int call = 0; call < 3; call++) {
      NDArray x = NDArray.ones(1, 2).requireGrad();
      try (var _ = Autograd.record();
          var _ = Autograd.training(false)) {
        graph.call(List.of(x)).getFirst().backward(NDArray.of(new float[] {2, 3}, 1, 2));
      }
      assertThat(x.grad().toFloatArray()).containsExactly(2, 3);
    }
  }

  @Test
  void aMistypedNameDoesNotLeaveOldValues() {
    MxnetModel model =
        new Symbols()
            .add("y", "FullyConnected; num_hidden=1", "x", "w", "bias")
            .load("y")
            .withRandomParameters(Map.of("x", NDArray.ones(1, 1)));
    NDArray w = NDArray.ones(1, 1);
    NDArray b = NDArray.ones(1);
    assertThatThrownBy(() -> model.withParameters(Map.of("w", w, "bais", b)))
        .hasMessageContaining("Unexpected: [bais]");
    assertThat(model.withParameters(Map.of("w", w)).forward(w).item()).isEqualTo(1);
    assertThat(model.withParameters(Map.of("w", w, "bias", b, "head", b)).forward(w).item())
        .isEqualTo(2);
  }
}
