package dev.cortado.examples.data;

import dev.cortado.CortadoException;
import dev.cortado.examples.data.CorpusFiles.Listed;
import dev.cortado.io.DataFolder;
import dev.cortado.io.Subset;
import dev.cortado.io.Texts;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A folder tree of images, each labeled by the name of its folder. */
public final class ClassFolders {
  private ClassFolders() {}

  /** Lists the images in CLASS/, SUBSET/CLASS/ or CLASS/SUBSET/. */
  public static CorpusFiles list(Path folder) {
    List<Listed> usable = new ArrayList<>();
    List<String> leftOut = new ArrayList<>();
    List<Path> images =
        Folders.filesNamed(folder, ".*\\.(" + String.join("|", Folders.IMAGES) + ")");
    for (Path file : images) {
      Path relative = folder.relativize(file);
      int classLevel = relative.getNameCount() - 2;
      Optional<Subset> subset =
          classLevel > 0 ? Subset.of(relative.subpath(0, classLevel)) : Optional.empty();
      if (classLevel >= 0 && subset.isEmpty()) {
        String name = relative.getName(classLevel).toString();
        if (Subset.isWholeName(name)) {
          subset = Subset.named(name);
          classLevel--;
        }
      }
      if (classLevel < 0) {
        String hint = subset.isEmpty() ? "" : ", such as train/CLASS/ or test/CLASS/";
        leftOut.add(file + " is in no class's folder" + hint);
      } else {
        String name = Texts.normalize(relative.getName(classLevel).toString());
        usable.add(new Listed(file, name, subset.orElse(Subset.TRAINING)));
      }
    }
    String reason = "is no ." + String.join(", .", Folders.IMAGES) + " file";
    leftOut.addAll(DataFolder.list(folder).unused(images, _ -> reason));
    if (usable.isEmpty()) {
      throw new CortadoException(
          folder
              + " holds neither IDX files nor a folder of images for each class"
              + (leftOut.isEmpty() ? "" : "; " + leftOut.getFirst()));
    }
    return CorpusFiles.split(folder, usable, leftOut);
  }
}
