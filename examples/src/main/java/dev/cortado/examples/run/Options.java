package dev.cortado.examples.run;

import static dev.cortado.examples.run.Commands.oneLine;

import dev.cortado.CortadoException;
import dev.cortado.Scope;
import dev.cortado.examples.data.TextOptions;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The options of a single-process example, for training or for running a saved model. */
public final class Options extends TrainingOptions {
  @Option(
      names = "--model",
      paramLabel = "DIR",
      description = "Do not train: run the model saved in DIR on each INPUT.")
  private @Nullable Path model;

  @Parameters(paramLabel = "INPUT", description = "What the saved model is run on, as above.")
  private List<String> inputs = new ArrayList<>();

  public Options() {}

  /** Creates options with another default for {@code --amp}, such as "off". */
  public Options(String precision) {
    super(precision);
  }

  /**
   * Returns whether to train rather than run a saved model, and rejects a mix of their options.
   *
   * @param alsoForModel the options besides {@code --device} that are allowed with {@code --model}
   */
  public boolean trains(String... alsoForModel) {
    if (model != null) {
      for (OptionSpec given : command().commandLine().getParseResult().matchedOptions()) {
        String name = given.longestName();
        if (!List.of("--model", "--device").contains(name)
            && !List.of(alsoForModel).contains(name)) {
          throw usageError(name + " is for training and cannot go with --model");
        }
      }
    } else if (!inputs.isEmpty()) {
      throw usageError(
          "to run a model on " + inputs.getFirst() + " add --model DIR; to train use --data PATH");
    }
    checkDevice();
    return model == null;
  }

  /** Returns the INPUT arguments, which may be empty. */
  public List<String> inputs() {
    return List.copyOf(inputs);
  }

  /** Returns the INPUT arguments as paths, and throws if there are none. */
  public List<Path> files() {
    if (inputs.isEmpty()) {
      throw usageError("--model " + model + " must be followed by the files to read");
    }
    try {
      return inputs.stream().map(Path::of).toList();
    } catch (InvalidPathException e) {
      throw usageError(String.valueOf(e.getMessage()));
    }
  }

  /** Prints each file's name, a tab and its result. */
  public void printEach(List<Path> files, Function<Path, String> result) {
    forEach(files, file -> stdout().println(oneLine(file.toString()) + "\t" + result.apply(file)));
  }

  /** Reports each file that fails and continues with the rest. Throws at the end if any failed. */
  public void forEach(List<Path> files, Consumer<Path> action) {
    forEach(files, Path::toString, action);
  }

  /** Like the other, for anything that has a file's name. */
  public <T> void forEach(List<T> files, Function<T, String> nameOf, Consumer<T> action) {
    int failed = 0;
    for (T file : files) {
      String problem;
      try (var _ = Scope.open()) {
        action.accept(file);
        continue;
      } catch (CortadoException e) {
        problem = TextOptions.messageOf(e);
      } catch (OutOfMemoryError | ArithmeticException e) {
        problem = "it is too large: " + e.getMessage();
      }
      String name = nameOf.apply(file);
      String message = problem.contains(name) ? problem : name + ": " + problem;
      if (files.size() == 1) {
        throw new CortadoException(message);
      }
      stderr().println(Commands.ERROR + oneLine(message));
      failed++;
    }
    if (failed > 0) {
      throw new CortadoException("%s of %s files failed".formatted(failed, files.size()));
    }
  }

  /** Returns {@code --model}, which was given unless this {@link #trains}. */
  public Path model() {
    return Objects.requireNonNull(model);
  }
}
