package dev.cortado.models.recognition;

import static java.util.stream.Collectors.toSet;

import dev.cortado.CortadoException;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.AudioReader;
import dev.cortado.io.Manifest;
import dev.cortado.io.Table;
import dev.cortado.io.internal.file.FileErrors;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The training, validation and test {@linkplain Sample samples} of a recognizer. No file is in two
 * of them, and no copy of a held-out file is trained on. It is immutable, and decodes no file.
 *
 * {@snippet :
 * Corpus corpus = Corpus.readRecordings(Path.of("an4")).withHeldOut(0.05, 0.1);
 * }
 */
public final class Corpus {
  static final List<String> AUDIO =
      List.of("wav", "wave", "flac", "mp3", "ogg", "oga", "aif", "aiff", "aifc", "au", "snd");

  private static final List<String> IMAGES =
      List.of("png", "jpg", "jpeg", "tif", "tiff", "bmp", "gif");
  private static final String NAME = "Corpus";

  private final List<Sample> training;
  private final List<Sample> validation;
  private final List<Sample> test;
  private final List<String> leftOut;

  private Corpus(
      List<Sample> training, List<Sample> validation, List<Sample> test, List<String> leftOut) {
    HeldOutFiles held = new HeldOutFiles(Stream.concat(test.stream(), validation.stream()));
    List<Sample> kept = new ArrayList<>();
    List<String> warnings = new ArrayList<>(leftOut);
    for (Sample sample : training) {
      held.originalOf(sample)
          .ifPresentOrElse(
              other -> warnings.add(sample.name() + " is a copy of the held-out " + other.name()),
              () -> kept.add(sample));
    }
    this.training = List.copyOf(kept);
    this.validation = List.copyOf(validation);
    this.test = List.copyOf(test);
    this.leftOut = List.copyOf(warnings);
  }

  /**
   * Reads a folder of recordings with {@code NAME.txt} beside them, a {@link Manifest}, or a corpus
   * in CMU Sphinx's layout. Folders named as a {@link dev.cortado.io.Subset}, or a manifest's
   * column {@code split}, assign the samples. All others are for training.
   */
  public static Corpus readRecordings(Path path) {
    return reader().readRecordings(path);
  }

  /** Likewise reads line images, with {@code NAME.gt.txt} or {@code NAME.txt}, or a manifest. */
  public static Corpus readLines(Path path) {
    return reader().readLines(path);
  }

  /** Returns a reader, for text files that need settings. */
  public static Reader reader() {
    return new Reader();
  }

  /** Returns a corpus of these sets. A file that is listed twice counts once, as held out. */
  public static Corpus of(List<Sample> training, List<Sample> validation, List<Sample> test) {
    Arguments.noNulls(NAME, "training", training);
    Arguments.noNulls(NAME, "validation", validation);
    Arguments.noNulls(NAME, "test", test);
    return of(training, validation, test, List.of());
  }

  static Corpus of(
      List<Sample> training, List<Sample> validation, List<Sample> test, List<String> earlier) {
    List<String> leftOut = new ArrayList<>(earlier);
    Set<Object> seen = new HashSet<>();
    // The test set comes first, so that a duplicate file cannot leak into training.
    List<Sample> newTest = unseen(test, seen, leftOut);
    List<Sample> newValidation = unseen(validation, seen, leftOut);
    return new Corpus(unseen(training, seen, leftOut), newValidation, newTest, leftOut);
  }

  /** Returns a copy with this validation set. The one that it had is left out. */
  public Corpus withValidation(List<Sample> samples) {
    Arguments.noNulls(NAME + ".withValidation", "samples", samples);
    return of(training, samples, test, replacing(validation, samples, "validation"));
  }

  /** Returns a copy with this test set. The one that it had is left out. */
  public Corpus withTest(List<Sample> samples) {
    Arguments.noNulls(NAME + ".withTest", "samples", samples);
    return of(training, validation, samples, replacing(test, samples, "test"));
  }

  /**
   * Returns a copy whose missing sets are taken from the training set: first the test set, and then
   * the validation set from the rest. If all speakers are known and some are small enough, whole
   * speakers are held out, so that the scores are those of new voices. Otherwise evenly spaced
   * samples are, starting with the first.
   *
   * @throws CortadoException if no sample remains to train on
   */
  public Corpus withHeldOut(double validationShare, double testShare) {
    Arguments.belowOne(NAME + ".withHeldOut", "validationShare", validationShare);
    Arguments.belowOne(NAME + ".withHeldOut", "testShare", testShare);
    if (training.isEmpty() && !all().isEmpty()) {
      throw new CortadoException(
          FileErrors.printable(
              "the data has only files for validation or testing, such as %s, or copies of them, and none to train on; put some in a folder train, or give a manifest a column split"
                  .formatted(all().getFirst().name())));
    }
    HoldOut forTest = HoldOut.of(training, test.isEmpty() ? testShare : 0);
    HoldOut forValidation = HoldOut.of(forTest.rest(), validation.isEmpty() ? validationShare : 0);
    Corpus split =
        new Corpus(
            forValidation.rest(),
            validation.isEmpty() ? forValidation.held() : validation,
            test.isEmpty() ? forTest.held() : test,
            leftOut);
    if (split.training.isEmpty()) {
      String hint =
          Stream.concat(split.leftOut.stream(), all().stream().map(s -> "the first is " + s.name()))
              .findFirst()
              .map(first -> "; " + first)
              .orElse("");
      throw new CortadoException(
          FileErrors.printable(
              "found %d usable samples, but training, validation and testing need one each%s"
                  .formatted(split.all().size(), hint)));
    }
    return split;
  }

