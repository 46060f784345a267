package dev.cortado.tools.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.cortado.Device;
import dev.cortado.Scope;
import dev.cortado.ops.Rng;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class WorkloadTest {
  private static double[] twoSteps(Function<BenchConfig, DoubleSupplier> setUp) {
    Rng.seed(1);
    double[] results = new double[2];
    try (Scope _ = Scope.open()) {
      DoubleSupplier step = setUp.apply(new BenchConfig(Device.cpu(), false));
      for (int i = 0; i < results.length; i++) {
        try (Scope _ = Scope.open()) {
          results[i] = step.getAsDouble();
        }
      }
    }
    return results;
  }

  @Test
  void aStepWithoutAnUpdateRepeatsItsResult() {
    List<Workload> stateless = Workload.SMALL.subList(0, 4);
    assertThat(stateless)
        .extracting(Workload::name)
        .containsExactly("gemm", "pointwise", "tiny-ops", "ctc");
    for (Workload workload : stateless) {
      double[] results = twoSteps(workload.setUp());
      assertThat(results[1]).as(workload.name()).isFinite().isNotZero().isEqualTo(results[0]);
    }
  }

  @Test
  void trainingStepsLearnAndFloat16DoesTheSameWork() {
    double[] full = twoSteps(LstmCtc::full);
    double[] ragged = twoSteps(LstmCtc::ragged);
    double[] half = twoSteps(LstmCtc::raggedInFloat16);
    assertThat(full[1]).isLessThan(full[0]);
    assertThat(ragged[1]).isLessThan(ragged[0]);
    assertThat(ragged[0]).isLessThan(full[0]);
    assertThat(half[0]).isCloseTo(ragged[0], withinPercentage(0.1)).isNotEqualTo(ragged[0]);
  }

  @Test
  void everyCallerGetsTheAnswerOfALoneOne() {
    double alone = twoSteps(SpeechInference::setUp)[0];
    assertThat(alone).isPositive();
    assertThat(twoSteps(SpeechInference::withManyCallers)).containsOnly(64 * alone);
  }

  @Test
  void aCaseOfTheSweepMakesWhatItsLineSays() throws IOException {
    Map<String, Integer> sizes =
        Map.of(
            "matmul 256x25x40 256x25x40/021", 256 * 25 * 25,
            "sum 64x100 axis=1", 64,
            "take 1024x1024 512:1024 axis=1", 1024 * 512,
            "conv 64x1x28x28 6x1x5x5", 64 * 6 * 24 * 24);
    assertThat(SweepCase.all())
        .filteredOn(each -> sizes.containsKey(each.name()))
        .hasSize(sizes.size())
        .allMatch(each -> twoSteps(each.setUp())[0] == sizes.get(each.name()));
  }

  @Test
  void theReplayOfACompiledStepSeesTheUpdateOfItsCapture() {
    for (Function<BenchConfig, DoubleSupplier> setUp :
        List.<Function<BenchConfig, DoubleSupplier>>of(
            TrainingWorkloads::mlp, TrainingWorkloads::sharedResnet)) {
      double[] losses = twoSteps(setUp);
      assertThat(losses[1]).isPositive().isLessThan(losses[0]);
    }
  }
}
