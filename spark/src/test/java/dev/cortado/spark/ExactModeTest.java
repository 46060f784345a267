package dev.cortado.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.nn.BatchNorm;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Sequential;
import dev.cortado.nn.optim.Plateau;
import dev.cortado.nn.optim.Sgd;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class ExactModeTest {
  @Property(tries = 8, seed = "1")
  void equalsOneProcessOnAnyPartitions(
      @ForAll @Size(min = 1, max = 4) List<@IntRange(max = 9) Integer> sizes,
      @ForAll @IntRange(min = 1, max = 5) int batchSize) {
    int[] withOneSample =
        IntStream.concat(sizes.stream().mapToInt(n -> n), IntStream.of(1)).toArray();
    assertEqualsOneProcess(withOneSample, batchSize, 4);
  }

  @Test
  void equalsOneProcessWhenRepliesAreJoinedInGroups() {
    assertEqualsOneProcess(new int[] {3, 0, 7, 1, 0, 0, 0, 0, 5, 2, 6}, 3, 4);
  }

  @Test
  void clipsTheJoinedGradientAndFollowsTheSchedule() {
    OneProcess expected =
        OneProcess.onJoinedBatches(Point.partitions(13, 6), 4, 10, Nets::adam, DType.FLOAT32);
    assertThat(Nets.after(10, Nets.trainer(LocalSpark.points(13, 6)).shuffle(false)))
        .containsExactly(Nets.values(expected.model), within(1e-5));
  }

  @Test
  void reportsTheMeanLossOfAllSamples() {
    List<Point> all = Point.partitions(4, 1).stream().flatMap(List::stream).toList();
    double loss = new OneProcess(Nets::plain, Nets::adam, 1, DType.FLOAT32).step(all);
    try (var trainer = Nets.trainer(LocalSpark.points(4, 1)).build()) {
      TrainingReport report = trainer.runEpoch();
      assertThat(report.loss()).isCloseTo(loss, within(1e-6));
      assertThat(report.samples()).isEqualTo(5);
      assertThat(report.steps()).isOne();
      assertThat(report.computing()).isPositive().isLessThan(report.elapsed());
      assertThat(report.samplesPerSecond() * report.elapsed().toNanos())
          .isCloseTo(5e9, within(1.0));
    }
  }

  @Test
  void float16SkipsTheStepsThatOverflowAsOneProcessDoes() {
    OneProcess expected =
        OneProcess.onJoinedBatches(Point.partitions(16), 4, 12, Nets::sgd, DType.FLOAT16);
    assertThat(expected.scaler.skippedSteps()).isBetween(1L, 8L);
    var builder = Nets.trainer(LocalSpark.points(16, 0)).optimizer(Nets::sgd).shuffle(false);
    try (var trainer = builder.autocast(DType.FLOAT16).build()) {
      Nets.run(trainer, 12);
      assertThat(trainer.optimizer().stepCount()).isEqualTo(expected.optimizer.stepCount());
      assertThat(Nets.values(trainer.model()))
          .containsExactly(Nets.values(expected.model), within(1e-6));
    }
  }

  @Test
  void anOverflowOnOneWorkerSkipsTheWholeStep() {
    BatchLoss<Sequential, Point> loss =
        (model, batch, device) ->
            Nets.loss(model, batch, device).mul(batch.getFirst().id() == 0 ? 1e6 : 1e-6);
    var builder = Nets.trainer(LocalSpark.points(1, 4), Nets::plain, loss).autocast(DType.FLOAT16);
    assertThat(Nets.after(1, builder)).containsExactly(Nets.after(0, builder));
  }

  @Test
  void bfloat16TransfersStayCloseAndLeaveTheDriverItsDigits() {
    var builder = Nets.trainer(LocalSpark.points(3, 3, 3, 3, 3, 3, 3, 3, 3)).optimizer(Nets::sgd);
    double[] wide = Nets.after(4, builder);
    double[] narrow = Nets.after(4, builder.transferType(DType.BFLOAT16));
    assertThat(narrow).containsExactly(wide, within(5e-3)).isNotEqualTo(wide);
    assertThat(NDArray.of(narrow).to(DType.BFLOAT16).toDoubleArray()).isNotEqualTo(narrow);
  }

  @Test
  void batchNormAveragesItsStatisticsBySampleCount() {
    List<List<Point>> partitions = Point.partitions(4, 2);
    ModelFactory<Sequential> model = () -> new Sequential(new BatchNorm(3), new Linear(3, 1));
    try (var trainer = Nets.trainer(LocalSpark.points(4, 2), model, Nets::loss).build()) {
      trainer.runRound();
      NDArray first = Point.inputs(partitions.get(0));
      NDArray second = Point.inputs(partitions.get(1));
      NDArray mean = first.sum(0).add(second.sum(0)).div(6).mul(0.1);
      NDArray variance = first.variance(0).mul(4).add(second.variance(0).mul(2)).div(60).add(0.9);
      Map<String, NDArray> state = trainer.model().state();
      assertThat(state.get("0.running_mean").toDoubleArray())
          .containsExactly(mean.toDoubleArray(), within(1e-6));
      assertThat(state.get("0.running_var").toDoubleArray())
          .containsExactly(variance.toDoubleArray(), within(1e-6));
      assertThat(state.get("0.num_batches_tracked").item()).isOne();
    }
  }

  @Test
  void theOptimizerMayFollowAPlateauOnTheDriver() {
    Plateau plateau = Plateau.builder(0.5).patience(0).build();
    var builder =
        Nets.trainer(LocalSpark.points(2, 2))
            .optimizer((model, _) -> Sgd.builder(model.parameters()).learningRate(plateau).build());
    try (var trainer = builder.build()) {
      plateau.observe(trainer.runEpoch().loss());
      plateau.observe(Double.MAX_VALUE);
      assertThat(trainer.optimizer().learningRate()).isCloseTo(0.05, within(1e-9));
    }
  }

  private static void assertEqualsOneProcess(int[] sizes, int batchSize, int steps) {
    OneProcess expected =
        OneProcess.onJoinedBatches(
            Point.partitions(sizes), batchSize, steps, Nets::sgd, DType.FLOAT32);
    var builder = Nets.trainer(LocalSpark.points(sizes)).optimizer(Nets::sgd).shuffle(false);
    assertThat(Nets.after(steps, builder.batchSize(batchSize)))
        .containsExactly(Nets.values(expected.model), within(1e-5));
  }
}
