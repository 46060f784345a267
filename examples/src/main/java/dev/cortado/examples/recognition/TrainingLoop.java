package dev.cortado.examples.recognition;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.graph.Graph;
import dev.cortado.io.Checkpoint;
import dev.cortado.nn.data.DataLoader;
import dev.cortado.nn.optim.LossScaler;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.ops.Autocast;
import dev.cortado.ops.Rng;
import java.util.List;

/** Trains a recogniser with the CTC loss. */
final class TrainingLoop {
  /** What one epoch reached. The losses are means over samples. */
  record Epoch(int number, double trainingLoss, double validationLoss, Evaluation validation) {}

  private final Recogniser model;
  private final Recipe recipe;
  private final Options options;
  private final LossScaler scaler = new LossScaler();

  TrainingLoop(Recogniser model, Recipe recipe, Options options) {
    this.model = model;
    this.recipe = recipe;
    this.options = options;
  }

  /** Runs the epochs that are left, saving after each, and returns the figures of them all. */
  List<Epoch> run(Corpus corpus, SavedRun saved) {
    History history = new History();
    try (DataLoader<Batch> loader = loader(corpus.training())) {
      Optimizer optimizer =
          recipe.optimizer().apply(model, (long) recipe.epochs() * loader.batchCount());
      Graph update = compileUpdate(optimizer);
      Checkpoint checkpoint =
          Checkpoint.of("model", model)
              .with("optimizer", optimizer)
              .with("scaler", scaler)
              .with("loader", loader)
              .with("random", Rng.stateful())
              .with("history", history);
      if (options.resumes()) {
        saved.load(checkpoint);
        options.stderr().println("resuming after epoch " + loader.epoch() + "/" + recipe.epochs());
      }
      try (Progress progress =
          new Progress(
              options.stderr(),
              Progress.isTerminal(),
              loader.epoch(),
              recipe.epochs(),
              loader.batchCount())) {
        while (loader.epoch() < recipe.epochs()) {
          Epoch epoch = runEpoch(corpus, loader, update, progress);
          history.add(epoch);
          saved.save(checkpoint);
          progress.epochDone(epoch);
        }
      }
    }
    return history.epochs();
  }

  private Epoch runEpoch(Corpus corpus, DataLoader<Batch> loader, Graph update, Progress progress) {
    double lossSum = 0;
    for (Batch batch : loader) {
      lossSum += step(batch, update);
      progress.stepDone();
    }
    return new Epoch(
        (int) loader.epoch(),
        lossSum / corpus.training().size(),
        Evaluation.meanLoss(model, corpus.validation()),
        Evaluation.of(model, corpus.validation()));
  }

  private DataLoader<Batch> loader(List<Sample> samples) {
    return DataLoader.builder(samples, some -> Batch.of(some, model, recipe.augmentation()))
        .batchSize(recipe.batchSize())
        .bucketBy(sample -> sample.features().size(0))
        .shuffle(options.seed())
        .prefetch(2)
        .releaseBatches(true)
        .build();
  }

  /** Only float16 has so small a range that gradients underflow unless they are scaled. */
  private boolean isScaled() {
    return options.precision().equals(DType.FLOAT16);
  }

  /** The update is many small kernels, and has the same shapes whatever the batch's length. */
  private Graph compileUpdate(Optimizer optimizer) {
    return Graph.compile(
        _ -> {
          if (isScaled()) {
            scaler.step(optimizer);
          } else {
            optimizer.step();
          }
          return List.of();
        });
  }

  /** Updates the model once, and returns the sum of the batch's losses. */
  private double step(Batch batch, Graph update) {
    try (var _ = Scope.open()) {
      NDArray losses;
      NDArray loss;
      try (var _ = Autograd.record();
          var _ = Autocast.to(options.precision())) {
        losses = batch.losses(model);
        loss = losses.mean();
      }
      if (isScaled()) {
        scaler.backward(loss);
      } else {
        loss.backward();
      }
      update.call();
      return loss.item() * losses.size();
    }
  }
}
