package dev.cortado.examples.images;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.examples.data.ClassFolders;
import dev.cortado.examples.data.CorpusFiles;
import dev.cortado.examples.data.Folders;
import dev.cortado.examples.rendering.LineRenderer;
import dev.cortado.examples.run.Checksum;
import dev.cortado.io.ArrayFiles;
import dev.cortado.io.DataFolder;
import dev.cortado.io.Images;
import dev.cortado.io.Subset;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The training, validation and test images of a classifier.
 *
 * @param classes the class names, indexed by label
 * @param leftOut a warning for each file that was skipped
 */
public record ImageCorpus(
    List<String> classes,
    LabeledImages training,
    LabeledImages validation,
    LabeledImages test,
    List<String> leftOut) {
  private static final String CHARACTERS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  private static final int VALIDATION_INTERVAL = 25;

  /** Images whose labels are still class names. */
  private record NamedImages(NDArray pixels, List<String> names) {
    LabeledImages labeled(List<String> classes) {
      int[] labels = names.stream().mapToInt(n -> Collections.binarySearch(classes, n)).toArray();
      return new LabeledImages(pixels, NDArray.of(labels));
    }
  }

  /** Renders {@code count} digits and capitals for training, and a fifth as many for testing. */
  public static ImageCorpus render(int count, long seed) {
    LineRenderer renderer = new LineRenderer(seed);
    return of(render(renderer, count), null, render(renderer, Math.ceilDiv(count, 5)), List.of());
  }

  private static NamedImages render(LineRenderer renderer, int count) {
    List<String> names = new ArrayList<>();
    List<NDArray> pictures = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      names.add(String.valueOf(CHARACTERS.charAt(i % CHARACTERS.length())));
      pictures.add(pixelsOf(() -> renderer.render(names.getLast()).toArray()));
    }
    return new NamedImages(NDArray.concat(pictures, 0), names);
  }

  /** Reads a folder with four MNIST-style IDX files, or with a subfolder for each class. */
  public static ImageCorpus read(Path folder) {
    if (!Folders.filesNamed(folder, ".*idx[13]-ubyte(\\.gz)?").isEmpty()) {
      List<Path> training = idxFiles(folder, "train", "train");
      NamedImages trainingSet = readIdx(training);
      List<Path> test = idxFiles(folder, "t10k", "t10k|test");
      for (Path file : training) {
        if (!Subset.ofFolders(folder, file).orElse(Subset.TRAINING).equals(Subset.TRAINING)) {
          throw new CortadoException(
              file + " is named for training, but lies in a held-out folder");
        }
      }
      NamedImages testSet = readIdx(test);
      List<Path> used = Stream.concat(training.stream(), test.stream()).toList();
      String reason = "is none of the four IDX files that are read";
      return of(trainingSet, null, testSet, DataFolder.list(folder).unused(used, _ -> reason));
    }
    CorpusFiles files = ClassFolders.list(folder);
    if (files.training().isEmpty()) {
      throw new CortadoException(folder + " holds one image, which leaves none to train on");
    }
    NamedImages validation = files.validation().isEmpty() ? null : readFiles(files.validation());
    return of(readFiles(files.training()), validation, readFiles(files.test()), files.leftOut());
  }

  /** Reads an image file as uint8 pixels (1, 1, SIDE, SIDE). */
  static NDArray readImage(Path file) {
    return pixelsOf(() -> Images.readGray(file));
  }

  private static NDArray pixelsOf(Supplier<NDArray> image) {
    try (Scope scope = Scope.open()) {
      return scope.keep(LabeledImages.toPixels(image.get().unsqueeze(0)));
    }
  }

  private static NamedImages readFiles(List<CorpusFiles.Entry> files) {
    return new NamedImages(
        NDArray.concat(files.stream().map(entry -> readImage(entry.file())).toList(), 0),
        files.stream().map(CorpusFiles.Entry::text).toList());
  }

  private static List<Path> idxFiles(Path folder, String part, String spellings) {
    List<Path> files = new ArrayList<>();
    for (String kind : List.of("images-idx3", "labels-idx1")) {
      String name = "(.*-)?(%s)-%s-ubyte(\\.gz)?".formatted(spellings, kind.replace("-", "[-.]"));
      files.add(Folders.onlyFileNamed(folder, name, part + "-" + kind + "-ubyte"));
    }
    return files;
  }

  private static NamedImages readIdx(List<Path> files) {
    Path imageFile = files.getFirst();
    Path labelFile = files.getLast();
    NDArray images = readBytes(imageFile, 3, "(count, height, width)");
    NDArray labels = readBytes(labelFile, 1, "(count)");
    if (images.size(0) != labels.size()) {
      throw new CortadoException(
          "%s has %s images, but %s has %s labels"
              .formatted(imageFile, images.size(0), labelFile, labels.size()));
    }
    List<String> names = IntStream.range(0, 256).mapToObj(Integer::toString).toList();
    boolean fits = images.size(1) == LabeledImages.SIDE && images.size(2) == LabeledImages.SIDE;
    return new NamedImages(
        fits ? images.unsqueeze(1) : LabeledImages.toPixels(images.div(LabeledImages.WHITE)),
        IntStream.of(labels.toIntArray()).mapToObj(names::get).toList());
  }

  private static NDArray readBytes(Path file, int rank, String shape) {
    Map<String, NDArray> arrays = ArrayFiles.read(file);
    if (arrays.size() > 1) {
      throw new CortadoException(file + " holds " + arrays.size() + " arrays; expected one");
    }
    NDArray array = arrays.get("arr_0");
    if (array == null
        || array.rank() != rank
        || array.size() == 0
        || !array.dtype().equals(DType.UINT8)) {
      String found = array == null ? "no IDX array" : array.dtype() + " " + array.shape();
      throw new CortadoException(
          "%s holds %s; expected unsigned bytes %s, and at least one"
              .formatted(file, found, shape));
    }
    return array;
  }

  /** Without a validation set, holds out every 25th training image, starting with the first. */
  private static ImageCorpus of(
      NamedImages training,
      @Nullable NamedImages validation,
      NamedImages test,
      List<String> leftOut) {
    List<String> classes =
        Stream.of(training, validation == null ? test : validation, test)
            .flatMap(part -> part.names.stream())
            .distinct()
            .sorted()
            .toList();
    LabeledImages all = training.labeled(classes);
    if (all.size() < 2 || classes.size() < 2) {
      throw new CortadoException(
          "it takes two classes and two pictures besides the test set, but there are %s and %s%s"
              .formatted(
                  classes.size(), all.size(), leftOut.isEmpty() ? "" : "; " + leftOut.getFirst()));
    }
    if (validation != null) {
      return new ImageCorpus(
          classes, all, validation.labeled(classes), test.labeled(classes), leftOut);
    }
    return new ImageCorpus(
        classes,
        all.pick(IntStream.range(0, all.size()).filter(i -> i % VALIDATION_INTERVAL != 0)),
        all.pick(IntStream.range(0, all.size()).filter(i -> i % VALIDATION_INTERVAL == 0)),
        test.labeled(classes),
        leftOut);
  }

  public String summary() {
    return String.format(
        Locale.ROOT,
        "%,d training, %,d validation and %,d test pictures; %,d classes",
        training.size(),
        validation.size(),
        test.size(),
        classes.size());
  }

  public String fingerprint() {
    Checksum checksum = new Checksum();
    for (LabeledImages part : List.of(training, validation, test)) {
      checksum.add(part.pixels()).add(part.labels());
    }
    return training.size() + " training pictures, " + checksum;
  }
}
