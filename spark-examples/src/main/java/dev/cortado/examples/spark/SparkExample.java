package dev.cortado.examples.spark;

import dev.cortado.examples.Ocr;
import dev.cortado.examples.Speech;
import dev.cortado.examples.data.ManifestOptions;
import dev.cortado.examples.recognition.Datasets;
import dev.cortado.examples.recognition.Recipe;
import dev.cortado.examples.run.Commands;
import dev.cortado.examples.run.RunOptions;
import dev.cortado.io.CheckpointFiles;
import dev.cortado.models.recognition.Alphabet;
import dev.cortado.models.recognition.CtcDataset;
import dev.cortado.models.recognition.CtcNetwork;
import dev.cortado.models.recognition.CtcNetworks;
import dev.cortado.models.recognition.Evaluation;
import dev.cortado.models.recognition.LineRecognizer;
import dev.cortado.models.recognition.Recognizer;
import dev.cortado.models.recognition.Sample;
import dev.cortado.models.recognition.SpeechFeatures;
import dev.cortado.models.recognition.SpeechRecognizer;
import dev.cortado.spark.BatchLoss;
import dev.cortado.spark.ModelFactory;
import dev.cortado.spark.SparkPredictor;
import dev.cortado.spark.SparkTrainer;
import dev.cortado.spark.TrainingReport;
import dev.cortado.train.TrainingRun;
import java.io.PrintWriter;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Trains and tests the OCR example's model, or a speech LSTM, on Spark. */
@Command(
    name = "spark",
    sortOptions = false,
    description = {
      "Trains a recognizer on Apache Spark, in local mode unless spark-submit starts it.",
      "Trains the ocr model for 10 epochs on synthetic lines, or the speech model for 50."
    })
public final class SparkExample implements Runnable {
  @Option(
      names = "--speech",
      paramLabel = "PATH",
      description = "Recordings, laid out as for the speech example.")
  private @Nullable Path speech;

  @Option(
      names = "--lines",
      paramLabel = "N",
      converter = RunOptions.Count.class,
      description = "Without --speech, the lines to render for training (default: 4000).")
  private @Nullable Integer lines;

  @Option(
      names = "--batch-size",
      paramLabel = "N",
      converter = RunOptions.Count.class,
      description = "The samples that each worker takes in a step (default: ${DEFAULT-VALUE}).")
  private int batchSize = 8;

  @Option(
      names = "--local-steps",
      paramLabel = "K",
      converter = RunOptions.Count.class,
      description = "The steps between two averagings (default: 30).")
  private @Nullable Integer localSteps;

  @Option(names = "--exact", description = "Average the gradients at every step instead.")
  private boolean exact;

  @Mixin private final ClusterOptions cluster = new ClusterOptions();
  @Mixin private final RunOptions options = new RunOptions();
  @Mixin private final ManifestOptions format = new ManifestOptions();

  /** Puts a network into its recognizer. */
  private interface Wrapping extends Function<CtcNetwork, Recognizer>, Serializable {}

  /** What to train. The two functions and the recipe are sent to the executors. */
  private record Problem(
      String name,
      Datasets data,
      ModelFactory<CtcNetwork> models,
      Wrapping wrapping,
      Recipe recipe) {
    boolean isSpeech() {
      return name.equals("speech");
    }
  }

  public static void main(String[] args) {
    Commands.runAndExit(new SparkExample(), args);
  }

  @Override
  public void run() {
    if (exact && localSteps != null) {
      throw options.usageError("--exact and --local-steps are two modes; give one of them");
    }
    if (speech == null) {
      Datasets data =
          Datasets.read(
              Ocr.render(lines == null ? 4000 : lines, options.seed()),
              Ocr.VALIDATION_SHARE,
              corpus -> Ocr.model(corpus.alphabet(), false));
      String characters = data.model().alphabet().toString();
      run(
          new Problem(
              "ocr",
              data,
              () -> Ocr.model(Alphabet.ofCharacters(characters), false).network(),
              network -> LineRecognizer.of(network, Alphabet.ofCharacters(characters)),
              Ocr.recipe(options.epochsOr(10), batchSize)));
    } else if (lines != null) {
      throw options.usageError("--lines is for rendered lines and cannot go with --speech");
    } else {
      Datasets.refuseEarlierSpeechRun(options);
      Datasets data =
          Datasets.read(
              format.corpusReader().readRecordings(speech),
              Speech.VALIDATION_SHARE,
              corpus -> speechModel(corpus.alphabet(), corpus.sampleRate()));
      String characters = data.model().alphabet().toString();
      int rate = data.corpus().sampleRate();
      run(
          new Problem(
              "speech",
              data,
              () -> (CtcNetwork) speechModel(Alphabet.ofCharacters(characters), rate).network(),
              network ->
                  SpeechRecognizer.of(
                      network, Alphabet.ofCharacters(characters), SpeechFeatures.logMel(rate)),
              Speech.lstmRecipe(options.epochsOr(50), batchSize)));
    }
  }

