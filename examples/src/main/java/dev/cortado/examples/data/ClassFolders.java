package dev.cortado.examples.data;

import dev.cortado.CortadoException;
import dev.cortado.examples.data.Listing.Entry;
import dev.cortado.io.Texts;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** A folder tree of images, each of the class that its own folder is named after. */
public final class ClassFolders {
  private ClassFolders() {}

  /**
   * Lists the images. Those in class folders under {@code test} are for testing. If there are none,
   * the first in path order and every tenth after it are.
   */
  public static Listing list(Path folder) {
    List<Entry> usable = new ArrayList<>();
    List<String> leftOut = new ArrayList<>();
    String images = ".*\\.(" + String.join("|", Folders.IMAGES) + ")";
    for (Path file : Folders.filesNamed(folder, images)) {
      Path parent = Objects.requireNonNullElse(file.getParent(), folder);
      if (parent.equals(folder)) {
        leftOut.add(file + " is in no class's folder");
      } else {
        usable.add(new Entry(file, Texts.normalize(String.valueOf(parent.getFileName()))));
      }
    }
    if (usable.isEmpty()) {
      throw new CortadoException(
          folder + " holds neither IDX files nor a folder of images for each class");
    }
    Path testFolder = folder.resolve("test");
    Map<Boolean, List<Entry>> byUse =
        usable.stream().collect(Collectors.partitioningBy(entry -> isClassIn(testFolder, entry)));
    List<Entry> training = byUse.getOrDefault(false, List.of());
    List<Entry> test = byUse.getOrDefault(true, List.of());
    return test.isEmpty() || training.isEmpty()
        ? Listing.holdingOutATenth(usable, leftOut)
        : new Listing(training, test, leftOut);
  }

  /** An image that lies in the folder itself is of the class that the folder is named after. */
  private static boolean isClassIn(Path folder, Entry entry) {
    return entry.file().startsWith(folder) && !folder.equals(entry.file().getParent());
  }
}
