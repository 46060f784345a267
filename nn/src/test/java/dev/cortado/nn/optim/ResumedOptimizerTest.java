package dev.cortado.nn.optim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import dev.cortado.nn.Parameter;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** An optimizer's state holds all that its next steps depend on. */
class ResumedOptimizerTest {
  /** A weight that starts at 0, and whose loss has the gradient 1. */
  private static final class Run {
    final Parameter w = Parameter.of(NDArray.zeros(1));
    final Plateau plateau = Plateau.builder(1).factor(0.5).patience(0).build();
    final Optimizer optimizer;

    Run(BiConsumer<Sgd.Builder, Plateau> settings) {
      Sgd.Builder builder = Sgd.builder(Map.of("w", w)).learningRate(1);
      settings.accept(builder, plateau);
      optimizer = builder.build();
    }

    NDArray loss() {
      try (var _ = Autograd.record()) {
        return w.data().sum();
      }
    }

    void epoch() {
      loss().backward();
      optimizer.step();
      plateau.observe(1);
    }
  }

  static Stream<BiConsumer<Sgd.Builder, Plateau>> plateaus() {
    return Stream.of(
        Sgd.Builder::learningRate,
        (builder, plateau) -> builder.learningRate(plateau.withWarmUp(1)),
        (builder, plateau) -> builder.group("w"::equals, group -> group.learningRate(plateau)),
        (builder, plateau) -> builder.learningRate(step -> plateau.rate(step).mul(1)));
  }

  @ParameterizedTest
  @MethodSource("plateaus")
  void aPlateauResumesWithItsOptimizer(BiConsumer<Sgd.Builder, Plateau> settings) {
    Run first = new Run(settings);
    for (int epoch = 0; epoch < 3; epoch++) {
      first.epoch();
    }
    Run passesOn = new Run(settings);
    passesOn.optimizer.load(first.optimizer.state());
    Run resumed = new Run(settings);
    resumed.optimizer.load(passesOn.optimizer.state());
    resumed.epoch();

    assertThat(resumed.w.data().item()).isEqualTo(-0.25);
    assertThat(resumed.optimizer.learningRate(resumed.w)).isEqualTo(0.125);
  }

  @Test
  void aHiddenPlateauThatHasMovedOnIsRefused() {
    BiConsumer<Sgd.Builder, Plateau> hidden = plateaus().toList().getLast();
    Run first = new Run(hidden);
    first.epoch();
    Run resumed = new Run(hidden);
    resumed.optimizer.load(first.optimizer.state());
    resumed.plateau.observe(1);

    assertThatThrownBy(resumed::epoch).hasMessageContaining("part of the checkpoint");
  }

  @Test
  void aStateWithoutTheScheduleLeavesItAlone() {
    Run run = new Run(Sgd.Builder::learningRate);
    run.epoch();
    run.epoch();
    run.optimizer.load(new Run((_, _) -> {}).optimizer.state());

    assertThat(run.optimizer.learningRate()).isEqualTo(0.5);
  }

  @Test
  void pendingGradientsResumeWithTheirLossScale() {
    Run first = new Run((_, _) -> {});
    LossScaler.builder().initialScale(8).build().backward(first.loss());
    Run resumed = new Run((_, _) -> {});
    resumed.optimizer.load(first.optimizer.state());
    LossScaler scaler = LossScaler.builder().initialScale(2).build();
    scaler.backward(resumed.loss());
    scaler.step(resumed.optimizer);

    assertThat(resumed.w.data().item()).isEqualTo(-2);
  }

  @Test
  void aLoadDropsLaterGradientsUnlessItFails() {
    Run run = new Run((_, _) -> {});
    Map<String, NDArray> between = run.optimizer.state();
    Map<String, NDArray> misfit = new HashMap<>(between);
    misfit.put("w.grad", NDArray.zeros(2));
    run.loss().backward();

    assertThatThrownBy(() -> run.optimizer.load(misfit)).hasMessageContaining("w.grad is (2)");
    assertThat(run.w.hasGrad()).isTrue();
    run.optimizer.load(between);
    assertThat(run.w.hasGrad()).isFalse();
  }

  @Test
  void aGradientThatFreezingHidesIsSavedAndRestored() {
    Run first = new Run((_, _) -> {});
    first.loss().backward();
    first.w.freeze();
    Run resumed = new Run((_, _) -> {});
    resumed.w.freeze();
    resumed.optimizer.load(first.optimizer.state());
    assertThat(resumed.w.hasGrad()).isFalse();
    resumed.w.unfreeze();
    resumed.optimizer.step();

    assertThat(resumed.w.data().item()).isEqualTo(-1);
  }
}
