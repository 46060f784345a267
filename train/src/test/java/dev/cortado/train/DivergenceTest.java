package dev.cortado.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.io.Checkpoint;
import dev.cortado.io.CheckpointFiles;
import dev.cortado.nn.Linear;
import dev.cortado.nn.data.DataLoader;
import dev.cortado.nn.optim.Adam;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.nn.optim.Sgd;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The loss is an eighth of the one weight, so each sound step takes 1 from it. */
class DivergenceTest {
  private final Linear model = new Linear(1, 1, false);
  private final Optimizer sgd = Sgd.builder(model.parameters()).learningRate(8).build();
  private final List<String> lines = new ArrayList<>();
  private int steps;
  @TempDir Path folder;

  @BeforeEach
  void startAtZero() {
    model.load(Map.of("weight", NDArray.zeros(1, 1)));
  }

  @Test
  void nanInTheWeightsStopsTheRunAtOnce() {
    Trainer trainer = trainer(sgd, (step, loss) -> loss.mul(step == 5 ? Double.NaN : 1)).build();
    assertThatThrownBy(trainer::fit)
        .hasMessageContainingAll("diverged after step 2 of epoch 2/4", "model/weight", "" + file());
    assertThat(savedWeight()).isEqualTo(-3);
  }

  @Test
  void anOverflowInTheOptimizerStopsItThoughLossAndWeightsAreFinite() {
    Optimizer adam = Adam.builder(model.parameters()).build();
    Trainer trainer = trainer(adam, (step, loss) -> loss.mul(step == 5 ? 1e30 : 1)).build();
    assertThatThrownBy(trainer::fit).hasMessageContaining("optimizer/weight.exp_avg_sq");
    assertThat(CheckpointFiles.read(file(), "optimizer").get("step").item()).isEqualTo(3);
  }

  @Test
  void aSkippedOverflowAndAnInfiniteLossWithFiniteGradientsAreNoDivergence() {
    History history =
        trainer(
                sgd,
                (step, loss) ->
                    loss.mul(step == 6 ? Double.NaN : 1)
                        .add(step == 12 ? Double.POSITIVE_INFINITY : 0))
            .autocast(DType.FLOAT16)
            .build()
            .fit();
    assertThat(savedWeight()).isEqualTo(-11);
    assertThat(history.values(History.LOSS))
        .containsExactly(-1 / 8.0, -3.5 / 8, -6 / 8.0, -8.5 / 8);
    assertThat(lines).filteredOn(line -> line.startsWith("steps left out")).hasSize(2);
  }

  @Test
  void lossesThatStayInfiniteUndoTheSaveThatFollowedTheFirst() {
    Trainer trainer =
        trainer(sgd, (step, loss) -> loss.mul(step >= 6 ? Double.NaN : 1))
            .autocast(DType.FLOAT16)
            .build();
    assertThatThrownBy(trainer::fit).hasMessageContaining("the last 3 steps had no finite loss");
    assertThat(savedWeight()).isEqualTo(-3);
    assertThat(folder.toFile().list()).containsExactly("run");
  }

  @Test
  void gradientsThatAlwaysOverflowStopTheRun() {
    Trainer trainer =
        trainer(sgd, (_, loss) -> loss.mul(0).sqrt()).autocast(DType.FLOAT16).epochs(40).build();
    assertThatThrownBy(trainer::fit).hasMessageContaining("100 steps had no finite gradients");
  }

  @Test
  void anInterruptSavesNoNanAndWhatWasInfiniteFromTheStartIsNone() {
    Linear masked = new Linear(2, 1, false);
    masked.load(Map.of("weight", NDArray.of(new float[] {1, Float.NEGATIVE_INFINITY}, 1, 2)));
    try (TrainingRun run =
        TrainingRun.builder(Checkpoint.of("model", model).with("masked", masked), 9)
            .epochs(2)
            .checkpoint(file())
            .log(lines::add)
            .start()) {
      run.stepDone(1, 1);
      run.epochDone(Map.of());
      model.weight().data().detach().fill(Double.NaN);
      Thread.currentThread().interrupt();
      assertThatThrownBy(() -> run.stepDone(1, 1)).hasMessageContaining("diverged");
      assertThatThrownBy(() -> run.epochDone(Map.of())).hasMessageContaining("the run is closed");
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }
    assertThat(savedWeight()).isZero();
  }

  /** Four epochs of three steps, with a function of each step's number, from 1, and its loss. */
  private Trainer.Builder<NDArray> trainer(
      Optimizer optimizer, BiFunction<Integer, NDArray, NDArray> spoil) {
    DataLoader<NDArray> loader =
        DataLoader.builder(List.of(0, 1, 2), _ -> NDArray.ones(1, 1)).build();
    return Trainer.builder(
            model,
            optimizer,
            loader,
            x -> spoil.apply(++steps, model.forward(x).to(DType.FLOAT32).div(8)))
        .epochs(4)
        .checkpoint(file())
        .log(lines::add);
  }

  private Path file() {
    return folder.resolve("run");
  }

  private double savedWeight() {
    return CheckpointFiles.read(file(), "model").get("weight").item();
  }
}
