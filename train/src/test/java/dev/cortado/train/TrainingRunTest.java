package dev.cortado.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.NDArray;
import dev.cortado.io.Checkpoint;
import dev.cortado.io.CheckpointFiles;
import dev.cortado.nn.Linear;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TrainingRunTest {
  private final Linear model = new Linear(1, 1, false);
  private final List<String> lines = new ArrayList<>();
  @TempDir Path folder;

  @Test
  void stopsEarlyWithTheBestWeightsAlsoWhenResumedAtTheEnd() {
    Path file = folder.resolve("run");
    TrainingRun.Builder builder =
        builder()
            .epochs(9)
            .checkpoint(file)
            .earlyStopping(EarlyStopping.maximize(model, "score", 2));
    assertThat(run(builder, 1, 3, Double.NaN, 3, 9).epochs()).isEqualTo(4);
    assertThat(weight()).isEqualTo(2);
    assertThat(lines.getLast())
        .isEqualTo("keeping the weights of epoch 2, which had the best score");
    assertThat(CheckpointFiles.read(file, "model").get("weight").item()).isEqualTo(4);

    model.weight().data().detach().fill(0);
    assertThat(run(builder.resume(true)).values("score")).containsExactly(1, 3, Double.NaN, 3);
    assertThat(weight()).isEqualTo(2);
  }

  @Property(tries = 50, seed = "1")
  void earlyStoppingAgreesWithACounter(
      @ForAll @Size(8) List<@IntRange(max = 5) Integer> scores,
      @ForAll @IntRange(min = 1, max = 9) int patience) {
    int best = 0;
    int epochs = 1;
    for (int bad = 0; epochs < scores.size() && bad < patience; epochs++) {
      boolean better = scores.get(epochs) < scores.get(best);
      best = better ? epochs : best;
      bad = better ? 0 : bad + 1;
    }
    EarlyStopping rule = EarlyStopping.minimize(model, "score", patience);
    History history =
        run(builder().epochs(8).earlyStopping(rule), scores.stream().mapToDouble(s -> s).toArray());
    assertThat(history.epochs()).isEqualTo(epochs);
    assertThat(weight()).isEqualTo(best + 1).isEqualTo((double) rule.bestEpoch(history));
  }

  @Test
  void withoutAFiniteFigureTheLastWeightsStay() {
    run(builder().epochs(5).earlyStopping(EarlyStopping.minimize(model, "score", 1)), Double.NaN);
    assertThat(weight()).isEqualTo(1);
    assertThat(lines.getLast()).startsWith("no epoch had a finite score");
  }

  @Test
  void aFigureMayBeMissingInSomeEpochs() {
    try (TrainingRun run = builder().epochs(3).start()) {
      run.epochDone(Map.of("b", 1.0));
      run.stepDone(Double.NaN, 0);
      run.stepDone(2, 1);
      run.epochDone(Map.of("A", 5.0));
      assertThat(run.history().names()).containsExactly("loss", "A", "b");
      assertThat(run.history().values("A")).containsExactly(Double.NaN, 5);
      assertThat(lines.getLast()).startsWith("epoch 2/3  loss 2.000  A 5.000  ");
      assertThatThrownBy(() -> run.epochDone(Map.of("loss", 1.0))).hasMessageContaining("\"loss\"");
      run.epochDone(Map.of());
      assertThatThrownBy(() -> run.stepDone(1, 1)).hasMessageContaining("the run is finished");
    }
  }

  @Test
  void namesAFigureThatEarlyStoppingCannotFind() {
    TrainingRun.Builder builder = builder().earlyStopping(EarlyStopping.minimize(model, "scor", 1));
    assertThatThrownBy(() -> run(builder, 1)).hasMessageEndingWith("the epoch's [loss, score]");
  }

  @Test
  void onlyTheSameRunResumesAndAnotherSetsItAside() throws IOException {
    Path file = folder.resolve("run.safetensors");
    TrainingRun.Builder builder = builder().checkpoint(file).metadata(Map.of("a", "1", "b", "2"));
    assertThatThrownBy(builder.resume(true)::start)
        .hasMessage("cannot resume: there is no " + file);
    run(builder.resume(false), 7);
    assertThat(run(builder.resume(true).epochs(2), 0, 8).values("score")).containsExactly(7, 8);
    byte[] first = Files.readAllBytes(file);

    assertThatThrownBy(builder.metadata(Map.of("a", "3"))::start)
        .hasMessageEndingWith("a was '1' and is now '3'; b was '2' and is now not set");
    run(builder.resume(false), 1, 2);
    assertThat(folder.resolve("run.previous.safetensors")).hasBinaryContent(first);
    assertThat(lines)
        .containsOnlyOnce(
            "keeping the earlier run's checkpoint as "
                + folder.resolve("run.previous.safetensors"));
  }

  @Test
  void triesItsFilesBeforeTraining() throws IOException {
    Path file = Files.createFile(folder.resolve("file"));
    assertThatThrownBy(builder().checkpoint(file.resolve("run"))::start)
        .hasMessageContaining("cannot write a checkpoint", "a file is in the way");
    assertThatThrownBy(builder().checkpoint(folder)::start)
        .hasMessageContaining("not an ordinary file");
    assertThatThrownBy(builder().tensorBoard(file)::start).hasMessageContaining("TensorBoard log");
    assertThatThrownBy(builder().checkpoint(file).metadata(Map.of("cortado.x", ""))::start)
        .hasMessageContaining("cortado.");
  }

  private TrainingRun.Builder builder() {
    return TrainingRun.builder(Checkpoint.of("model", model), 1).log(lines::add);
  }

  /** Runs epochs with these scores, in each of which the weight becomes the epoch's number. */
  private History run(TrainingRun.Builder builder, double... scores) {
    try (TrainingRun run = builder.start()) {
      while (!run.isFinished()) {
        model.load(Map.of("weight", NDArray.ones(1, 1).mul(run.epoch() + 1)));
        run.stepDone(1, 1);
        run.epochDone(Map.of("score", scores[(int) run.epoch()]));
      }
      return run.history();
    }
  }

  private double weight() {
    return model.weight().data().item();
  }
}
