package dev.cortado.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import dev.cortado.io.CheckpointFiles;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Lstm;
import dev.cortado.nn.data.DataLoader;
import dev.cortado.nn.optim.LossScaler;
import dev.cortado.nn.optim.Sgd;
import dev.cortado.ops.Autocast;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TrainerTest {
  @TempDir Path folder;

  @Test
  void descendsAsTheClosedFormSays() {
    Linear model = new Linear(1, 1, false);
    model.load(Map.of("weight", NDArray.ones(1, 1)));
    DataLoader<NDArray> loader =
        DataLoader.builder(List.of(0, 1, 2), some -> NDArray.ones(some.size(), 1))
            .batchSize(2)
            .build();
    Sgd optimizer = Sgd.builder(model.parameters()).learningRate(0.25).build();

    History history =
        Trainer.builder(model, optimizer, loader, x -> model.forward(x).pow(2))
            .epochs(2)
            .evaluation(() -> Map.of("weight", model.weight().data().item()))
            .log(_ -> {})
            .build()
            .fit();

    // The loss is the weight's square, so each step halves it. The batches have 2 samples and 1.
    assertThat(history.names()).containsExactly("loss", "weight");
    assertThat(history.values("weight")).containsExactly(0.25, 0.0625);
    assertThat(history.values(History.LOSS)).containsExactly(0.75, 0.75 / 16);
  }

  @Test
  void anInterruptedWaitForABatchSavesTheStepsBeforeIt() {
    Linear model = new Linear(1, 1, false);
    model.load(Map.of("weight", NDArray.ones(1, 1)));
    Thread loop = Thread.currentThread();
    CompletableFuture<NDArray> late = new CompletableFuture<>();
    Function<List<Integer>, NDArray> collate =
        some -> {
          if (some.getFirst() < 2) {
            return NDArray.ones(1, 1);
          }
          loop.interrupt();
          return late.join();
        };
    Path file = folder.resolve("run.safetensors");
    Sgd optimizer = Sgd.builder(model.parameters()).learningRate(0.25).build();

    try (var loader = DataLoader.builder(List.of(0, 1, 2), collate).prefetch(0).build()) {
      var trainer = Trainer.builder(model, optimizer, loader, x -> model.forward(x).pow(2));
      assertThatThrownBy(trainer.checkpoint(file).log(_ -> {}).build()::fit)
          .hasMessageContaining("interrupted");
    } finally {
      late.complete(NDArray.ones(1, 1));
      assertThat(Thread.interrupted()).isTrue();
    }

    // Each of the two steps halved the weight.
    assertThat(CheckpointFiles.read(file, "model").get("weight").item()).isEqualTo(0.25);
    assertThat(CheckpointFiles.read(file, "loader").get("batch").item()).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void trainsAsTheLoopWrittenOutDoes(boolean compiled) {
    Toy byHand = new Toy();
    LossScaler scaler = new LossScaler();
    trainByHand(byHand, scaler);

    Toy toy = new Toy();
    toy.builder(compiled, _ -> {}).autocast(DType.FLOAT16).build().fit();

    assertThat(toy.optimizer.stepCount()).isEqualTo(12 - scaler.skippedSteps()).isGreaterThan(6);
    assertThat(weights(toy.model)).containsExactly(weights(byHand.model), within(1e-6));
  }

  @ParameterizedTest
  @CsvSource({
    "false, 1, after step 1 of epoch 1/3",
    "false, 4, after step 4 of epoch 1/3",
    "true, 6, after step 2 of epoch 2/3",
    "true, 12, after step 4 of epoch 3/3"
  })
  void anInterruptLeavesACheckpointThatResumesBitForBit(boolean compiled, int step, String where)
      throws IOException {
    Path whole = folder.resolve("whole");
    Toy unbroken = new Toy();
    unbroken.saving(whole, compiled, _ -> {}).build().fit();

    Path file = folder.resolve("deep/broken");
    Trainer interrupted =
        new Toy().saving(file, compiled, number -> interruptIf(number == step)).build();
    try {
      assertThatThrownBy(interrupted::fit)
          .hasMessage("training stopped " + where + "; resume from " + file);
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }
    Toy resumed = new Toy();
    resumed.saving(file, compiled, _ -> {}).resume(true).build().fit();

    assertThat(resumed.lines.getFirst()).isEqualTo("resuming " + where);
    assertThat(Files.mismatch(file, whole)).isEqualTo(-1);
    assertThat(weights(resumed.model)).containsExactly(weights(unbroken.model));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void scalesTheLossOfAFloat16ModelWithoutAutocast(boolean compiled) {
    Linear model = new Linear(1, 1, false);
    model.load(Map.of("weight", NDArray.zeros(1, 1)));
    // Each output's gradient is 2^-26, which float16 rounds to 0 unless it is scaled.
    NDArray x = NDArray.ones(1 << 12, 1).to(DType.FLOAT16);
    Function<List<NDArray>, NDArray> losses = in -> model.forward(in.getFirst()).mul(0x1p-14);
    DataLoader<List<NDArray>> loader = DataLoader.builder(List.of(0), _ -> List.of(x)).build();
    Sgd optimizer = Sgd.builder(model.parameters()).learningRate(0x1p10).build();
    Trainer trainer =
        (compiled
                ? Trainer.compiledBuilder(model, optimizer, loader, batch -> batch, losses)
                : Trainer.builder(model, optimizer, loader, losses))
            .log(_ -> {})
            .build();
    model.to(DType.FLOAT16);
    trainer.fit();
    assertThat(model.weight().data().item()).isEqualTo(-0x1p-4);
  }

  @ParameterizedTest
  @ValueSource(strings = {"throws", "mistyped", "reserved"})
  void anEpochOutlivesItsEvaluationAndResumesBitForBit(String fault) throws IOException {
    Path whole = folder.resolve("whole");
    new Toy().saving(whole, false, _ -> {}).build().fit();

    Path file = folder.resolve("broken");
    Trainer failing =
        new Toy()
            .saving(file, false, _ -> {})
            .evaluation(
                () ->
                    switch (fault) {
                      case "mistyped" -> Map.of("bais", 1.0);
                      case "reserved" -> Map.of("bias", 1.0, "loss", 1.0);
                      default -> throw new IllegalStateException("no validation set");
                    })
            .build();
    assertThatThrownBy(failing::fit).isInstanceOf(RuntimeException.class);
    Toy resumed = new Toy();
    resumed.saving(file, false, _ -> {}).resume(true).build().fit();

    assertThat(resumed.lines.getFirst()).isEqualTo("resuming after step 4 of epoch 1/3");
    assertThat(Files.mismatch(file, whole)).isEqualTo(-1);
  }

  @Test
  void refusesWrongSettingsAndASecondFit() {
    Trainer.Builder<List<NDArray>> builder = new Toy().builder(false, _ -> {}).epochs(1);
    assertThatThrownBy(() -> builder.epochs(0))
        .hasMessage("Trainer: epochs is 0; expected at least 1");
    assertThatThrownBy(() -> builder.autocast(DType.INT32)).hasMessageContaining("got int32");
    assertThatThrownBy(() -> builder.resume(true).build())
        .hasMessageContaining("expected a checkpoint");
    Trainer trainer = builder.resume(false).build();
    trainer.fit();
    assertThatThrownBy(trainer::fit).hasMessageContaining("fit was called before");
  }

  @Test
  void aCarriedStateChangesWholeOrNotAtAll() {
    NDArray initial = NDArray.ones(2);
    CarriedState carried = CarriedState.of(initial, initial);
    NDArray before = carried.get(0);
    assertThatThrownBy(() -> carried.set(NDArray.zeros(2), NDArray.zeros(1)))
        .hasMessage("CarriedState: the shape of array 1 is (1); expected (2)");
    assertThatThrownBy(() -> carried.set(initial)).hasMessageContaining("number of arrays is 1");
    assertThat(carried.get(0).toDoubleArray()).containsExactly(1, 1);
    carried.set(initial.mul(3).to(DType.FLOAT16), initial);
    assertThat(carried.get(0).toDoubleArray()).containsExactly(3, 3);
    assertThat(before.add(initial).toDoubleArray()).containsExactly(2, 2);
    carried.reset();
    assertThat(carried.get(0).toDoubleArray()).containsExactly(1, 1);
  }

  /** Carries the states in a variable, as a loop without the trainer would. */
  private static void trainByHand(Toy toy, LossScaler scaler) {
    for (int epoch = 0; epoch < 3; epoch++) {
      Lstm.State state = Lstm.State.of(NDArray.zeros(1, 3, 4), NDArray.zeros(1, 3, 4));
      for (List<NDArray> batch : toy.loader) {
        NDArray x = batch.getFirst();
        NDArray loss;
        try (var _ = Autograd.record();
            var _ = Autocast.to(DType.FLOAT16)) {
          Lstm.Result result = toy.model.lstm.forward(x, state);
          state = result.state().detach();
          NDArray output = toy.model.head.forward(toy.model.dropout.forward(result.output()));
          loss = output.sub(x).pow(2).mean();
        }
        scaler.backward(loss);
        scaler.step(toy.optimizer);
      }
    }
  }

  private static void interruptIf(boolean due) {
    if (due) {
      Thread.currentThread().interrupt();
    }
  }

  private static double[] weights(Layer model) {
    return NDArray.concat(
            model.state().values().stream().map(array -> array.reshape(-1)).toList(), 0)
        .toDoubleArray();
  }
}
