package dev.cortado.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.NDArray;
import dev.cortado.io.Checkpoint;
import dev.cortado.io.CheckpointFiles;
import dev.cortado.nn.Linear;
import dev.cortado.nn.optim.Adam;
import dev.cortado.nn.optim.AdamW;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.nn.optim.Schedule;
import dev.cortado.ops.Rng;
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
  void everyForgottenRunKeepsItsCheckpoint() {
    Path file = folder.resolve("run.st");
    for (int score = 1; score <= 4; score++) {
      run(builder().checkpoint(file), score);
    }
    assertThat(folder.toFile().list()).hasSize(4);
    assertThat(List.of("run.previous-1.st", "run.previous-2.st", "run.previous.st", "run.st"))
        .map(name -> CheckpointFiles.read(folder.resolve(name), "run").get("figures/score").item())
        .containsExactly(1.0, 2.0, 3.0, 4.0);
  }

  @Test
  void aFileServesOneRunAtATimeAndAnotherWritersContentIsKept() throws IOException {
    Path file = folder.resolve("run");
    try (TrainingRun first = builder().epochs(2).checkpoint(file).start()) {
      assertThatThrownBy(builder().checkpoint(folder.resolve("./run"))::start)
          .hasMessageContaining("another run is using");
      first.epochDone(Map.of());
      Files.writeString(file, "someone else's");
      first.epochDone(Map.of());
    }
    assertThat(folder.resolve("run.previous")).hasContent("someone else's");
    assertThat(run(builder().epochs(3).checkpoint(file).resume(true), 0, 0, 1).epochs())
        .isEqualTo(3);
  }

  @Test
  void anEpochShorterThanExpectedOutlivesAMistypedFigure() {
    TrainingRun.Builder builder =
        TrainingRun.builder(Checkpoint.of("model", model), 9)
            .epochs(2)
            .checkpoint(folder.resolve("run"))
            .log(lines::add);
    builder.earlyStopping(EarlyStopping.minimize(model, "scor", 5));
    assertThatThrownBy(() -> run(builder, 1, 2)).hasMessageContaining("scor");
    builder.earlyStopping(EarlyStopping.minimize(model, "score", 5)).resume(true);
    assertThat(run(builder, -1, 2).values("score")).containsExactly(1, 2);
    assertThat(weight()).isEqualTo(1);
  }

  @Property(tries = 25, seed = "1")
  void aRunResumedUnderAnotherRuleEqualsTheUnbrokenOneOrIsRefused(
      @ForAll @Size(5) List<@IntRange(max = 3) Integer> someScores,
      @ForAll boolean maximize,
      @ForAll @IntRange(min = 1, max = 4) int patience,
      @ForAll @IntRange(min = 2, max = 5) int epochs)
      throws IOException {
    double[] scores = someScores.stream().mapToDouble(score -> score).toArray();
    EarlyStopping rule =
        maximize
            ? EarlyStopping.maximize(model, "score", patience)
            : EarlyStopping.minimize(model, "score", patience);
    History unbroken = run(builder().epochs(epochs).earlyStopping(rule), scores);
    double expected = weight();
    Path file = Files.createTempDirectory("resume").resolve("run");
    try {
      TrainingRun.Builder builder = builder().checkpoint(file);
      History first =
          run(builder.epochs(3).earlyStopping(EarlyStopping.minimize(model, "score", 2)), scores);
      builder.epochs(epochs).earlyStopping(rule).resume(true);
      double firstBest = weight();
      double bestSoFar = (double) rule.bestEpoch(first);
      if (unbroken.epochs() < 3 || (bestSoFar != firstBest && bestSoFar != 3)) {
        assertThatThrownBy(builder::start).hasMessageContaining("cannot resume");
      } else {
        assertThat(run(builder, scores).values("score")).isEqualTo(unbroken.values("score"));
        assertThat(weight()).isEqualTo(expected);
      }
    } finally {
      Files.deleteIfExists(file);
      Files.delete(file.getParent());
    }
  }

  @Test
  void otherSettingsAreListedAndRefusedUnlessAllowed() {
    Path file = folder.resolve("run");
    Optimizer adam =
        Adam.builder(model.parameters()).learningRate(Schedule.cosine(1, 0, 9)).build();
    run(builder().with("optimizer", adam).with("random", Rng.stateful()).checkpoint(file), 1);

    model.freeze();
    Optimizer other = AdamW.builder(model.parameters()).learningRate(0.5).clipNorm(2).build();
    TrainingRun.Builder changed =
        TrainingRun.builder(Checkpoint.of("model", model).with("optimizer", other), 2)
            .epochs(2)
            .checkpoint(file)
            .resume(true)
            .log(lines::add);
    // Checkpoints hold these texts, so a later release must give the same ones.
    assertThatThrownBy(changed::start)
        .hasMessageContainingAll(
            "part optimizer was 'Adam, rate cosine{end=0.0, start=1.0, total_steps=9.0}"
                + " {beta1=0.9, beta2=0.999, epsilon=1.0E-8}' and is now 'AdamW{clip_norm=2.0}, rate 0.5",
            "the frozen part of model was '[]' and is now '[weight]'",
            "the list of parts was '[model, optimizer, random]'",
            "the number of steps in an epoch was '1' and is now '2'");
    assertThat(run(changed.allowChangedSettings(true), 0, 2).epochs()).isEqualTo(2);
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
