package dev.cortado.examples.language;

import dev.cortado.CortadoException;
import dev.cortado.examples.data.Folders;
import dev.cortado.io.DataFolder;
import dev.cortado.io.Subset;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The text files of a folder, by subset. The validation and test lists may be empty. */
record TextFiles(
    List<Path> training, List<Path> validation, List<Path> test, List<String> leftOut) {
  static TextFiles in(Path folder) {
    List<Path> files = Folders.filesNamed(folder, ".*");
    List<Path> training = filesOf(folder, files, Subset.TRAINING, "train");
    if (training.isEmpty()) {
      throw new CortadoException(
          folder + " must hold a folder train, or a file with a name like train.txt, but has none");
    }
    List<Path> validation = filesOf(folder, files, Subset.VALIDATION, "valid");
    List<Path> test = filesOf(folder, files, Subset.TEST, "test");
    List<Path> used = Stream.of(training, validation, test).flatMap(List::stream).toList();
    List<String> leftOut =
        DataFolder.list(folder).unused(used, _ -> "is not the training, validation or test text");
    return new TextFiles(training, validation, test, leftOut);
  }

  /** Returns the one file with the subset's conventional name, or else all files of the subset. */
  private static List<Path> filesOf(
      Path folder, List<Path> files, Subset subset, String usualName) {
    List<Path> found =
        files.stream()
            .filter(file -> Subset.of(folder.relativize(file)).equals(Optional.of(subset)))
            .toList();
    String pattern = "(?i)(.*[._ -])?" + usualName + "(ing|ation)?([._ -].*)?";
    List<Path> usual =
        found.stream().filter(file -> String.valueOf(file.getFileName()).matches(pattern)).toList();
    if (usual.size() == 1) {
      return usual;
    }
    // Several files outside a subset's folder are more likely versions of one text than its parts.
    if (found.size() > 1
        && found.stream().anyMatch(file -> Subset.ofFolders(folder, file).isEmpty())) {
      throw new CortadoException(
          "%s must hold one file with a name like %s.txt, but has both %s and %s"
              .formatted(folder, usualName, found.get(0), found.get(1)));
    }
    return found;
  }
}
