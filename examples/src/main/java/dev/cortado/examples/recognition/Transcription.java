package dev.cortado.examples.recognition;

import dev.cortado.NDArray;
import dev.cortado.examples.run.Commands;
import dev.cortado.examples.run.Options;
import dev.cortado.examples.run.SavedModel;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;

/** Runs a saved recogniser on the files of the command line. */
public final class Transcription {
  private Transcription() {}

  /**
   * Prints each file's name, a tab and its text.
   *
   * @param untrained builds the model that the saved settings describe
   * @param reader returns what reads a file's features for that model
   */
  public static <M extends Recogniser> void ofFiles(
      Options options,
      Function<SavedModel, M> untrained,
      Function<M, Function<Path, NDArray>> reader) {
    List<Path> files = options.files();
    SavedModel saved = SavedModel.open(options);
    M model = untrained.apply(saved);
    model.featureSettings().forEach((name, value) -> saved.require(name, value.toString()));
    saved.load(model);
    Function<Path, NDArray> features = reader.apply(model);
    for (Path file : files) {
      Sample sample = Sample.compute(file.toString(), "", () -> features.apply(file));
      String text = Evaluation.transcribe(model, List.of(sample)).getFirst();
      options.stdout().println(Commands.printable(sample.name()) + "\t" + text);
      sample.features().release();
    }
  }
}
