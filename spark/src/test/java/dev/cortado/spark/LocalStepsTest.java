package dev.cortado.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.io.CheckpointFiles;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.Sequential;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.nn.optim.Sgd;
import dev.cortado.ops.Rng;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LocalStepsTest {
  @Property(tries = 6, seed = "1")
  void aRoundIsTheWeightedMeanOfSeparateRuns(
      @ForAll @Size(min = 1, max = 10) List<@IntRange(max = 14) Integer> someSizes,
      @ForAll @IntRange(min = 1, max = 5) int localSteps) {
    int[] sizes = IntStream.concat(someSizes.stream().mapToInt(n -> n), IntStream.of(17)).toArray();
    var builder = Nets.trainer(LocalSpark.points(sizes)).shuffle(false).localSteps(localSteps);
    try (var trainer = builder.build()) {
      long samples = trainer.runRound().samples();
      double[] weights = new double[Nets.values(trainer.model()).length];
      double[] moments = new double[8];
      for (List<Point> partition : Point.partitions(sizes)) {
        OneProcess worker = new OneProcess(Nets::plain, Nets::adam, 5, DType.FLOAT32);
        for (int step = 0; step < localSteps && 4 * step < partition.size(); step++) {
          worker.step(OneProcess.batch(partition, 4, step));
        }
        double share = (double) Math.min(partition.size(), 4 * localSteps) / samples;
        addShare(weights, Nets.values(worker.model), share);
        addShare(moments, biasMoments(worker.optimizer), share);
      }
      assertThat(Nets.values(trainer.model())).containsExactly(weights, within(1e-6));
      assertThat(biasMoments(trainer.optimizer())).containsExactly(moments, within(1e-6));
      assertThat(trainer.optimizer().stepCount()).isEqualTo(localSteps);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"float32", "float16", "bfloat16"})
  void oneWorkerCarriesItsOptimizerAndScalerFromRoundToRound(String autocast) {
    DType dtype = DType.of(autocast);
    OneProcess expected =
        OneProcess.onJoinedBatches(Point.partitions(19), 4, 10, Nets::adam, dtype);
    var builder = Nets.trainer(LocalSpark.points(0, 19)).shuffle(false).autocast(dtype);
    try (var trainer = builder.localSteps(2).build()) {
      assertThat(trainer.runEpoch().steps() + trainer.runEpoch().steps()).isEqualTo(10);
      assertThat(trainer.optimizer().stepCount()).isEqualTo(expected.optimizer.stepCount());
      assertThat(Nets.values(trainer.model()))
          .containsExactly(Nets.values(expected.model), within(1e-5));
    }
  }

  @Test
  void theLowestLossScaleWins(@TempDir Path folder) {
    BatchLoss<Sequential, Point> loss =
        (model, batch, device) ->
            Nets.loss(model, batch, device).mul(batch.getFirst().id() < 8 ? 1e6 : 1e-6);
    var builder = Nets.trainer(LocalSpark.points(8, 12), Nets::plain, loss).autocast(DType.FLOAT16);
    try (var trainer = builder.localSteps(3).build()) {
      trainer.runRound();
      trainer.checkpoint().save(folder.resolve("run"));
    }
    assertThat(CheckpointFiles.read(folder.resolve("run"), "scaler").get("scale").item())
        .isEqualTo(65_536.0 / 4);
  }

  @Test
  void bfloat16TransfersLearnAsWell() {
    var builder = Nets.trainer(LocalSpark.points(80, 60)).localSteps(10);
    double[] wide = Nets.after(6, builder);
    double[] narrow = Nets.after(6, builder.transferType(DType.BFLOAT16));
    assertThat(narrow).containsExactly(wide, within(0.02)).isNotEqualTo(wide);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void halfParametersGatherUpdatesThatAreTooSmallForThem(boolean local) {
    ModelFactory<Sequential> ones =
        () -> {
          Sequential model = new Sequential(new Linear(Parameter.of(NDArray.ones(1, 3)), null));
          model.to(DType.BFLOAT16);
          return model;
        };
    // The workers' gradients are 1 and 3, and a bfloat16 just below 1 is a multiple of 1/256.
    BatchLoss<Sequential, Point> loss =
        (model, batch, _) ->
            model.parameters().get("0.weight").data().sum().mul(1 + 2 * batch.getFirst().id());
    var builder =
        Nets.trainer(LocalSpark.points(1, 1), ones, loss)
            .optimizer((model, _) -> Sgd.builder(model.parameters()).learningRate(0x1p-12).build())
            .transferType(DType.BFLOAT16);
    assertThat(Nets.after(16, local ? builder.localSteps(1) : builder)).containsOnly(1 - 0x1p-7);
  }

  @Test
  void whatNoWorkerChangesKeepsItsBits() {
    var builder =
        SparkTrainer.builder(
            LocalSpark.points(5, 7, 3),
            Masked::new,
            (model, batch, device) -> Nets.loss(model.net, batch, device));
    try (var trainer = builder.localSteps(2).transferType(DType.BFLOAT16).build()) {
      Map<String, NDArray> before = trainer.model().state();
      trainer.runEpoch();
      Map<String, NDArray> after = trainer.model().state();
      for (String name : List.of("mask", "flags", "unused", "net.0.weight")) {
        assertThat(after.get(name).toByteBuffer())
            .as(name)
            .isEqualTo(before.get(name).toByteBuffer());
      }
      assertThat(after.get("net.2.bias").item()).isNotEqualTo(before.get("net.2.bias").item());
    }
  }

  private static final class Masked extends Layer {
    final Sequential net = child("net", Nets.plain());

    Masked() {
      net.get(0).freeze();
      buffer("mask", NDArray.of(new float[] {0.1f, Float.NEGATIVE_INFINITY}));
      buffer("flags", NDArray.of(new boolean[] {true, false}));
      parameter("unused", Rng.normal(5));
    }
  }

  private static double[] biasMoments(Optimizer optimizer) {
    return optimizer.state().get("0.bias.exp_avg").toDoubleArray();
  }

  private static void addShare(double[] sum, double[] values, double share) {
    Arrays.setAll(sum, i -> sum[i] + share * values[i]);
  }
}
