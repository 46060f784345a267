package dev.cortado.nn.optim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import dev.cortado.nn.Linear;
import java.util.Map;
import org.junit.jupiter.api.Test;

class FrozenStateTest {
  private final Linear model = new Linear(2, 2);
  private final Optimizer optimizer = Adam.builder(model.parameters()).build();

  private void step() {
    try (var _ = Autograd.record()) {
      model.forward(NDArray.ones(2)).sum().backward();
    }
    optimizer.step();
  }

  @Test
  void aParameterFrozenFromTheStartHasNoMoments() {
    model.weight().freeze();
    step();
    optimizer.load(optimizer.state());
    assertThat(optimizer.state())
        .containsOnlyKeys("step", "weight.step", "bias.step", "bias.exp_avg", "bias.exp_avg_sq");
  }

  /** Earlier releases saved the untouched moments and master weights of frozen parameters too. */
  @Test
  void aStateWithAFrozenParametersMomentsLoadsWhole() {
    model.to(DType.FLOAT16);
    Map<String, NDArray> earlier = Adam.builder(model.parameters()).build().state();
    model.weight().freeze();
    optimizer.load(earlier);
    assertThat(optimizer.state())
        .containsOnlyKeys(earlier.keySet())
        .containsKeys("weight.exp_avg", "weight.master");
  }

  @Test
  void aStateWithoutMomentsResetsThoseOfALaterStep() {
    model.weight().freeze();
    Map<String, NDArray> early = optimizer.state();
    model.weight().unfreeze();
    step();
    optimizer.load(early);
    assertThat(optimizer.state().get("weight.exp_avg").toFloatArray()).containsOnly(0);
  }

  @Test
  void momentsFromBeforeFreezingAreKeptAndRequired() {
    step();
    model.weight().freeze();
    Map<String, NDArray> saved = optimizer.state();
    Optimizer resumed = Adam.builder(model.parameters()).build();
    resumed.load(saved);
    assertThat(resumed.state().get("weight.exp_avg").toFloatArray()).containsOnly(0.1f);

    saved.keySet().removeIf(name -> name.startsWith("weight.exp_avg"));
    assertThatThrownBy(() -> resumed.load(saved)).hasMessageContaining("weight.exp_avg");
  }
}
