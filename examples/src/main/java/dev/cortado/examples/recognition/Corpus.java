package dev.cortado.examples.recognition;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.examples.data.Listing;
import dev.cortado.examples.run.Checksum;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Samples to learn from, to draw the curves with, and to measure the finished model on.
 *
 * @param leftOut one sentence for each sample that cannot be used
 */
public record Corpus(
    List<Sample> training, List<Sample> validation, List<Sample> test, List<String> leftOut) {
  private static final int VALIDATION_INTERVAL = 25;

  /** Reads the features of every listed file, and then does as {@link #of} does. */
  public static Corpus read(Listing listing, Function<Path, NDArray> features, int stack) {
    Function<Listing.Entry, Sample> read =
        entry ->
            Sample.compute(
                entry.file().toString(), entry.text(), () -> features.apply(entry.file()));
    return of(
        listing.training().stream().map(read).toList(),
        listing.test().stream().map(read).toList(),
        stack,
        listing.leftOut());
  }

  /**
   * Leaves out the training samples that CTC cannot align at {@code stack} steps a frame, and sets
   * some of the others aside for validation. Every test sample stays, so that its errors count.
   */
  public static Corpus of(
      List<Sample> candidates, List<Sample> test, int stack, List<String> alreadyLeftOut) {
    List<Sample> training = new ArrayList<>();
    List<Sample> validation = new ArrayList<>();
    List<String> leftOut = new ArrayList<>(alreadyLeftOut);
    for (Sample sample : candidates) {
      long frames = Features.frameCount(sample.features(), stack);
      if (frames < sample.framesNeeded()) {
        leftOut.add(
            "%s is too short for its transcript: CTC needs %s frames and it has %s"
                .formatted(sample.name(), sample.framesNeeded(), frames));
      } else {
        boolean setAside = (training.size() + validation.size()) % VALIDATION_INTERVAL == 0;
        (setAside ? validation : training).add(sample);
      }
    }
    if (training.isEmpty()) {
      throw new CortadoException(
          "found %s usable samples, but training, validation and testing need one each%s"
              .formatted(
                  validation.size() + test.size(),
                  leftOut.isEmpty() ? "" : "; " + leftOut.getLast()));
    }
    return new Corpus(training, validation, test, leftOut);
  }

  /** Covers the texts and the features but not the names, so the corpus may move. */
  public String fingerprint() {
    Checksum checksum = new Checksum();
    for (List<Sample> samples : List.of(training, validation, test)) {
      samples.forEach(sample -> checksum.add(sample.text()).add(sample.features()));
    }
    return training.size() + " training samples, " + checksum;
  }

  /** Returns the characters of all samples but the test set's. */
  public Alphabet alphabet() {
    return Alphabet.of(
        Stream.concat(training.stream(), validation.stream()).map(Sample::text).toList());
  }
}
