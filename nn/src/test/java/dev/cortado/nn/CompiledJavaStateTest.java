package dev.cortado.nn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import dev.cortado.graph.Graph;
import dev.cortado.nn.data.DataLoader;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.nn.optim.Schedule;
import dev.cortado.nn.optim.Sgd;
import dev.cortado.ops.CustomOperator;
import dev.cortado.ops.Generator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A user's code that the library holds and calls is as live in a replay as it is eagerly. */
class CompiledJavaStateTest {
  private double factor = 1;

  private static final class Scale extends UnaryLayer {
    double factor;

    @Override
    public NDArray forward(NDArray x) {
      return x.mul(factor);
    }
  }

  @Test
  void layersInsideContainersAreGuarded() {
    Scale scale = new Scale();
    UnaryLayer model = new Sequential(new Sequential(scale), UnaryLayer.of(x -> x.add(factor)));
    Graph graph = Graph.compile(in -> List.of(model.forward(in.getFirst())));
    for (int call = 0; call < 6; call++) {
      scale.factor = call < 2 ? 2 : 3;
      factor = call < 4 ? 10 : 20;
      assertThat(graph.call(NDArray.ones(1)).getFirst().item()).isEqualTo(scale.factor + factor);
    }
    assertThat(graph.captureCount()).isEqualTo(3);
  }

  @Test
  void aCustomGradientRuleIsGuarded() {
    var reversal =
        CustomOperator.builder("reversal", "x -> y")
            .forward(call -> call.input(0).copy())
            .gradient((call, _) -> call.outputGradient(0).mul(-factor))
            .sample(() -> List.of(NDArray.ones(1)))
            .build();
    Graph graph = Graph.compile(in -> List.of(reversal.apply(in.getFirst())));
    for (factor = 1; factor <= 3; factor++) {
      for (int call = 0; call < 2; call++) {
        NDArray x = NDArray.ones(1).requireGrad();
        try (var _ = Autograd.record()) {
          graph.call(x).getFirst().sum().backward();
        }
        assertThat(x.grad().item()).isEqualTo(-factor);
      }
    }
    assertThat(graph.captureCount()).isEqualTo(3);
  }

  @Test
  void aLoadersEpochIsGuarded() {
    try (var loader = DataLoader.builder(List.of(0), _ -> NDArray.ones(1)).build()) {
      Graph graph = Graph.compile(in -> List.of(in.getFirst().mul(loader.epoch())));
      for (int epoch = 0; epoch < 3; epoch++) {
        for (NDArray batch : loader) {
          assertThat(graph.call(batch).getFirst().item()).isEqualTo(epoch);
        }
      }
    }
  }

  @Test
  void aUsersScheduleRunsOnceInEveryReplay() {
    Iterator<Integer> rates = List.of(1, 10, 100, 1000).iterator();
    Schedule schedule = step -> NDArray.scalar(rates.next() * (step.item() + 1));
    Parameter w = Parameter.of(NDArray.zeros(1));
    Optimizer optimizer = Sgd.builder(Map.of("w", w)).learningRate(schedule).build();
    Graph step =
        Graph.compile(
            _ -> {
              try (var _ = Autograd.record()) {
                w.data().sum().backward();
              }
              optimizer.step();
              return List.of();
            });
    for (int call = 0; call < 4; call++) {
      step.call();
    }

    assertThat(w.data().item()).isEqualTo(-4321);
    assertThat(step.captureCount()).isOne();
  }

  @Test
  void aGeneratorsPositionAndAScheduleInsideAWarmUpAreLive() {
    Generator generator = Generator.of(1);
    Schedule own = _ -> NDArray.scalar(factor);
    Schedule schedule = own.withWarmUp(1);
    Graph position = Graph.compile(in -> List.of(in.getFirst().mul(generator.position())));
    Graph rate = Graph.compile(in -> List.of(schedule.rate(in.getFirst())));
    for (factor = 1; factor <= 3; factor++) {
      generator.nextLong();
      assertThat(position.call(NDArray.ones(1)).getFirst().item()).isEqualTo(factor);
      assertThat(rate.call(NDArray.scalar(5L)).getFirst().item()).isEqualTo(factor);
    }
  }

  @Test
  void aCellsStepIsNotReplayedAsItsFirst() {
    Cell.Step step = new ZoneoutCell(new GruCell(1, 1), 0.5, 0).start();
    Graph graph =
        Graph.compile(in -> List.of(step.forward(in.getFirst(), Cell.State.of(in)).output()));
    try (var _ = Autograd.training(true)) {
      graph.call(NDArray.ones(1, 1));
      // Its previous output went with the scope of the first call, as it would eagerly.
      assertThatThrownBy(() -> graph.call(NDArray.ones(1, 1))).hasMessageContaining("released");
    }
  }

  @Test
  void aReplayStopsIfAForwardFunctionChangesWhatItsRuleReads() {
    var square =
        CustomOperator.builder("square", "x -> y")
            .forward(
                call -> {
                  factor = 2 * call.input(0).item();
                  return call.input(0).pow(2);
                })
            .gradient((call, _) -> call.outputGradient(0).mul(factor))
            .sample(() -> List.of(NDArray.ones(1)))
            .build();
    Graph slope =
        Graph.compile(
            in -> {
              NDArray x = in.getFirst().requireGrad();
              NDArray y;
              try (var _ = Autograd.record()) {
                y = square.apply(x).sum();
              }
              return List.of(Autograd.gradient(y, x));
            });
    assertThat(slope.call(NDArray.ones(1).mul(0.5)).getFirst().item()).isEqualTo(1);
    assertThatThrownBy(() -> slope.call(NDArray.ones(1))).hasMessageContaining("factor changed");
  }
}
