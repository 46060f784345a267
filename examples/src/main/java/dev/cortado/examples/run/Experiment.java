package dev.cortado.examples.run;

import dev.cortado.io.ArrayFiles;
import dev.cortado.nn.Layer;
import dev.cortado.train.EarlyStopping;
import dev.cortado.train.History;
import dev.cortado.train.Report;
import dev.cortado.train.RunBuilder;
import dev.cortado.train.Trainer;
import dev.cortado.train.TrainingRun;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One training run: applies the command-line options, then saves the model and the report. */
public final class Experiment {
  /** The metric that {@code --patience} monitors by default. */
  public static final String VALIDATION_LOSS = "validation loss";

  private static final int MAX_WARNINGS = 5;

  private final TrainingOptions options;
  private final Layer model;
  private final int epochs;
  private final Map<String, String> metadata;
  private final String data;
  private final OutputFolder folder;
  private final List<String> setup = new ArrayList<>();
  private final List<String> leftOut = new ArrayList<>();
  private @Nullable EarlyStopping earlyStopping;

  /**
   * Locks the output folder, and moves the model to {@code --device}.
   *
   * @param settings what {@code --model} needs, besides the weights, to rebuild the model
   * @param data a description of the data with its {@link Checksum}, but without its path
   */
  public Experiment(
      TrainingOptions options, Layer model, int epochs, Map<String, String> settings, String data) {
    this.options = options;
    this.model = model;
    this.epochs = epochs;
    this.data = data;
    metadata = SavedModel.metadata(options.exampleName(), settings);
    folder = options.folder();
    model.to(options.device());
    minimize(VALIDATION_LOSS);
  }

  /** Adds a line to the summary that is printed before training and shown in the report. */
  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be one more dependency.
  public Experiment describe(String format, Object... values) {
    setup.add(String.format(Locale.ROOT, format, values));
    return this;
  }

  /** Adds a warning for each piece of data that was skipped. */
  public Experiment leftOut(List<String> reasons) {
    leftOut.addAll(reasons);
    return this;
  }

  /** Makes {@code --patience} monitor a metric for which lower is better. */
  public Experiment minimize(String metric) {
    earlyStopping =
        options.patience().map(n -> EarlyStopping.minimize(model, metric, n)).orElse(null);
    return this;
  }

  /** Makes {@code --patience} monitor a metric for which higher is better. */
  public Experiment maximize(String metric) {
    earlyStopping =
        options.patience().map(n -> EarlyStopping.maximize(model, metric, n)).orElse(null);
    return this;
  }

  /** Configures a trainer from the options, and runs it. */
  public <B> History fit(Trainer.Builder<B> builder) {
    Trainer trainer = withOptions(builder.autocast(options.precision())).build();
    printSummary();
    return trainer.fit();
  }

  /** Starts the bookkeeping for a custom training loop, which must apply {@code --amp} itself. */
  public TrainingRun start(TrainingRun.Builder builder) {
    TrainingRun run = withOptions(builder).start();
    printSummary();
    return run;
  }

  /**
   * Saves the model and the report, and prints the result as the last line.
   *
   * @param result such as "test CER 5.7% WER 12.2%"
   * @param sections adds the example's own sections, after the learning curves
   */
  public void finish(History history, String result, Consumer<Report> sections) {
    saveModel(into -> ArrayFiles.write(into.resolve(OutputFolder.MODEL), model.state(), metadata));
    report(history, result, sections);
  }

  /** Prints a line now, and adds it to the report's summary. */
  public void announce(String line) {
    setup.add(line);
    options.stdout().println(Commands.oneLine(line));
  }

  /** Saves a model that writes its own files to a folder, one of which is model.safetensors. */
  public void saveModel(Consumer<Path> writer) {
    options.stdout().println("model: " + folder.writeModel(writer));
  }

  /** Saves a result that is a folder, under a name given to {@link RunOptions#addResult}. */
  public void saveFolder(String name, Consumer<Path> writer) {
    options.stdout().println(name + ": " + folder.writeFolder(name, writer));
  }

  /** Like {@link #finish}, for an example that has saved its model. */
  public void report(History history, String result, Consumer<Report> sections) {
    report(history, List.of(result), sections);
  }

  /** Like the other, with several lines of results, of which the main one is last. */
  public void report(History history, List<String> results, Consumer<Report> sections) {
    Report report = new Report("Cortado: " + options.exampleName()).result(results.getLast());
    results.subList(0, results.size() - 1).forEach(report::paragraph);
    report.list(setup);
    addCurves(report, history);
    sections.accept(report);
    if (!leftOut.isEmpty()) {
      report.heading("Left out").list(leftOut);
    }
    Path reportFile = options.out().resolve(OutputFolder.REPORT);
    report.write(reportFile);
    options.stdout().println("report: " + reportFile);
    results.forEach(options.stdout()::println);
  }

  private <T extends RunBuilder<T>> T withOptions(T builder) {
    if (earlyStopping != null) {
      builder.earlyStopping(earlyStopping);
    }
    return options.configure(builder, epochs, metadata, data);
  }

  private void printSummary() {
    options.writeSamples();
    for (String reason : leftOut.stream().limit(MAX_WARNINGS).toList()) {
      options.stderr().println("left out: " + Commands.oneLine(reason));
    }
    if (leftOut.size() > MAX_WARNINGS) {
      int more = leftOut.size() - MAX_WARNINGS;
      options.stderr().println("left out: " + more + " more, which the report lists");
    }
    describe(
        "%,d weights; epochs %,d; AMP %s; seed %d; device %s",
        model.parameters().values().stream().mapToLong(weight -> weight.data().size()).sum(),
        epochs,
        options.precisionName(),
        options.seed(),
        options.device());
    setup.forEach(line -> options.stdout().println(Commands.oneLine(line)));
  }

  /** The losses share one chart, and every other metric has its own. */
  private void addCurves(Report report, History history) {
    long best = earlyStopping == null ? 0 : earlyStopping.bestEpoch(history);
    List<String> losses = history.names().stream().filter(name -> name.endsWith("loss")).toList();
    report
        .heading("Training")
        .paragraph(
            "The result is that of the model after epoch %s. Only the training loss is measured in training mode."
                .formatted(best == 0 ? history.epochs() : best))
        .chart("Losses", history, losses.toArray(String[]::new));
    for (String name : history.names()) {
      if (!losses.contains(name)) {
        report.chart("", history, name);
      }
    }
  }
}