  private void run(Problem problem) {
    for (String reason : problem.data.leftOut()) {
      options.stderr().println("left out: " + Commands.oneLine(reason));
    }
    cluster.inSession("Cortado " + problem.name, spark -> trainAndTest(spark, problem));
  }

  private static SpeechRecognizer speechModel(Alphabet alphabet, int sampleRate) {
    SpeechFeatures features = SpeechFeatures.logMel(sampleRate);
    return SpeechRecognizer.of(CtcNetworks.speechLstm(alphabet, features), alphabet, features);
  }

  private void trainAndTest(SparkSession spark, Problem problem) {
    PrintWriter out = options.stdout();
    out.printf(
        Locale.ROOT,
        "%,d training samples in %d partitions on %s; %,d left out%n",
        problem.data.training().size(),
        cluster.workers,
        spark.sparkContext().master(),
        problem.data.leftOut().size());
    out.println(problem.data.corpus());
    train(spark, problem);
    out.println("checkpoint: " + options.checkpoint());
    out.println("test " + test(spark, problem));
  }

  /** Runs the remaining epochs, and saves a checkpoint after each. */
  private void train(SparkSession spark, Problem problem) {
    Dataset<Row> rows =
        SampleRows.toTable(
            spark, problem.data.training().samples(), problem.isSpeech(), cluster.workers);
    Wrapping wrapping = problem.wrapping;
    Recipe recipe = problem.recipe;
    // The device argument is unused, because a batch moves its features itself.
    BatchLoss<CtcNetwork, Row> loss =
        (model, batch, _) ->
            recipe
                .augmentation()
                .apply(CtcDataset.of(wrapping.apply(model), SampleRows.toSamples(batch)))
                .batch()
                .losses();
    SparkTrainer.Builder<CtcNetwork, Row> builder =
        SparkTrainer.builder(rows, problem.models, loss)
            .optimizer(recipe::optimizer)
            .batchSize(batchSize)
            .bucketBy(SampleRows::steps)
            .autocast(options.precision())
            .transferType(cluster.transferType())
            .seed(options.seed());
    int steps = localSteps == null ? 30 : localSteps;
    if (!exact) {
      builder.localSteps(steps);
    }
    try (SparkTrainer<CtcNetwork> trainer = builder.build()) {
      Map<String, String> settings = new HashMap<>(wrapping.apply(trainer.model()).metadata());
      settings.put("--batch-size", Integer.toString(batchSize));
      // A checkpoint that lacks these settings must still resume.
      if (!options.resumes()
          || !Files.exists(options.checkpoint())
          || CheckpointFiles.metadata(options.checkpoint()).containsKey("--workers")) {
        settings.put("--workers", Integer.toString(cluster.workers));
        settings.put("--local-steps", exact ? "none" : Integer.toString(steps));
        settings.put("--bfloat16-transfers", Boolean.toString(cluster.bfloat16Transfers));
      }
      // An epoch counts as one step, because on shutdown Spark aborts the round under way.
      TrainingRun.Builder run = TrainingRun.builder(trainer.checkpoint(), 1);
      options.configure(run, recipe.epochs(), settings, problem.data.fingerprint());
      runEpochs(trainer, run);
    }
  }

  private static void runEpochs(SparkTrainer<CtcNetwork> trainer, TrainingRun.Builder builder) {
    try (TrainingRun run = builder.start()) {
      while (!run.isFinished()) {
        // A run that was interrupted between stepDone and epochDone has already trained this epoch.
        if (run.stepInEpoch() == 0) {
          TrainingReport report = trainer.runEpoch();
          run.stepDone(report.loss(), report.samples());
        }
        run.epochDone(Map.of());
      }
    }
  }

  private Evaluation test(SparkSession spark, Problem problem) {
    List<Sample> samples = problem.data.corpus().test();
    Wrapping wrapping = problem.wrapping;
    Dataset<Row> predicted =
        SparkPredictor.builder(spark, options.checkpoint(), problem.models)
            .build()
            .withColumn(
                SampleRows.toTable(spark, samples, problem.isSpeech(), cluster.workers),
                "prediction",
                DataTypes.StringType,
                (model, rows, _) ->
                    Evaluation.of(wrapping.apply(model), SampleRows.toSamples(rows)).texts());
    Map<String, String> texts = new HashMap<>();
    for (Row row : predicted.select("name", "prediction").collectAsList()) {
      texts.put(row.getAs("name"), row.getAs("prediction"));
    }
    return Evaluation.of(
        samples, samples.stream().map(sample -> texts.get(sample.name())).toList());
  }
}
