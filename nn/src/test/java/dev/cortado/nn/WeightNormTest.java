package dev.cortado.nn;

import static dev.cortado.nn.testing.NnAssertions.assertClose;
import static dev.cortado.nn.testing.NnAssertions.assertRefused;
import static dev.cortado.nn.testing.NnAssertions.assertValues;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.ops.Rng;
import java.util.Map;
import org.junit.jupiter.api.Test;

class WeightNormTest {
  @Test
  void matchesPyTorch() {
    LayerCases cases = new LayerCases("weight-norms");
    Map.of(
            "grouped", WeightNorm.of(Conv.builder(4, 6, 3).padding(1).groups(2).build(), 2),
            "image", WeightNorm.of(Conv.builder(2, 3, 2, 2).bias(false).build(), 0),
            "transposed",
                WeightNorm.of(Conv.builder(2, 3, 3).stride(2).transposed(true).build(), 1),
            "linear", WeightNorm.of(new Linear(3, 4), 0),
            "linear-inputs", WeightNorm.of(new Linear(3, 4), 1))
        .forEach((name, layer) -> cases.check(name, layer, (f, in) -> f.forward(in[0])));
  }

  @Test
  void startsOutEqualToItsLayerAndOutlivesItsScope() {
    Conv conv = Conv.builder(4, 6, 3).groups(2).stride(2).build();
    NDArray x = Rng.normal(2, 4, 9);
    WeightNorm normed;
    try (var _ = Scope.open()) {
      normed = WeightNorm.of(conv, 2);
    }

    assertClose("output", normed.forward(x), conv.forward(x), 1e-5);
    conv.freeze();
    assertThat(WeightNorm.of(conv, 0).parameters().values()).allMatch(Parameter::isFrozen);
  }

  @Test
  void aForwardPassFreesItsWeight() {
    WeightNorm normed = WeightNorm.of(new Linear(64, 64), 0);
    NDArray x = Rng.normal(1, 64);
    Memory memory = Memory.of(Device.cpu());
    long before = memory.liveBytes();
    normed.forward(x).release();
    assertThat(memory.liveBytes()).isLessThanOrEqualTo(before);
  }

  @Test
  void aScalarMagnitudeNormsTheWholeWeightEvenWhereItsSquaresOverflow() {
    NDArray v = NDArray.of(new float[] {300, 0, 0, 400}, 2, 2).to(DType.FLOAT16);
    Parameter g = Parameter.of(NDArray.full(Shape.of(), 10, DType.FLOAT16));

    assertValues(WeightNorm.of(new Linear(Parameter.of(v), null), g).weight(), 0.01, 6, 0, 0, 8);
  }

  @Test
  void translatesTheNamesOfPyTorchsParametrization() {
    assertThat(WeightNorm.parameterName("conv.parametrizations.weight.original0"))
        .isEqualTo("conv.weight_g");
    assertThat(WeightNorm.parameterName("parametrizations.weight.original1")).isEqualTo("weight_v");
    assertThat(WeightNorm.parameterName("conv.bias")).isEqualTo("conv.bias");
  }

  @Test
  void badArgumentsAreRefused() {
    Linear linear = new Linear(3, 4);

    assertRefused(() -> WeightNorm.of(linear, 2), "axis is 2", "0 to 1");
    assertRefused(() -> WeightNorm.of(linear, -1), "axis is -1");
    assertRefused(() -> WeightNorm.of(linear, Parameter.of(NDArray.ones(4))), "(4, 3)");
    assertRefused(() -> WeightNorm.of(linear, Parameter.of(NDArray.ones(3, 1))), "(3, 1)");
  }
}
