package dev.cortado.examples.recognition;

import dev.cortado.NDArray;
import dev.cortado.examples.recognition.TrainingLoop.Epoch;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;

/** One whole run: trains a model, saves it, tests it and writes the report. */
public final class Experiment {
  private static final int MOST_WARNINGS = 5;

  private Experiment() {}

  /**
   * Runs the experiment. The test set is used once, after the last epoch.
   *
   * @param picture turns a sample's features into shades of shape (height, width) for the report
   */
  public static void run(
      Options options,
      Corpus corpus,
      Recogniser model,
      Recipe recipe,
      UnaryOperator<NDArray> picture) {
    Path modelFile = OutputFolder.reserve(options.out(), SavedModel.FILE_NAME);
    Path reportFile = OutputFolder.reserve(options.out(), "report.html");
    SavedRun saved = new SavedRun(options, options.exampleName(), corpus, model, recipe);
    warn(options, corpus.leftOut());
    List<String> setup = describe(options, corpus, model, recipe);
    setup.forEach(options.stdout()::println);

    model.to(options.device());
    List<Epoch> history = new TrainingLoop(model, recipe, options).run(corpus, saved);
    SavedModel.write(modelFile, options.exampleName(), model);
    options.stdout().println("model: " + modelFile);

    Evaluation test = Evaluation.of(model, corpus.test());
    Report report = new Report(options.exampleName(), setup, history, test, corpus.leftOut());
    OutputFolder.write(reportFile, report.html(picture).getBytes(StandardCharsets.UTF_8));
    options.stdout().println("report: " + reportFile);
    options.stdout().println("test " + test.summary());
  }

  private static void warn(Options options, List<String> leftOut) {
    for (String reason : leftOut.stream().limit(MOST_WARNINGS).toList()) {
      options.stderr().println("left out: " + Commands.printable(reason));
    }
    if (leftOut.size() > MOST_WARNINGS) {
      int more = leftOut.size() - MOST_WARNINGS;
      options.stderr().println("left out: " + more + " more, which the report lists");
    }
  }

  private static List<String> describe(
      Options options, Corpus corpus, Recogniser model, Recipe recipe) {
    return List.of(
        String.format(
            Locale.ROOT,
            "%,d training, %,d validation and %,d test samples; %,d characters in the alphabet",
            corpus.training().size(),
            corpus.validation().size(),
            corpus.test().size(),
            model.alphabet().classes() - 1),
        String.format(
            Locale.ROOT,
            "%,d weights; epochs %,d; batch size %d; AMP %s; seed %d; device %s",
            model.parameters().values().stream().mapToLong(weight -> weight.data().size()).sum(),
            recipe.epochs(),
            recipe.batchSize(),
            options.precisionName(),
            options.seed(),
            options.device()));
  }
}
