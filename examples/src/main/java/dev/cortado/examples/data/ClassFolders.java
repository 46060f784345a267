package dev.cortado.examples.data;

import dev.cortado.CortadoException;
import dev.cortado.examples.data.Listing.Entry;
import dev.cortado.io.Texts;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** A folder tree of images, each of the class that its own folder is named after. */
public final class ClassFolders {
  private ClassFolders() {}

  /** Lists the images. In path order, the first and every tenth after it are for testing. */
  public static Listing list(Path folder) {
    List<Entry> usable = new ArrayList<>();
    List<String> leftOut = new ArrayList<>();
    for (Path file : Folders.filesNamed(folder, ".*\\.(png|jpe?g|tiff?|bmp|gif)")) {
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
    return Listing.holdingOutATenth(usable, leftOut);
  }
}
