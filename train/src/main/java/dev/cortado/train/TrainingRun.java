package dev.cortado.train;

import dev.cortado.CortadoException;
import dev.cortado.Scope;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.Checkpoint;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The bookkeeping beside a loop of your own: progress, checkpoints, resuming, early stopping and
 * logs. It belongs to the thread that starts it.
 *
 * {@snippet :
 * Checkpoint parts =
 *     Checkpoint.of("model", model)
 *         .with("optimizer", optimizer)
 *         .with("loader", loader)
 *         .with("random", Rng.stateful());
 * try (TrainingRun run =
 *     TrainingRun.builder(parts, loader.batchCount()).epochs(10).checkpoint(file).start()) {
 *   while (!run.isFinished()) {
 *     for (Batch batch : loader) {
 *       run.stepDone(step(batch), batch.size());
 *     }
 *     run.epochDone(Map.of("validation loss", validate()));
 *   }
 * }
 * }
 *
 * <p>When the thread is interrupted, {@link #stepDone} and {@link #epochDone} save the checkpoint
 * and throw a {@link CortadoException}, leaving the interrupt set. When the JVM is told to end, as
 * by Ctrl-C, it waits up to a minute for one of them to save.
 */
public final class TrainingRun implements AutoCloseable {
  private static final String OWNER = "TrainingRun";

  private final Journal journal = new Journal();
  private final long epochs;
  private final Checkpoint parts;
  private final Progress progress;
  private final @Nullable RunFile file;
  private final @Nullable BestWeights best;
  private final @Nullable Path logFolder;
  private @Nullable TensorBoardLog log;
  private @Nullable ShutdownWatch shutdown;
  private boolean closed;

  /** Checks the settings, and holds nothing that needs closing until {@link #start}. */
  TrainingRun(RunBuilder<?> builder) {
    epochs = builder.epochs;
    best = builder.earlyStopping == null ? null : new BestWeights(builder.earlyStopping);
    Checkpoint withJournal = builder.parts.with("run", journal);
    parts = best == null ? withJournal : withJournal.with("early_stopping", best);
    progress =
        new Progress(
            builder.log, Progress.terminal(builder.progressBar), epochs, builder.stepsPerEpoch);
    logFolder = builder.tensorBoard;
    file = builder.reserveFile();
  }

  /**
   * Starts the settings of a run.
   *
   * @param parts all that the loop changes, and so needs in order to resume
   * @param stepsPerEpoch how many steps an epoch is expected to have, for the progress bar
   */
  public static Builder builder(Checkpoint parts, long stepsPerEpoch) {
    return new Builder(parts, stepsPerEpoch);
  }

  /** Tells whether the last epoch is done, or early stopping has ended the run. */
  public boolean isFinished() {
    return epoch() >= epochs || (best != null && best.hasRunOut(history()));
  }

  /** Returns the number of finished epochs, which is the index of the one under way. */
  public long epoch() {
    return history().epochs();
  }

  /**
   * Returns the number of steps done in the epoch under way. A loop with no data loader goes on
   * from here.
   */
  public long stepInEpoch() {
    return journal.stepsInEpoch();
  }

  /** Returns the figures of the finished epochs, those before a resumption included. */
  public History history() {
    return journal.history();
  }

  /**
   * Notes a step. Call it once the parts are ready for the next one, since it may save them.
   *
   * @param meanLoss the step's loss
   * @param count how many losses it is the mean of, which is its weight in the epoch's mean
   */
  public void stepDone(double meanLoss, long count) {
    requireUnderWay("stepDone");
    journal.addStep(meanLoss, Arguments.atLeast(OWNER, "count", count, 0));
    if (log != null) {
      log.scalar("step loss", meanLoss, journal.steps());
    }
    progress.stepDone(epoch(), stepInEpoch());
    if (mustStop()) {
      save();
      stop();
    }
  }

  /**
   * Ends an epoch: notes its figures, saves the checkpoint and prints a line. After the last one,
   * early stopping gives the model its best weights, while the checkpoint keeps the last ones too.
   *
   * @param figures what was measured, under any names but {@link History#LOSS}; there may be none
   */
  public void epochDone(Map<String, Double> figures) {
    Arguments.noNulls(OWNER, "figures", figures);
    requireUnderWay("epochDone");
    Arguments.require(
        !figures.containsKey(History.LOSS),
        OWNER,
        "a figure's name",
        "\"loss\"",
        "another, since the training loss has that one");
    Map<String, Double> all = journal.addEpoch(figures);
    if (best != null) {
      best.observe(history(), all.keySet());
    }
    if (log != null) {
      for (Map.Entry<String, Double> figure : all.entrySet()) {
        log.scalar(figure.getKey(), figure.getValue(), journal.steps());
      }
    }
    save();
    progress.epochDone(epoch(), all);
    if (mustStop()) {
      stop();
    }
    restoreBestIfFinished();
  }

  /** Closes the log and stops watching for the JVM's end. It saves nothing. */
  @Override
  public void close() {
    closed = true;
    progress.wipeBar();
    if (shutdown != null) {
      shutdown.close();
    }
    if (best != null) {
      best.release();
    }
    if (log != null) {
      log.close();
    }
  }

  TrainingRun start() {
    if (closed) {
      throw new CortadoException("Trainer: fit was called before; build another trainer to go on");
    }
    if (file != null && file.resumes()) {
      var _ = parts.load(file.path());
      progress.say("resuming " + position());
      restoreBestIfFinished();
    }
    if (logFolder != null) {
      log = TensorBoardLog.open(logFolder, journal.steps() + 1);
    }
    if (file != null) {
      shutdown = new ShutdownWatch();
    }
    progress.startClock();
    return this;
  }

  private void requireUnderWay(String call) {
    if (closed || isFinished()) {
      throw new CortadoException(
          "%s.%s: the run is %s; expected one that is under way"
              .formatted(OWNER, call, closed ? "closed" : "finished"));
    }
  }

  private void restoreBestIfFinished() {
    if (best != null && isFinished()) {
      progress.say(best.restore(history()));
    }
  }

  private void save() {
    RunFile target = file;
    if (target != null && shutdown != null) {
      try (var _ = Scope.open()) {
        shutdown.whileSaving(() -> target.save(parts, progress::say));
      }
    }
  }

  private boolean mustStop() {
    return Thread.currentThread().isInterrupted() || (shutdown != null && shutdown.isRequested());
  }

  private void stop() {
    String message =
        "training stopped " + position() + (file == null ? "" : "; resume from " + file.path());
    if (shutdown != null && shutdown.isRequested()) {
      progress.say(message);
      shutdown.awaitEnd();
    }
    throw new CortadoException(message);
  }

  private String position() {
    return progress.position(epoch(), stepInEpoch());
  }

  /** The settings of a {@link TrainingRun}. */
  public static final class Builder extends RunBuilder<Builder> {
    private Builder(Checkpoint parts, long stepsPerEpoch) {
      super(OWNER, parts, stepsPerEpoch);
    }

    /**
     * Starts the run on this thread, and loads the parts if it resumes.
     *
     * @throws CortadoException if a file cannot be written, or the checkpoint is another run's
     */
    public TrainingRun start() {
      return new TrainingRun(this).start();
    }

    @Override
    Builder self() {
      return this;
    }
  }
}
