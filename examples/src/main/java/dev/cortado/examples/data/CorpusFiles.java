package dev.cortado.examples.data;

import dev.cortado.CortadoException;
import dev.cortado.io.Subset;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * The files of a corpus, with their class names.
 *
 * @param validation empty unless the corpus defines a validation set
 * @param leftOut a warning for each file that was skipped
 */
public record CorpusFiles(
    List<Entry> training, List<Entry> validation, List<Entry> test, List<String> leftOut) {
  private static final int TEST_INTERVAL = 10;

  /** An image and its class name. */
  public record Entry(Path file, String text) {}

  /** A file as a layout lists it, before {@link #split}. */
  record Listed(Path file, String text, Subset subset) {}

  public List<Entry> all() {
    return Stream.of(training, validation, test).flatMap(List::stream).toList();
  }

  /**
   * Groups entries by subset, and moves duplicates to {@code leftOut}. Without a test set, every
   * tenth training entry is held out, starting with the first.
   */
  static CorpusFiles split(Path data, List<Listed> entries, List<String> leftOut) {
    Set<Path> seen = new HashSet<>();
    List<Entry> test = new ArrayList<>();
    List<Entry> validation = new ArrayList<>();
    List<Entry> rest = new ArrayList<>();
    // The test set comes first, so that a duplicate file cannot leak into training.
    BiConsumer<Subset, List<Entry>> collect =
        (subset, into) -> {
          for (Listed entry : entries.stream().filter(e -> e.subset.equals(subset)).toList()) {
            if (seen.add(canonicalPath(entry.file))) {
              into.add(new Entry(entry.file, entry.text));
            } else {
              leftOut.add(entry.file + " is listed again");
            }
          }
        };
    collect.accept(Subset.TEST, test);
    collect.accept(Subset.VALIDATION, validation);
    collect.accept(Subset.TRAINING, rest);
    if (rest.isEmpty()) {
      throw new CortadoException(
          "%s has only files for validation or testing, such as %s, and none to train on; put some in a folder train"
              .formatted(data, entries.getFirst().file()));
    }
    boolean holdOut = test.isEmpty();
    List<Entry> training = new ArrayList<>();
    for (int i = 0; i < rest.size(); i++) {
      (holdOut && i % TEST_INTERVAL == 0 ? test : training).add(rest.get(i));
    }
    return new CorpusFiles(training, validation, test, leftOut);
  }

  /** Returns a canonical path, for detecting duplicates. */
  private static Path canonicalPath(Path file) {
    try {
      return file.toRealPath();
    } catch (IOException e) {
      // The error is reported when the file is read.
      return file.toAbsolutePath().normalize();
    }
  }
}
