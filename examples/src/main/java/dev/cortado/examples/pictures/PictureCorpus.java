package dev.cortado.examples.pictures;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.examples.data.ClassFolders;
import dev.cortado.examples.data.Folders;
import dev.cortado.examples.data.LineRenderer;
import dev.cortado.examples.data.Listing;
import dev.cortado.examples.run.Checksum;
import dev.cortado.io.ArrayFiles;
import dev.cortado.io.Images;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Pictures to train, validate and test a classifier on.
 *
 * @param classes their names, in the order of the labels
 * @param leftOut one sentence for each file that cannot be used
 */
public record PictureCorpus(
    List<String> classes,
    Pictures training,
    Pictures validation,
    Pictures test,
    List<String> leftOut) {
  private static final String CHARACTERS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  private static final int VALIDATION_INTERVAL = 25;

  /** Pictures with the name of each one's class. */
  private record Named(NDArray pixels, List<String> names) {
    Pictures labelled(List<String> classes) {
      int[] labels = names.stream().mapToInt(n -> Collections.binarySearch(classes, n)).toArray();
      return new Pictures(pixels, NDArray.of(labels));
    }
  }

  /** Draws this many digits and capitals for training, and a fifth as many for testing. */
  public static PictureCorpus render(int count, long seed) {
    LineRenderer renderer = new LineRenderer(seed);
    return of(render(renderer, count), render(renderer, Math.ceilDiv(count, 5)), List.of());
  }

  private static Named render(LineRenderer renderer, int count) {
    List<String> names = new ArrayList<>();
    List<NDArray> pictures = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      names.add(String.valueOf(CHARACTERS.charAt(i % CHARACTERS.length())));
      pictures.add(pixelsOf(() -> renderer.render(names.getLast()).toArray()));
    }
    return new Named(NDArray.concat(pictures, 0), names);
  }

  /**
   * Reads a folder with the four IDX files of a set like MNIST, or with a folder for each class.
   */
  public static PictureCorpus read(Path folder) {
    if (!Folders.filesNamed(folder, ".*idx[13]-ubyte(\\.gz)?").isEmpty()) {
      return of(readIdx(folder, "train", "train"), readIdx(folder, "t10k", "t10k|test"), List.of());
    }
    Listing files = ClassFolders.list(folder);
    if (files.training().isEmpty()) {
      throw new CortadoException(folder + " holds one image, which leaves none to train on");
    }
    return of(readFiles(files.training()), readFiles(files.test()), files.leftOut());
  }

  /** Reads an image file as the pixels of one picture. */
  static NDArray readPicture(Path file) {
    return pixelsOf(() -> Images.readGray(file));
  }

  private static NDArray pixelsOf(Supplier<NDArray> shades) {
    try (Scope scope = Scope.open()) {
      return scope.keep(Pictures.toPixels(shades.get().unsqueeze(0)));
    }
  }

  private static Named readFiles(List<Listing.Entry> files) {
    return new Named(
        NDArray.concat(files.stream().map(entry -> readPicture(entry.file())).toList(), 0),
        files.stream().map(Listing.Entry::text).toList());
  }

  private static Named readIdx(Path folder, String part, String spellings) {
    Path imageFile = idxFile(folder, part, spellings, "images-idx3");
    Path labelFile = idxFile(folder, part, spellings, "labels-idx1");
    NDArray images = readBytes(imageFile, 3, "(count, height, width)");
    NDArray labels = readBytes(labelFile, 1, "(count)");
    if (images.size(0) != labels.size()) {
      throw new CortadoException(
          "%s has %s images, but %s has %s labels"
              .formatted(imageFile, images.size(0), labelFile, labels.size()));
    }
    boolean fits = images.size(1) == Pictures.SIDE && images.size(2) == Pictures.SIDE;
    return new Named(
        fits ? images.unsqueeze(1) : Pictures.toPixels(images.div(Pictures.WHITE)),
        IntStream.of(labels.toIntArray()).mapToObj(Integer::toString).toList());
  }

  private static Path idxFile(Path folder, String part, String spellings, String kind) {
    String pattern = "(.*-)?(%s)-%s-ubyte(\\.gz)?".formatted(spellings, kind.replace("-", "[-.]"));
    return Folders.onlyFileNamed(folder, pattern, part + "-" + kind + "-ubyte");
  }

  private static NDArray readBytes(Path file, int rank, String shape) {
    NDArray array = ArrayFiles.read(file).get("arr_0");
    if (array == null
        || array.rank() != rank
        || array.size() == 0
        || !array.dtype().equals(DType.UINT8)) {
      throw new CortadoException(
          "%s holds %s; expected unsigned bytes %s, and at least one"
              .formatted(
                  file,
                  array == null ? "no IDX array" : array.dtype() + " " + array.shape(),
                  shape));
    }
    return array;
  }

  /** Takes the first training picture and every 25th after it for validation. */
  private static PictureCorpus of(Named training, Named test, List<String> leftOut) {
    List<String> classes =
        Stream.concat(training.names.stream(), test.names.stream()).distinct().sorted().toList();
    Pictures all = training.labelled(classes);
    if (all.size() < 2 || classes.size() < 2) {
      throw new CortadoException(
          "it takes two classes and two pictures besides the test set, but there are %s and %s"
              .formatted(classes.size(), all.size()));
    }
    return new PictureCorpus(
        classes,
        all.pick(IntStream.range(0, all.size()).filter(i -> i % VALIDATION_INTERVAL != 0)),
        all.pick(IntStream.range(0, all.size()).filter(i -> i % VALIDATION_INTERVAL == 0)),
        test.labelled(classes),
        leftOut);
  }

  /** Returns the sizes, in words. */
  public String summary() {
    return String.format(
        Locale.ROOT,
        "%,d training, %,d validation and %,d test pictures; %,d classes",
        training.size(),
        validation.size(),
        test.size(),
        classes.size());
  }

  /** Returns words that tell this corpus from any other. */
  public String fingerprint() {
    Checksum checksum = new Checksum();
    for (Pictures part : List.of(training, validation, test)) {
      checksum.add(part.pixels()).add(part.labels());
    }
    return training.size() + " training pictures, " + checksum;
  }
}