  /** Returns a copy with every text changed, for example to upper case. */
  public Corpus withTexts(UnaryOperator<String> change) {
    Arguments.notNull(NAME + ".withTexts", "change", change);
    UnaryOperator<List<Sample>> each =
        samples -> samples.stream().map(s -> s.withText(change.apply(s.text()))).toList();
    return new Corpus(each.apply(training), each.apply(validation), each.apply(test), leftOut);
  }

  /** Returns the samples to train on. */
  public List<Sample> training() {
    return training;
  }

  /** Returns the samples for choosing the epoch, the decoding and the like. It may be empty. */
  public List<Sample> validation() {
    return validation;
  }

  /** Returns the samples for the final score. It may be empty. */
  public List<Sample> test() {
    return test;
  }

  /** Returns the training, the validation and then the test samples. */
  public List<Sample> all() {
    return Stream.of(training, validation, test).flatMap(List::stream).toList();
  }

  /** Returns a warning for each file that was skipped. */
  public List<String> leftOut() {
    return leftOut;
  }

  /** Returns the alphabet of the training and validation sets. */
  public Alphabet alphabet() {
    return Alphabet.of(
        Stream.concat(training.stream(), validation.stream()).map(Sample::text).toList());
  }

  /**
   * Returns the median sample rate of the training set, or of the others if that is empty. It reads
   * each file's header.
   */
  public int sampleRate() {
    int[] rates =
        (training.isEmpty() ? all() : training)
            .stream().mapToInt(Corpus::rateOf).sorted().toArray();
    Arguments.atLeast(NAME + ".sampleRate", "the number of samples", rates.length, 1);
    return rates[rates.length / 2];
  }

  /** Returns the shares that are held out, and whether they are of new speakers. */
  @Override
  public String toString() {
    return String.format(
        Locale.ROOT,
        "%,d samples, of which %s held out for validation and %s for testing",
        all().size(),
        describe(validation),
        describe(test));
  }

  private String describe(List<Sample> part) {
    Set<String> speakers = speakers(part);
    boolean areNew =
        !part.isEmpty()
            && !speakers.contains("")
            && Collections.disjoint(speakers, speakers(training));
    return String.format(Locale.ROOT, "%.1f%%", 100.0 * part.size() / Math.max(1, all().size()))
        + (areNew
            ? " (%d new speaker%s)".formatted(speakers.size(), speakers.size() == 1 ? "" : "s")
            : "");
  }

  private static Set<String> speakers(List<Sample> samples) {
    return samples.stream().map(Sample::speaker).collect(toSet());
  }

  private static int rateOf(Sample sample) {
    if (sample.file().isEmpty()) {
      return sample.audio().sampleRate();
    }
    try (AudioReader reader = AudioReader.open(sample.file().get())) {
      return reader.sampleRate();
    }
  }

  private List<String> replacing(List<Sample> old, List<Sample> given, String set) {
    Set<Object> kept = given.stream().map(Sample::identity).collect(toSet());
    Stream<String> dropped =
        old.stream()
            .filter(sample -> !kept.contains(sample.identity()))
            .map(sample -> "%s is in a %s set that another replaces".formatted(sample.name(), set));
    return Stream.concat(leftOut.stream(), dropped).toList();
  }

  private static List<Sample> unseen(List<Sample> samples, Set<Object> seen, List<String> leftOut) {
    List<Sample> unseen = new ArrayList<>();
    for (Sample sample : samples) {
      if (seen.add(sample.identity())) {
        unseen.add(sample);
      } else {
        leftOut.add(sample.name() + " is listed again");
      }
    }
    return unseen;
  }

  /** Reads a corpus whose text files are ambiguous, or are not UTF-8. */
  public static final class Reader {
    private Charset charset = StandardCharsets.UTF_8;
    private Table.@Nullable Reader table;
    private List<String> columns = List.of();

    private Reader() {}

    /** Sets the encoding of text files without a byte-order mark. The default is UTF-8. */
    public Reader charset(Charset charset) {
      this.charset = Arguments.notNull(NAME, "charset", charset);
      return this;
    }

    /** Sets how a manifest is read, its encoding included. */
    public Reader table(Table.Reader table) {
      this.table = Arguments.notNull(NAME, "table", table);
      return this;
    }

    /** Names a manifest's columns of files and of transcripts. */
    public Reader manifestColumns(String file, String text) {
      columns =
          List.of(Arguments.notNull(NAME, "file", file), Arguments.notNull(NAME, "text", text));
      return this;
    }

    /** Like {@link Corpus#readRecordings}. */
    public Corpus readRecordings(Path path) {
      return SphinxCorpus.isIn(Arguments.notNull(NAME, "path", path))
          ? SphinxCorpus.list(path, charset)
          : read(path, AUDIO);
    }

    /** Like {@link Corpus#readLines}. */
    public Corpus readLines(Path path) {
      return read(Arguments.notNull(NAME, "path", path), IMAGES);
    }

    private Corpus read(Path path, List<String> extensions) {
      if (!Files.isRegularFile(path)) {
        return FolderCorpus.list(path, charset, extensions);
      }
      Table.Reader reader = table == null ? Table.reader().charset(charset) : table;
      Manifest manifest =
          columns.isEmpty()
              ? Manifest.read(path, reader)
              : Manifest.read(path, reader, columns.getFirst(), columns.getLast());
      return ManifestCorpus.list(path, manifest.entries());
    }
  }
}
