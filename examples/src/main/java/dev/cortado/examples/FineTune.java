package dev.cortado.examples;

import dev.cortado.examples.run.Commands;
import dev.cortado.examples.run.Experiment;
import dev.cortado.examples.run.TrainingOptions;
import dev.cortado.examples.tuning.Scores;
import dev.cortado.examples.tuning.Task;
import dev.cortado.examples.tuning.TuningOptions;
import dev.cortado.models.Lora;
import dev.cortado.models.text.TrainingBatch;
import dev.cortado.nn.Layer;
import dev.cortado.nn.data.DataLoader;
import dev.cortado.nn.optim.AdamW;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.nn.optim.Schedule;
import dev.cortado.ops.Rng;
import dev.cortado.train.History;
import dev.cortado.train.Trainer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Fine-tunes a pretrained encoder with a new head, in full or with LoRA. */
@Command(
    name = "fine-tune",
    sortOptions = false,
    description = {
      "Fine-tunes a pretrained model to classify texts or to tag words.",
      "Trains for 3 epochs on synthetic sentences, or on --data: a table with the columns text and"
          + " label, or a CoNLL file. `cortado run OUT/model TEXT` runs the result."
    })
public final class FineTune implements Runnable {
  @Mixin private final TuningOptions tuning = new TuningOptions();
  @Mixin private final TrainingOptions options = new TrainingOptions("off");

  public static void main(String[] args) {
    Commands.runAndExit(new FineTune(), args);
  }

  @Override
  public void run() {
    Rng.seed(options.seed());
    Task task = tuning.load(options);
    Layer network = task.network();
    Lora lora = tuning.lora() ? Lora.builder(network).rank(8).alpha(16).attach() : null;
    int epochs = options.epochsOr(3);
    Experiment experiment =
        new Experiment(options, network, epochs, tuning.settings(), task.fingerprint())
            .describe("%s", task.summary())
            .describe("%s", tuning.summary(network))
            .leftOut(task.leftOut())
            .maximize(task.metric());
    List<Scores> byEpoch = new ArrayList<>();
    History history;
    try (DataLoader<TrainingBatch> loader =
        task.trainingSet().loader(tuning.batchSize(), options.seed())) {
      long steps = (long) epochs * loader.batchCount();
      long warmUp = steps / 10;
      Schedule linearDecay = Schedule.polynomial(tuning.learningRate(), 0, steps - warmUp, 1);
      Optimizer optimizer =
          AdamW.builder(network.parameters())
              .learningRate(linearDecay.withWarmUp(warmUp))
              .clipNorm(1)
              .build();
      history =
          experiment.fit(
              Trainer.builder(network, optimizer, loader, TrainingBatch::losses)
                  .evaluation(
                      () -> {
                        byEpoch.add(task.evaluate());
                        return Map.of(task.metric(), byEpoch.getLast().percent());
                      }));
    }
    experiment.saveFolder(TuningOptions.MODEL, task::save);
    if (lora != null) {
      experiment.saveFolder(TuningOptions.ADAPTER, lora::save);
    }
    // Early stopping may have restored other weights, and a resumed run may have had no epoch left.
    boolean known = options.patience().isEmpty() && !byEpoch.isEmpty();
    Scores scores = known ? byEpoch.getLast() : task.evaluate();
    experiment.report(history, scores.result(), scores::addTo);
  }
}
