package dev.cortado.tools;

import dev.cortado.examples.run.BaseCommand;
import dev.cortado.io.Texts;
import dev.cortado.models.recognition.NgramModel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Estimates a language model for recognizers. */
@Command(name = "ngram", description = "Estimate a Kneser-Ney language model from plain text.")
final class NgramCommand extends BaseCommand implements Runnable {
  @Parameters(
      arity = "1..*",
      paramLabel = "TEXT",
      description = "A file with a sentence on each line.")
  List<Path> files = new ArrayList<>();

  @Option(
      names = "--order",
      paramLabel = "N",
      description = "The length of the longest n-grams. The default is ${DEFAULT-VALUE}.")
  int order = 3;

  @SuppressWarnings("NullAway.Init") // Picocli sets it.
  @Option(
      names = "--output",
      required = true,
      paramLabel = "FILE",
      description = "The model to write: NAME.arpa, or NAME.arpa.gz to compress it.")
  Path output;

  @Override
  public void run() {
    // This also keeps a slip of the arguments from replacing a text.
    if (!output.toString().matches("(?s).*\\.arpa(\\.gz)?")) {
      throw usageError("--output is " + output + "; expected NAME.arpa or NAME.arpa.gz");
    }
    NgramModel model = NgramModel.estimate(() -> files.stream().map(Texts::read).iterator(), order);
    model.write(output);
    out().println("Wrote a " + model.order() + "-gram model of " + model.words().size() + " words");
  }
}
