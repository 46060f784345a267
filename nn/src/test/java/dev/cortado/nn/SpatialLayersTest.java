package dev.cortado.nn;

import static dev.cortado.nn.testing.NnAssertions.assertRefused;
import static dev.cortado.nn.testing.NnAssertions.assertValues;
import static dev.cortado.nn.testing.TrainingFixtures.recorded;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.ops.Pooling;
import dev.cortado.ops.Rng;
import dev.cortado.ops.Upsampling;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SpatialLayersTest {
  private static final NDArray LINE = NDArray.of(new float[] {1, 2, 3, 4}, 1, 1, 4);

  private static Conv loaded(Conv.Builder builder) {
    Conv conv = builder.build();
    conv.load(
        Map.of(
            "weight", NDArray.of(new float[] {1, 10}, 1, 1, 2),
            "bias", NDArray.of(new float[] {100})));
    return conv;
  }

  @Test
  void convAppliesItsSettingsAndLearns() {
    Conv strided = loaded(Conv.builder(1, 1, 2).stride(2).padding(1));
    Conv same = loaded(Conv.builder(1, 1, 2).dilation(3).samePadding());
    Conv transposed = loaded(Conv.builder(1, 1, 2).stride(2).outputPadding(1).transposed(true));

    assertValues(strided.forward(LINE), 0, 110, 132, 104);
    assertValues(same.forward(LINE), 0, 130, 141, 102, 103);
    assertValues(transposed.forward(LINE), 0, 101, 110, 102, 120, 103, 130, 104, 140, 100);
    recorded(() -> strided.forward(LINE).sum()).backward();
    assertValues(strided.weight().grad(), 0, 6, 4);
    assertValues(strided.bias().grad(), 0, 3);
  }

  @Test
  void parametersHavePyTorchsShapesAndInitialValues() {
    Rng.seed(1);
    Conv.Builder builder = Conv.builder(8, 200, 2, 1, 2).groups(2);

    assertParameters(builder.build(), Shape.of(200, 4, 2, 1, 2), 0.25);
    assertParameters(builder.transposed(true).build(), Shape.of(8, 100, 2, 1, 2), 0.05);
    assertThat(builder.bias(false).build().state()).containsOnlyKeys("weight");
  }

  @Test
  void convOnGivenParametersSharesThemAndChecksTheirShapes() {
    Parameter weight = Parameter.of(NDArray.of(new float[] {1, 10}, 1, 1, 2));
    Parameter bias = Parameter.of(NDArray.of(new float[] {100}));
    Rng.seed(1);
    double draw = Rng.normal(1).item();

    Rng.seed(1);
    Conv conv = Conv.builder(1, 1, 2).stride(2).build(weight, bias);
    assertThat(Rng.normal(1).item()).isEqualTo(draw);
    assertThat(conv.weight()).isSameAs(weight);
    assertValues(conv.forward(LINE), 0, 121, 143);
    assertValues(Conv.builder(1, 1, 2).build(weight, null).forward(LINE), 0, 21, 32, 43);
    assertRefused(() -> Conv.builder(1, 1, 3).build(weight, bias), "(1, 1, 2)", "(1, 1, 3)");
    assertRefused(() -> Conv.builder(1, 1, 2).build(weight, weight), "bias's shape");
    assertRefused(() -> Conv.builder(1, 1, 2).bias(false).build(weight, bias), "bias(false)");
  }

  private static void assertParameters(Conv conv, Shape weight, double bound) {
    assertThat(conv.state().get("weight").shape()).isEqualTo(weight);
    assertThat(conv.state().get("bias").shape()).isEqualTo(Shape.of(200));
    for (NDArray values : conv.state().values()) {
      assertThat(values.max().item()).isBetween(0.9 * bound, 1.000001 * bound);
      assertThat(-values.min().item()).isBetween(0.9 * bound, 1.000001 * bound);
    }
  }

  @Test
  void poolingAndUpsamplingLayersApplyTheirFunctions() {
    Pooling.Window sliding = Pooling.window(2).stride(1);

    assertValues(Pool.max(2).forward(LINE), 0, 2, 4);
    assertValues(Pool.max(sliding).forward(LINE), 0, 2, 3, 4);
    assertValues(Pool.average(2).forward(LINE), 0, 1.5, 3.5);
    assertValues(Pool.average(sliding).forward(LINE), 0, 1.5, 2.5, 3.5);
    assertValues(Pool.adaptiveMax(3).forward(LINE), 0, 2, 3, 4);
    assertValues(Pool.adaptiveAverage(1).forward(LINE), 0, 2.5);
    assertValues(Upsample.nearest(Upsampling.scale(0.5)).forward(LINE), 0, 1, 3);
    assertValues(Upsample.linear(Upsampling.size(2)).forward(LINE), 0, 1.5, 3.5);
    assertValues(Upsample.linear(Upsampling.size(3), true).forward(LINE), 0, 1, 2.5, 4);
    assertValues(
        Upsample.antialiasedLinear(Upsampling.size(2)).forward(LINE), 1e-6, 12 / 7.0, 23 / 7.0);
    assertValues(Upsample.antialiasedCubic(Upsampling.size(1)).forward(LINE), 1e-6, 2.5);
  }

  @Test
  void badArgumentsAreRefused() {
    assertRefused(() -> Conv.builder(0, 2, 3), "Conv", "inputChannels is 0");
    assertRefused(() -> Conv.builder(2, 2), "Conv", "kernel is []");
    assertRefused(() -> Conv.builder(2, 2, 3, 0), "Conv", "kernel is [3, 0]");
    assertRefused(() -> Conv.builder(4, 6, 3).groups(4).build(), "Conv", "groups is 4");
    assertRefused(() -> Conv.builder(2, 2, 3).stride(2, 2).build(), "Conv", "stride [2, 2]");
    assertRefused(() -> Conv.builder(2, 2, 3).outputPadding(1).build(), "Conv", "not transposed");
    assertRefused(() -> Conv.builder(1, 2, 3, 3).build().forward(LINE), "(1, 1, 4)", "same rank");
    assertRefused(() -> Pool.max(2, 0), "window", "[2, 0]");
  }
}
