package dev.cortado.examples.recognition;

import dev.cortado.CortadoException;
import dev.cortado.examples.run.Checksum;
import dev.cortado.examples.run.RunOptions;
import dev.cortado.io.ArrayFiles;
import dev.cortado.models.recognition.Corpus;
import dev.cortado.models.recognition.CtcDataset;
import dev.cortado.models.recognition.Recognizer;
import dev.cortado.models.recognition.Sample;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A recognizer, and a corpus whose every file has been read for it, so that none can fail after
 * training.
 *
 * @param leftOut a warning for each file that is not used
 * @param fingerprint a checksum of the texts and features. It omits names, so the corpus may move.
 */
public record Datasets(
    Recognizer model,
    Corpus corpus,
    CtcDataset training,
    CtcDataset validation,
    List<String> leftOut,
    String fingerprint) {
  private static final double TEST_SHARE = 0.1;

  /**
   * Holds out the sets that a corpus lacks, and makes the model for the result. A sample that is
   * too short for its text is neither trained on nor held out for validation.
   */
  public static Datasets read(
      Corpus given, double validationShare, Function<Corpus, Recognizer> make) {
    Corpus pool = given.withHeldOut(0, TEST_SHARE);
    Corpus corpus = pool.withHeldOut(validationShare, 0);
    Recognizer model = make.apply(corpus);
    CtcDataset training = CtcDataset.of(model, corpus.training());
    CtcDataset validation = CtcDataset.of(model, corpus.validation());
    List<String> leftOut = new ArrayList<>(training.leftOut());
    if (pool.validation().isEmpty()) {
      leftOut.addAll(validation.leftOut());
    }
    if (!leftOut.isEmpty()) {
      Set<Sample> usable = new HashSet<>(training.samples());
      usable.addAll(validation.samples());
      List<Sample> kept = pool.training().stream().filter(usable::contains).toList();
      if (kept.size() < (pool.validation().isEmpty() ? 2 : 1)) {
        throw new CortadoException("too few samples can be trained on; " + leftOut.getFirst());
      }
      corpus = Corpus.of(kept, pool.validation(), pool.test()).withHeldOut(validationShare, 0);
      model = make.apply(corpus);
      training = CtcDataset.of(model, corpus.training());
      validation = CtcDataset.of(model, corpus.validation());
    }
    Stream.concat(pool.leftOut().stream(), corpus.leftOut().stream())
        .distinct()
        .forEach(leftOut::add);
    Checksum checksum = new Checksum();
    for (CtcDataset set : List.of(training, validation, CtcDataset.of(model, corpus.test()))) {
      set.forEach((sample, features) -> checksum.add(sample.text()).add(features));
    }
    String fingerprint = training.size() + " training samples, " + checksum;
    return new Datasets(model, corpus, training, validation, leftOut, fingerprint);
  }

  /** Returns the texts of the training set. */
  List<String> texts() {
    return corpus.training().stream().map(Sample::text).toList();
  }

  /** The first release held out other recordings, which would show only as a changed checksum. */
  public static void refuseEarlierSpeechRun(RunOptions options) {
    if (options.resumes() && Files.isRegularFile(options.checkpoint())) {
      Map<String, String> saved = ArrayFiles.metadata(options.checkpoint());
      if (saved.containsKey("sample_rate") && !saved.containsKey("normalization")) {
        throw new CortadoException(
            "cannot resume from %s: an earlier release wrote it, with another recipe; to train on from its weights, run speech --from %1$s with another --out"
                .formatted(options.checkpoint()));
      }
    }
  }
}
