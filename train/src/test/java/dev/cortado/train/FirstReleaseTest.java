package dev.cortado.train;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.NDArray;
import dev.cortado.nn.Linear;
import dev.cortado.nn.data.DataLoader;
import dev.cortado.nn.optim.Sgd;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Resumes a checkpoint that the first release's trainer wrote, when it was interrupted in the third
 * step of the run below. That file must never be written again.
 */
class FirstReleaseTest {
  private final Linear model = new Linear(1, 1, false);
  private final CarriedState stepsInEpoch = CarriedState.of(NDArray.zeros(1));

  @Test
  void itsCheckpointResumes(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("run.safetensors");
    try (InputStream saved = FirstReleaseTest.class.getResourceAsStream("run-v1.safetensors")) {
      Files.copy(Objects.requireNonNull(saved), file);
    }

    History history =
        trainer(file, () -> assertThat(stepsInEpoch.get(0).item()).isEqualTo(1))
            .resume(true)
            .build()
            .fit();

    // The weight starts at 1, the loss is its square, and so each step halves it.
    assertThat(history.values("weight")).containsExactly(0.25, 0.0625);
    assertThat(history.values(History.LOSS)).containsExactly(0.625, 0.625 / 16);
    assertThat(model.weight().data().item()).isEqualTo(0.25);
  }

  /** Two epochs of two steps, of which the first epoch is the best. */
  private Trainer.Builder<NDArray> trainer(Path file, Runnable beforeStep) {
    DataLoader<NDArray> loader = DataLoader.builder(List.of(0, 1), _ -> NDArray.ones(1, 1)).build();
    Sgd optimizer = Sgd.builder(model.parameters()).learningRate(0.25).build();
    return Trainer.builder(
            model,
            optimizer,
            loader,
            x -> {
              beforeStep.run();
              stepsInEpoch.set(stepsInEpoch.get(0).add(1));
              return model.forward(x).pow(2);
            })
        .epochs(2)
        .carry(stepsInEpoch)
        .evaluation(() -> Map.of("weight", model.weight().data().item()))
        .earlyStopping(EarlyStopping.maximize(model, "weight", 5))
        .metadata(Map.of("data", "ones"))
        .checkpoint(file)
        .log(_ -> {});
  }
}
