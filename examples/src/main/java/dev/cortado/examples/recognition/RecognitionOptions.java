package dev.cortado.examples.recognition;

import dev.cortado.examples.data.TableOptions;
import dev.cortado.examples.run.Options;
import dev.cortado.io.Subset;
import dev.cortado.models.recognition.Corpus;
import dev.cortado.models.recognition.Sample;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that {@code ocr} and {@code speech} have besides those of every example. */
public final class RecognitionOptions {
  @Option(
      names = "--validation",
      paramLabel = "PATH",
      description = "Your own validation set, laid out like --data.")
  private @Nullable Path validation;

  @Option(
      names = "--test",
      paramLabel = "PATH",
      description =
          "Your own test set, laid out like --data. With --model, scores the model on it.")
  private @Nullable Path test;

  @Option(
      names = "--from",
      paramLabel = "MODEL",
      description = "Fine-tune a saved or pretrained model, and add the characters that it lacks.")
  private @Nullable String from;

  /**
   * Returns whether to train, and rejects options that do not go together.
   *
   * @param alsoForModel the example's own options that are allowed with {@code --model}
   */
  public boolean trains(Options options, String... alsoForModel) {
    List<String> allowed = new ArrayList<>(List.of(alsoForModel));
    if (test != null) {
      allowed.addAll(List.of("--test", "--manifest-columns"));
      allowed.addAll(TableOptions.NAMES);
    }
    boolean trains = options.trains(allowed.toArray(String[]::new));
    if (!trains && test != null && !options.inputs().isEmpty()) {
      throw options.usageError("--model reads either the INPUT files or the set in --test");
    }
    if (from != null && isIn(new File(from), options.out())) {
      throw options.usageError(
          "--from %s is in %s, where the results would go; give another --out"
              .formatted(from, options.out()));
    }
    return trains;
  }

  /** Returns the model to fine-tune: a folder, a file, or a name on the hub. */
  public Optional<String> from() {
    return Optional.ofNullable(from);
  }

  /** Returns {@code --test} as a corpus that has only a test set. */
  public Optional<Corpus> testSet(Function<Path, Corpus> read, List<String> leftOut) {
    return Optional.ofNullable(test)
        .map(path -> Corpus.of(List.of(), List.of(), part(read.apply(path), Subset.TEST, leftOut)));
  }

  /** Returns a corpus with the sets that were given, and adds a warning for each skipped file. */
  public Corpus withOwnSets(Corpus corpus, Function<Path, Corpus> read, List<String> leftOut) {
    Corpus result = corpus;
    if (test != null) {
      result = result.withTest(part(read.apply(test), Subset.TEST, leftOut));
    }
    if (validation != null) {
      result = result.withValidation(part(read.apply(validation), Subset.VALIDATION, leftOut));
    }
    return result;
  }

  /** Returns a corpus's own validation or test set, or else all of it. */
  private static List<Sample> part(Corpus corpus, Subset subset, List<String> leftOut) {
    leftOut.addAll(corpus.leftOut());
    List<Sample> own = subset.equals(Subset.TEST) ? corpus.test() : corpus.validation();
    if (own.isEmpty()) {
      return corpus.all();
    }
    int others = corpus.all().size() - own.size();
    if (others > 0) {
      leftOut.add(
          "%d files beside %s are not in its %s set"
              .formatted(others, own.getFirst().name(), subset));
    }
    return own;
  }

  /** The run would move such a model to previous-N, and then could not be resumed. */
  private static boolean isIn(File model, Path out) {
    try {
      File folder = model.isFile() ? model.getAbsoluteFile().getParentFile() : model;
      return folder != null && folder.isDirectory() && Files.isSameFile(folder.toPath(), out);
    } catch (IOException _) {
      // The output folder does not exist yet.
      return false;
    }
  }
}
