package dev.cortado.examples;

import dev.cortado.examples.run.BaseCommand;
import dev.cortado.examples.run.Commands;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The entry point of {@code ./cortado example NAME}. */
@Command(
    name = "cortado example",
    description = "Runs one of the training examples. Each has its own --help.",
    synopsisSubcommandLabel = "NAME ...",
    commandListHeading = "Examples:%n",
    footer = "%nThe examples spark and spark-rounds run on Apache Spark, and first download it.",
    subcommands = {
      Ocr.class,
      Speech.class,
      LanguageModel.class,
      Recommender.class,
      ImageClassifier.class,
      FineTune.class
    })
public final class Examples extends BaseCommand implements Runnable {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  @Override
  public void run() {
    throw usageError("name an example: " + String.join(", ", parser().getSubcommands().keySet()));
  }

  public static void main(String[] args) {
    Commands.runAndExit(new Examples(), args);
  }
}
